/* Carries `wick record` into programs that are started with an environment of their own. The
 * runtime in such a program takes the additions out again before main.
 *
 * The other way round, it keeps the runtime out of a program that could not load it or would be
 * killed for it: one in a chroot, or under a strict seccomp filter. */
#pragma once

#include <alloca.h>
#include <stddef.h>

/* The value in an environment, which may be NULL. Shells replace getenv and setenv with their own.
 */
char *wick_environment_find (char *const *environment, const char *name);
/* For start-up only: it leaks. */
void wick_environment_set (const char *name, const char *value);

void wick_child_environment_init (void);

/* Signal-safe. How many bytes wick_child_environment_adjust needs; 0 if nothing is to change. */
size_t wick_child_environment_measure (char *const *environment);
char *const *wick_child_environment_adjust (char *const *environment, void *memory);

/* On the stack, since a child of vfork cannot allocate. */
#define WICK_ADJUSTED(environment)                                                                 \
  ({                                                                                               \
    size_t size_ = wick_child_environment_measure (environment);                                   \
    size_ > 0 ? wick_child_environment_adjust (environment, alloca (size_)) : (environment);       \
  })

/* For `system` and `popen`, which pass on `environ`: a shell command that adjusts the environment
 * and then runs `command`. Free it. NULL if `command` will do as it is. */
char *wick_child_environment_wrap_command (const char *command);
