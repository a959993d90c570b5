/* Turns ticks into weights.
 *
 * A thread has up to two sources of ticks. Its CPU timer fires at each kernel tick that finds it
 * running, in user code or in the kernel. Its perf clock fires at any rate, but only in user code.
 * So with the timer alone, a tick stands for all time since the previous tick. Once the perf clock
 * runs, each perf tick stands for its own period, and timer ticks stand only for system time.
 *
 * Neither source is exact, so timer ticks also read the thread's exact clock:
 * - The kernel charges a whole tick to whichever thread it finds running, so on a busy machine a
 *   thread can keep getting too many or too few. Each timer tick moves a quarter of the difference
 *   from the exact clock into its weight. A larger part would put old time on new code.
 * - If ticks have missed more than five ticks of time, the rest is given to no stack at all.
 * - The perf clock runs on while a hypervisor has taken the processor away. If sampled time exceeds
 *   the exact clock by three ticks, later perf ticks shrink until the two agree.
 *
 * A weight is a whole number of periods, and the remainder carries over to the next tick. Each
 * thread's remainder starts at a different fraction of a period, so that threads shorter than a
 * period add up to their true sum. With perf ticks, a carried remainder would round up at regular
 * intervals, and periodic work could fall into step with those. So a thread that has perf ticks
 * rounds at random, and the remainder only shifts the probability. */
#include "signal/account.h"

/* A timer tick adds one part in this many of the difference from the exact clock to its weight. */
#define CORRECTION_PARTS 4
/* If sampled time is this many ticks ahead of the exact clock, a hypervisor has stolen time. */
#define STOLEN_AFTER_TICKS 3
/* After time was stolen, perf ticks may not run ahead of the exact clock for this many timer
 * ticks. */
#define STRICT_TICKS 256
/* If one timer tick covers more than this many kernel ticks, as after a long system call, its time
 * is limited by the exact clock. */
#define LONG_CALL_TICKS 4
/* Random rounding begins once a thread has used this many periods. */
#define BRIEF_PERIODS 8

/* The handler reads `ticked_ns` before `ticked_user_ns`. A kernel tick between the two readings can
 * make the result too low, but never too high. */
WICK_SIGNAL_SAFE static uint64_t
get_system_time (const WickClockReadings *clocks)
{
  return wick_excess (clocks->ticked_ns, clocks->ticked_user_ns);
}

/* Returns the time that ticks have missed beyond `allowed_ns`, and marks that time as accounted. */
WICK_SIGNAL_SAFE static uint64_t
take_missed_time (WickAccount *account, const WickTick *tick, uint64_t allowed_ns)
{
  uint64_t missed_ns = wick_excess (tick->clocks.exact_ns, account->accounted_ns + allowed_ns);

  account->accounted_ns += missed_ns;
  return missed_ns;
}

WICK_SIGNAL_SAFE static void
detect_stolen_time (WickAccount *account, const WickTick *tick)
{
  const WickClockReadings *clocks = &tick->clocks;
  /* Kernel ticks that are in step with the thread find too much system time. That is not stolen
   * time. */
  uint64_t overstated_ns =
      WICK_MIN (wick_excess (clocks->ticked_ns, clocks->exact_ns), get_system_time (clocks));
  uint64_t ahead_ns = wick_excess (account->accounted_ns, clocks->exact_ns + overstated_ns);

  if (ahead_ns > STOLEN_AFTER_TICKS * tick->kernel_tick_ns + 2 * tick->perf_period_ns)
    account->n_strict_ticks = STRICT_TICKS;
  account->excess_ns = account->n_strict_ticks > 0 ? ahead_ns : 0;
  account->n_strict_ticks -= account->n_strict_ticks > 0;
}

WICK_SIGNAL_SAFE static uint64_t
measure_timer_tick (WickAccount *account, const WickTick *tick, WickTickShare *share)
{
  uint64_t ticked_ns =
      account->has_perf_ticks ? get_system_time (&tick->clocks) : tick->clocks.ticked_ns;
  int64_t used_ns = (int64_t) (ticked_ns - account->ticked_ns);

  if (account->has_perf_ticks)
    detect_stolen_time (account, tick);
  if (used_ns <= 0)
    return 0;
  /* On a shared CPU the kernel's ticks only estimate the length of a long system call. If the call
   * got too much, the correction would later take that time from the code after the call. */
  if ((uint64_t) used_ns > LONG_CALL_TICKS * tick->kernel_tick_ns)
    used_ns = (int64_t) WICK_MIN ((uint64_t) used_ns,
                                  wick_excess (tick->clocks.exact_ns, account->accounted_ns));
  share->is_in_kernel =
      account->has_perf_ticks
      || 2 * wick_excess (get_system_time (&tick->clocks), account->system_ns) > (uint64_t) used_ns;
  account->system_ns = get_system_time (&tick->clocks);
  account->ticked_ns = ticked_ns;
  share->unseen_ns =
      take_missed_time (account, tick, used_ns + WICK_MAX_MISSED_TICKS * tick->kernel_tick_ns);
  /* The first tick is not corrected, because it also stands for the brief threads that no tick
   * finds. */
  share->is_whole_tick = !account->has_timer_ticked;
  account->has_timer_ticked = true;
  if (!share->is_whole_tick)
    used_ns +=
        ((int64_t) (tick->clocks.exact_ns - account->accounted_ns) - used_ns) / CORRECTION_PARTS;
  return WICK_MAX (used_ns, 0);
}

WICK_SIGNAL_SAFE static uint64_t
measure_perf_tick (WickAccount *account, const WickTick *tick, WickTickShare *share)
{
  uint64_t used_ns = tick->perf_period_ns, left_out_ns;

  /* A change of period restarts the clock, which on average loses half of the old period. */
  if (tick->perf_period_ns != account->perf_period_ns)
    used_ns += account->perf_period_ns / 2;
  account->perf_period_ns = tick->perf_period_ns;
  left_out_ns = WICK_MIN (account->excess_ns, used_ns);

  /* From now on the timer stands for system time. Take out the time that it has missed so far, or
   * that time would later be added as system time. */
  if (!account->has_perf_ticks)
    {
      share->unseen_ns =
          take_missed_time (account, tick, tick->perf_period_ns + tick->kernel_tick_ns);
      account->has_perf_ticks = true;
      account->ticked_ns = get_system_time (&tick->clocks);
    }
  account->excess_ns -= left_out_ns;
  return used_ns - left_out_ns;
}

WICK_SIGNAL_SAFE static uint32_t
round_to_periods (WickAccount *account, const WickTick *tick, uint64_t used_ns)
{
  int64_t period_ns = (int64_t) tick->period_ns, weight;

  if (!account->has_ticked)
    account->remainder_ns = (int64_t) (tick->phase * tick->period_ns >> 32);
  if (account->has_perf_ticks
      && account->accounted_ns - account->start_ns > BRIEF_PERIODS * tick->period_ns)
    {
      int64_t shift_ns = account->remainder_ns - period_ns / 2;
      int64_t part_ns = (int64_t) used_ns % period_ns;
      int64_t chance_ns = (int64_t) (tick->chance * tick->period_ns >> 32);

      weight = (int64_t) used_ns / period_ns + (part_ns > 0 && chance_ns < part_ns + shift_ns);
    }
  else
    weight = WICK_MAX ((int64_t) used_ns + account->remainder_ns, 0) / period_ns;
  account->remainder_ns += (int64_t) used_ns - weight * period_ns;
  return (uint32_t) weight;
}

WICK_SIGNAL_SAFE WickTickShare
wick_account_tick (WickAccount *account, const WickTick *tick)
{
  WickTickShare share = { 0 };
  uint64_t used_ns = tick->is_from_perf ? measure_perf_tick (account, tick, &share)
                                        : measure_timer_tick (account, tick, &share);

  share.weight = round_to_periods (account, tick, used_ns);
  account->has_ticked = true;
  account->accounted_ns += used_ns;
  return share;
}
