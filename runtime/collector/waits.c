/* Finds out where threads wait, without sending them a signal.
 *
 * Ticks cover a thread's time on the CPU, and the kernel's schedstat tells how long the thread was
 * queued for a CPU. For the rest of its life the thread was blocked. So the amount of blocked time
 * is known exactly, and polls of /proc only have to find the stacks. Blocked time is charged only
 * to stacks at which a poll has seen the thread blocked. The blocked time between two such polls is
 * split evenly between their two stacks.
 *
 * A thread is queued after it was woken, and after it was preempted. The first kind is charged to
 * the stack at which it was blocked, and the second to the stack at which it last ran. The kernel
 * gives only their sum, so that is split by how often each has happened. The time for which the
 * tracer stops a thread to take a sample counts as queued too, because the thread would have been
 * running. */
#include "collector/waits.h"

#include "collector/blocked-calls.h"
#include "collector/task-status.h"

#include <fcntl.h>
#include <unistd.h>

/* A long wait is written in fewer, heavier samples: pending time is written once it reaches one
 * part in this many of the wait so far. */
#define WAIT_PARTS 16
/* Waking a thread on an idle CPU takes less than this. A longer time in the run queue means that
 * threads compete for CPUs. */
#define WAKING_NS (100 * 1000)
/* An object whose name may change is looked at again each time that the wait has become twice as
 * long, and at least this often. */
#define MAX_DESCRIPTION_LIFE_NS (250 * WICK_MILLISECOND)

static int
open_to_keep (WickClient *client, const WickClientThread *thread, const char *name)
{
  int fd =
      wick_proc_open (&client->run->proc, client->ids.in_proc, thread->ids.in_proc, name, O_RDONLY);

  if (fd <= client->run->max_kept_fd)
    return fd;
  close (fd);
  return -1;
}

void
wick_waits_init (WickClient *client, WickClientThread *thread)
{
  /* Each thread's remainder starts at a different fraction of a period, so that waits shorter than
   * a period add up correctly over many threads. */
  uint64_t phase = (client->run->phase += WICK_PHASE_STEP) >> 32;

  thread->waits = (WickWaits){ .remainder_ns = phase * client->run->period_ns >> 32,
                               .schedstat_fd = -1,
                               .syscall_fd = -1 };
}

void
wick_waits_keep_schedule_open (WickClient *client, WickClientThread *thread)
{
  if (thread->waits.schedstat_fd < 0)
    thread->waits.schedstat_fd = open_to_keep (client, thread, "schedstat");
}

void
wick_waits_clear (WickClientThread *thread)
{
  if (thread->waits.schedstat_fd >= 0)
    close (thread->waits.schedstat_fd);
  if (thread->waits.syscall_fd >= 0)
    close (thread->waits.syscall_fd);
  g_clear_pointer (&thread->waits.blocked_places, g_array_unref);
}

static bool
is_current (const WickClient *client, uint32_t node, uint32_t generation)
{
  return node != 0 && generation == client->stream->stacks.generation
         && client->stream->has_generation;
}

static void
write_pending_wait (WickClient *client, WickClientThread *thread)
{
  WickWaits *waits = &thread->waits;
  uint64_t period_ns = client->run->period_ns;
  uint64_t weight = (waits->remainder_ns + waits->pending_ns) / period_ns;
  /* The file's time for such a sample is the end of its middle period. */
  uint64_t time_ns = wick_excess (waits->pending_end_ns, wick_excess (weight, 1) * period_ns / 2);

  /* The pending node is not valid in a new generation. Take the time back, so that it is charged to
   * the next stack at which the thread is seen. */
  if (!is_current (client, waits->pending_node, waits->pending_generation))
    {
      waits->charged_ns -= waits->pending_ns;
      waits->may_have_blocked_ns += waits->pending_ns;
      waits->pending_ns = 0;
      return;
    }
  if (weight > 0)
    wick_stream_add_sample (client->stream, &thread->record, waits->pending_node,
                            MIN (weight, UINT32_MAX), MAX (time_ns, thread->record.start_ns), true);
  waits->remainder_ns = (waits->remainder_ns + waits->pending_ns) % period_ns;
  waits->pending_ns = 0;
}

void
wick_waits_flush (WickClient *client, WickClientThread *thread)
{
  if (thread->waits.pending_ns == 0)
    return;
  wick_stream_prepare (client->stream);
  write_pending_wait (client, thread);
}

/* Adds `amount_ns` to the pending time of `node`. The caller must have called wick_stream_prepare
 * before it chose `node`, so that the node belongs to the current generation. */
static void
charge (WickClient *client, WickClientThread *thread, uint32_t node, uint64_t amount_ns,
        uint64_t end_ns)
{
  WickWaits *waits = &thread->waits;
  uint32_t generation = client->stream->stacks.generation;

  if (amount_ns == 0)
    return;
  if (node != waits->pending_node || generation != waits->pending_generation)
    write_pending_wait (client, thread);
  waits->pending_node = node;
  waits->pending_generation = generation;
  waits->pending_ns += amount_ns;
  waits->pending_end_ns = end_ns;
  waits->charged_ns += amount_ns;
}

static void
charge_queued (WickClient *client, WickClientThread *thread, uint32_t node, uint64_t amount_ns,
               uint64_t end_ns)
{
  if (amount_ns > 0)
    charge (client, thread,
            wick_stacks_intern_state (&client->stream->stacks, node, WICK_WIRE_STATE_QUEUED),
            amount_ns, end_ns);
}

/* Returns the thread's time off the CPU that has not been charged to any stack yet. */
static uint64_t
count_uncharged (const WickClientThread *thread, uint64_t now_ns)
{
  return wick_excess (wick_excess (now_ns, thread->record.start_ns),
                      wick_excess (thread->cpu_ns, thread->start_cpu_ns)
                          + thread->waits.charged_ns);
}

static uint32_t
get_cpu_node (const WickClient *client, const WickClientThread *thread, uint32_t otherwise)
{
  return is_current (client, thread->cpu_node, thread->cpu_generation) ? thread->cpu_node
                                                                       : otherwise;
}

static uint32_t
get_blocked_node (const WickClient *client, const WickWaits *waits, uint32_t otherwise)
{
  return is_current (client, waits->blocked_node, waits->blocked_generation) ? waits->blocked_node
                                                                             : otherwise;
}

static uint64_t
take_queued_time (WickClientThread *thread, uint64_t now_ns)
{
  WickWaits *waits = &thread->waits;
  uint64_t queued_ns = wick_excess (waits->schedule.queued_ns, waits->charged_queued_ns);

  waits->charged_queued_ns = waits->schedule.queued_ns;
  waits->charged_n_runs = waits->schedule.n_runs;
  return MIN (queued_ns, count_uncharged (thread, now_ns));
}

/* Charges all uncharged time when a poll finds the thread in a new wait at `node`. The thread is
 * blocked, so the kernel's figures for it are up to date. */
static void
charge_to_new_wait (WickClient *client, WickClientThread *thread, uint32_t node, uint64_t now_ns)
{
  WickWaits *waits = &thread->waits;
  uint32_t earlier = get_blocked_node (client, waits, 0);
  uint64_t queued_ns = take_queued_time (thread, now_ns);
  uint64_t rest_ns = count_uncharged (thread, now_ns) - queued_ns;
  uint64_t blocked_ns = MIN (rest_ns, waits->may_have_blocked_ns);
  uint64_t earlier_ns = earlier != 0 ? blocked_ns / 2 : 0;

  waits->may_have_blocked_ns = 0;
  charge (client, thread, earlier, earlier_ns, waits->blocked_until_ns + earlier_ns);
  /* The thread cannot have been blocked for this part of the time, so a hypervisor must have taken
   * its CPU away. That counts as queued time. */
  charge_queued (client, thread, get_cpu_node (client, thread, node), rest_ns - blocked_ns,
                 now_ns - blocked_ns + earlier_ns);
  charge_queued (client, thread, node, queued_ns, now_ns - blocked_ns + earlier_ns);
  charge (client, thread, node, blocked_ns - earlier_ns, now_ns);
  waits->blocked_node = node;
  waits->blocked_generation = client->stream->stacks.generation;
  waits->blocked_since_ns = now_ns;
}

/* Returns how many of the thread's last `n_turns` on a CPU came after it had been preempted, or
 * stopped by the tracer. */
static uint64_t
take_preemptions (WickClient *client, WickClientThread *thread, uint64_t n_turns)
{
  WickWaits *waits = &thread->waits;
  WickTaskStatus status;
  uint64_t n_new;

  if (!wick_task_status_read (&client->run->proc, thread->ids.in_proc, &status, NULL))
    return 0;
  n_new = wick_excess (status.n_preemptions + waits->n_stops, waits->charged_n_preemptions);
  /* If there are more than turns, the turn after the latest one is yet to come. */
  waits->charged_n_preemptions += n_new - (n_new > n_turns);
  return MIN (n_new, n_turns);
}

/* Charges the queued time of a thread that has run, if that is more than waking it explains.
 * `new_wait` is the node at which it is blocked now, or 0. */
static void
charge_competition (WickClient *client, WickClientThread *thread, uint32_t new_wait,
                    uint64_t now_ns)
{
  const WickWaits *waits = &thread->waits;
  uint64_t n_turns = MAX (waits->schedule.n_runs - waits->charged_n_runs, 1);
  uint32_t woken_node = get_blocked_node (client, waits, new_wait);
  uint32_t preempted_node = get_cpu_node (client, thread, woken_node);
  uint64_t queued_ns, preempted_ns, n_preemptions;

  if (preempted_node == 0
      || wick_excess (waits->schedule.queued_ns, waits->charged_queued_ns) <= n_turns * WAKING_NS)
    return;
  queued_ns = take_queued_time (thread, now_ns);
  /* The first turn of a thread that was blocked at the last poll came after waking. */
  n_preemptions = take_preemptions (client, thread, n_turns - waits->is_blocked);
  /* Of two waits for a CPU, the one that was under way at the last poll is usually far longer. */
  if (!waits->is_blocked && n_preemptions > 0 && n_turns <= 2)
    n_preemptions = n_turns;
  preempted_ns = queued_ns * n_preemptions / n_turns;
  charge_queued (client, thread, woken_node != 0 ? woken_node : preempted_node,
                 queued_ns - preempted_ns, now_ns - preempted_ns);
  charge_queued (client, thread, preempted_node, preempted_ns, now_ns);
}

static bool
read_schedule (WickClient *client, WickClientThread *thread, WickSchedule *schedule)
{
  return wick_proc_read_schedule (&client->run->proc, client->ids.in_proc, thread->ids.in_proc,
                                  thread->waits.schedstat_fd, schedule);
}

static bool
has_run (const WickSchedule *before, const WickSchedule *after)
{
  return before->n_runs != after->n_runs || before->cpu_ns != after->cpu_ns;
}

/* Returns for how long the thread may have been blocked since the last poll. `n_runs` is the
 * kernel's count at `now_ns`. */
static uint64_t
count_possibly_blocked (const WickClientThread *thread, uint64_t n_runs, bool is_blocked,
                        uint64_t now_ns)
{
  const WickWaits *waits = &thread->waits;

  if (is_blocked || waits->is_blocked || n_runs > waits->n_own_runs + waits->n_stops)
    return wick_excess (now_ns, MAX (waits->polled_ns, thread->record.start_ns));
  return 0;
}

static uint32_t
intern_object (WickStream *stream, uint32_t node, const WickWaitObject *object)
{
  WickWireWait wait = { node, object->kind, .is_symbol = object->is_symbol,
                        .offset = object->offset, .lock = object->lock.address };

  if (object->text != NULL)
    wait.text = wick_stacks_intern_string (&stream->stacks, wick_bytes_of (object->text));
  if (object->thread != NULL)
    wait.thread = wick_stream_announce_thread (stream, &object->thread->record);
  return wick_stacks_intern_wait (&stream->stacks, wait);
}

/* Returns the node of the blocked stack and of what it waits for, or 0 if the thread ran while
 * those were being read. `waited_ns` is for how long the thread has been seen in this wait. */
static uint32_t
intern_blocked_stack (WickClient *client, WickClientThread *thread, WickBlockedPlace place,
                      uint64_t waited_ns)
{
  WickWaits *waits = &thread->waits;
  WickStack stack = wick_blocked_stack_take (client, thread, place);
  g_auto (WickWaitObject) object = wick_blocked_call_describe (client, thread, &place, &stack);
  WickSchedule after;

  if (!read_schedule (client, thread, &after) || has_run (&waits->schedule, &after))
    return 0;
  waits->lock = object.lock;
  waits->describe_again_ns =
      object.may_change ? waits->polled_ns + MIN (waited_ns, MAX_DESCRIPTION_LIFE_NS) : 0;
  return intern_object (client->stream,
                        wick_stacks_intern (&client->stream->stacks, client->target, &stack),
                        &object);
}

/* Charges the time of a thread that has not run since it was last seen blocked. If the thread is no
 * longer blocked, it has been woken and is queued for a CPU. */
static void
continue_wait (WickClient *client, WickClientThread *thread, const WickBlockedPlace *place,
               bool is_blocked, uint64_t now_ns)
{
  WickWaits *waits = &thread->waits;
  uint64_t amount_ns = count_uncharged (thread, now_ns);
  uint32_t node = 0;

  if (is_blocked && waits->describe_again_ns != 0 && now_ns >= waits->describe_again_ns)
    node = intern_blocked_stack (client, thread, *place, now_ns - waits->blocked_since_ns);
  if (node != 0)
    waits->blocked_node = node;
  if (!is_blocked)
    waits->charged_queued_ns += amount_ns;
  (is_blocked ? charge : charge_queued) (client, thread, waits->blocked_node, amount_ns, now_ns);
}

void
wick_waits_poll (WickClient *client, WickClientThread *thread)
{
  WickWaits *waits = &thread->waits;
  WickSchedule before = waits->schedule;
  uint64_t now_ns, possibly_blocked_ns;
  WickBlockedPlace place;
  uint32_t node = 0;
  bool is_blocked;

  if (waits->polled_ns == 0 && thread->ids.in_proc != 0)
    {
      wick_waits_keep_schedule_open (client, thread);
      waits->syscall_fd = open_to_keep (client, thread, "syscall");
    }
  if (!read_schedule (client, thread, &waits->schedule))
    {
      waits->schedule = before;
      waits->polled_ns = MAX (waits->polled_ns, thread->record.start_ns);
      waits->lock.address = 0;
      return;
    }
  if (waits->polled_ns == 0 && thread->start_cpu_ns > 0)
    waits->charged_queued_ns = waits->schedule.queued_ns;
  thread->cpu_ns = MAX (thread->cpu_ns, waits->schedule.cpu_ns);
  is_blocked = wick_blocked_place_read (client, thread, &place);
  now_ns = wick_monotonic_ns ();
  possibly_blocked_ns = count_possibly_blocked (thread, waits->schedule.n_runs, is_blocked, now_ns);
  waits->n_own_runs = MAX (waits->n_own_runs, wick_excess (waits->schedule.n_runs, waits->n_stops));
  waits->polled_ns = now_ns;

  if (!wick_client_is_sampled (client, thread))
    {
      waits->charged_ns += count_uncharged (thread, now_ns);
      waits->charged_queued_ns = waits->schedule.queued_ns;
      waits->is_blocked = false;
      waits->lock.address = 0;
      return;
    }
  wick_stream_prepare (client->stream);
  if (waits->is_blocked && !has_run (&before, &waits->schedule)
      && get_blocked_node (client, waits, 0) != 0)
    continue_wait (client, thread, &place, is_blocked, now_ns);
  else
    {
      waits->may_have_blocked_ns += possibly_blocked_ns;
      if (is_blocked)
        node = intern_blocked_stack (client, thread, place, 0);
      charge_competition (client, thread, node, now_ns);
      if (node != 0)
        charge_to_new_wait (client, thread, node, now_ns);
      waits->is_blocked = node != 0;
    }
  if (!is_blocked || !waits->is_blocked)
    waits->lock.address = 0;
  if (waits->is_blocked)
    waits->blocked_until_ns = now_ns;
  if (!waits->is_blocked || waits->pending_ns >= (now_ns - waits->blocked_since_ns) / WAIT_PARTS)
    write_pending_wait (client, thread);
}

/* The kernel's figures for a stopped thread are up to date. So whatever part of its time off the
 * CPU cannot have been a wait is known, and is charged now, before a later wait can take it. */
void
wick_waits_add_stop (WickClient *client, WickClientThread *thread, uint64_t start_ns,
                     uint64_t end_ns)
{
  WickWaits *waits = &thread->waits;
  const WickSchedule *schedule = &thread->outside->schedule;
  uint64_t off_cpu_ns = count_uncharged (thread, start_ns), blocked_ns;
  uint32_t node;

  if (!client->run->options.is_wall || waits->polled_ns == 0)
    return;
  blocked_ns =
      MIN (wick_excess (off_cpu_ns, wick_excess (schedule->queued_ns, waits->charged_queued_ns)),
           waits->may_have_blocked_ns
               + count_possibly_blocked (thread, schedule->n_runs, false, start_ns));
  waits->n_stops++;
  wick_stream_prepare (client->stream);
  node = get_cpu_node (client, thread, 0);
  if (node == 0)
    return;
  waits->may_have_blocked_ns = MIN (waits->may_have_blocked_ns, blocked_ns);
  waits->charged_queued_ns = schedule->queued_ns;
  waits->charged_n_runs = schedule->n_runs;
  charge_queued (client, thread, node, off_cpu_ns - blocked_ns + (end_ns - start_ns), end_ns);
}

void
wick_waits_skip_past (WickClient *client, WickClientThread *thread)
{
  WickWaits *waits = &thread->waits;

  wick_waits_poll (client, thread);
  waits->charged_ns += count_uncharged (thread, waits->polled_ns);
  waits->charged_queued_ns = waits->schedule.queued_ns;
  waits->charged_n_runs = waits->schedule.n_runs;
  waits->pending_ns = waits->may_have_blocked_ns = 0;
  waits->blocked_until_ns = waits->polled_ns;
}

void
wick_waits_finish (WickClient *client, WickClientThread *thread, uint64_t end_ns)
{
  WickWaits *waits = &thread->waits;
  uint64_t rest_ns, blocked_ns;
  uint32_t nowhere;

  if (!wick_client_is_sampled (client, thread))
    return;
  wick_waits_flush (client, thread);
  rest_ns = count_uncharged (thread, end_ns);
  if (waits->remainder_ns + rest_ns < client->run->period_ns)
    return;
  wick_stream_prepare (client->stream);
  nowhere = wick_stacks_intern_none (&client->stream->stacks, WICK_NO_STACK_UNSEEN);
  blocked_ns = rest_ns - take_queued_time (thread, end_ns);
  blocked_ns =
      MIN (blocked_ns, waits->may_have_blocked_ns + wick_excess (end_ns, waits->polled_ns));
  waits->may_have_blocked_ns = 0;
  charge (client, thread, get_blocked_node (client, waits, nowhere), blocked_ns,
          MIN (MAX (waits->blocked_until_ns, thread->record.start_ns) + blocked_ns, end_ns));
  charge_queued (client, thread, get_cpu_node (client, thread, nowhere), rest_ns - blocked_ns,
                 end_ns);
  write_pending_wait (client, thread);
}
