/* Attaching does not stop a thread. Timers are created and deleted at stops that come anyway, such
 * as the start of a thread or a tick. Only a process that has no such stop in time is interrupted,
 * and then the tracer picks the thread that this disturbs least. */
#include "outside/tracer.h"

#include "collector/outside-threads.h"
#include "collector/python.h"
#include "collector/task-status.h"
#include "outside/interrupted-calls.h"
#include "outside/ptrace-users.h"
#include "outside/remote-call.h"
#include "outside/stops.h"
#include "outside/tick-timers.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A process with up to this many threads gets all timers at once. In a larger one, a thread gets
 * its timer when it has been seen running. */
#define MAX_EAGER_TIMERS 64
/* How often the tracer looks for threads that run without ticks: at first, and once all have
 * timers. */
#define QUICK_POLL_NS (5 * WICK_MILLISECOND)
#define SLOW_POLL_NS (50 * WICK_MILLISECOND)
#define MAX_CANDIDATES 64
/* A thread that has not stopped this long after it was asked to is in a wait that nothing
 * interrupts. */
#define STOP_TIMEOUT_NS (100 * WICK_MILLISECOND)
#define LEAVE_TIMEOUT_NS (2 * WICK_SECOND)
/* If the last signal that a process ignores is this old, no other is expected soon. */
#define QUIET_NS (50 * WICK_MILLISECOND)
/* The tracer waits at most this long for the SIGCHLD of a process that it wants to interrupt. */
#define MAX_POSTPONEMENT_NS (100 * WICK_MILLISECOND)
/* A thread cannot be seized for a moment while its process calls exec. */
#define MAX_SEIZE_TRIES 5
#define SEIZE_PAUSE_US 1000
/* The collector's other work gets a turn after this many stops. */
#define MAX_STOPS_IN_A_ROW 256

struct WickTracer
{
  WickTracees tracees;
  int signal_fd;
  uint64_t poll_due_ns;
  bool has_backlog;
};

/* Why a thread is a good one to interrupt. Later is better. */
typedef enum
{
  UNFIT,
  WAITS_LONG, /* a wait of unknown age, which may take up to that much longer */
  WAITS_BRIEFLY,
  RUNS,
  WAITS_EXACTLY,
} Fitness;

WickTracer *
wick_tracer_new (WickProcesses *processes)
{
  WickTracer *self = g_new0 (WickTracer, 1);
  sigset_t child;

  sigemptyset (&child);
  sigaddset (&child, SIGCHLD);
  self->signal_fd = signalfd (-1, &child, SFD_NONBLOCK | SFD_CLOEXEC);
  wick_tracees_init (&self->tracees, processes);
  return self;
}

void
wick_tracer_free (WickTracer *self)
{
  while (wick_stops_handle_next (&self->tracees))
    ;
  wick_tracees_clear (&self->tracees);
  close (self->signal_fd);
  g_free (self);
}

int
wick_tracer_get_fd (const WickTracer *self)
{
  return self->signal_fd;
}

uint64_t
wick_tracer_get_due_time (const WickTracer *self)
{
  if (g_hash_table_size (self->tracees.by_tid) == 0)
    return UINT64_MAX;
  return self->has_backlog ? 0 : MIN (self->poll_due_ns, self->tracees.wait_due_ns);
}

/* Returns false if the thread is running. */
static bool
read_place (const WickTracee *tracee, WickBlockedPlace *place)
{
  char text[256];

  wick_proc_read (&tracee->process->run->proc, tracee->process->pid, tracee->tid, "syscall", text,
                  sizeof text);
  return wick_blocked_place_parse (text, place);
}

/* A wait such as ppoll may be holding the signal back with a mask of its own, which any stop lifts.
 */
static bool
has_pending_signal (const WickTracee *tracee)
{
  WickTaskStatus status;

  return wick_task_status_read (&tracee->process->run->proc, tracee->tid, &status, NULL)
         && status.pending_signals != 0;
}

static Fitness
judge (const WickTracer *self, const WickTracee *tracee)
{
  WickClient *client = wick_tracees_get_client (&self->tracees, tracee->process);
  const WickClientThread *thread =
      client != NULL ? wick_outside_threads_find (client, tracee->tid) : NULL;
  const WickProc *proc = &self->tracees.run->proc;
  char state = wick_proc_read_state (proc, tracee->process->pid, tracee->tid);
  WickBlockedPlace place;

  if (tracee->interrupted_ns != 0 || state == 'Z'
      || (tracee->is_group_stopped && !self->tracees.is_leaving))
    return UNFIT;
  if (!read_place (tracee, &place))
    return RUNS;
  if (state == 'S' && wick_interrupted_call_is_exact (&place) && !has_pending_signal (tracee))
    return WAITS_EXACTLY;
  return thread != NULL && thread->cpu_ns > thread->start_cpu_ns ? WAITS_BRIEFLY : WAITS_LONG;
}

/* A transfer can block for long, and so can a thread that was asked to stop. They count only at the
 * end, when the thread's call must be finished and its stub removed. */
static bool
is_busy_for_tracer (const WickTracee *tracee, uint64_t now_ns, bool is_leaving)
{
  return (tracee->call.purpose != WICK_CALL_FOR_NOTHING
          && (tracee->call.purpose != WICK_CALL_TO_FINISH_TRANSFER || is_leaving))
         || (is_leaving && tracee->will_enter_call)
         || (tracee->interrupted_ns != 0
             && (is_leaving || now_ns < tracee->interrupted_ns + STOP_TIMEOUT_NS));
}

static bool
is_process_busy (const WickTracedProcess *process, bool is_leaving)
{
  uint64_t now_ns = wick_monotonic_ns ();

  for (guint i = 0; i < process->tracees->len; i++)
    if (is_busy_for_tracer (process->tracees->pdata[i], now_ns, is_leaving))
      return true;
  return false;
}

/* If SIGCHLD comes while the child's parent thread is stopped, the kernel wakes another thread and
 * cuts its system call short. So a process is not interrupted just after a child has started or
 * ended. The signal will probably bring a stop anyway. */
static bool
postpone_interruption (WickTracedProcess *process)
{
  uint64_t now_ns = wick_monotonic_ns ();

  if (process->tracees->len == 1 || now_ns > process->child_event_ns + QUIET_NS)
    {
      process->postponed_ns = 0;
      return false;
    }
  if (process->postponed_ns <= process->ignored_signal_ns)
    process->postponed_ns = now_ns;
  return now_ns < process->postponed_ns + MAX_POSTPONEMENT_NS;
}

/* Interrupts a thread that is at least that fit, if the process's timers need one. */
static void
seek_stop (const WickTracer *self, WickTracedProcess *process, Fitness least)
{
  WickTracee *best = NULL;
  guint n_tracees = process->tracees->len, first = g_random_int_range (0, (int) n_tracees);

  if (!wick_tick_timers_have_work (process) || is_process_busy (process, false)
      || postpone_interruption (process))
    return;
  for (guint i = 0; i < MIN (n_tracees, MAX_CANDIDATES) && least <= WAITS_EXACTLY; i++)
    {
      WickTracee *tracee = process->tracees->pdata[(first + i) % n_tracees];
      Fitness fitness = judge (self, tracee);

      if (fitness >= least)
        {
          best = tracee;
          least = fitness + 1;
        }
    }
  if (best != NULL)
    wick_tracee_interrupt (best);
}

/* Returns whether some thread has no timer. */
static bool
poll_process (const WickTracer *self, WickTracedProcess *process)
{
  WickClient *client = wick_tracees_get_client (&self->tracees, process);
  uint64_t cpu_ns = wick_read_clock_ns (wick_process_cpu_clock (process->pid, WICK_CPU_EXACT));
  bool has_run = cpu_ns != process->polled_cpu_ns, lacks_timer = false, wants_timer = false;

  if (client == NULL || process->refuses_calls)
    return false;
  process->polled_cpu_ns = cpu_ns;
  if (has_run)
    wick_outside_threads_read (client);
  for (guint i = 0; i < process->tracees->len; i++)
    {
      WickTracee *tracee = process->tracees->pdata[i];
      const WickClientThread *thread = wick_outside_threads_find (client, tracee->tid);

      if (thread != NULL && thread->cpu_ns > tracee->ticked_cpu_ns && !tracee->is_timer_started
          && !tracee->has_timer_job)
        {
          tracee->ticked_cpu_ns = thread->cpu_ns;
          tracee->wants_timer = true;
        }
      lacks_timer |= !tracee->is_timer_started;
      wants_timer |= tracee->wants_timer && !tracee->is_timer_started;
    }
  /* Old timers can wait for a stop that comes anyway. */
  if (wants_timer)
    seek_stop (self, process, WAITS_BRIEFLY);
  return lacks_timer;
}

static void
poll_processes (WickTracer *self, uint64_t now_ns)
{
  bool lacks_timer = false;
  GHashTableIter iter;
  gpointer process;

  g_hash_table_iter_init (&iter, self->tracees.processes_by_pid);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    lacks_timer |= poll_process (self, process);
  self->poll_due_ns = now_ns + (lacks_timer ? QUICK_POLL_NS : SLOW_POLL_NS);
}

/* Interrupts the repeated waits whose first timeout is over. */
static void
end_repeated_waits (WickTracer *self, uint64_t now_ns)
{
  GHashTableIter iter;
  WickTracee *tracee;

  self->tracees.wait_due_ns = UINT64_MAX;
  g_hash_table_iter_init (&iter, self->tracees.by_tid);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &tracee))
    if (tracee->repeated_wait.deadline_ns > now_ns)
      self->tracees.wait_due_ns =
          MIN (self->tracees.wait_due_ns, tracee->repeated_wait.deadline_ns);
    else if (tracee->repeated_wait.deadline_ns != 0 && !tracee->is_group_stopped)
      wick_tracee_interrupt (tracee);
}

void
wick_tracer_work (WickTracer *self)
{
  struct signalfd_siginfo info;
  uint64_t now_ns;
  int n_stops = 0;

  (void) !read (self->signal_fd, &info, sizeof info);
  while (n_stops < MAX_STOPS_IN_A_ROW && wick_stops_handle_next (&self->tracees))
    n_stops++;
  self->has_backlog = n_stops == MAX_STOPS_IN_A_ROW;
  now_ns = wick_monotonic_ns ();
  if (now_ns >= self->tracees.wait_due_ns)
    end_repeated_waits (self, now_ns);
  if (now_ns >= self->poll_due_ns && !self->tracees.is_leaving)
    poll_processes (self, now_ns);
}

static int
try_to_seize (WickTracer *self, pid_t pid, pid_t tid)
{
  WickTaskStatus status;

  if (ptrace (PTRACE_SEIZE, tid, NULL, WICK_TRACE_OPTIONS) == 0)
    {
      wick_tracees_add (&self->tracees, pid, tid);
      return 0;
    }
  /* A thread that has ended cannot be seized, nor can one that was traced from its start. */
  return !wick_task_status_read (&self->tracees.run->proc, tid, &status, NULL)
                 || status.state == 'Z' || status.tracer_pid == getpid ()
             ? -ESRCH
             : -EPERM;
}

static int
seize (WickTracer *self, pid_t pid, pid_t tid)
{
  int result = try_to_seize (self, pid, tid);

  for (int i = 1; i < MAX_SEIZE_TRIES && result == -EPERM; i++)
    {
      g_usleep (SEIZE_PAUSE_US);
      result = try_to_seize (self, pid, tid);
    }
  return result;
}

/* A thread that is not seized yet can start others, so this repeats until it finds none. */
static int
seize_all (WickTracer *self, pid_t pid)
{
  for (bool has_found = true; has_found;)
    {
      g_autoptr (GArray) tids = wick_proc_list_threads (&self->tracees.run->proc, pid);

      has_found = false;
      for (guint i = 0; i < tids->len; i++)
        {
          pid_t tid = g_array_index (tids, pid_t, i);
          int result =
              wick_tracees_find (&self->tracees, tid) == NULL ? seize (self, pid, tid) : -ESRCH;

          if (result == -EPERM)
            return result;
          has_found |= result == 0;
        }
    }
  return 0;
}

/* Leaves a process alone if tracing could harm it. */
static int
seize_if_safe (WickTracer *self, pid_t pid, WickTaskStatus *status)
{
  if (!wick_task_status_read (&self->tracees.run->proc, pid, status, NULL))
    return -ESRCH;
  if (!wick_remote_call_is_allowed (self->tracees.run, status->n_seccomp_filters))
    return -ENOSYS;
  return wick_process_uses_ptrace (self->tracees.run, pid) ? -EBUSY : seize_all (self, pid);
}

int
wick_tracer_attach (WickTracer *self, pid_t pid)
{
  WickTracedProcess *process;
  WickTaskStatus status;
  WickClient *client;
  int result = seize_if_safe (self, pid, &status);

  if (result < 0)
    return result;
  process = g_hash_table_lookup (self->tracees.processes_by_pid, GINT_TO_POINTER (pid));
  /* A child that was traced from its start gets its client at its first stop. */
  if (process == NULL)
    return status.tracer_pid == getpid () ? 0 : -ESRCH;
  if ((client = wick_processes_find_outside (self->tracees.processes, pid)) != NULL)
    wick_outside_threads_leave_rings (client);
  else
    client = wick_processes_begin_outside (
        self->tracees.processes,
        &(WickOutsideStart){ WICK_SOURCE_TRACER, pid, wick_monotonic_ns (), true, NULL });
  if (client == NULL)
    return -ESRCH;
  wick_outside_threads_add_listed (client);
  wick_python_is_loaded (client);
  for (guint i = 0; i < process->tracees->len; i++)
    {
      WickTracee *tracee = process->tracees->pdata[i];
      const WickClientThread *thread = wick_outside_threads_find (client, tracee->tid);

      tracee->ticked_cpu_ns = thread != NULL ? thread->cpu_ns : 0;
      tracee->wants_timer = process->tracees->len <= MAX_EAGER_TIMERS;
    }
  seek_stop (self, process, RUNS);
  self->poll_due_ns = 0;
  return 0;
}

int
wick_tracer_follow (WickTracer *self, pid_t pid)
{
  return seize (self, pid, pid);
}

int
wick_tracer_follow_children (WickTracer *self, pid_t pid)
{
  return seize_if_safe (self, pid, &(WickTaskStatus){ 0 });
}

/* The kernel lets go of the remaining threads when the collector exits. An ignored signal just then
 * would interrupt a call that nobody repairs. So the threads of a process that gets such signals
 * are stopped, and let go one by one. A stop could cut a transfer short, so a thread in one is left
 * to stop by itself, for as long as those signals keep coming. Returns whether any remain. */
static bool
stop_to_let_go (WickTracedProcess *process)
{
  bool is_quiet = wick_monotonic_ns () > process->ignored_signal_ns + QUIET_NS, has_threads = false;

  if (process->ignored_signal_ns == 0 || wick_tick_timers_have_work (process))
    return false;
  for (guint i = 0; i < process->tracees->len; i++)
    {
      WickTracee *tracee = process->tracees->pdata[i];
      WickBlockedPlace place;
      bool may_transfer;

      if (tracee->is_group_stopped)
        continue;
      may_transfer = read_place (tracee, &place) && wick_interrupted_call_may_transfer (&place);
      has_threads |= !may_transfer || !is_quiet;
      if (!may_transfer && !is_busy_for_tracer (tracee, 0, true)
          && !postpone_interruption (process))
        wick_tracee_interrupt (tracee);
    }
  return has_threads;
}

/* Returns whether anything remains to be done. */
static bool
seek_last_stops (WickTracer *self, bool may_interrupt)
{
  bool has_work = false;
  GHashTableIter iter;
  gpointer process;

  g_hash_table_iter_init (&iter, self->tracees.processes_by_pid);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    {
      seek_stop (self, process, may_interrupt ? WAITS_LONG : WAITS_EXACTLY);
      has_work |= stop_to_let_go (process);
      has_work |= wick_tick_timers_have_work (process) || is_process_busy (process, true);
    }
  return has_work;
}

void
wick_tracer_leave (WickTracer *self)
{
  uint64_t start_ns = wick_monotonic_ns (), now_ns = start_ns;
  GHashTableIter iter;
  gpointer process;

  self->tracees.is_leaving = true;
  g_hash_table_iter_init (&iter, self->tracees.processes_by_pid);
  while (g_hash_table_iter_next (&iter, NULL, &process))
    wick_tick_timers_end (process);
  /* A thread that runs will stop at its next tick, which is better than to interrupt it. */
  while (now_ns < start_ns + LEAVE_TIMEOUT_NS
         && seek_last_stops (self, now_ns > start_ns + 3 * self->tracees.run->kernel_tick_ns))
    {
      poll (&(struct pollfd){ self->signal_fd, POLLIN, 0 }, 1, 1);
      wick_tracer_work (self);
      now_ns = wick_monotonic_ns ();
    }
}
