/* Finishes the profile before exec, and carries `wick record` into the new program. */
#include "api/inheritance.h"
#include "collector/control.h"
#include "collector/real.h"
#include "signal/program-signal.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

/* On the stack, since a child of vfork cannot allocate. */
#define EXTEND(environment)                                                                        \
  ({                                                                                               \
    size_t size_ = wick_inheritance_measure (environment);                                         \
    size_ > 0 ? wick_inheritance_extend (environment, alloca (size_)) : (environment);             \
  })

typedef struct
{
  bool is_suspended;
  bool has_restored_signal;
  WickSignalMask mask;
  struct sigaction ours;
} Departure;

/* The kernel keeps it for the new program. If exec fails, our handler gets it and keeps it again.
 */
static void
hand_pending_to_kernel (void)
{
  siginfo_t info;

  while (wick_program_signal_take_pending (&info))
    syscall (SYS_rt_tgsigqueueinfo, wick_own_pid, wick_gettid (), info.si_signo, &info);
}

/* `path` is NULL where it is not known to be one. Shells try many that do not exist. */
static Departure
depart (const char *path)
{
  Departure departure = { 0 };
  int number = wick_taken_signal;
  struct sigaction action;
  bool is_blocked;

  if (number == 0
      || (path != NULL && syscall (SYS_faccessat, AT_FDCWD, path, F_OK) < 0 && errno == ENOENT))
    return departure;
  departure.is_suspended = wick_control_before_exec ();

  /* The new program inherits the mask, and the signal being ignored. */
  departure.has_restored_signal = true;
  is_blocked = wick_local.blocks_program_signal && getpid () == wick_own_pid;
  departure.mask = wick_change_mask (SIG_BLOCK, is_blocked ? WICK_SIGNAL_BIT (number) : 0);
  wick_program_signal_swap_action (NULL, &action);
  WICK_REAL (sigaction)
  (number, action.sa_handler == SIG_IGN && getpid () == wick_own_pid ? &action : NULL,
   &departure.ours);
  if (is_blocked)
    hand_pending_to_kernel ();
  return departure;
}

static int
come_back (const Departure *departure, int result)
{
  int saved_errno = errno;

  if (departure->has_restored_signal)
    {
      WICK_REAL (sigaction) (wick_taken_signal, &departure->ours, NULL);
      wick_change_mask (SIG_SETMASK, departure->mask);
    }
  if (departure->is_suspended)
    wick_control_after_failed_exec ();
  errno = saved_errno;
  return result;
}

WICK_EXPORT int
execve (const char *path, char *const arguments[], char *const environment[])
{
  Departure departure = depart (path);

  return come_back (&departure, WICK_REAL (execve) (path, arguments, EXTEND (environment)));
}

WICK_EXPORT int
execvpe (const char *file, char *const arguments[], char *const environment[])
{
  Departure departure = depart (strchr (file, '/') != NULL ? file : NULL);

  return come_back (&departure, WICK_REAL (execvpe) (file, arguments, EXTEND (environment)));
}

WICK_EXPORT int
fexecve (int fd, char *const arguments[], char *const environment[])
{
  Departure departure = depart (NULL);

  return come_back (&departure, WICK_REAL (fexecve) (fd, arguments, EXTEND (environment)));
}

WICK_EXPORT int
execveat (int directory_fd, const char *path, char *const arguments[], char *const environment[],
          int flags)
{
  Departure departure = depart (NULL);

  return come_back (&departure, WICK_REAL (execveat) (directory_fd, path, arguments,
                                                      EXTEND (environment), flags));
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

#define DEFINE_SPAWN(name)                                                                         \
  WICK_EXPORT int name (pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,   \
                        const posix_spawnattr_t *attributes, char *const arguments[],              \
                        char *const environment[])                                                 \
  {                                                                                                \
    return WICK_REAL (name) (pid, path, actions, attributes, arguments, EXTEND (environment));     \
  }

/* clang-format off */
DEFINE_LIST_EXEC (execl, execve, false)
DEFINE_LIST_EXEC (execle, execve, true)
DEFINE_LIST_EXEC (execlp, execvpe, false)
DEFINE_SPAWN (posix_spawn)
DEFINE_SPAWN (posix_spawnp)
