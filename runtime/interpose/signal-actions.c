/* Keeps Wick's handler and signal stack installed, while the program sees the ones that it has
 * set. */
#include "api/actions.h"
#include "api/own-thread.h"
#include "api/real.h"
#include "signal/program-signal.h"

WICK_EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *before)
{
  return wick_actions_swap (number, action, before);
}

static sighandler_t
set_handler (int number, sighandler_t handler, int flags)
{
  struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, before;

  return sigaction (number, &action, &before) < 0 ? SIG_ERR : before.sa_handler;
}

WICK_EXPORT sighandler_t
signal (int number, sighandler_t handler)
{
  wick_actions_note_handler (number, handler);
  if (number != wick_taken_signal || handler == SIG_ERR)
    return wick_actions_unwrap (number, WICK_REAL (signal) (number, handler));
  return set_handler (number, handler, SA_RESTART);
}

WICK_EXPORT sighandler_t
sysv_signal (int number, sighandler_t handler)
{
  wick_actions_note_handler (number, handler);
  if (number != wick_taken_signal || handler == SIG_ERR)
    return wick_actions_unwrap (number, WICK_REAL (sysv_signal) (number, handler));
  return set_handler (number, handler, SA_RESETHAND | SA_NODEFER);
}

/* What `signal` becomes in strict ISO C. */
WICK_EXPORT sighandler_t
__sysv_signal (int number, sighandler_t handler)
{
  return sysv_signal (number, handler);
}

WICK_EXPORT sighandler_t
bsd_signal (int number, sighandler_t handler)
{
  return signal (number, handler);
}

WICK_EXPORT int
sigignore (int number)
{
  return set_handler (number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

WICK_EXPORT sighandler_t
sigset (int number, sighandler_t handler)
{
  struct sigaction action = { .sa_handler = handler }, before;
  sigset_t set, mask_before;

  sigemptyset (&set);
  if (sigaddset (&set, number) < 0
      || sigaction (number, handler == SIG_HOLD ? NULL : &action, &before) < 0
      || sigprocmask (handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &mask_before) < 0)
    return SIG_ERR;
  return sigismember (&mask_before, number) ? SIG_HOLD : before.sa_handler;
}

/* If the program's stack is too small for a tick on top of the program's own handler, it is only
 * remembered, and Wick's stack stays installed. */
WICK_EXPORT int
sigaltstack (const stack_t *stack, stack_t *before)
{
  WickThread *thread = wick_local.thread;
  stack_t wanted = stack != NULL ? *stack : (stack_t){ 0 }, current, ours;
  WickSignalMask mask;
  int result;

  if (thread == NULL || wick_taken_signal == 0)
    return WICK_REAL (sigaltstack) (stack, before);

  ours = wick_thread_get_signal_stack (thread);
  mask = wick_block_signals ();
  /* Make the real call first, so that the kernel validates the arguments. */
  result = WICK_REAL (sigaltstack) (stack, &current);
  if (result == 0 && current.ss_sp == ours.ss_sp)
    {
      bool is_on_it = current.ss_flags & SS_ONSTACK;

      current = wick_local.program_stack;
      current.ss_flags = current.ss_size == 0 ? SS_DISABLE : is_on_it ? SS_ONSTACK : 0;
    }
  if (result == 0 && stack != NULL && wick_is_own_process ())
    {
      bool is_small = wanted.ss_size < WICK_MIN_SIGNAL_STACK_BYTES;

      wick_local.program_stack = wanted.ss_flags & SS_DISABLE ? (stack_t){ 0 } : wanted;
      if (is_small || wanted.ss_flags & SS_DISABLE)
        wick_syscall (SYS_sigaltstack, &ours, NULL);
    }
  wick_change_mask (SIG_SETMASK, mask);
  if (result == 0 && before != NULL)
    *before = current;
  return result;
}
