/* Opens perf clocks and varies their periods.
 *
 * Work that repeats in step with a clock is sampled at the same place each time. So the period of a
 * perf clock keeps changing, at random within a factor of two. A period that happens to be in step
 * distorts the part of the run in which it is used, so those parts must be short: a thread gets a
 * new period every 16 ticks in its first seconds, and later at each flush of the collector. */
#include "collector/perf-clock.h"

#include "collector/access.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREADS_PER_SEARCH 8

/* The shortest period, as a fraction of the requested one. The longest is twice the shortest. */
#define SHORTEST_PERIOD 0.55
/* Changing the period discards the time since the last tick, so each period is kept for at least
 * this many ticks. */
#define PERIODS_BETWEEN_CHANGES 16
/* Up to this CPU time of a thread, the collector wakes just to change the period. */
#define FREQUENT_CHANGES_CPU_NS (2 * WICK_SECOND)
/* The collector stops those extra wake-ups when no period has needed a change for this long. */
#define FREQUENT_CHANGES_TIMEOUT_NS (100 * WICK_MILLISECOND)
/* Loops often repeat after a round time, such as 1 ms. Multiples of this count as round. */
#define ROUND_NS 250e3
/* A period must differ from a round time by this fraction of its length. */
#define ROUND_DISTANCE 0.015
#define EARLY_PERIOD_NS 125e3

/* Whether every tick, or every second tick, would hit the same place in a loop of a round
 * length. */
static bool
is_in_step_with_round_loops (double period_ns)
{
  double distance_ns = MIN (ROUND_DISTANCE * period_ns, ROUND_NS / 8);

  return fabs (remainder (period_ns, ROUND_NS)) < distance_ns
         || fabs (remainder (2 * period_ns, ROUND_NS)) < distance_ns / 2;
}

/* Periods are spread evenly on a logarithmic scale, which favours no length of loop. */
static uint64_t
choose_period (double usual_ns)
{
  double period_ns;

  do
    period_ns = usual_ns * SHORTEST_PERIOD * exp2 (g_random_double ());
  while (is_in_step_with_round_loops (period_ns));
  return (uint64_t) period_ns;
}

/* A period that is a little shorter than the usual one gives each sample a weight of 0 or 1. */
uint64_t
wick_perf_clock_choose_fixed_period (uint64_t usual_ns)
{
  double period_ns;

  do
    period_ns = usual_ns * g_random_double_range (0.85, 1);
  while (is_in_step_with_round_loops (period_ns));
  return (uint64_t) period_ns;
}

/* A thread that gets its clock early may end within one normal period. It needs a much shorter
 * period for samples to cover its whole life. */
static uint64_t
choose_first_period (const WickClient *client, const WickClientThread *thread)
{
  const WickThreadSlot *slot = wick_client_get_slot (client, thread);
  bool is_early = client->ticks_are_biased && slot != NULL
                  && slot->accounted_cpu_ns < thread->start_cpu_ns + WICK_BUSY_NS;

  return choose_period (is_early ? MIN (EARLY_PERIOD_NS, client->run->period_ns)
                                 : client->run->period_ns);
}

/* Makes the clock send SIGPROF to the thread. The signal's si_fd is the descriptor through which
 * O_ASYNC was set, so that flag is always set through WICK_PERF_TICK_FD. */
static bool
route_ticks (int fd, pid_t tid)
{
  struct f_owner_ex owner = { F_OWNER_TID, tid };
  bool is_routed = dup2 (fd, WICK_PERF_TICK_FD) >= 0 && fcntl (fd, F_SETSIG, SIGPROF) == 0
                   && fcntl (fd, F_SETOWN_EX, &owner) == 0
                   && fcntl (WICK_PERF_TICK_FD, F_SETFL, O_ASYNC) == 0;

  dup2 (STDOUT_FILENO, WICK_PERF_TICK_FD);
  return is_routed;
}

/* Checks that `tid`, which the client has supplied, is one of the client's threads, because SIGPROF
 * would kill any other process. SIGPROF would also kill a new program, so this checks that the
 * client has not called exec. On a later exec, `remove_on_exec` removes the clock. */
static bool
may_signal (WickClient *client, pid_t tid)
{
  client->channel->may_have_perf = true;
  return client->channel->wants_ticks && client->target->access.maps_fd >= 0
         && syscall (SYS_tgkill, client->ids.in_collector, tid, 0) == 0
         && wick_access_is_alive (client);
}

static int
open_event (WickClient *client, pid_t tid, uint64_t period_ns)
{
  WickRun *run = client->run;
  struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
                                        .size = sizeof attributes,
                                        .config = PERF_COUNT_SW_TASK_CLOCK,
                                        .sample_period = period_ns,
                                        .disabled = 1,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1,
                                        .remove_on_exec = 1 };
  int fd = (int) syscall (SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  int own_fd;

  if (fd >= 0 || errno == ESRCH || errno == EMFILE || errno == ENFILE)
    return fd;
  client->stream->status.flags |= WICK_STATUS_PERF_REFUSED;
  /* The refusal may concern only this process, for example if it is not dumpable. Try a clock on
   * the collector itself to find out whether perf works at all. */
  own_fd = (int) syscall (SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (own_fd >= 0)
    close (own_fd);
  run->perf_was_refused = own_fd < 0;
  run->uses_perf = own_fd >= 0;
  return -1;
}

static void
start_clock (WickClient *client, WickClientThread *thread, WickThreadSlot *slot)
{
  pid_t tid = thread->ids.in_collector;
  int fd;

  thread->perf_period_ns = choose_first_period (client, thread);
  if (slot != NULL)
    slot->perf_period_ns = thread->perf_period_ns;
  if ((fd = open_event (client, tid, thread->perf_period_ns)) < 0)
    return;
  if (fd > client->run->max_kept_fd || !route_ticks (fd, tid) || !may_signal (client, tid)
      || ioctl (fd, PERF_EVENT_IOC_ENABLE, 0) < 0)
    {
      close (fd);
      return;
    }
  thread->perf_fd = fd;
  client->stream->status.flags |= WICK_STATUS_PERF_USED;
  client->changes_periods_until_ns = client->round_ns + FREQUENT_CHANGES_TIMEOUT_NS;
}

void
wick_perf_clock_open (WickClient *client, WickClientThread *thread)
{
  WickThreadSlot *slot = wick_client_get_slot (client, thread);

  if (slot != NULL)
    {
      slot->perf_period_ns = thread->perf_period_ns;
      slot->perf_state = WICK_PERF_ANSWERED;
    }
  if (thread->perf_fd < 0 && client->run->uses_perf && thread->ids.in_collector != 0)
    start_clock (client, thread, slot);
}

static void
change_period_if_due (WickClient *client, WickClientThread *thread, uint64_t now_ns)
{
  WickThreadSlot *slot = wick_client_get_slot (client, thread);
  uint64_t cpu_ns, period_ns;

  if (thread->perf_fd < 0 || slot == NULL)
    return;
  cpu_ns = slot->accounted_cpu_ns;
  if (cpu_ns < MAX (thread->perf_changed_cpu_ns, thread->start_cpu_ns)
                   + PERIODS_BETWEEN_CHANGES * thread->perf_period_ns)
    return;
  period_ns = choose_period (client->run->period_ns);
  if (ioctl (thread->perf_fd, PERF_EVENT_IOC_PERIOD, &period_ns) < 0)
    return;
  slot->perf_period_ns = thread->perf_period_ns = period_ns;
  thread->perf_changed_cpu_ns = cpu_ns;
  if (cpu_ns < thread->start_cpu_ns + FREQUENT_CHANGES_CPU_NS)
    client->changes_periods_until_ns = now_ns + FREQUENT_CHANGES_TIMEOUT_NS;
}

void
wick_perf_clocks_change_periods (WickClient *client, uint64_t now_ns)
{
  for (guint i = 0; i < client->threads->len; i++)
    change_period_if_due (client, client->threads->pdata[i], now_ns);
}

void
wick_perf_clock_close (WickClientThread *thread)
{
  if (thread->perf_fd >= 0)
    close (thread->perf_fd);
  thread->perf_fd = -1;
}

void
wick_perf_clocks_update (WickClient *client)
{
  bool wants_ticks = client->channel->wants_ticks && !client->has_ended;

  if (client->ticks_are_biased && client->run->uses_perf)
    client->channel->gives_perf_early = true;
  if (wants_ticks
      && !(client->channel->wants_perf && atomic_exchange (&client->channel->wants_perf, 0)))
    return;
  for (guint i = 0; i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];
      const WickThreadSlot *slot = wick_client_get_slot (client, thread);

      if (!wants_ticks)
        wick_perf_clock_close (thread);
      else if (slot != NULL && slot->perf_state == WICK_PERF_WANTED)
        wick_perf_clock_open (client, thread);
    }
}

void
wick_perf_clocks_find_busy (WickClient *client)
{
  guint n_threads = client->threads->len;

  for (guint i = 0; i < MIN (n_threads, THREADS_PER_SEARCH) && client->run->uses_perf; i++)
    {
      WickClientThread *thread = client->threads->pdata[client->next_checked++ % n_threads];
      const WickThreadSlot *slot = wick_client_get_slot (client, thread);
      WickSchedule schedule;

      if (slot != NULL && slot->perf_state == WICK_PERF_OFF
          && wick_proc_read_schedule (&client->run->proc, client->ids.in_proc, thread->ids.in_proc,
                                      thread->waits.schedstat_fd, &schedule)
          && schedule.cpu_ns >= thread->start_cpu_ns + WICK_BUSY_NS)
        wick_perf_clock_open (client, thread);
    }
}
