/* Keeps our handler and our signal stack in place, and shows the program its own. */
#include "collector/held-signals.h"
#include "collector/real.h"
#include "collector/threads.h"
#include "signal/program-signal.h"

WICK_EXPORT int
sigaction (int number, const struct sigaction *action, struct sigaction *before)
{
  if (action != NULL)
    wick_held_signals_note_action (number, action->sa_handler);
  if (number != wick_taken_signal || number == 0)
    return WICK_REAL (sigaction) (number, action, before);
  /* A child of vfork has handlers of its own, but our memory is its parent's. */
  if (getpid () != wick_own_pid)
    {
      wick_program_signal_swap_action (NULL, before);
      return WICK_REAL (sigaction) (number, action, NULL);
    }
  wick_program_signal_swap_action (action, before);
  return 0;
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
  wick_held_signals_note_action (number, handler);
  if (number != wick_taken_signal || handler == SIG_ERR)
    return WICK_REAL (signal) (number, handler);
  return set_handler (number, handler, SA_RESTART);
}

WICK_EXPORT sighandler_t
sysv_signal (int number, sighandler_t handler)
{
  wick_held_signals_note_action (number, handler);
  if (number != wick_taken_signal || handler == SIG_ERR)
    return WICK_REAL (sysv_signal) (number, handler);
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

/* A stack that is too small for a tick on top of the program's own handler is only noted. */
WICK_EXPORT int
sigaltstack (const stack_t *stack, stack_t *before)
{
  const WickThread *thread = wick_local.thread;
  stack_t wanted = stack != NULL ? *stack : (stack_t){ 0 }, current, ours;
  WickSignalMask mask;
  int result;

  if (thread == NULL || wick_taken_signal == 0)
    return WICK_REAL (sigaltstack) (stack, before);

  ours = wick_thread_signal_stack (thread);
  mask = wick_change_mask (SIG_BLOCK, wick_held_signals ());
  /* The kernel judges the request. */
  result = WICK_REAL (sigaltstack) (stack, &current);
  if (result == 0 && current.ss_sp == ours.ss_sp)
    {
      bool is_on_it = current.ss_flags & SS_ONSTACK;

      current = wick_local.program_stack;
      current.ss_flags = current.ss_size == 0 ? SS_DISABLE : is_on_it ? SS_ONSTACK : 0;
    }
  if (result == 0 && stack != NULL && getpid () == wick_own_pid)
    {
      bool is_small = wanted.ss_size < WICK_MIN_SIGNAL_STACK_BYTES;

      wick_local.program_stack = wanted.ss_flags & SS_DISABLE ? (stack_t){ 0 } : wanted;
      if (is_small || wanted.ss_flags & SS_DISABLE)
        WICK_REAL (sigaltstack) (&ours, NULL);
    }
  wick_change_mask (SIG_SETMASK, mask);
  if (result == 0 && before != NULL)
    *before = current;
  return result;
}
