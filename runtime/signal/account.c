/* Turns ticks into weights.
 *
 * A thread has up to two sources of ticks. Its CPU timer fires at each kernel tick that finds it
 * running, in user code or in the kernel. Its perf clock fires at any rate, but only in user code.
 * So with the timer alone, a tick stands for all time since the tick before. Once the perf clock
 * ticks, each of those stands for its own period, and the timer only for system time.
 *
 * Neither source is exact, so timer ticks also read the thread's exact clock:
 * - The kernel charges a whole tick to whichever thread it finds running, and a busy scheduler can
 *   favour or hide a thread for good. Each timer tick moves a quarter of the difference to
 *   the exact clock into its weight. A larger part would put old time on new code.
 * - If ticks have missed more than five ticks of time, the rest is given to no stack at all.
 * - The perf clock runs on while a hypervisor has taken the processor away. If sampled time exceeds
 *   the exact clock by three ticks, later perf ticks shrink until the two agree.
 *
 * A weight is a whole number of periods, and the remainder carries over. It starts at an evenly
 * spread fraction of a period, so that threads shorter than a period add up to their true sum. But
 * a carried remainder would pick perf ticks at a steady pace, which periodic work can fall into
 * step with. So beside those, ticks round by chance, and the remainder only shifts the odds. */
#include "signal/account.h"

/* A timer tick takes this part of the difference to the exact clock into its weight. */
#define CORRECTION_PARTS 4
/* Sampled time that is this far ahead of the exact clock means that time was stolen. */
#define STOLEN_AFTER_TICKS 3
/* For so many timer ticks after that, perf ticks are held to the exact clock. */
#define STRICT_TICKS 256
/* A system call that the kernel's ticks put at more than this is held to the exact clock too. */
#define LONG_CALL_TICKS 4
/* This part of the remainder changes the odds of rounding up. */
#define REMAINDER_PARTS 4
/* A thread that has used fewer periods than this is not rounded by chance. */
#define BRIEF_PERIODS 8

/* The caller reads the total first. A kernel tick in between makes this too low, never too high. */
WICK_SIGNAL_SAFE static uint64_t
get_system_time (const WickClockReadings *clocks)
{
  return wick_excess (clocks->ticked_ns, clocks->ticked_user_ns);
}

/* Returns what ticks have missed beyond `allowed_ns`, which then counts as accounted. */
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
  /* On a shared CPU the kernel's ticks only estimate a long system call. If they gave it too much,
   * the correction would take that from the code after it. */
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
  /* A first tick stays whole: it also stands for the brief threads that no tick finds. */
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

  /* A change of period starts the clock anew, which on average loses half of the old one. */
  if (tick->perf_period_ns != account->perf_period_ns)
    used_ns += account->perf_period_ns / 2;
  account->perf_period_ns = tick->perf_period_ns;
  left_out_ns = WICK_MIN (account->excess_ns, used_ns);

  /* What the timer has missed until now must not be made up as system time. */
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
      int64_t shift_ns = (account->remainder_ns - period_ns / 2) / REMAINDER_PARTS;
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
