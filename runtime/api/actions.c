#include "api/actions.h"

#include "api/real.h"
#include "signal/handler.h"
#include "signal/program-signal.h"
#include "signal/state.h"

#include <sys/single_threaded.h>

/* Set once every signal's action has been read, and all later changes are sure to pass through this
 * file. */
static _Atomic bool knows_all_actions;
static _Atomic WickSignalMask ever_ignored, ever_handled;

/* The program's SA_ONSTACK handlers, for which the kernel has `run_wrapped_handler`. */
static struct
{
  _Atomic (void (*) (int, siginfo_t *, void *)) function;
  _Atomic bool has_siginfo;
} wrapped[NSIG];

static bool
is_function (sighandler_t handler)
{
  return handler != SIG_DFL && handler != SIG_IGN;
}

static struct sigaction
make_tick_action (void)
{
  struct sigaction ours = { .sa_sigaction = wick_handle_signal,
                            .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
  struct sigaction theirs;
  WickSignalMask mask;

  wick_unblocked_signals =
      knows_all_actions ? ever_ignored & ~ever_handled & ~WICK_SIGNAL_BIT (wick_settings.signal)
                        : 0;
  /* sigfillset would leave out glibc's cancellation signal, which must be blocked too. */
  mask = ~wick_unblocked_signals;
  memcpy (&ours.sa_mask, &mask, sizeof mask);
  /* Ticks never interrupt a system call, so SA_RESTART can follow the program's own action. */
  wick_program_signal_swap_action (NULL, &theirs);
  if (is_function (theirs.sa_handler) && !(theirs.sa_flags & SA_RESTART))
    ours.sa_flags &= ~SA_RESTART;
  return ours;
}

/* Repeats if another thread has changed the wanted action meanwhile, so that the action installed
 * last is up to date. */
static void
install_tick_handler (void)
{
  int saved_errno = errno;
  struct sigaction installed, wanted = make_tick_action ();

  if (!wick_syscall_is_allowed (SYS_rt_sigaction, wick_settings.signal, &wanted, NULL, 8))
    return;
  do
    {
      installed = wanted;
      __sigaction (wick_settings.signal, &installed, NULL);
      wanted = make_tick_action ();
    }
  while (wanted.sa_flags != installed.sa_flags
         || wanted.sa_mask.__val[0] != installed.sa_mask.__val[0]);
  errno = saved_errno;
}

static void
add_signal (_Atomic WickSignalMask *set, int number)
{
  /* A child of vfork has actions of its own. */
  if (number < 1 || number >= NSIG || *set & WICK_SIGNAL_BIT (number)
      || (knows_all_actions && !wick_is_own_process ()))
    return;
  *set |= WICK_SIGNAL_BIT (number);
  if (knows_all_actions && wick_unblocked_signals != (ever_ignored & ~ever_handled))
    install_tick_handler ();
}

/* A signal that has ever had a handler is always blocked inside the runtime. */
void
wick_actions_note_handler (int number, sighandler_t handler)
{
  /* SIGURG is also ignored by default, but is left out here: Go installs a handler for it without
   * libc, and then sends it all the time. */
  if (handler == SIG_IGN || (handler == SIG_DFL && (number == SIGCHLD || number == SIGWINCH)))
    add_signal (&ever_ignored, number);
  else if (handler != SIG_DFL)
    add_signal (&ever_handled, number);
}

static void
run_wrapped_handler (int number, siginfo_t *info, void *context)
{
  WickSignalFrame frame = WICK_SIGNAL_FRAME (number, info, context);

  wick_run_on_program_stack (&frame, true, (WickSignalFunction) (void *) wrapped[number].function,
                             NULL);
}

static bool
needs_wrapping (const struct sigaction *action)
{
  return action->sa_flags & SA_ONSTACK && is_function (action->sa_handler)
         && action->sa_sigaction != run_wrapped_handler;
}

/* Go asks the kernel directly for a thread's signal stack. If there is one, Go sets none of its
 * own, and needs every handler to stay on that stack. Go is recognized by its actions, which all
 * have these flags and a full mask. */
static void
detect_go (const struct sigaction *action)
{
  const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  const WickSignalMask standard = WICK_SIGNAL_BIT (32) - 1;
  WickSignalMask blocked =
      action->sa_mask.__val[0] | WICK_SIGNAL_BIT (SIGKILL) | WICK_SIGNAL_BIT (SIGSTOP);

  if ((action->sa_flags & flags) == flags && (blocked & standard) == standard)
    wick_settings.shares_signal_stack = true;
}

static struct sigaction
wrap (int number, struct sigaction action)
{
  wrapped[number].function = action.sa_sigaction;
  wrapped[number].has_siginfo = action.sa_flags & SA_SIGINFO;
  action.sa_sigaction = run_wrapped_handler;
  action.sa_flags |= SA_SIGINFO;
  return action;
}

sighandler_t
wick_actions_unwrap (int number, sighandler_t handler)
{
  return (void *) handler == (void *) run_wrapped_handler
             ? (sighandler_t) (void *) wrapped[number].function
             : handler;
}

static void
wrap_earlier_handlers (void)
{
  struct sigaction action;

  for (int number = 1; number < NSIG; number++)
    if (ever_handled & WICK_SIGNAL_BIT (number) && number != wick_settings.signal
        && __sigaction (number, NULL, &action) == 0 && needs_wrapping (&action))
      {
        action = wrap (number, action);
        __sigaction (number, &action, NULL);
      }
}

void
wick_actions_find_ignored (void)
{
  int saved_errno = errno;
  struct sigaction action;

  /* Without the wrappers, the program could install a handler unnoticed, so all signals must stay
   * blocked inside the runtime. */
  if (knows_all_actions || !wick_settings.is_interposed
      || !wick_syscall_is_allowed (SYS_rt_sigaction, SIGHUP, NULL, &action, 8))
    return;
  for (int number = 1; number < NSIG; number++)
    if (number != wick_settings.signal && __sigaction (number, NULL, &action) == 0)
      wick_actions_note_handler (number, action.sa_handler);
  knows_all_actions = true;
  install_tick_handler ();
  errno = saved_errno;
}

void
wick_actions_take_tick_signal (void)
{
  int saved_errno = errno;
  struct sigaction theirs;

  if (wick_syscall_is_allowed (SYS_rt_sigaction, wick_settings.signal, NULL, &theirs, 8)
      && __sigaction (wick_settings.signal, NULL, &theirs) == 0
      && theirs.sa_sigaction != wick_handle_signal)
    {
      wick_program_signal_swap_action (&theirs, NULL);
      install_tick_handler ();
      wick_taken_signal = wick_settings.signal;
      wrap_earlier_handlers ();
      if (!__libc_single_threaded)
        wick_actions_find_ignored ();
    }
  errno = saved_errno;
}

static int
swap_tick_signal_action (const struct sigaction *action, struct sigaction *before)
{
  /* A child of vfork has its own handlers but shares its parent's memory, so the stored action must
   * not change. */
  if (action != NULL && !wick_is_own_process ())
    {
      int result = WICK_REAL (sigaction) (wick_taken_signal, action, NULL);

      wick_program_signal_swap_action (NULL, before);
      return result;
    }
  wick_program_signal_swap_action (action, before);
  if (action != NULL)
    install_tick_handler ();
  return 0;
}

int
wick_actions_swap (int number, const struct sigaction *action, struct sigaction *before)
{
  struct sigaction wrapper;
  void (*old_function) (int, siginfo_t *, void *);
  bool had_siginfo;
  int result;

  if (number < 1 || number >= NSIG)
    return WICK_REAL (sigaction) (number, action, before);
  if (action != NULL)
    detect_go (action);
  if (number == wick_taken_signal)
    return swap_tick_signal_action (action, before);

  old_function = wrapped[number].function;
  had_siginfo = wrapped[number].has_siginfo;
  if (action != NULL)
    wick_actions_note_handler (number, action->sa_handler);
  if (action != NULL && wick_taken_signal != 0 && needs_wrapping (action) && wick_is_own_process ())
    {
      wrapper = wrap (number, *action);
      action = &wrapper;
    }
  result = WICK_REAL (sigaction) (number, action, before);
  if (result == 0 && before != NULL && before->sa_sigaction == run_wrapped_handler)
    {
      before->sa_sigaction = old_function;
      before->sa_flags &= had_siginfo ? ~0 : ~SA_SIGINFO;
    }
  return result;
}
