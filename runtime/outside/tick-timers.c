/* Interrupting a running thread at any moment would cut its system calls short. A CPU timer's
 * signal instead arrives only on the way back to user code. So each thread gets such a timer, and
 * the tracer sees each signal first, takes a sample and drops the signal.
 *
 * The program must never get that signal, lose one of its own to a pending tick, or die of one if
 * the collector is killed and the timers stay:
 * - libc keeps signal 33 for itself, and lets no program block it, handle it or wait for it. Once a
 *   program has threads, libc has a handler that ignores the signal unless libc has sent it. Until
 *   then the tracer makes the process ignore it, as posix_spawn does to each child.
 * - Go handles signal 33 otherwise, but catches and ignores the other real-time signals. */
#include "outside/tick-timers.h"

#include "collector/task-status.h"
#include "outside/remote-call.h"

#include <errno.h>
#include <sys/syscall.h>

#define TIMER_VALUE ((void *) 0x7769636b7469636b)
#define LIBC_SIGNAL 33
#define GO_SIGNAL 61
#define MAX_PEEKED_SIGNALS 4
/* The kernel checks CPU timers at its own tick, so a shorter interval fires at every such tick. */
#define EVERY_TICK_NS (WICK_MILLISECOND / 2)
/* Threads stop at the same tick and wait for the tracer in turn. So the timers fire less often
 * where more threads than this can run at once. */
#define MAX_STOPS_AT_ONCE 8

_Static_assert(sizeof (struct sigevent) <= WICK_CALL_DATA_BYTES, "the call's data holds it");

bool
wick_tick_timer_has_sent (const siginfo_t *info)
{
  return info->si_code == SI_TIMER && info->si_value.sival_ptr == TIMER_VALUE;
}

bool
wick_tick_timer_is_pending (const WickTracee *tracee, siginfo_t *tick)
{
  struct __ptrace_peeksiginfo_args request = { .nr = MAX_PEEKED_SIGNALS };
  siginfo_t pending[MAX_PEEKED_SIGNALS];

  for (long i = ptrace (PTRACE_PEEKSIGINFO, tracee->tid, &request, pending); i-- > 0;)
    if (wick_tick_timer_has_sent (&pending[i]) && pending[i].si_timerid == tracee->timer)
      {
        *tick = pending[i];
        return true;
      }
  return false;
}

static int
get_signal (const WickTracedProcess *process)
{
  return process->is_go ? GO_SIGNAL : LIBC_SIGNAL;
}

static WickCallRequest
plan_signal_action (WickCallPurpose purpose, void (*action) (int))
{
  /* The action is the first word of the kernel's struct sigaction. */
  WickCallRequest request = { .purpose = purpose,
                              .number = SYS_rt_sigaction,
                              .arguments = { LIBC_SIGNAL, WICK_CALL_DATA, 0, sizeof (uint64_t) } };

  memcpy (request.data, &action, sizeof action);
  return request;
}

static bool
needs_call (const WickTracee *tracee)
{
  return tracee->wants_timer && !tracee->is_timer_started && !tracee->has_timer_job;
}

static bool
must_restore_signal (const WickTracedProcess *process)
{
  return process->is_ending && process->has_changed_signal;
}

bool
wick_tick_timers_have_work (const WickTracedProcess *process)
{
  bool has_work = process->old_timers->len > 0 || must_restore_signal (process);

  for (guint i = 0; i < process->tracees->len && !has_work; i++)
    has_work = needs_call (process->tracees->pdata[i]);
  return has_work && !process->refuses_calls;
}

/* Returns false if it is too early, because Go has not installed its handlers yet. */
static bool
plan_creation (const WickTracee *subject, WickCallRequest *request)
{
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = get_signal (subject->process),
                            .sigev_value.sival_ptr = TIMER_VALUE };
  WickTaskStatus status;

  if (!wick_task_status_read (&subject->process->run->proc, subject->tid, &status, NULL))
    return false;
  if (!((status.caught_signals | status.ignored_signals)
        & WICK_STATUS_SIGNAL_BIT (event.sigev_signo)))
    {
      *request = plan_signal_action (WICK_CALL_TO_IGNORE_SIGNAL, SIG_IGN);
      return !subject->process->is_go;
    }
  event._sigev_un._tid = status.own_tid;
  *request = (WickCallRequest){ .purpose = WICK_CALL_TO_CREATE_TIMER,
                                .number = SYS_timer_create,
                                .arguments = { wick_cpu_clock (status.own_tid, WICK_CPU_TICKED),
                                               WICK_CALL_DATA, WICK_CALL_OUTPUT } };
  memcpy (request->data, &event, sizeof event);
  return true;
}

static void
plan_start (WickTracee *subject, WickCallRequest *request)
{
  const WickRun *run = subject->process->run;
  uint64_t n_at_once = MIN (run->n_cpus, subject->process->tracees->len);
  uint64_t interval_ns = MAX (run->period_ns, run->kernel_tick_ns * n_at_once / MAX_STOPS_AT_ONCE);
  struct itimerspec schedule = { wick_timespec (EVERY_TICK_NS), wick_timespec (1) };

  subject->timer_interval_ns = EVERY_TICK_NS;
  if (interval_ns > run->kernel_tick_ns)
    {
      subject->timer_interval_ns = interval_ns;
      schedule.it_interval = wick_timespec (interval_ns);
      schedule.it_value = wick_timespec (1 + (uint64_t) (g_random_double () * interval_ns));
    }
  *request = (WickCallRequest){ .purpose = WICK_CALL_TO_START_TIMER,
                                .number = SYS_timer_settime,
                                .arguments = { subject->timer, 0, WICK_CALL_DATA } };
  memcpy (request->data, &schedule, sizeof schedule);
}

static bool
begin_deletion (WickTracee *tracee)
{
  GArray *timers = tracee->process->old_timers;
  int timer = g_array_index (timers, int, timers->len - 1);

  if (!wick_remote_call_begin (tracee, &(WickCallRequest){ .purpose = WICK_CALL_TO_DELETE_TIMER,
                                                           .number = SYS_timer_delete,
                                                           .arguments = { timer } }))
    return false;
  tracee->call.timer = timer;
  g_array_set_size (timers, timers->len - 1);
  return true;
}

/* A tick would now end the process. So this is done only where none can be left: in a single
 * thread that has none pending. */
static bool
begin_restoring_signal (WickTracee *tracee)
{
  const WickProc *proc = &tracee->process->run->proc;
  WickCallRequest request = plan_signal_action (WICK_CALL_TO_RESTORE_SIGNAL, SIG_DFL);
  uint64_t bit = WICK_STATUS_SIGNAL_BIT (LIBC_SIGNAL);
  WickTaskStatus status;

  if (wick_task_status_read (proc, tracee->tid, &status, NULL) && status.ignored_signals & bit
      && !(status.pending_signals & bit) && wick_proc_count_threads (proc, tracee->tid) == 1)
    return wick_remote_call_begin (tracee, &request);
  tracee->process->has_changed_signal = false;
  return false;
}

bool
wick_tick_timers_begin_call (WickTracee *tracee)
{
  GPtrArray *tracees = tracee->process->tracees;

  /* The newest threads come first, since the stopped thread is often one of them. */
  for (guint i = tracees->len; i-- > 0;)
    {
      WickTracee *subject = tracees->pdata[i];
      WickCallRequest request;

      if (!needs_call (subject))
        continue;
      if (subject->timer >= 0)
        plan_start (subject, &request);
      else if (!plan_creation (subject, &request))
        {
          subject->wants_timer = false;
          continue;
        }
      tracee->call.subject_tid = subject->tid;
      return subject->has_timer_job = wick_remote_call_begin (tracee, &request);
    }
  if (tracee->process->old_timers->len > 0)
    return begin_deletion (tracee);
  return must_restore_signal (tracee->process) && begin_restoring_signal (tracee);
}

static WickTracee *
find_subject (const WickTracee *tracee)
{
  const GPtrArray *tracees = tracee->process->tracees;

  for (guint i = tracees->len; i-- > 0;)
    if (((WickTracee *) tracees->pdata[i])->tid == tracee->call.subject_tid)
      return tracees->pdata[i];
  return NULL;
}

void
wick_tick_timers_end_call (WickTracee *tracee, WickCallPurpose purpose, long result,
                           uint64_t output)
{
  WickTracedProcess *process = tracee->process;
  WickTracee *subject = find_subject (tracee);
  int created = (int) (uint32_t) output;

  if (purpose == WICK_CALL_TO_RESTORE_SIGNAL)
    {
      process->has_changed_signal &= result == -EINTR;
      return;
    }
  if (purpose == WICK_CALL_TO_DELETE_TIMER)
    {
      if (result == -EINTR)
        g_array_append_val (process->old_timers, tracee->call.timer);
      else if (result != 0)
        process->has_changed_signal = false; /* the timer stays, so its signal must stay ignored */
      return;
    }
  process->has_changed_signal |= purpose == WICK_CALL_TO_IGNORE_SIGNAL && result == 0;
  if (purpose == WICK_CALL_TO_CREATE_TIMER && result == 0
      && (subject == NULL || !subject->wants_timer))
    g_array_append_val (process->old_timers, created);
  else if (purpose == WICK_CALL_TO_CREATE_TIMER && result == 0)
    subject->timer = created;
  if (subject == NULL)
    return;
  subject->has_timer_job = false;
  subject->is_timer_started =
      purpose == WICK_CALL_TO_START_TIMER && result == 0 && subject->timer >= 0;
  subject->wants_timer &= result == 0 || result == -EINTR;
}

void
wick_tick_timer_drop (WickTracee *tracee)
{
  if (tracee->timer >= 0)
    g_array_append_val (tracee->process->old_timers, tracee->timer);
  tracee->timer = -1;
  tracee->wants_timer = tracee->is_timer_started = false;
}

void
wick_tick_timers_end (WickTracedProcess *process)
{
  process->is_ending = true;
  for (guint i = 0; i < process->tracees->len; i++)
    wick_tick_timer_drop (process->tracees->pdata[i]);
}
