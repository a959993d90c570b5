#include "signal/handler.h"

#include "signal/callbacks.h"
#include "signal/capture.h"
#include "signal/program-signal.h"

#include <errno.h>

/* 2^64 divided by the golden ratio. */
#define PHASE_STEP 0x9e3779b97f4a7c15
#define CORRECTION_TICKS 4
#define STRICT_TICKS 256

WickTickSettings wick_tick_settings;
WickTickState wick_ticks;

WICK_SIGNAL_SAFE bool
wick_is_tick (const siginfo_t *info)
{
  if (info->si_code == SI_TIMER)
    return wick_threads != NULL
           && (uintptr_t) info->si_value.sival_ptr - (uintptr_t) wick_threads
                  < WICK_MAX_THREADS * sizeof (WickThread);
  return info->si_code == POLL_IN
         && (wick_local.thread != NULL ? wick_local.thread->perf_fd == info->si_fd
                                       : wick_local.has_ended);
}

/* A thread that the collector found meets its slot at its first tick. */
WICK_SIGNAL_SAFE static WickThread *
adopt (WickThread *thread)
{
  if (wick_local.has_ended || thread->state != WICK_THREAD_LIVE || thread->tid != wick_gettid ())
    return NULL;
  thread->stack_high = 0;
  thread->thread_pointer = (uintptr_t) __builtin_thread_pointer ();
  thread->takes_program_signal = !wick_local.blocks_program_signal;
  wick_local.thread = thread;
  return thread;
}

/* The total is read first: a kernel tick between the two makes this too low, never too high. */
WICK_SIGNAL_SAFE static uint64_t
read_system_time (void)
{
  uint64_t total_ns = wick_read_clock (wick_cpu_clock (0, WICK_CPU_TICKED));
  uint64_t user_ns = wick_read_clock (wick_cpu_clock (0, WICK_CPU_TICKED_USER));

  return total_ns > user_ns ? total_ns - user_ns : 0;
}

/* The perf clock runs on while a hypervisor has taken the processor away, and the exact clock does
 * not. Once ticks are further ahead than chance takes them, perf ticks pay all of it back. */
WICK_SIGNAL_SAFE static void
reckon_stolen_time (WickAccount *account, uint64_t exact_ns)
{
  uint64_t ahead_ns = account->accounted_ns > exact_ns ? account->accounted_ns - exact_ns : 0;

  if (ahead_ns > (CORRECTION_TICKS - 1) * wick_tick_settings.kernel_tick_ns
                     + 2 * wick_tick_settings.perf_period_ns)
    account->n_strict_ticks = STRICT_TICKS;
  account->owed_ns = account->n_strict_ticks > 0 ? ahead_ns : 0;
  account->n_strict_ticks -= account->n_strict_ticks > 0;
}

/* Writes what ticks have missed beyond `allowed_ns` without a stack, since later ones would put it
 * on other code. */
WICK_SIGNAL_SAFE static void
write_off_missed (WickThread *thread, uint64_t exact_ns, uint64_t allowed_ns)
{
  int64_t missed_ns = (int64_t) (exact_ns - thread->account.accounted_ns - allowed_ns);

  if (missed_ns <= 0)
    return;
  thread->account.accounted_ns += missed_ns;
  if (!wick_tick_settings.is_wall)
    thread->unseen_ns += missed_ns;
}

/* The kernel charges a whole tick to whichever thread it finds running. That is fair to brief
 * threads, but on a busy machine the scheduler can favour or hide a thread for good. So each tick
 * also makes up part of the difference to the exact clock: only part, and only of a small one, or
 * the time before a burst of work would land on that burst. */
WICK_SIGNAL_SAFE static uint64_t
account_timer_tick (WickThread *thread)
{
  WickAccount *account = &thread->account;
  uint64_t now_ns = account->has_perf_ticks ? read_system_time ()
                                            : wick_read_clock (wick_cpu_clock (0, WICK_CPU_TICKED));
  int64_t used_ns = (int64_t) (now_ns - account->ticked_ns);
  uint64_t exact_ns = wick_read_clock (wick_cpu_clock (0, WICK_CPU_EXACT));

  if (account->has_perf_ticks)
    reckon_stolen_time (account, exact_ns);
  if (used_ns <= 0)
    return 0;
  account->ticked_ns = now_ns;
  write_off_missed (thread, exact_ns,
                    used_ns + WICK_MAX_MADE_UP_TICKS * wick_tick_settings.kernel_tick_ns);
  if (account->has_phase)
    used_ns += ((int64_t) (exact_ns - account->accounted_ns) - used_ns) / CORRECTION_TICKS;
  else
    used_ns -= wick_ticks.first_tick_cut_ns;

  if (thread->perf_state == WICK_PERF_OFF && exact_ns - account->start_ns >= WICK_BUSY_NS
      && !wick_tick_settings.perf_is_off
      && atomic_compare_exchange_strong (&thread->perf_state, &(WickPerfState){ WICK_PERF_OFF },
                                         WICK_PERF_WANTED))
    {
      wick_ticks.perf_is_wanted = true;
      wick_ring_collector ();
    }
  return WICK_MAX (used_ns, 0);
}

/* From the first one on, timer ticks stand for system time. What they have missed until then must
 * not be made up there. */
WICK_SIGNAL_SAFE static uint64_t
account_perf_tick (WickThread *thread)
{
  WickAccount *account = &thread->account;
  uint64_t paid_ns = WICK_MIN (account->owed_ns, wick_tick_settings.perf_period_ns);

  /* This one was pending when the clocks were restarted, and no more will follow it. */
  if (thread->perf_state != WICK_PERF_ANSWERED)
    return 0;
  if (!account->has_perf_ticks)
    {
      write_off_missed (thread, wick_read_clock (wick_cpu_clock (0, WICK_CPU_EXACT)),
                        wick_tick_settings.perf_period_ns + wick_tick_settings.kernel_tick_ns);
      account->has_perf_ticks = true;
      account->ticked_ns = read_system_time ();
    }
  account->owed_ns -= paid_ns;
  return wick_tick_settings.perf_period_ns - paid_ns;
}

WICK_SIGNAL_SAFE static uint32_t
take_whole_periods (WickAccount *account, uint64_t used_ns)
{
  uint64_t period_ns = wick_tick_settings.period_ns;
  uint32_t weight;

  /* Starting from zero would make brief threads count as nothing. These phases are spread more
   * evenly than random ones, so the sum over many brief threads is nearly exact. */
  if (!account->has_phase)
    {
      account->has_phase = true;
      account->remainder_ns =
          (atomic_fetch_add (&wick_ticks.phase, PHASE_STEP) >> 32) * period_ns >> 32;
    }
  account->accounted_ns += used_ns;
  account->remainder_ns += used_ns;
  weight = account->remainder_ns / period_ns;
  account->remainder_ns %= period_ns;
  return weight;
}

WICK_SIGNAL_SAFE static void
tick (WickThread *thread, int number, siginfo_t *info, ucontext_t *context)
{
  uint64_t used_ns =
      info->si_code == SI_TIMER ? account_timer_tick (thread) : account_perf_tick (thread);
  uint32_t weight = take_whole_periods (&thread->account, used_ns);

  /* Returning from the handler installs the signal stack that the context names. */
  if (context->uc_stack.ss_size == 0)
    context->uc_stack = wick_thread_signal_stack (thread);
  if (weight == 0 || thread->opted_out)
    return;

  atomic_fetch_add_explicit (&wick_ticks.n_ticks, 1, memory_order_relaxed);
  wick_callbacks_run (number, info, context);
  if (!wick_ticks.is_recording
      || (wick_ticks.filter != NULL && !wick_ticks.filter (wick_ticks.filter_arg)))
    return;
  atomic_fetch_add_explicit (&wick_ticks.recorded_weight, weight, memory_order_relaxed);
  if (!wick_capture_sample (thread, context, weight))
    {
      wick_ticks.lost_samples++;
      wick_ticks.lost_weight += weight;
    }
}

WICK_SIGNAL_SAFE void
wick_handle_signal (int number, siginfo_t *info, void *context)
{
  WickThread *thread = wick_local.thread;
  int saved_errno;

  if (!wick_is_tick (info))
    {
      wick_program_signal_deliver (info, context);
      return;
    }

  saved_errno = errno;
  if (thread == NULL && info->si_code == SI_TIMER)
    thread = adopt (info->si_value.sival_ptr);
  if (thread != NULL)
    {
      /* Whoever stops the ticks clears `is_ticking` and then waits for `in_handler`. */
      thread->in_handler = true;
      if (wick_ticks.is_ticking)
        tick (thread, number, info, context);
      atomic_store_explicit (&thread->in_handler, false, memory_order_release);
    }
  errno = saved_errno;
  wick_program_signal_catch_up (context);
}
