#include "signal/handler.h"

#include "signal/callbacks.h"
#include "signal/capture.h"
#include "signal/pool.h"
#include "signal/program-signal.h"
#include "signal/threads.h"

WICK_SIGNAL_SAFE bool
wick_is_tick (const siginfo_t *info)
{
  if (info->si_code == SI_TIMER)
    return info->si_value.sival_ptr == WICK_TIMER_VALUE;
  return info->si_code == POLL_IN && info->si_fd == WICK_PERF_TICK_FD;
}

WICK_SIGNAL_SAFE static WickTick
describe_tick (WickThread *thread, const WickThreadSlot *slot, bool is_from_perf)
{
  const WickAccount *account = &thread->account;
  WickTick tick = { .period_ns = wick_settings.period_ns,
                    .kernel_tick_ns = wick_settings.kernel_tick_ns,
                    .is_from_perf = is_from_perf };

  if (slot != NULL)
    tick.perf_period_ns = atomic_load_explicit (&slot->perf_period_ns, memory_order_relaxed);
  if (wick_account_needs_clocks (account, is_from_perf))
    {
      tick.clocks.ticked_ns = wick_read_clock (wick_cpu_clock (0, WICK_CPU_TICKED));
      tick.clocks.ticked_user_ns = wick_read_clock (wick_cpu_clock (0, WICK_CPU_TICKED_USER));
      tick.clocks.exact_ns = wick_read_clock (wick_cpu_clock (0, WICK_CPU_EXACT));
    }
  if (!account->has_ticked)
    tick.phase = atomic_fetch_add (&wick_process.phase, WICK_PHASE_STEP) >> 32;
  /* Knuth's linear congruential generator. Only its upper bits are random enough to use. */
  thread->random = thread->random * 6364136223846793005 + 1442695040888963407;
  tick.chance = thread->random >> 32;
  return tick;
}

WICK_SIGNAL_SAFE static void
publish_account (WickThreadSlot *slot, const WickAccount *account, WickTickShare share)
{
  atomic_store_explicit (&slot->accounted_cpu_ns, account->accounted_ns, memory_order_relaxed);
  atomic_store_explicit (&slot->has_perf_ticks, account->has_perf_ticks, memory_order_relaxed);
  if (share.unseen_ns > 0)
    slot->unseen_ns += share.unseen_ns;
}

WICK_SIGNAL_SAFE static void
ask_for_perf_if_busy (WickThreadSlot *slot, const WickAccount *account, const WickTick *tick)
{
  if (wick_settings.uses_perf && slot->perf_state == WICK_PERF_OFF
      && tick->clocks.exact_ns - account->start_ns >= WICK_BUSY_NS)
    wick_threads_ask_for_perf (slot);
}

WICK_SIGNAL_SAFE static void
record (WickThread *thread, const ucontext_t *context, uint32_t weight, WickSampleFlags flags)
{
  atomic_fetch_add_explicit (&wick_process.recorded_weight, weight, memory_order_relaxed);
  if (thread->rests_until_ns != 0 && wick_now () < thread->rests_until_ns)
    {
      thread->rested_weight += weight;
      wick_process.channel->python.rested_weight += weight;
      return;
    }
  weight += thread->rested_weight;
  thread->rested_weight = 0;
  if (!wick_capture_sample (thread, context, weight, flags))
    {
      wick_process.channel->lost_samples++;
      wick_process.channel->lost_weight += weight;
    }
}

WICK_SIGNAL_SAFE static void
handle_tick (WickThread *thread, int number, siginfo_t *info, ucontext_t *context)
{
  WickThreadSlot *slot = wick_process.is_recording ? wick_thread_get_slot (thread) : NULL;
  bool is_from_perf = info->si_code != SI_TIMER;
  WickTickShare share;
  WickTick tick;

  /* This perf tick was already pending when the clocks were restarted, and its clock is closed. */
  if (is_from_perf && (slot == NULL || slot->perf_state != WICK_PERF_ANSWERED))
    return;
  tick = describe_tick (thread, slot, is_from_perf);
  share = wick_account_tick (&thread->account, &tick);
  if (slot != NULL)
    publish_account (slot, &thread->account, share);
  if (slot != NULL && !is_from_perf)
    ask_for_perf_if_busy (slot, &thread->account, &tick);
  if (!is_from_perf && wick_process.is_recording
      && (slot == NULL || wick_process.channel->has_found_threads))
    wick_threads_add_found ();
  if (share.weight == 0 || thread->is_opted_out)
    return;

  atomic_fetch_add_explicit (&wick_process.n_ticks, 1, memory_order_relaxed);
  wick_callbacks_run (number, info, context);
  if (slot != NULL
      && (wick_settings.filter == NULL || wick_settings.filter (wick_settings.filter_arg))
      && wick_process.is_recording)
    record (thread, context, share.weight,
            (share.is_whole_tick ? WICK_SAMPLE_FIRST_TICK : 0)
                | (share.is_in_kernel ? WICK_SAMPLE_IN_KERNEL : 0));
}

WICK_SIGNAL_SAFE void
wick_handle_signal (int number, siginfo_t *info, void *context)
{
  WickSignalFrame frame = WICK_SIGNAL_FRAME (number, info, context);
  WickThread *thread = wick_local.thread;
  int saved_errno;

  if (!wick_is_tick (info))
    {
      wick_program_signal_deliver (&frame);
      return;
    }

  saved_errno = errno;
  if (thread == NULL)
    thread = wick_threads_bind_caller ();
  if (thread != NULL)
    {
      /* Returning from the handler installs the signal stack that the context names. */
      if (frame.context->uc_stack.ss_size == 0)
        frame.context->uc_stack = wick_thread_get_signal_stack (thread);
      thread->is_in_handler = true;
      if (wick_process.is_ticking)
        handle_tick (thread, number, info, context);
      atomic_store_explicit (&thread->is_in_handler, false, memory_order_release);
    }
  errno = saved_errno;
  wick_program_signal_deliver_pending (&frame);
}
