/* Makes the written CPU time agree with the kernel's clocks.
 *
 * A thread that runs for long corrects its own ticks; see signal/account.c. Three errors remain:
 * - A thread runs on after its last tick. Up to one kernel tick of that time is not written,
 *   because first ticks are on average too heavy by that much. A small remainder goes to the
 *   thread's last stack, and a large one is written without a stack.
 * - A thread that is shorter than a tick is sampled only by chance. Many such threads add up to the
 *   right total, unless they run in step with the tick. So the time that all ended threads used is
 *   compared with the time that they were given. If the difference is more than chance explains, a
 *   deficit is written without a stack, and a surplus is removed by dropping first ticks. From then
 *   on, new threads get a perf clock at once, if perf is available.
 * - Some threads start and end without being seen. Their time shows in the process's own clock, and
 *   is written at the end as "[other threads]". */
#include "collector/totals.h"

#define MAX_TICKS_ON_LAST_STACK 16
#define MARGIN_TICKS 2
/* The margin for chance is MARGIN_TICKS, plus one part in this many of the time being compared. */
#define MARGIN_PARTS 25
/* A thread adds at most this many ticks to the time being compared, since it corrects the rest
 * itself. */
#define BRIEF_TICKS 3

static void
write_without_stack (WickClient *client, WickStreamThread *thread, uint64_t weight, uint64_t end_ns)
{
  wick_stream_add_unseen (client->stream, thread, wick_client_check_weight (client, weight),
                          end_ns);
}

void
wick_totals_write_unseen (WickClient *client, WickClientThread *thread, uint64_t now_ns)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  uint64_t unseen_ns =
      slot != NULL ? slot->unseen_ns : wick_excess (thread->cpu_ns, thread->start_cpu_ns);
  uint64_t weight = wick_excess (unseen_ns, thread->unseen_written_ns) / client->run->period_ns;

  thread->unseen_written_ns += weight * client->run->period_ns;
  if (wick_client_is_sampled (client, thread))
    write_without_stack (client, &thread->record, weight, now_ns);
  else
    client->leaves_time_out = true;
}

void
wick_totals_finish_thread (WickClient *client, WickClientThread *thread, uint64_t end_ns)
{
  WickThreadSlot *slot = wick_client_get_slot (client, thread);
  const WickRun *run = client->run;
  uint64_t missed_ns, weight;

  wick_totals_write_unseen (client, thread, end_ns);
  if (slot == NULL || !wick_client_is_sampled (client, thread))
    return;
  missed_ns =
      wick_excess (wick_excess (thread->cpu_ns, slot->accounted_cpu_ns), run->kernel_tick_ns);
  weight = wick_client_check_weight (client, missed_ns / run->period_ns);
  if (weight == 0)
    return;
  slot->accounted_cpu_ns += weight * run->period_ns;
  wick_stream_prepare (client->stream);
  /* If the thread has a perf clock, the missed time is system time, which does not belong to the
   * last stack. */
  if (thread->cpu_generation == client->stream->stacks.generation && !slot->has_perf_ticks
      && missed_ns < MAX_TICKS_ON_LAST_STACK * run->kernel_tick_ns)
    wick_stream_add_sample (client->stream, &thread->record, thread->cpu_node, weight, end_ns,
                            false);
  else
    write_without_stack (client, &thread->record, weight, end_ns);
}

static int64_t
get_margin (const WickClient *client, uint64_t in_question_ns)
{
  return (int64_t) (MARGIN_TICKS * client->run->kernel_tick_ns + in_question_ns / MARGIN_PARTS);
}

void
wick_totals_add_ended_thread (WickClient *client, WickClientThread *thread)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  int64_t limit_ns = (int64_t) WICK_SECOND, lacking_ns, weight;

  if (slot == NULL || slot->end_ns == 0 || !wick_client_is_sampled (client, thread))
    return;
  lacking_ns = (int64_t) (thread->cpu_ns + thread->dropped_ns - slot->accounted_cpu_ns);
  client->shortfall_ns += CLAMP (lacking_ns, -limit_ns, limit_ns);
  client->brief_ns += MIN (wick_excess (thread->cpu_ns, thread->start_cpu_ns),
                           BRIEF_TICKS * client->run->kernel_tick_ns);
  weight = (client->shortfall_ns - get_margin (client, client->brief_ns))
           / (int64_t) client->run->period_ns;
  client->ticks_are_biased |= weight > 0 || wick_totals_have_surplus (client);
  if (weight <= 0)
    return;
  client->shortfall_ns -= weight * (int64_t) client->run->period_ns;
  write_without_stack (client, &thread->record, weight, thread->record.end_ns);
}

bool
wick_totals_have_surplus (const WickClient *client)
{
  return -client->shortfall_ns > get_margin (client, client->brief_ns);
}

void
wick_totals_finish_process (WickClient *client, uint64_t end_ns)
{
  uint64_t used_ns = wick_excess (client->cpu_ns, client->start_cpu_ns);
  uint64_t written_ns =
      (client->stream->cpu_weight - client->start_up_weight) * client->run->period_ns;
  uint64_t missing_ns = wick_excess (used_ns, written_ns);

  if (client->leaves_time_out || client->hello.has_filter
      || missing_ns <= get_margin (client, used_ns) + client->run->period_ns)
    return;
  write_without_stack (client, wick_client_get_other_threads (client),
                       missing_ns / client->run->period_ns, end_ns);
}
