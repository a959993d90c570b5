/* Keeps the tick signal unblocked and out of the program's waits, and shows the program the mask
 * that it asked for. */
#include "api/real.h"
#include "signal/handler.h"
#include "signal/program-signal.h"
#include "signal/state.h"

/* A wait within this distance of the wrapper's frame is the wrapper's own. A wait inside a handler
 * of the program lies further down the stack, beyond a signal frame. */
#define OWN_WAIT_BYTES 512

typedef int (*MaskFunction) (int how, const sigset_t *set, sigset_t *before);

static bool
is_mask_emulated (void)
{
  return wick_taken_signal != 0;
}

static int
change_mask (MaskFunction real, int how, const sigset_t *set, sigset_t *before)
{
  bool was_blocked = wick_local.blocks_program_signal, is_named, is_blocked;
  int number = wick_taken_signal;
  sigset_t without, old;
  int result;

  if (!is_mask_emulated ())
    return real (how, set, before);
  is_named = set != NULL && sigismember (set, number);
  if (is_named && how != SIG_UNBLOCK)
    {
      without = *set;
      sigdelset (&without, number);
      set = &without;
    }
  sigemptyset (&old);
  result = real (how, set, &old);
  if (result != 0)
    return result;

  is_blocked = set == NULL || (how != SIG_SETMASK && !is_named) ? was_blocked
                                                                : is_named && how != SIG_UNBLOCK;
  /* Keep the signal blocked if the kernel really had it blocked. That block comes from the mask of
   * a running handler, or was set before Wick's handler was installed. */
  if (sigismember (&old, number) && is_named && how != SIG_UNBLOCK)
    wick_change_mask (SIG_BLOCK, WICK_SIGNAL_BIT (number));
  else if (is_blocked != was_blocked && wick_is_own_process ())
    wick_program_signal_set_blocked (is_blocked);

  if (was_blocked)
    sigaddset (&old, number);
  if (before != NULL)
    memcpy (before, &old, sizeof (WickSignalMask));
  return 0;
}

WICK_EXPORT int
sigprocmask (int how, const sigset_t *set, sigset_t *before)
{
  return change_mask (WICK_REAL (sigprocmask), how, set, before);
}

WICK_EXPORT int
pthread_sigmask (int how, const sigset_t *set, sigset_t *before)
{
  return change_mask (WICK_REAL (pthread_sigmask), how, set, before);
}

WICK_EXPORT int
sigpending (sigset_t *set)
{
  int result = WICK_REAL (sigpending) (set);

  if (result == 0 && is_mask_emulated ())
    (wick_program_signal_is_pending () ? sigaddset : sigdelset) (set, wick_taken_signal);
  return result;
}

WICK_EXPORT int
sigsuspend (const sigset_t *mask)
{
  WickSignalMask before;
  int result;

  if (!is_mask_emulated () || !wick_local.blocks_program_signal
      || sigismember (mask, wick_taken_signal))
    return WICK_REAL (sigsuspend) (mask);

  /* Block the signal in the kernel until the wait begins, so that a signal of the program cannot
   * arrive too early to end the wait. If only a tick ends the wait, wait again. */
  before = wick_change_mask (SIG_BLOCK, WICK_SIGNAL_BIT (wick_taken_signal));
  wick_program_signal_set_blocked (false);
  do
    {
      wick_local.ticked_wait_sp = 0;
      result = WICK_REAL (sigsuspend) (mask);
    }
  while ((uintptr_t) &before - wick_local.ticked_wait_sp < OWN_WAIT_BYTES);
  wick_program_signal_set_blocked (true);
  wick_change_mask (SIG_SETMASK, before);
  errno = EINTR;
  return result;
}

static void
take_program_signal (bool takes)
{
  if (wick_local.thread != NULL)
    wick_local.thread->takes_program_signal = takes;
}

WICK_EXPORT int
sigtimedwait (const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
  int number = wick_taken_signal, result = 0, saved_errno;
  WickSignalMask before;
  siginfo_t found;

  if (!is_mask_emulated () || !sigismember (set, number))
    return WICK_REAL (sigtimedwait) (set, info, timeout);

  /* The wait restarts with its full timeout after a tick. That hardly lengthens it, because ticks
   * come only while the thread runs. */
  before = wick_change_mask (SIG_BLOCK, WICK_SIGNAL_BIT (number));
  take_program_signal (true);
  while (result == 0)
    if (wick_program_signal_take_pending (&found))
      result = number;
    else if ((result = WICK_REAL (sigtimedwait) (set, &found, timeout)) == number
             && (wick_is_tick (&found) || wick_program_signal_is_reminder (&found)))
      result = 0;
  saved_errno = errno;
  take_program_signal (!wick_local.blocks_program_signal);
  wick_change_mask (SIG_SETMASK, before);
  errno = saved_errno;
  if (result > 0 && info != NULL)
    *info = found;
  return result;
}

WICK_EXPORT int
sigwaitinfo (const sigset_t *set, siginfo_t *info)
{
  return sigtimedwait (set, info, NULL);
}

WICK_EXPORT int
sigwait (const sigset_t *set, int *number)
{
  int result;

  while ((result = sigtimedwait (set, NULL, NULL)) < 0)
    if (errno != EINTR)
      return errno;
  *number = result;
  return 0;
}
