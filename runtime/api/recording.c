#include "api/recording.h"

#include "api/allocations.h"
#include "api/collector-launch.h"
#include "api/connection.h"
#include "api/report.h"
#include "api/ticks.h"
#include "signal/callbacks.h"
#include "signal/pool.h"
#include "signal/program-signal.h"
#include "signal/threads.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/single_threaded.h>
#include <sys/stat.h>

/* The loader resolves this if the program has a Python interpreter from its start. */
extern const char *Py_GetBuildInfo (void) __attribute__ ((weak, visibility ("default")));

typedef enum
{
  NOT_RECORDING,
  SHARED, /* under `wick record` */
  OWN,    /* this process has started the collector */
  /* An ancestor has started the collector; this process's file is created only if there is
   * something to write. */
  INHERITED,
} Kind;

/* A child made by fork inherits this state, and starts its own recording from it. */
static struct
{
  Kind kind;
  bool has_finished;
  bool has_told_end; /* the collector has ended the stream */
  WickCollectorAddress address;
  WickHello hello;
  time_t start_time;
  size_t given_offset;
  char path[PATH_MAX];
  char family_path[PATH_MAX];
} recording;

bool
wick_recording_lock (void)
{
  if (!wick_is_own_process ())
    return false;
  wick_lock (&wick_process.recording_lock);
  return true;
}

void
wick_recording_unlock (void)
{
  wick_unlock (&wick_process.recording_lock);
}

static bool
lock_if_recording (void)
{
  if (!wick_process.is_recording || !wick_recording_lock ())
    return false;
  if (wick_process.is_recording)
    return true;
  wick_recording_unlock ();
  return false;
}

static int
begin (Kind kind, bool counts_start_up, bool lists_threads)
{
  WickChannel *channel;
  int result;

  wick_ticks_stop ();
  recording.hello.pid = wick_process.pid;
  recording.hello.parent_pid = (int32_t) wick_syscall (SYS_getppid);
  recording.hello.counts_start_up = counts_start_up;
  recording.hello.has_filter = wick_settings.filter != NULL;
  recording.hello.python_code =
      wick_python_code != 0 ? wick_python_code : (uintptr_t) Py_GetBuildInfo;
  recording.hello.heap = wick_allocations_prepare (kind == SHARED);
  result = wick_connection_open (&recording.address, recording.hello);
  recording.kind = result == 0 ? kind : NOT_RECORDING;
  if (result == 0)
    {
      recording.has_told_end = false;
      recording.start_time = (time_t) (wick_read_clock (CLOCK_REALTIME) / WICK_SECOND);
      wick_process.recorded_weight = 0;
      wick_process.has_queued_samples = false;
      channel = wick_process.channel;
      channel->start_cpu_ns = wick_read_clock (CLOCK_PROCESS_CPUTIME_ID);
      channel->locks.read_locks_offset = wick_read_locks_offset;
      channel->wants_ticks = true;
      channel->has_started = true;
      wick_process.is_recording = true;
    }
  wick_ticks_update (lists_threads);
  wick_allocations_send_early ();
  return result;
}

/* Whether an ending process must wait for the collector, which may still need its memory or its
 * /proc files. Most processes of a build or a script need not wait. */
static bool
must_await_collector (void)
{
  return recording.kind == OWN || wick_process.has_queued_samples
         || wick_process.channel->may_have_perf || !__libc_single_threaded
         || (recording.kind == INHERITED && wick_process.channel->n_event_blocks > 0);
}

static void
report_errors (void)
{
  int write_error = atomic_exchange (&wick_process.channel->write_error, 0);
  int seal_error = wick_process.channel->seal_error;

  if (write_error != 0)
    wick_report (N_ ("%s cannot be written, so part of the profile is lost: %s."), recording.path,
                 -write_error);
  else if (seal_error != 0)
    wick_report (N_ ("%s is whole, but pprof will find it empty, because it cannot be sealed: %s."),
                 recording.path, -seal_error);
}

/* Stops all clocks and tells the collector that the recording has ended. The channel stays
 * mapped. */
static void
end (WickChannelEnd reason)
{
  WickChannel *channel = wick_process.channel;

  channel->wants_ticks = false;
  wick_ticks_stop ();
  wick_lock (&wick_process.threads_lock);
  wick_threads_publish_end (true);
  wick_unlock (&wick_process.threads_lock);
  channel->end_cpu_ns = wick_read_clock (CLOCK_PROCESS_CPUTIME_ID);
  channel->end_ns = wick_now ();
  channel->end_reason = reason;
  recording.has_told_end =
      must_await_collector () || reason == WICK_ENDED_BY_STOP || reason == WICK_ENDED_BY_SANDBOX;
  if (!recording.has_told_end)
    return;
  if (!wick_connection_request (WICK_REQUEST_END, recording.kind != SHARED))
    channel->write_error = ECONNRESET;
  /* `wick record` reports errors itself, so nothing is printed on the program's stderr. */
  if (recording.kind != SHARED)
    report_errors ();
}

static void
take_back_end (void)
{
  wick_lock (&wick_process.threads_lock);
  wick_threads_publish_end (false);
  wick_unlock (&wick_process.threads_lock);
  wick_process.channel->end_reason = WICK_STILL_RUNNING;
  wick_process.channel->wants_ticks = true;
  if (recording.has_told_end)
    wick_connection_request (WICK_REQUEST_RESUME, false);
}

static void
stop (void)
{
  wick_process.is_recording = false;
  end (WICK_ENDED_BY_STOP);
  wick_connection_close ();
  wick_collector_reap_parent ();
  recording.kind = NOT_RECORDING;
}

int
wick_recording_join (const WickCollectorAddress *address)
{
  int result;

  if (!wick_recording_lock ())
    return -ECHILD;
  recording.address = *address;
  result = wick_process.is_recording ? -EALREADY : begin (SHARED, true, !__libc_single_threaded);
  wick_recording_unlock ();
  return result;
}

/* The program opens the file, and not the collector, so that the program's rights apply and paths
 * such as /dev/stdout mean its own descriptors. Returns the descriptor or -errno. */
static long
open_output (const WickRecordingOptions *options)
{
  struct flock in_use = { .l_type = F_WRLCK, .l_len = 1 };
  struct stat status = { .st_mode = S_IFREG };
  long fd;

  wick_syscall (SYS_newfstatat, AT_FDCWD, options->path, &status, 0);
  /* With O_NONBLOCK, opening a FIFO that nobody reads fails, and does not hang the program. */
  fd =
      wick_syscall (SYS_openat, AT_FDCWD, options->path,
                    (S_ISREG (status.st_mode) ? O_RDWR | O_CREAT | O_APPEND : O_WRONLY | O_NONBLOCK)
                        | O_NOCTTY | O_CLOEXEC,
                    0600);
  if (fd >= 0 && S_ISREG (status.st_mode) && options->is_whole_run
      && options->collector.output_kind == WICK_OUTPUT_NEW
      && wick_syscall (SYS_fcntl, fd, F_OFD_GETLK, &in_use) == 0 && in_use.l_type != F_UNLCK)
    {
      wick_close (fd);
      return -EBUSY;
    }
  return fd;
}

static int
start (const WickRecordingOptions *options)
{
  long fd = open_output (options);
  int result = fd < 0 ? (int) fd : 0;

  if (result == 0)
    result = wick_collector_launch (&options->collector, (int) fd, &recording.address);
  wick_close (fd);
  if (result < 0)
    return result;
  memcpy (recording.path, options->path, sizeof recording.path);
  memcpy (recording.family_path, options->collector.family_path, sizeof recording.family_path);
  recording.given_offset = options->given_offset;
  wick_ticks_stop ();
  wick_settings.filter = options->filter;
  wick_settings.filter_arg = options->filter_arg;
  return begin (OWN, options->is_whole_run, true);
}

int
wick_recording_start (const WickRecordingOptions *options)
{
  int result = -EALREADY;

  if (!wick_recording_lock ())
    return -ECHILD;
  if (wick_process.is_recording && recording.kind == INHERITED)
    stop ();
  if (recording.has_finished || wick_settings.is_sandboxed)
    result = -ESHUTDOWN;
  else if (!wick_process.is_recording)
    result = start (options);
  wick_ticks_update (true);
  wick_recording_unlock ();
  return result;
}

void
wick_recording_stop (void)
{
  if (!lock_if_recording ())
    return;
  if (recording.kind != SHARED)
    stop ();
  wick_ticks_update (false);
  wick_recording_unlock ();
}

void
wick_recording_flush (void)
{
  if (!lock_if_recording ())
    return;
  wick_connection_request (WICK_REQUEST_FLUSH, recording.kind != SHARED);
  wick_recording_unlock ();
}

void
wick_recording_get_state (struct ProfilerState *state)
{
  const char *name;

  memset (state, 0, sizeof *state);
  if (!lock_if_recording ())
    return;
  name = recording.path + recording.given_offset;
  state->enabled = 1;
  state->start_time = recording.start_time;
  state->samples_gathered = (int) WICK_MIN (wick_process.recorded_weight, INT_MAX);
  memcpy (state->profile_name, name, strnlen (name, sizeof state->profile_name - 1));
  wick_recording_unlock ();
}

void
wick_recording_sync (bool only_if_samples_wait)
{
  if (!lock_if_recording ())
    return;
  if (!only_if_samples_wait || wick_process.channel->queue != 0 || wick_process.channel->is_reading)
    wick_connection_request (WICK_REQUEST_SYNC, false);
  wick_recording_unlock ();
}

void
wick_recording_withdraw_frame_table (uint32_t slot)
{
  uint64_t bit = 1ull << slot % 64;

  if (!lock_if_recording ())
    return;
  if (atomic_fetch_and (&wick_process.channel->used_frame_tables.words[slot / 64], ~bit) & bit)
    wick_connection_request (WICK_REQUEST_SYNC, false);
  wick_recording_unlock ();
}

void
wick_recording_expect_program (void)
{
  WickThread *thread = wick_local.thread;
  bool was_writing;

  /* A lock would block ticks, and the CPU time of fork would then be sampled here.
   * `is_writing_event` keeps the channel mapped instead. */
  if (thread == NULL)
    return;
  was_writing = atomic_exchange (&thread->is_writing_event, true);
  /* The program may be static, and is then recorded only once the collector has found it. */
  if (wick_process.is_recording && !atomic_exchange (&wick_process.channel->has_spawned, true)
      && recording.kind == SHARED)
    wick_wake_collector ();
  thread->is_writing_event = was_writing;
}

void
wick_recording_allow_tracing (void)
{
  if (recording.kind == SHARED && wick_process.collector_pid != 0)
    wick_syscall (SYS_prctl, PR_SET_PTRACER, wick_process.collector_pid);
}

void
wick_recording_finish (uint32_t exit_code)
{
  /* An exit handler that runs after Wick's may call _exit with another code. */
  if (recording.has_finished && wick_is_own_process () && wick_process.channel != NULL)
    wick_process.channel->exit_code = exit_code;
  if (!lock_if_recording ())
    return;
  wick_process.channel->exit_code = exit_code;
  recording.has_finished = true;
  wick_process.is_recording = false;
  end (WICK_ENDED_BY_EXIT);
  wick_recording_unlock ();
}

bool
wick_recording_before_exec (void)
{
  if (!wick_recording_lock ())
    return false;
  if (wick_process.n_execs++ == 0 && wick_process.is_recording)
    end (WICK_ENDED_BY_EXEC);
  wick_ticks_stop ();
  wick_recording_unlock ();
  return true;
}

void
wick_recording_after_failed_exec (void)
{
  wick_lock (&wick_process.recording_lock);
  if (--wick_process.n_execs == 0 && wick_process.is_recording)
    take_back_end ();
  wick_ticks_update (false);
  wick_recording_unlock ();
}

void
wick_recording_before_sandbox (void)
{
  wick_settings.is_sandboxed = true;
  if (atomic_exchange (&wick_process.is_recording, false))
    end (WICK_ENDED_BY_SANDBOX);
  wick_ticks_stop ();
}

void
wick_recording_after_failed_sandbox (void)
{
  wick_settings.is_sandboxed = false;
  if (recording.kind != NOT_RECORDING && !recording.has_finished)
    {
      wick_process.is_recording = true;
      take_back_end ();
    }
  wick_ticks_update (false);
}

void
wick_recording_continue_in_child (void)
{
  int saved_errno = errno;
  Kind kind = recording.has_finished ? NOT_RECORDING : recording.kind;
  long pid = wick_syscall (SYS_getpid);

  if (pid < 0)
    return;
  /* An emulator may ignore MADV_WIPEONFORK. */
  memset (&wick_process, 0, offsetof (WickProcess, phase));
  wick_process.pid = (pid_t) pid;
  wick_lock (&wick_process.recording_lock);
  wick_threads_reset_after_fork ();
  wick_program_signal_reset_after_fork ();
  wick_callbacks_release ();
  recording.kind = NOT_RECORDING;
  if (kind == OWN || kind == INHERITED)
    snprintf (recording.path, sizeof recording.path, "%.4000s_%ld", recording.family_path, pid);
  if (wick_local.thread == NULL && wick_taken_signal != 0)
    wick_threads_enter (NULL);
  if (kind != NOT_RECORDING && !wick_settings.is_sandboxed)
    begin (kind == SHARED ? SHARED : INHERITED, true, false);
  wick_ticks_update (false);
  wick_recording_unlock ();
  errno = saved_errno;
}

static uintptr_t
find_fiber_exit (void)
{
  _Alignas(16) char stack[256];
  ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof stack } };

  makecontext (&context, (void (*) (void)) find_fiber_exit, 0);
  return wick_arch_fiber_exit (&context);
}

void
wick_recording_init (void)
{
  wick_syscall (SYS_madvise, &wick_process, sizeof wick_process, MADV_WIPEONFORK);
  wick_process.pid = (pid_t) wick_syscall (SYS_getpid);
  recording.hello = (WickHello){ .version = WICK_PROTOCOL_VERSION,
                                 .entry = getauxval (AT_ENTRY),
                                 .main_stack_high = wick_settings.main_stack_high,
                                 .frame_tables = (uintptr_t) &wick_frame_tables,
                                 .fiber_exit = find_fiber_exit () };
  pthread_atfork (wick_recording_expect_program, NULL, wick_recording_continue_in_child);
}
