/* The tracer's data about the threads and processes that it traces. x86-64 only. */
#pragma once

#include "collector/processes.h"

#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#define WICK_TRACE_OPTIONS                                                                         \
  (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK          \
   | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)
/* The room for one piece of code that the tracer puts into a process. See remote-call.c. */
#define WICK_STUB_WORDS 36

typedef struct user_regs_struct WickTraceeRegisters;

typedef struct
{
  WickRun *run;
  pid_t pid;
  GPtrArray *tracees;
  bool is_go;
  uint64_t ignored_signal_ns; /* when it last got a signal that it ignores, or 0 */
  uint64_t child_event_ns;    /* when a child of it last started or ended, or 0 */
  uint64_t postponed_ns;      /* since when the tracer has held back from interrupting it, or 0 */
  bool has_changed_signal;    /* the tracer has made it ignore the signal of the ticks */
  bool is_ending;             /* its recording is over */
  bool refuses_calls;         /* the tracer cannot make system calls in it */
  GArray *stub_places;        /* addresses with room for a stub; NULL until one is needed */
  GArray *old_timers;         /* the ids of timers that are to be deleted */
  uint64_t polled_cpu_ns;
  uint64_t maps_due_ns;
  uint64_t system_ns; /* its ticked system time, as far as samples cover it */
} WickTracedProcess;

typedef enum
{
  WICK_CALL_FOR_NOTHING,
  WICK_CALL_TO_IGNORE_SIGNAL,
  WICK_CALL_TO_CREATE_TIMER,
  WICK_CALL_TO_START_TIMER,
  WICK_CALL_TO_DELETE_TIMER,
  WICK_CALL_TO_RESTORE_SIGNAL,
  WICK_CALL_TO_FINISH_TRANSFER,
  WICK_CALL_TO_REPEAT_EXEC,
} WickCallPurpose;

/* A system call that a thread is making for the tracer. */
typedef struct
{
  WickCallPurpose purpose;
  pid_t subject_tid; /* the thread whose timer it concerns */
  int timer;
  bool has_entered;
  bool suspends_seccomp;
  uintptr_t stub;
  uint64_t replaced_words[WICK_STUB_WORDS];
  uint64_t replaced_output;      /* the word of the stack that the call may write to */
  WickTraceeRegisters registers; /* those with which the thread goes on afterwards */
} WickRemoteCall;

/* A wait with a timeout that the tracer has had to start again. See interrupted-calls.c. */
typedef struct
{
  uint64_t deadline_ns; /* 0 if there is none */
  uintptr_t pc, sp;
  long timeout_result;
} WickRepeatedWait;

typedef struct
{
  pid_t tid;
  WickTracedProcess *process;
  WickRemoteCall call;
  WickRepeatedWait repeated_wait;
  uint64_t transfer_deadline_ns; /* when the transfer that is being finished times out, or 0 */
  bool is_at_system_call, is_entering_call; /* the kind of its current stop */
  bool will_enter_call; /* it runs, and will stop at the start of its next system call */
  bool stops_at_system_call;
  bool is_detached;
  bool is_group_stopped;   /* by SIGSTOP or the like */
  uint64_t interrupted_ns; /* when it was asked to stop; 0 once it has */

  /* See tick-timers.c. */
  bool wants_timer;
  bool has_timer_job; /* some thread is creating or starting its timer */
  bool is_timer_started;
  int timer; /* or -1 */
  bool has_sampled_pending_tick;
  uint64_t timer_interval_ns;
  uint64_t ticked_cpu_ns; /* its CPU clock at the last tick, or when the timer was last checked */
} WickTracee;

/* The kernel's codes for a system call that a signal has interrupted. No program ever sees them. */
#define WICK_ERESTARTSYS 512
#define WICK_ERESTARTNOHAND 514
#define WICK_ERESTART_RESTARTBLOCK 516

static inline void
wick_tracee_interrupt (WickTracee *tracee)
{
  if (ptrace (PTRACE_INTERRUPT, tracee->tid, NULL, NULL) == 0)
    tracee->interrupted_ns = wick_monotonic_ns ();
}

static inline bool
wick_tracee_get_registers (const WickTracee *tracee, WickTraceeRegisters *registers)
{
  return ptrace (PTRACE_GETREGS, tracee->tid, NULL, registers) == 0;
}

static inline bool
wick_tracee_set_registers (const WickTracee *tracee, const WickTraceeRegisters *registers)
{
  return ptrace (PTRACE_SETREGS, tracee->tid, NULL, registers) == 0;
}

static inline bool
wick_registers_end_system_call (const WickTraceeRegisters *registers)
{
  return (long) registers->orig_rax >= 0;
}

/* Whether the kernel is about to repeat the system call, unless a signal handler runs first. */
static inline bool
wick_registers_repeat_system_call (const WickTraceeRegisters *registers)
{
  return wick_registers_end_system_call (registers) && (long) registers->rax <= -WICK_ERESTARTSYS
         && (long) registers->rax >= -WICK_ERESTART_RESTARTBLOCK;
}

static inline bool
wick_tracee_read (const WickTracee *tracee, uintptr_t address, void *bytes, size_t size)
{
  return process_vm_readv (tracee->tid, &(struct iovec){ bytes, size }, 1,
                           &(struct iovec){ (void *) address, size }, 1, 0)
         == (ssize_t) size;
}
