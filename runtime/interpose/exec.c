/* Finishes the profile before exec, and carries `wick record` into the new program. */
#include "api/child-environment.h"
#include "api/real.h"
#include "api/recording.h"
#include "signal/handler.h"
#include "signal/program-signal.h"
#include "signal/state.h"

#include <fcntl.h>
#include <stdarg.h>

typedef struct
{
  bool is_suspended;
  bool is_ignored;
  WickSignalMask mask;
  struct sigaction ours;
} ExecState;

/* Drops pending ticks, which would survive exec and find no handler in the new program. The
 * program's own pending signals go back to the kernel, which keeps them for the new program. If
 * exec fails, Wick's handler receives them again. */
static void
drop_pending_ticks (void)
{
  WickSignalMask bit = WICK_SIGNAL_BIT (wick_taken_signal);
  siginfo_t info;

  while (wick_syscall (SYS_rt_sigtimedwait, &bit, &info, &(struct timespec){ 0 }, sizeof bit) > 0)
    if (!wick_is_tick (&info) && !wick_program_signal_is_reminder (&info))
      wick_program_signal_keep_pending (&info);
  while (wick_program_signal_take_pending (&info))
    if (info.si_code == SI_TKILL
        || wick_syscall (SYS_rt_sigqueueinfo, wick_process.pid, info.si_signo, &info) < 0)
      wick_syscall (SYS_rt_tgsigqueueinfo, wick_process.pid, wick_gettid (), info.si_signo, &info);
}

/* Ends the recording before exec. Does nothing if `path` does not exist, since shells try many such
 * paths. `path` is NULL if the program's path is not known. */
static ExecState
prepare_exec (const char *path)
{
  ExecState state = { 0 };
  int number = wick_taken_signal;
  struct sigaction action;

  if (number == 0
      || (path != NULL && wick_syscall (SYS_faccessat, AT_FDCWD, path, F_OK) == -ENOENT))
    return state;
  wick_recording_allow_tracing ();
  wick_recording_expect_program ();
  state.is_suspended = wick_recording_before_exec ();
  if (!state.is_suspended)
    return state;

  /* A new program inherits a blocked or ignored signal, so turn the emulated state into the real
   * one. */
  state.mask =
      wick_change_mask (SIG_BLOCK, wick_local.blocks_program_signal ? WICK_SIGNAL_BIT (number) : 0);
  wick_program_signal_swap_action (NULL, &action);
  state.is_ignored = action.sa_handler == SIG_IGN
                     && wick_syscall_is_allowed (SYS_rt_sigaction, number, &action, &action, 8)
                     && __sigaction (number, &action, &state.ours) == 0;
  if (wick_local.blocks_program_signal || state.mask & WICK_SIGNAL_BIT (number))
    drop_pending_ticks ();
  return state;
}

static int
undo_failed_exec (const ExecState *state, int result)
{
  if (state->is_ignored)
    __sigaction (wick_taken_signal, &state->ours, NULL);
  if (state->is_suspended)
    {
      wick_change_mask (SIG_SETMASK, state->mask);
      wick_recording_after_failed_exec ();
    }
  return result;
}

WICK_EXPORT int
execve (const char *path, char *const arguments[], char *const environment[])
{
  ExecState state = prepare_exec (path);

  return undo_failed_exec (&state,
                           WICK_REAL (execve) (path, arguments, WICK_ADJUSTED (environment)));
}

WICK_EXPORT int
execvpe (const char *file, char *const arguments[], char *const environment[])
{
  ExecState state = prepare_exec (strchr (file, '/') != NULL ? file : NULL);

  return undo_failed_exec (&state,
                           WICK_REAL (execvpe) (file, arguments, WICK_ADJUSTED (environment)));
}

WICK_EXPORT int
fexecve (int fd, char *const arguments[], char *const environment[])
{
  ExecState state = prepare_exec (NULL);

  return undo_failed_exec (&state,
                           WICK_REAL (fexecve) (fd, arguments, WICK_ADJUSTED (environment)));
}

WICK_EXPORT int
execveat (int directory_fd, const char *path, char *const arguments[], char *const environment[],
          int flags)
{
  ExecState state = prepare_exec (NULL);

  return undo_failed_exec (&state, WICK_REAL (execveat) (directory_fd, path, arguments,
                                                         WICK_ADJUSTED (environment), flags));
}

WICK_EXPORT int
execv (const char *path, char *const arguments[])
{
  return execve (path, arguments, environ);
}

WICK_EXPORT int
execvp (const char *file, char *const arguments[])
{
  return execvpe (file, arguments, environ);
}

typedef int (*ExecFunction) (const char *path, char *const arguments[], char *const environment[]);

static int
exec_list (ExecFunction exec, const char *path, const char *first, va_list rest,
           bool has_environment)
{
  size_t n_arguments = 0;
  char **arguments;
  va_list counted;

  va_copy (counted, rest);
  for (const char *argument = first; argument != NULL; argument = va_arg (counted, const char *))
    n_arguments++;
  va_end (counted);

  arguments = alloca ((n_arguments + 1) * sizeof *arguments);
  arguments[0] = (char *) first;
  for (size_t i = 1; i <= n_arguments; i++)
    arguments[i] = va_arg (rest, char *);
  return exec (path, arguments, has_environment ? va_arg (rest, char **) : environ);
}

#define DEFINE_LIST_EXEC(name, exec, has_environment)                                              \
  WICK_EXPORT int name (const char *path, const char *first, ...)                                  \
  {                                                                                                \
    va_list rest;                                                                                  \
    int result;                                                                                    \
                                                                                                   \
    va_start (rest, first);                                                                        \
    result = exec_list (exec, path, first, rest, has_environment);                                 \
    va_end (rest);                                                                                 \
    return result;                                                                                 \
  }

/* clang-format off */
DEFINE_LIST_EXEC (execl, execve, false)
DEFINE_LIST_EXEC (execle, execve, true)
DEFINE_LIST_EXEC (execlp, execvpe, false)
