/* Adjusts the environment of the programs that a recorded process starts.
 *
 * A program that is started with an environment of its own would not be recorded. So the variables
 * of `wick record` are added to that environment, and the runtime in the new program removes them
 * again before main.
 *
 * The variables are instead removed for a program that could not load the runtime or would be
 * killed for it, as in a chroot or under a strict seccomp filter. */
#pragma once

#include <alloca.h>
#include <stddef.h>

/* Returns a variable's value in `environment`, which may be NULL. The runtime avoids getenv and
 * setenv, because shells replace them with their own. */
char *wick_environment_find (char *const *environment, const char *name);
/* Sets a variable. Use it only at start-up, because it leaks memory. */
void wick_environment_set (const char *name, const char *value);

void wick_child_environment_init (void);

/* Signal-safe. How many bytes wick_child_environment_adjust needs; 0 if nothing is to change. */
size_t wick_child_environment_measure (char *const *environment);
char *const *wick_child_environment_adjust (char *const *environment, void *memory);

/* Gives the adjusted environment. It is built on the stack, since a child of vfork cannot
 * allocate. */
#define WICK_ADJUSTED(environment)                                                                 \
  ({                                                                                               \
    size_t size_ = wick_child_environment_measure (environment);                                   \
    size_ > 0 ? wick_child_environment_adjust (environment, alloca (size_)) : (environment);       \
  })

/* For `system` and `popen`, which always pass on `environ`. Returns a shell command that adjusts
 * the environment and then runs `command`, or NULL if `command` should run as it is. The caller
 * frees the result. */
char *wick_child_environment_wrap_command (const char *command);
