#include "collector/control.h"

#include "collector/collector.h"
#include "collector/engine.h"
#include "collector/held-signals.h"
#include "collector/keeper.h"
#include "collector/libunwind.h"
#include "collector/real.h"
#include "collector/report.h"
#include "collector/threads.h"
#include "signal/callbacks.h"
#include "signal/handler.h"
#include "signal/program-signal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

#define MAX_MAIN_STACK_BYTES (1ull << 30)
#define MAIN_STACK_MARGIN_BYTES (64 * 1024)

extern void *__libc_stack_end;

static WickLock lock;
static bool has_finished;
/* The path that children made by fork add their pid to. */
static char family_path[PATH_MAX];
static int errno_before;

/* False in a child of vfork or of a bare clone, where our state describes another process. */
static bool
enter (void)
{
  int saved_errno = errno;

  if (wick_local.is_collector || getpid () != wick_own_pid)
    return false;
  wick_lock (&lock);
  errno_before = saved_errno;
  return true;
}

static void
leave (void)
{
  errno = errno_before;
  wick_unlock (&lock);
}

bool
wick_control_is_active (void)
{
  return wick_collector_is_running () && !wick_local.is_collector && getpid () == wick_own_pid;
}

static bool
enter_if_running (void)
{
  if (!wick_collector_is_running () || !enter ())
    return false;
  if (wick_collector_is_running ())
    return true;
  leave ();
  return false;
}

static void
take_signal (void)
{
  struct sigaction ours = { .sa_sigaction = wick_handle_signal,
                            .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
  struct sigaction theirs;
  int number = wick_tick_settings.signal;

  /* Not sigfillset, which would let cancellation in. */
  memset (&ours.sa_mask, 0xff, sizeof ours.sa_mask);
  if (WICK_REAL (sigaction) (number, NULL, &theirs) < 0 || theirs.sa_sigaction == ours.sa_sigaction)
    return;
  wick_program_signal_swap_action (&theirs, NULL);
  WICK_REAL (sigaction) (number, &ours, NULL);
  wick_taken_signal = number;
  wick_held_signals_survey ();
}

static int
start_collector (int output_fd)
{
  int result = wick_collector_is_running () ? 0 : wick_collector_start (output_fd);

  if (result == 0)
    wick_keeper_start_if_needed ();
  return result;
}

/* Makes the calling thread ready for ticks, and enters with the collector running. */
static int
enter_started (void)
{
  int saved_errno = errno;
  int result = wick_libunwind_load () ? 0 : -ELIBACC;

  errno = saved_errno;
  if (result < 0 || !enter ())
    return result < 0 ? result : -ECHILD;
  take_signal ();
  leave ();
  wick_threads_attach ();
  wick_threads_install_signal_stack ();
  wick_program_signal_take_over_mask ();

  enter ();
  result = has_finished ? -ESHUTDOWN : start_collector (-1);
  if (result < 0)
    leave ();
  return result;
}

static void
stop_collector_if_idle (void)
{
  if (wick_collector_is_running () && !wick_recording.is_active && wick_callbacks.n_callbacks == 0
      && !wick_engine_is_toggled ())
    wick_collector_stop ();
}

static int
end_recording (void *reason)
{
  return wick_engine_end_recording (*(WickEndReason *) reason);
}

static void
end_and_report (WickEndReason reason)
{
  bool was_active = wick_recording.is_active;
  int seal_error = wick_collector_call (end_recording, &reason);
  const char *path = wick_recording.options.output.path;

  if (was_active && wick_recording.write_error < 0)
    wick_report (N_ ("part of the profile is lost: cannot write %s: %s"), path,
                 wick_recording.write_error);
  /* After setuid or chroot that is to be expected, and the program's stderr is not ours. */
  else if (seal_error == -ENOSPC || seal_error == -EDQUOT || seal_error == -EFBIG)
    wick_report (N_ ("%s is whole, but pprof will find it empty: cannot seal it: %s"), path,
                 seal_error);
  wick_recording.write_error = 0;
}

static int
start_recording (void *options)
{
  if (wick_recording.is_active && wick_recording.options.output.kind == WICK_OUTPUT_IF_USED)
    wick_engine_end_recording (WICK_END_STOP);
  return wick_engine_start_recording (options);
}

int
wick_control_start (const WickRecordingOptions *options)
{
  int result = enter_started ();

  if (result < 0)
    return result;
  result = wick_collector_call (start_recording, (void *) options);
  if (result == 0)
    memcpy (family_path, options->output.path, sizeof family_path);
  stop_collector_if_idle ();
  leave ();
  return result;
}

int
wick_control_stand_by (const WickRecordingOptions *options)
{
  int result;

  wick_engine_set_toggled (options);
  memcpy (family_path, options->output.path, sizeof family_path);
  result = enter_started ();
  if (result == 0)
    leave ();
  return result;
}

static bool
is_shared (void)
{
  return wick_recording.is_active && wick_recording.options.output.kind == WICK_OUTPUT_SHARED;
}

void
wick_control_stop (void)
{
  if (!enter_if_running ())
    return;
  if (!is_shared ())
    end_and_report (WICK_END_STOP);
  stop_collector_if_idle ();
  leave ();
}

static int
flush_recording (void *data)
{
  return wick_engine_flush_recording ();
}

void
wick_control_flush (void)
{
  wick_control_call (flush_recording, NULL);
}

void
wick_control_call (int (*function) (void *data), void *data)
{
  if (!enter_if_running ())
    return;
  wick_collector_call (function, data);
  leave ();
}

void
wick_control_finish (void)
{
  if (!enter_if_running ())
    return;
  has_finished = true;
  end_and_report (WICK_END_EXIT);
  leave ();
}

static int
settle_ticks (void *data)
{
  wick_engine_settle_ticks ();
  return 0;
}

ProfileHandlerToken *
wick_control_add_callback (ProfileHandlerCallback callback, void *arg)
{
  ProfileHandlerToken *token = NULL;

  if (callback == NULL || enter_started () < 0)
    return NULL;
  wick_callbacks_hold ();
  for (size_t i = 0; i < WICK_MAX_CALLBACKS && token == NULL; i++)
    if (wick_callbacks.tokens[i].callback == NULL)
      {
        token = &wick_callbacks.tokens[i];
        *token = (ProfileHandlerToken){ callback, arg };
        wick_callbacks.n_callbacks++;
      }
  wick_callbacks_release ();
  wick_collector_call (settle_ticks, NULL);
  leave ();
  return token;
}

void
wick_control_remove_callback (ProfileHandlerToken *token)
{
  if (!enter ())
    return;
  wick_callbacks_hold ();
  for (size_t i = 0; i < WICK_MAX_CALLBACKS; i++)
    if (wick_callbacks.tokens[i].callback != NULL
        && (token == NULL || token == &wick_callbacks.tokens[i]))
      {
        wick_callbacks.tokens[i].callback = NULL;
        wick_callbacks.n_callbacks--;
      }
  wick_callbacks_release ();
  if (wick_collector_is_running ())
    wick_collector_call (settle_ticks, NULL);
  stop_collector_if_idle ();
  leave ();
}

static int
suspend (void *data)
{
  wick_engine_suspend ();
  return 0;
}

static int
resume (void *data)
{
  wick_engine_resume ();
  return 0;
}

static int
suspend_for_exec (void *data)
{
  wick_engine_suspend ();
  return wick_engine_end_recording (WICK_END_EXEC);
}

bool
wick_control_before_exec (void)
{
  WickSignalMask bit = WICK_SIGNAL_BIT (wick_tick_settings.signal);
  siginfo_t info;

  if (!enter_if_running ())
    return false;
  wick_collector_call (suspend_for_exec, NULL);
  /* A pending signal outlives exec, and our handler does not. */
  while (syscall (SYS_rt_sigtimedwait, &bit, &info, &(struct timespec){ 0 }, sizeof bit) > 0)
    ;
  leave ();
  return true;
}

void
wick_control_after_failed_exec (void)
{
  wick_control_call (resume, NULL);
}

/* The output is reopened first, since its path may mean something else afterwards. */
static int
borrow_output (void)
{
  char path[64];

  if (!wick_output_is_open ())
    return -1;
  snprintf (path, sizeof path, "/proc/self/task/%d/fd/%d", wick_collector_get_tid (),
            wick_output_get_fd ());
  return (int) syscall (SYS_openat, AT_FDCWD, path, O_RDWR | O_APPEND | O_CLOEXEC);
}

int
wick_control_run_alone (int (*function) (void *data), void *data)
{
  int output_fd, result;

  if (!enter_if_running ())
    return function (data);
  wick_collector_call (suspend, NULL);
  output_fd = borrow_output ();
  wick_collector_stop ();
  wick_output_set_fd (-1);

  errno = errno_before;
  result = function (data);
  errno_before = errno;

  if (start_collector (output_fd) == 0)
    wick_collector_call (resume, NULL);
  else
    wick_ticks.is_recording = wick_recording.is_active = false;
  if (output_fd >= 0)
    syscall (SYS_close, output_fd);
  leave ();
  return result;
}

static void
main_thread_ends (void)
{
  if (!enter ())
    return;
  wick_keeper_require ();
  if (wick_collector_is_running ())
    wick_keeper_start_if_needed ();
  leave ();
}

static bool
release_if_alone (void)
{
  bool is_done;

  enter ();
  if (wick_collector_is_running () && wick_collector_call (wick_keeper_is_alone, NULL))
    {
      end_and_report (WICK_END_EXIT);
      wick_collector_call (suspend, NULL);
      wick_collector_stop ();
    }
  is_done = !wick_collector_is_running ();
  if (is_done)
    wick_keeper_tid = 0;
  leave ();
  return is_done;
}

static const WickKeeperHooks keeper_hooks = { main_thread_ends, release_if_alone };

static void
before_fork (void)
{
  wick_lock (&lock);
  wick_lock (&wick_collector_lock);
  wick_lock (&wick_threads_lock);
}

static void
after_fork_in_parent (void)
{
  wick_unlock (&wick_threads_lock);
  wick_unlock (&wick_collector_lock);
  wick_unlock (&lock);
}

/* Goes on in the child with what the parent was doing. */
static void
continue_in_child (bool was_recording)
{
  static WickRecordingOptions options;

  options = wick_recording.options;
  if (options.output.kind != WICK_OUTPUT_SHARED)
    {
      options.output.kind = WICK_OUTPUT_IF_USED;
      snprintf (options.output.path, sizeof options.output.path, "%.4000s_%d", family_path,
                wick_own_pid);
    }
  if (wick_engine_is_toggled ())
    wick_engine_set_toggled (&options);
  if (start_collector (-1) < 0)
    return;
  if (!was_recording || wick_collector_call (start_recording, &options) < 0)
    wick_collector_call (settle_ticks, NULL);
  stop_collector_if_idle ();
}

static void
after_fork_in_child (void)
{
  int saved_errno = errno;
  bool was_running = wick_collector_is_running () && !has_finished;
  bool was_recording = wick_recording.is_active;
  siginfo_t info;

  wick_own_pid = getpid ();
  wick_collector_reset_after_fork ();
  wick_keeper_init (&keeper_hooks);
  wick_callbacks_release ();
  wick_program_signal_take_pending (&info);
  wick_unlock (&wick_threads_lock);
  wick_unlock (&wick_collector_lock);
  if (was_running)
    {
      wick_threads_attach ();
      continue_in_child (was_recording);
    }
  wick_unlock (&lock);
  errno = saved_errno;
}

void
wick_control_init (void)
{
  struct rlimit limit = { 0 };

  wick_own_pid = getpid ();
  wick_real_find_all ();
  getrlimit (RLIMIT_STACK, &limit);
  /* The limit counts from above the arguments and the environment, and may be lowered later. */
  limit.rlim_cur = WICK_MIN (limit.rlim_cur, MAX_MAIN_STACK_BYTES) / 4 * 3;
  wick_main_stack_high = (uintptr_t) __libc_stack_end + 2 * sizeof (void *);
  wick_main_stack_low = wick_main_stack_high - limit.rlim_cur + MAIN_STACK_MARGIN_BYTES;
  wick_keeper_init (&keeper_hooks);
  pthread_atfork (before_fork, after_fork_in_parent, after_fork_in_child);
}
