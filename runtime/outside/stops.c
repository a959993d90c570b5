/* A traced thread stops for each signal, for each fork and exec, and when the tracer asks it to.
 * Only a tick of Wick's own timers is dropped. Every other signal is passed on, and a process that
 * is stopped by one stays stopped until it is continued.
 *
 * A stop is looked at without taking it from the kernel. If the collector is killed just then, the
 * kernel still has the signal and delivers it. */
#include "outside/stops.h"

#include "collector/outside-threads.h"
#include "collector/task-status.h"
#include "format/program-file.h"
#include "outside/interrupted-calls.h"
#include "outside/remote-call.h"
#include "outside/tick-timers.h"
#include "outside/tracer-samples.h"

#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_CALL_SIGNAL (SIGTRAP | 0x80)

/* Lets the thread run, with that signal or 0. */
static void
resume (const WickTracees *tracees, WickTracee *tracee, int signal)
{
  bool is_calling = tracee->call.purpose != WICK_CALL_FOR_NOTHING, follows_call;
  WickTraceeRegisters registers;

  if (tracee->is_group_stopped && !is_calling && !tracee->is_at_system_call && signal == 0)
    {
      ptrace (PTRACE_LISTEN, tracee->tid, NULL, NULL);
      return;
    }
  if (tracees->is_leaving && !is_calling && !tracee->is_entering_call && !tracee->is_group_stopped
      && !wick_tick_timers_have_work (tracee->process))
    {
      tracee->is_detached = ptrace (PTRACE_DETACH, tracee->tid, NULL, (long) signal) == 0;
      return;
    }
  /* The kernel repeats a system call, or stops the process again, only on the path that delivers
   * signals. After a remote call the thread has to be sent along that path once more. */
  if (tracee->is_at_system_call && !is_calling
      && (tracee->is_group_stopped
          || (wick_tracee_get_registers (tracee, &registers)
              && wick_registers_repeat_system_call (&registers))))
    ptrace (PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
  /* A wait fails with EINTR if the tracer lets go of a thread that is stopped at its start. */
  if (tracees->is_leaving)
    tracee->repeated_wait.deadline_ns = 0;
  follows_call =
      is_calling || tracee->stops_at_system_call || tracee->repeated_wait.deadline_ns != 0;
  tracee->will_enter_call = follows_call && !tracee->is_entering_call;
  ptrace (follows_call ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, NULL, (long) signal);
}

static void
work_and_resume (const WickTracees *tracees, WickTracee *tracee)
{
  if (tracee->call.purpose == WICK_CALL_FOR_NOTHING && wick_tick_timers_have_work (tracee->process))
    {
      errno = 0;
      /* A process that has made itself not dumpable cannot be written to. Waiting would not help.
       */
      if (!wick_tick_timers_begin_call (tracee) && errno == EPERM && tracees->is_leaving)
        tracee->process->refuses_calls = true;
    }
  resume (tracees, tracee, 0);
}

/* Returns the call's result, or -EINTR if the thread has stopped before making it. */
static long
end_call (WickTracee *tracee)
{
  WickCallPurpose purpose = tracee->call.purpose;
  uint64_t output = 0;
  long result = wick_remote_call_end (tracee, &output);

  if (!tracee->call.has_entered)
    result = -EINTR;
  if (purpose != WICK_CALL_TO_FINISH_TRANSFER)
    wick_tick_timers_end_call (tracee, purpose, result, output);
  return result;
}

/* Returns for how long the thread is known to have slept before this stop. */
static uint64_t
measure_sleep (const WickTracees *tracees, const WickTracee *tracee)
{
  WickClient *client = wick_tracees_get_client (tracees, tracee->process);
  const WickClientThread *thread =
      client != NULL ? wick_outside_threads_find (client, tracee->tid) : NULL;
  WickSchedule schedule;

  /* It has run once more, to get to the stop. */
  if (thread == NULL
      || !wick_proc_read_schedule (&tracees->run->proc, tracee->process->pid, tracee->tid, -1,
                                   &schedule)
      || schedule.n_runs != thread->outside->schedule.n_runs + 1)
    return 0;
  return wick_excess (wick_monotonic_ns (), thread->outside->idle_since_ns);
}

/* For a stop that has interrupted the thread only because it is traced. */
static void
repair_system_call (const WickTracees *tracees, WickTracee *tracee)
{
  WickTraceeRegisters registers;

  if (!wick_tracee_get_registers (tracee, &registers)
      || !wick_registers_end_system_call (&registers))
    return;
  if ((long) registers.rax == -EINTR)
    wick_interrupted_call_repeat_wait (tracee, measure_sleep (tracees, tracee));
  else
    wick_interrupted_call_finish_transfer (tracee);
}

/* The first process of a PID namespace ignores every signal that it does not handle. */
static bool
is_ignored (const WickTaskStatus *status, int number)
{
  return status->ignored_signals & WICK_STATUS_SIGNAL_BIT (number)
         || (!(status->caught_signals & WICK_STATUS_SIGNAL_BIT (number))
             && (number == SIGCHLD || number == SIGURG || number == SIGWINCH || number == SIGCONT
                 || (status->own_pid == 1 && number != SIGSTOP)));
}

/* Whether the signal has interrupted a system call only because the thread is traced. */
static bool
has_interrupted_needlessly (const WickTracee *tracee, const siginfo_t *info)
{
  WickTraceeRegisters registers;
  WickTaskStatus status;

  if (!wick_tracee_get_registers (tracee, &registers)
      || !wick_registers_end_system_call (&registers)
      || !wick_task_status_read (&tracee->process->run->proc, tracee->tid, &status, NULL))
    return false;
  /* A write that raises SIGPIPE or SIGXFSZ has not been cut short by that signal. */
  if ((info->si_signo == SIGPIPE || info->si_signo == SIGXFSZ) && info->si_pid == status.own_pid
      && (long) registers.rax != -EINTR)
    return false;
  return is_ignored (&status, info->si_signo);
}

/* While the first process of a PID namespace is traced, the kernel does not let it die of a fault,
 * and the instruction would fault forever. */
static bool
is_fatal_fault_of_init (const WickTracee *tracee, const siginfo_t *info)
{
  int number = info->si_signo;
  WickTaskStatus status;

  return info->si_code > 0
         && (number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE)
         && wick_task_status_read (&tracee->process->run->proc, tracee->tid, &status, NULL)
         && status.own_pid == 1 && !(status.caught_signals & WICK_STATUS_SIGNAL_BIT (number));
}

static void
handle_tick (WickTracees *tracees, WickTracee *tracee, const siginfo_t *info, bool was_repairing)
{
  WickTracedSample sample = { 0 };

  if (info->si_timerid == tracee->timer && !tracee->has_sampled_pending_tick)
    sample =
        wick_traced_sample_take (tracee, wick_tracees_get_client (tracees, tracee->process), info);
  tracee->has_sampled_pending_tick = false;
  /* A tick comes after a system call has ended by itself. But it may have come between two steps of
   * a repair, or on a kernel that sends it at once. */
  if (was_repairing)
    repair_system_call (tracees, tracee);
  else
    wick_interrupted_call_repeat_wait (tracee, 0);
  work_and_resume (tracees, tracee);
  wick_traced_sample_write (tracee, &sample);
}

/* A tick that waits behind the program's signal would arrive in that signal's handler, or where the
 * handler sends the thread. So its sample is taken now. */
static void
pass_signal_on (WickTracees *tracees, WickTracee *tracee, int number)
{
  WickTracedSample sample = { 0 };
  siginfo_t tick;

  if (!tracee->has_sampled_pending_tick && wick_tick_timer_is_pending (tracee, &tick))
    {
      sample = wick_traced_sample_take (tracee, wick_tracees_get_client (tracees, tracee->process),
                                        &tick);
      tracee->has_sampled_pending_tick = true;
    }
  tracee->transfer_deadline_ns = 0;
  resume (tracees, tracee, number);
  wick_traced_sample_write (tracee, &sample);
}

static void
handle_signal (WickTracees *tracees, WickTracee *tracee, int number, bool was_repairing)
{
  siginfo_t info = { .si_signo = number };

  ptrace (PTRACE_GETSIGINFO, tracee->tid, NULL, &info);
  if (wick_tick_timer_has_sent (&info))
    handle_tick (tracees, tracee, &info, was_repairing);
  else if (is_fatal_fault_of_init (tracee, &info))
    tracee->is_detached = ptrace (PTRACE_DETACH, tracee->tid, NULL, NULL) == 0;
  else if (has_interrupted_needlessly (tracee, &info))
    {
      tracee->process->ignored_signal_ns = wick_monotonic_ns ();
      repair_system_call (tracees, tracee);
      work_and_resume (tracees, tracee);
    }
  else
    pass_signal_on (tracees, tracee, number);
}

static void
handle_system_call (WickTracees *tracees, WickTracee *tracee, bool was_asked)
{
  WickCallPurpose purpose = tracee->call.purpose;
  struct __ptrace_syscall_info info = { 0 };

  ptrace (PTRACE_GET_SYSCALL_INFO, tracee->tid, sizeof info, &info);
  if (info.op == PTRACE_SYSCALL_INFO_ENTRY)
    {
      tracee->call.has_entered = true;
      if (purpose == WICK_CALL_FOR_NOTHING)
        wick_interrupted_call_follow_wait (tracee, true);
      /* A request to stop that came during this stop will still interrupt the call. Asking again
       * makes sure of that, so that the tracer waits for the stop before it lets go. */
      if (was_asked)
        wick_tracee_interrupt (tracee);
      tracee->is_at_system_call = false;
      tracee->is_entering_call = true;
      resume (tracees, tracee, 0);
      return;
    }
  tracee->stops_at_system_call = false;
  if (purpose == WICK_CALL_FOR_NOTHING)
    wick_interrupted_call_follow_wait (tracee, false);
  else
    {
      long result = end_call (tracee);

      if (purpose == WICK_CALL_TO_FINISH_TRANSFER)
        wick_interrupted_call_end_part (tracee, result);
    }
  work_and_resume (tracees, tracee);
}

/* The kernel runs a setuid program without its privileges if it is traced. So the thread calls exec
 * again once the tracer has let go of it. */
static void
repeat_exec (WickTracee *tracee)
{
  WickCallRequest request = {
    WICK_CALL_TO_REPEAT_EXEC, SYS_execve, { WICK_CALL_DATA }, "/proc/self/exe"
  };
  uintptr_t name = wick_proc_read_auxiliary (&tracee->process->run->proc, tracee->tid, AT_EXECFN);
  char path[sizeof "/dev/fd"] = "";
  WickTraceeRegisters registers;
  uint64_t n_arguments;

  if (geteuid () == 0 || !wick_program_file_of_process (tracee->tid).is_privileged
      || !wick_tracee_get_registers (tracee, &registers)
      || !wick_tracee_read (tracee, registers.rsp, &n_arguments, sizeof n_arguments))
    return;
  /* The path that the caller gave keeps the program's name. That of a closed descriptor is gone. */
  wick_tracee_read (tracee, name, path, sizeof "/dev/fd");
  if (memcmp (path, "/dev/fd/", sizeof "/dev/fd") != 0)
    request.arguments[0] = name;
  request.arguments[1] = registers.rsp + sizeof (uintptr_t);
  request.arguments[2] = request.arguments[1] + (n_arguments + 1) * sizeof (uintptr_t);
  wick_remote_call_begin (tracee, &request);
}

static void
handle_exec (WickTracees *tracees, WickTracee *tracee)
{
  if (wick_tracees_handle_exec (tracees, tracee))
    {
      /* The thread is still inside exec, and can create its timer at the end of that. */
      tracee->stops_at_system_call = true;
      resume (tracees, tracee, 0);
      return;
    }
  repeat_exec (tracee);
  tracee->call.purpose = WICK_CALL_FOR_NOTHING;
  ptrace (PTRACE_DETACH, tracee->tid, NULL, NULL);
  wick_tracees_remove (tracees, tracee);
}

/* The thread is let go before it ends. The parent of a traced process would be told of its end
 * before it can wait for it, and some parents then take its status for 0. */
static void
handle_exit (WickTracees *tracees, WickTracee *tracee)
{
  unsigned long wait_status = 0;
  pid_t tid = tracee->tid;

  ptrace (PTRACE_GETEVENTMSG, tid, NULL, &wait_status);
  if (tracee->call.purpose != WICK_CALL_FOR_NOTHING)
    end_call (tracee);
  wick_tracees_handle_exit (tracees, tracee, (int) wait_status);
  ptrace (PTRACE_DETACH, tid, NULL, NULL);
}

static void
handle_trap (WickTracees *tracees, WickTracee *tracee, int number)
{
  tracee->is_group_stopped = number != SIGTRAP;
  if (!tracee->is_group_stopped)
    repair_system_call (tracees, tracee);
  /* A stopped process runs nothing, except to delete the timers when the recording ends. */
  if (tracee->is_group_stopped && !tracees->is_leaving)
    resume (tracees, tracee, 0);
  else
    work_and_resume (tracees, tracee);
}

static void
handle_stop (WickTracees *tracees, WickTracee *tracee, int code)
{
  bool was_repairing = tracee->call.purpose == WICK_CALL_TO_FINISH_TRANSFER;
  bool was_asked = tracee->interrupted_ns != 0;
  int number = code & 0xff, event = code >> 8;

  tracee->interrupted_ns = 0;
  tracee->is_entering_call = tracee->will_enter_call = false;
  tracee->is_at_system_call = number == SYSTEM_CALL_SIGNAL;
  if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK)
    tracee->process->child_event_ns = wick_monotonic_ns ();
  if (tracee->is_at_system_call)
    handle_system_call (tracees, tracee, was_asked);
  else if (event == PTRACE_EVENT_EXEC)
    handle_exec (tracees, tracee);
  else if (event == PTRACE_EVENT_EXIT)
    handle_exit (tracees, tracee);
  else if (event != 0 && event != PTRACE_EVENT_STOP)
    resume (tracees, tracee, 0);
  else if (tracee->call.purpose != WICK_CALL_FOR_NOTHING && number == SIGSYS)
    {
      /* The program intercepts its own system calls, as Wine does. */
      tracee->process->refuses_calls = true;
      end_call (tracee);
      resume (tracees, tracee, 0);
    }
  else
    {
      if (tracee->call.purpose != WICK_CALL_FOR_NOTHING)
        end_call (tracee);
      if (event == PTRACE_EVENT_STOP)
        handle_trap (tracees, tracee, number);
      else
        handle_signal (tracees, tracee, number, was_repairing || was_asked);
    }
}

/* Returns false if there is no stop or exit to handle. */
static bool
find_event (idtype_t type, pid_t tid, siginfo_t *info)
{
  *info = (siginfo_t){ 0 };
  return waitid (type, tid, info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0
         && info->si_pid != 0;
}

static bool
is_exit_of_main_thread (const WickTracees *tracees, const siginfo_t *info)
{
  return info->si_code == CLD_TRAPPED && info->si_status >> 8 == PTRACE_EVENT_EXIT
         && g_hash_table_contains (tracees->processes_by_pid, GINT_TO_POINTER (info->si_pid));
}

/* The kernel sends SIGCHLD to the thread that started the child, unless that thread is stopped.
 * Then it wakes another one, and cuts that one's system call short. So the parent's stops go before
 * the child's exit. This replaces `info` with such a stop, if there is one. */
static void
prefer_stop_of_parent (const WickTracees *tracees, siginfo_t *info)
{
  WickTracedProcess *parent;
  WickTaskStatus status;
  siginfo_t other;

  if (!wick_task_status_read (&tracees->run->proc, info->si_pid, &status, NULL))
    return;
  parent = g_hash_table_lookup (tracees->processes_by_pid, GINT_TO_POINTER (status.parent_pid));
  if (parent == NULL)
    return;
  parent->child_event_ns = wick_monotonic_ns ();
  for (guint i = 0; i < parent->tracees->len; i++)
    if (find_event (P_PID, ((WickTracee *) parent->tracees->pdata[i])->tid, &other))
      {
        *info = other;
        return;
      }
}

bool
wick_stops_handle_next (WickTracees *tracees)
{
  siginfo_t info;
  WickTracee *tracee;

  if (!find_event (P_ALL, 0, &info))
    return false;
  if (is_exit_of_main_thread (tracees, &info))
    prefer_stop_of_parent (tracees, &info);
  tracee = wick_tracees_find (tracees, info.si_pid);
  if (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)
    {
      bool is_exec = info.si_status >> 8 == PTRACE_EVENT_EXEC;

      /* A thread that calls exec takes over the id of the main thread, which has ended. The kernel
       * refuses every request for that id until this stop has been taken. */
      if (is_exec)
        waitid (P_PID, info.si_pid, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG | __WALL);
      if (tracee == NULL && is_exec)
        tracee = wick_tracees_add (tracees, info.si_pid, info.si_pid);
      else if (tracee == NULL)
        tracee = wick_tracees_add_started (tracees, info.si_pid);
      if (tracee != NULL)
        handle_stop (tracees, tracee, info.si_status);
      else
        ptrace (PTRACE_CONT, info.si_pid, NULL, NULL);
      tracee = wick_tracees_find (tracees, info.si_pid);
      if (tracee != NULL && tracee->is_detached)
        wick_tracees_remove (tracees, tracee);
      else if (tracee != NULL && tracee->repeated_wait.deadline_ns != 0)
        tracees->wait_due_ns = MIN (tracees->wait_due_ns, tracee->repeated_wait.deadline_ns);
      return true;
    }
  /* SIGKILL can end a thread without the stop for its exit. */
  if (tracee != NULL)
    wick_tracees_handle_exit (tracees, tracee,
                              info.si_code == CLD_EXITED ? W_EXITCODE (info.si_status, 0)
                                                         : info.si_status);
  /* Only now does the real parent learn of the exit. */
  waitid (P_PID, info.si_pid, &info, WEXITED | WNOHANG | __WALL);
  return true;
}
