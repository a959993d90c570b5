/* Watches `syscall` and `prctl` for the few calls that concern the runtime: a bare clone, a seccomp
 * filter, and the tick signal sent to a thread. Everything else is a tail call. */
#include "api/real.h"
#include "api/recording.h"
#include "interpose/spawn.h"
#include "signal/program-signal.h"
#include "signal/state.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

/* The start of struct clone_args. */
typedef struct
{
  uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack;
} CloneArguments;

static bool
can_tick (void)
{
  return wick_syscall_is_allowed (SYS_rt_sigreturn)
         && wick_syscall_is_allowed (SYS_clock_gettime, CLOCK_MONOTONIC)
         && wick_syscall_is_allowed (SYS_clock_gettime, wick_cpu_clock (0, WICK_CPU_TICKED))
         && wick_syscall_is_allowed (SYS_clock_gettime, wick_cpu_clock (0, WICK_CPU_TICKED_USER))
         && wick_syscall_is_allowed (SYS_clock_gettime, wick_cpu_clock (0, WICK_CPU_EXACT));
}

static long
set_errno (long result)
{
  if (result >= 0)
    return result;
  errno = (int) -result;
  return -1;
}

/* Installs a seccomp filter; `filter` is NULL for the strict mode. If the filter forbids ticks,
 * they are stopped first, because the filter may also forbid the calls that stop them. For the same
 * reason, the lock is released and the signal mask restored before the filter is installed. */
static long
install_filter (const struct sock_fprog *filter, long number, const long arguments[6])
{
  bool is_locked = wick_recording_lock (), forbids_ticks;
  long result;

  wick_sandbox_add_filter (filter);
  forbids_ticks = is_locked && !wick_settings.is_sandboxed && !can_tick ();
  wick_sandbox_remove_filter ();
  if (forbids_ticks)
    wick_recording_before_sandbox ();
  if (is_locked)
    wick_recording_unlock ();

  wick_sandbox_add_filter (filter);
  /* With SECCOMP_FILTER_FLAG_TSYNC the filter applies to all threads at once. Wait for running
   * handlers, which may have checked a system call against the old filters only. */
  FOR_EACH_LIVE_THREAD (thread)
    while (is_locked && thread != wick_local.thread && thread->is_in_handler)
      ;
  result = wick_machine_syscall (number, arguments);
  /* Any other positive result is the id of a thread that could not be given the filter. */
  if (result == 0
      || (result > 0 && number == SYS_seccomp && arguments[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER))
    return result;
  wick_sandbox_remove_filter ();
  if (forbids_ticks && wick_recording_lock ())
    {
      wick_recording_after_failed_sandbox ();
      wick_recording_unlock ();
    }
  return set_errno (result);
}

/* Libraries probe for seccomp with calls that are bound to fail, such as a NULL filter. */
static bool
is_new_filter (long number, const long arguments[6], const struct sock_fprog **filter)
{
  bool is_prctl = number == SYS_prctl && (int) arguments[0] == PR_SET_SECCOMP;
  bool is_seccomp = number == SYS_seccomp;

  *filter = NULL;
  if ((is_prctl && (int) arguments[1] == SECCOMP_MODE_STRICT)
      || (is_seccomp && (int) arguments[0] == SECCOMP_SET_MODE_STRICT && (int) arguments[1] == 0))
    return true;
  if ((is_prctl && (int) arguments[1] == SECCOMP_MODE_FILTER)
      || (is_seccomp && (int) arguments[0] == SECCOMP_SET_MODE_FILTER))
    *filter = (const struct sock_fprog *) arguments[2];
  return *filter != NULL && (*filter)->filter != NULL && (*filter)->len > 0;
}

/* Whether the call is a fork after which the runtime should restart in the child. Only a child that
 * continues on a copy of the caller's stack can return through the wrapper. */
static bool
is_followed_fork (long number, long first, long second)
{
  const CloneArguments *arguments = (const CloneArguments *) first;

#ifdef SYS_fork
  if (number == SYS_fork)
    return wick_is_followed_clone (0);
#endif
  if (number == SYS_clone)
    return wick_is_followed_clone (first) && second == 0;
  return number == SYS_clone3 && arguments != NULL && (size_t) second >= sizeof *arguments
         && wick_is_followed_clone (arguments->flags) && arguments->stack == 0;
}

static bool
send_to_thread (pid_t pid, pid_t tid, int number)
{
  return number == wick_taken_signal && number != 0 && pid == wick_process.pid && tid > 0
         && wick_is_own_process () && wick_program_signal_send (tid, 0);
}

__attribute__ ((noinline)) static long
make_watched_call (long number, long a, long b, long c, long d, long e, long f)
{
  const long arguments[6] = { a, b, c, d, e, f };
  const struct sock_fprog *filter;
  long result;

  /* A filter in a child of vfork does not apply to the parent, whose memory the child shares. */
  if (is_new_filter (number, arguments, &filter)
      && (wick_process.pid == 0 || wick_is_own_process ()))
    {
      while (atomic_exchange (&wick_process.is_installing_filter, true))
        ;
      result = install_filter (filter, number, arguments);
      wick_process.is_installing_filter = false;
      return result;
    }
  if (number == SYS_tgkill && send_to_thread ((pid_t) a, (pid_t) b, (int) c))
    return 0;
  if (!is_followed_fork (number, a, b))
    return WICK_REAL (syscall) (number, a, b, c, d, e, f);
  wick_recording_expect_program ();
  result = WICK_REAL (syscall) (number, a, b, c, d, e, f);
  if (result == 0)
    wick_recording_continue_in_child ();
  return result;
}

/* libc declares these two with "...". Fixed parameters arrive in the same places, and allow a tail
 * call. */
WICK_EXPORT long wick_wrap_syscall (long number, long a, long b, long c, long d, long e,
                                    long f) __asm__("syscall");
WICK_EXPORT int wick_wrap_prctl (int option, long b, long c, long d, long e) __asm__("prctl");

long
wick_wrap_syscall (long number, long a, long b, long c, long d, long e, long f)
{
  if (number == SYS_seccomp || number == SYS_prctl || number == SYS_tgkill
      || is_followed_fork (number, a, b))
    return make_watched_call (number, a, b, c, d, e, f);
  return WICK_REAL (syscall) (number, a, b, c, d, e, f);
}

int
wick_wrap_prctl (int option, long b, long c, long d, long e)
{
  if (option == PR_SET_SECCOMP)
    return (int) make_watched_call (SYS_prctl, option, b, c, d, e, 0);
  return WICK_REAL (prctl) (option, b, c, d, e);
}

WICK_EXPORT int
tgkill (pid_t pid, pid_t tid, int number)
{
  return send_to_thread (pid, tid, number) ? 0 : WICK_REAL (tgkill) (pid, tid, number);
}

WICK_EXPORT int
pthread_kill (pthread_t thread, int number)
{
  /* A thread's handle and its thread pointer are a fixed distance apart. */
  uintptr_t thread_pointer = thread - pthread_self () + (uintptr_t) __builtin_thread_pointer ();

  if (number == wick_taken_signal && number != 0 && wick_is_own_process ()
      && wick_program_signal_send (0, thread_pointer))
    return 0;
  return WICK_REAL (pthread_kill) (thread, number);
}
