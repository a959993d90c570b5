/* Finds the real libc functions that Wick's wrappers replace. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

/* clang-format off */
/* These are looked up at start-up, because a signal handler or a child of vfork may call them and
 * cannot use dlsym. */
#define WICK_EARLY_FUNCTIONS(X) \
  X (_exit) X (_Fork) X (clone) X (syscall) X (prctl) X (pthread_kill) X (tgkill) \
  X (sigaction) X (sigaltstack) X (sigprocmask) X (pthread_sigmask) X (sigpending) \
  X (sigsuspend) X (sigtimedwait) X (signal) X (sysv_signal) \
  X (execve) X (execvpe) X (fexecve) X (execveat)
#define WICK_LATE_FUNCTIONS(X) \
  X (pthread_create) X (thrd_create) X (dlclose) X (mlockall) \
  X (posix_spawn) X (posix_spawnp) X (pidfd_spawn) X (pidfd_spawnp) X (system) X (popen) \
  X (__monstartup) X (monstartup) X (moncontrol) X (profil) X (sprofil)

#define WICK_REAL_ENUMERATOR(name) WICK_REAL_##name,
typedef enum
{
  WICK_EARLY_FUNCTIONS (WICK_REAL_ENUMERATOR)
  WICK_LATE_FUNCTIONS (WICK_REAL_ENUMERATOR)
  WICK_N_REAL_FUNCTIONS
} WickRealFunction;
/* clang-format on */

/* Returns NULL if this libc lacks the function. It works before the runtime's constructor has run,
 * since the constructors of other libraries may call the wrappers. */
void *wick_real_find (WickRealFunction function);
void wick_real_find_early (void);
/* Whether the program's lookup of `name` gives `function`. */
bool wick_real_comes_first (const char *name, void *function);

#define WICK_REAL(name) ((__typeof__ (&(name))) wick_real_find (WICK_REAL_##name))

/* No longer in glibc's headers. */
sighandler_t bsd_signal (int number, sighandler_t handler);

/* glibc's aliases for sigaction and clone, which sanitizers do not replace. */
int __sigaction (int number, const struct sigaction *action, struct sigaction *before);
int __clone (int (*function) (void *data), void *stack, int flags, void *data, ...);
