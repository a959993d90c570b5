#include "signal/program-signal.h"

#include "signal/state.h"

enum
{
  PENDING_NONE,
  PENDING_BUSY,
  PENDING_READY,
};

_Atomic int wick_taken_signal;

/* Each new action goes into the next element, so that a handler never sees a half-written one. */
static struct sigaction actions[8];
static _Atomic unsigned n_actions;
static struct sigaction *_Atomic current_action = &actions[0];

/* A pending signal that was sent to the whole process. Like the kernel, the runtime keeps only
 * one. */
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

WICK_SIGNAL_SAFE static bool
remind (pid_t tid)
{
  siginfo_t info = { .si_signo = wick_taken_signal, .si_code = SI_QUEUE };

  info.si_value.sival_ptr = &pending_info;
  return wick_syscall (SYS_rt_tgsigqueueinfo, wick_process.pid, tid, info.si_signo, &info) == 0;
}

WICK_SIGNAL_SAFE bool
wick_program_signal_is_reminder (const siginfo_t *info)
{
  return info->si_code == SI_QUEUE && info->si_value.sival_ptr == &pending_info;
}

WICK_SIGNAL_SAFE bool
wick_program_signal_is_pending (void)
{
  return wick_local.has_pending_signal || pending_state == PENDING_READY
         || (wick_local.thread != NULL && wick_local.thread->has_pending_signal);
}

WICK_SIGNAL_SAFE bool
wick_program_signal_take_pending (siginfo_t *info)
{
  int ready = PENDING_READY;

  if (wick_local.has_pending_signal
      | (wick_local.thread != NULL && atomic_exchange (&wick_local.thread->has_pending_signal, 0)))
    {
      wick_local.has_pending_signal = false;
      *info = (siginfo_t){ .si_signo = wick_taken_signal, .si_code = SI_TKILL };
      info->si_pid = wick_process.pid;
      info->si_uid = (uid_t) wick_syscall (SYS_getuid);
      return true;
    }
  if (!atomic_compare_exchange_strong (&pending_state, &ready, PENDING_BUSY))
    return false;
  *info = pending_info;
  pending_state = PENDING_NONE;
  return true;
}

WICK_SIGNAL_SAFE void
wick_program_signal_keep_pending (const siginfo_t *info)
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
  FOR_EACH_LIVE_THREAD (thread)
    if (thread->takes_program_signal && remind (thread->tid))
      return;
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

  /* The default action of these signals does not end the process, so Wick's handler must stay. */
  if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH)
    return;
  if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
    {
      wick_syscall (SYS_tkill, wick_gettid (), SIGSTOP);
      return;
    }
  wick_syscall (SYS_rt_sigaction, number, default_action, NULL, sizeof (WickSignalMask));
  wick_syscall (SYS_tkill, wick_gettid (), number);
  wick_change_mask (SIG_UNBLOCK, WICK_SIGNAL_BIT (number));
}

WICK_SIGNAL_SAFE static WickSignalMask
mask_of (const sigset_t *set)
{
  WickSignalMask mask;

  memcpy (&mask, set, sizeof mask);
  return mask;
}

/* Runs on the stack that the program's handler is to have. */
WICK_SIGNAL_SAFE static void
run_handler (int number, siginfo_t *info, void *context, void *data)
{
  struct sigaction action = *(const struct sigaction *) data;

  if (action.sa_flags & SA_RESETHAND)
    wick_program_signal_swap_action (&(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
  /* Block the signal in the kernel and not by emulation, so that a siglongjmp out of the handler
   * unblocks it as the program expects. */
  wick_change_mask (SIG_SETMASK,
                    mask_of (&((ucontext_t *) context)->uc_sigmask) | mask_of (&action.sa_mask)
                        | (action.sa_flags & SA_NODEFER ? 0 : WICK_SIGNAL_BIT (number)));
  /* Pass all three arguments even without SA_SIGINFO: glibc's handler for -pg reads the context
   * anyway. */
  action.sa_sigaction (number, info, context);
  wick_program_signal_set_blocked (false);
}

WICK_SIGNAL_SAFE static void
run_program_action (const WickSignalFrame *frame)
{
  struct sigaction *action = current_action;

  if (action->sa_handler == SIG_DFL)
    take_default_action (frame->number);
  else if (action->sa_handler != SIG_IGN)
    wick_run_on_program_stack (frame, action->sa_flags & SA_ONSTACK, run_handler, action);
}

WICK_SIGNAL_SAFE void
wick_program_signal_deliver (const WickSignalFrame *frame)
{
  if (wick_program_signal_is_reminder (frame->info))
    {
      if (!wick_local.blocks_program_signal && wick_program_signal_take_pending (frame->info))
        run_program_action (frame);
    }
  else if (wick_local.blocks_program_signal)
    wick_program_signal_keep_pending (frame->info);
  else
    run_program_action (frame);
}

WICK_SIGNAL_SAFE void
wick_program_signal_deliver_pending (const WickSignalFrame *frame)
{
  if (!wick_local.blocks_program_signal && wick_program_signal_is_pending ()
      && wick_program_signal_take_pending (frame->info))
    run_program_action (frame);
  /* If the mask to be restored blocks the tick signal, this tick has ended a wait such as
   * sigsuspend. Note that, so that the wrapper of sigsuspend waits again. */
  else if (mask_of (&frame->context->uc_sigmask) & WICK_SIGNAL_BIT (wick_taken_signal))
    wick_local.ticked_wait_sp = wick_arch_registers (frame->context).sp;
}

WICK_SIGNAL_SAFE bool
wick_program_signal_send (pid_t tid, uintptr_t thread_pointer)
{
  FOR_EACH_LIVE_THREAD (thread)
    if (thread->reports_end
        && (tid != 0 ? thread->tid == tid : thread->thread_pointer == thread_pointer))
      {
        thread->has_pending_signal = true;
        /* A thread that blocks the signal must not be woken. It checks for pending signals when it
         * unblocks. */
        return !thread->takes_program_signal || remind (thread->tid)
               || !atomic_exchange (&thread->has_pending_signal, false);
      }
  return false;
}

void
wick_program_signal_reset_after_fork (void)
{
  pending_state = PENDING_NONE;
  wick_local.has_pending_signal = false;
}
