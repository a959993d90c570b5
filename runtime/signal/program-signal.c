#include "signal/program-signal.h"

#include "signal/thread.h"

#include <errno.h>

enum
{
  PENDING_NONE,
  PENDING_BUSY,
  PENDING_READY,
};

_Atomic int wick_taken_signal;
pid_t wick_own_pid;

/* Written in turn, so that a handler never sees half of an action. */
static struct sigaction actions[8];
static _Atomic unsigned n_actions;
static struct sigaction *_Atomic current_action = &actions[0];

/* Sent to the process. Like the kernel, we keep one. */
static _Atomic int pending_state;
static siginfo_t pending_info;

WICK_SIGNAL_SAFE void
wick_program_signal_swap_action (const struct sigaction *action, struct sigaction *before)
{
  struct sigaction *old = current_action;

  if (action != NULL)
    {
      struct sigaction *new = &actions[++n_actions % WICK_COUNT (actions)];

      *new = *action;
      old = atomic_exchange (&current_action, new);
    }
  if (before != NULL)
    *before = *old;
}

WICK_SIGNAL_SAFE static siginfo_t
make_reminder (void)
{
  siginfo_t info = { .si_signo = wick_taken_signal, .si_code = SI_QUEUE };

  info.si_value.sival_ptr = &pending_info;
  return info;
}

WICK_SIGNAL_SAFE static void
remind (pid_t tid)
{
  siginfo_t info = make_reminder ();
  int saved_errno = errno;

  syscall (SYS_rt_tgsigqueueinfo, wick_own_pid, tid, info.si_signo, &info);
  errno = saved_errno;
}

WICK_SIGNAL_SAFE bool
wick_program_signal_is_reminder (const siginfo_t *info)
{
  return info->si_code == SI_QUEUE && info->si_value.sival_ptr == &pending_info;
}

WICK_SIGNAL_SAFE bool
wick_program_signal_is_pending (void)
{
  return wick_local.has_pending_signal || pending_state == PENDING_READY;
}

WICK_SIGNAL_SAFE bool
wick_program_signal_take_pending (siginfo_t *info)
{
  int ready = PENDING_READY;

  if (wick_local.has_pending_signal)
    {
      wick_local.has_pending_signal = false;
      *info = (siginfo_t){ .si_signo = wick_taken_signal, .si_code = SI_TKILL };
      info->si_pid = wick_own_pid;
      return true;
    }
  if (!atomic_compare_exchange_strong (&pending_state, &ready, PENDING_BUSY))
    return false;
  *info = pending_info;
  pending_state = PENDING_NONE;
  return true;
}

WICK_SIGNAL_SAFE static void
keep_pending (const siginfo_t *info)
{
  int none = PENDING_NONE;

  if (info->si_code == SI_TKILL)
    {
      wick_local.has_pending_signal = true;
      return;
    }
  if (atomic_compare_exchange_strong (&pending_state, &none, PENDING_BUSY))
    {
      pending_info = *info;
      pending_state = PENDING_READY;
    }
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_LIVE && wick_threads[i].takes_program_signal)
      {
        remind (wick_threads[i].tid);
        return;
      }
}

WICK_SIGNAL_SAFE void
wick_program_signal_set_blocked (bool is_blocked)
{
  wick_local.blocks_program_signal = is_blocked;
  if (wick_local.thread != NULL)
    wick_local.thread->takes_program_signal = !is_blocked;
  if (!is_blocked && wick_program_signal_is_pending ())
    remind (wick_gettid ());
}

WICK_SIGNAL_SAFE void
wick_program_signal_take_over_mask (void)
{
  WickSignalMask bit = WICK_SIGNAL_BIT (wick_taken_signal);

  if (wick_change_mask (SIG_BLOCK, 0) & bit)
    {
      wick_program_signal_set_blocked (true);
      wick_change_mask (SIG_UNBLOCK, bit);
    }
}

WICK_SIGNAL_SAFE static void
take_default_action (int number)
{
  const uintptr_t default_action[4] = { 0 };

  /* These leave the process alive, so the handler has to stay. */
  if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH)
    return;
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
    {
      syscall (SYS_tkill, wick_gettid (), SIGSTOP);
      return;
    }
  syscall (SYS_rt_sigaction, number, default_action, NULL, sizeof (WickSignalMask));
  syscall (SYS_tkill, wick_gettid (), number);
  wick_change_mask (SIG_UNBLOCK, WICK_SIGNAL_BIT (number));
}

WICK_SIGNAL_SAFE static WickSignalMask
mask_of (const sigset_t *set)
{
  WickSignalMask mask;

  memcpy (&mask, set, sizeof mask);
  return mask;
}

WICK_SIGNAL_SAFE void
wick_program_signal_deliver (siginfo_t *info, ucontext_t *context)
{
  struct sigaction action = *current_action;
  int number = info->si_signo;

  if (wick_program_signal_is_reminder (info))
    {
      if (wick_local.blocks_program_signal || !wick_program_signal_take_pending (info))
        return;
    }
  else if (wick_local.blocks_program_signal)
    {
      keep_pending (info);
      return;
    }

  if (action.sa_handler == SIG_DFL)
    take_default_action (number);
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
    return;
  if (action.sa_flags & SA_RESETHAND)
    wick_program_signal_swap_action (&(struct sigaction){ .sa_handler = SIG_DFL }, NULL);

  /* A real block, so that a siglongjmp out of the handler lifts it as the program expects. */
  wick_change_mask (SIG_SETMASK,
                    mask_of (&context->uc_sigmask) | mask_of (&action.sa_mask)
                        | (action.sa_flags & SA_NODEFER ? 0 : WICK_SIGNAL_BIT (number)));
  if (action.sa_flags & SA_SIGINFO)
    action.sa_sigaction (number, info, context);
  else
    action.sa_handler (number);
  wick_program_signal_set_blocked (false);
}

WICK_SIGNAL_SAFE void
wick_program_signal_catch_up (ucontext_t *context)
{
  if (!wick_local.blocks_program_signal && wick_program_signal_is_pending ())
    {
      siginfo_t reminder = make_reminder ();

      wick_program_signal_deliver (&reminder, context);
    }
  /* Only the handler that ends a wait like sigsuspend returns to a mask that blocks its own signal.
   */
  else if (mask_of (&context->uc_sigmask) & WICK_SIGNAL_BIT (wick_taken_signal))
    wick_local.ticked_wait_sp = wick_arch_registers (context).sp;
}
