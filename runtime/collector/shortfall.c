#include "collector/shortfall.h"

#include "collector/recording.h"
#include "collector/wall.h"
#include "signal/handler.h"

#define MAX_SETTLED_TICKS 16
/* Brief threads may lack this part of their time by chance. */
#define CHANCE_PARTS 20
/* A surplus is paid back over about this many first ticks, each cut by at most this part. */
#define PAYBACK_TICKS 32
#define MAX_CUT_PARTS 4

/* A filter would have had to run on the thread, while it used the time. */
static bool
is_recorded (const WickThread *thread)
{
  return wick_recording.is_active && !thread->opted_out && wick_ticks.filter == NULL;
}

void
wick_shortfall_write_unseen (WickThread *thread, uint64_t now_ns)
{
  uint32_t weight = thread->unseen_ns / wick_tick_settings.period_ns;

  if (weight == 0)
    return;
  thread->unseen_ns -= weight * wick_tick_settings.period_ns;
  if (is_recorded (thread))
    wick_recording_add_unseen (thread, weight, now_ns);
}

/* Less than a tick is left, since other threads are ahead by as much. */
void
wick_shortfall_settle (WickThread *thread, uint64_t cpu_ns, uint64_t end_ns)
{
  WickAccount *account = &thread->account;
  uint64_t covered_ns = account->accounted_ns + wick_tick_settings.kernel_tick_ns;
  uint32_t weight = cpu_ns > covered_ns ? (cpu_ns - covered_ns) / wick_tick_settings.period_ns : 0;

  wick_shortfall_write_unseen (thread, end_ns);
  if (wick_tick_settings.is_wall && wick_recording.is_active)
    wick_wall_settle (thread, end_ns);
  else if (weight > 0 && is_recorded (thread))
    {
      uint32_t node;

      wick_recording_prepare ();
      /* Beside the perf clock it is system time, for which the last stack does not stand. */
      node = thread->cpu_generation == wick_generation && !account->has_perf_ticks
                     && cpu_ns - covered_ns < MAX_SETTLED_TICKS * wick_tick_settings.kernel_tick_ns
                 ? thread->cpu_node
                 : wick_stacks_intern (&(WickStack){ 0 });
      wick_recording_add_sample (thread, node, weight, end_ns, false);
      account->accounted_ns += weight * wick_tick_settings.period_ns;
    }
}

/* Brief threads that start at a steady pace can fall into step with the kernel's tick, and catch
 * more than their share. They end too soon to make up for it, so those that follow do. */
static void
add_surplus (int64_t added_ns, int64_t margin_ns)
{
  int64_t max_cut_ns = (int64_t) wick_tick_settings.kernel_tick_ns / MAX_CUT_PARTS;

  wick_ticks.surplus_ns =
      WICK_MIN (wick_ticks.surplus_ns + added_ns, margin_ns + PAYBACK_TICKS * max_cut_ns);
  wick_ticks.first_tick_cut_ns = WICK_MAX (wick_ticks.surplus_ns - margin_ns, 0) / PAYBACK_TICKS;
}

/* Ticks catch brief threads by chance, which adds up unless a busy scheduler hides them all. What
 * their sum lacks beyond that chance is written without a stack. */
void
wick_shortfall_settle_ended (WickThread *thread)
{
  static int64_t lacking_ns;
  uint64_t used_ns = thread->final_cpu_ns - thread->account.start_ns;
  int64_t margin_ns = (int64_t) (MAX_SETTLED_TICKS * wick_tick_settings.kernel_tick_ns);
  int64_t excess_ns;

  wick_shortfall_settle (thread, thread->final_cpu_ns, thread->end_ns);
  if (thread->final_cpu_ns <= thread->account.start_ns || thread->opted_out)
    return;
  add_surplus ((int64_t) (thread->account.accounted_ns - thread->final_cpu_ns), margin_ns);
  if (wick_tick_settings.is_wall)
    return;
  lacking_ns += (int64_t) (thread->final_cpu_ns - thread->account.accounted_ns)
                - (int64_t) (WICK_MIN (used_ns, WICK_BUSY_NS) / CHANCE_PARTS);
  lacking_ns = WICK_MAX (lacking_ns, -margin_ns);
  excess_ns = lacking_ns - margin_ns;
  if (excess_ns >= (int64_t) wick_tick_settings.period_ns)
    {
      thread->unseen_ns = excess_ns - excess_ns % wick_tick_settings.period_ns;
      lacking_ns -= (int64_t) thread->unseen_ns;
      add_surplus ((int64_t) thread->unseen_ns, margin_ns);
      wick_shortfall_write_unseen (thread, thread->end_ns);
    }
}
