#include "api/environment.h"

#include "api/actions.h"
#include "api/child-environment.h"
#include "api/collector-launch.h"
#include "api/own-thread.h"
#include "api/real.h"
#include "api/report.h"
#include "channel/common.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#define GPERFTOOLS_DEFAULT_HZ 100
#define GPERFTOOLS_MAX_HZ 4000
/* Holds the value of CPUPROFILE that a parent has used, so that its children add their pid. */
#define TAKEN_VARIABLE "WICK_CPUPROFILE_TAKEN"
#define MAX_MAIN_STACK_BYTES (1ull << 30)
#define MAIN_STACK_MARGIN_BYTES (64 * 1024)

extern void *__libc_stack_end;
WICK_EXPORT const WickRuntime_ *wick_runtime_v1 (void);

static WickRecordingOptions whole_run;
static pid_t toggled_pid; /* the process that CPUPROFILESIGNAL was set for */

/* Returns a variable's value, or NULL if it is unset or empty. Always returns NULL in a setuid
 * program. */
static char *
get (const char *name)
{
  char *value = getauxval (AT_SECURE) ? NULL : wick_environment_find (environ, name);

  return value != NULL && value[0] != '\0' ? value : NULL;
}

static uint64_t
get_number (const char *name)
{
  const char *value = get (name);

  return value != NULL && value[0] != '-' ? strtoull (value, NULL, 10) : 0;
}

static int
choose_signal (void)
{
  uint64_t number = get_number ("CPUPROFILE_TIMER_SIGNAL");
  bool is_usable = number > 0 && number <= (uint64_t) SIGRTMAX && number != SIGKILL
                   && number != SIGSTOP && (number < 32 || number >= (uint64_t) SIGRTMIN);

  return is_usable && get (WICK_VARIABLE_COLLECTOR) == NULL ? (int) number : SIGPROF;
}

static void
find_main_stack (void)
{
  struct rlimit limit = { 0 };

  getrlimit (RLIMIT_STACK, &limit);
  /* Use only three quarters of the limit: it also covers the arguments and the environment, and may
   * be lowered later. */
  limit.rlim_cur = WICK_MIN (limit.rlim_cur, MAX_MAIN_STACK_BYTES) / 4 * 3;
  wick_settings.main_stack_high = (uintptr_t) __libc_stack_end + 2 * sizeof (void *);
  wick_settings.main_stack_low =
      wick_settings.main_stack_high - limit.rlim_cur + MAIN_STACK_MARGIN_BYTES;
}

static void
finish (int exit_code, void *data)
{
  wick_recording_finish (exit_code & UINT8_MAX);
}

static void
finish_quickly (void)
{
  wick_recording_finish (WICK_NO_EXIT_CODE);
}

static void
init (void)
{
  uint64_t frequency = WICK_MIN (get_number ("CPUPROFILE_FREQUENCY"), GPERFTOOLS_MAX_HZ);
  struct timespec tick = { 0 };
  int saved_errno = errno;

  /* Ask for the versioned symbol, because the replacements in sanitizers and libfaketime have no
   * version. */
  wick_libc_clock_gettime = dlvsym (RTLD_DEFAULT, "clock_gettime", "GLIBC_2.17");
  wick_real_find_early ();
  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  wick_settings.kernel_tick_ns = tick.tv_nsec;
  wick_settings.frequency = frequency > 0 ? frequency : GPERFTOOLS_DEFAULT_HZ;
  wick_settings.period_ns = wick_period_us (wick_settings.frequency) * 1000;
  wick_settings.signal = choose_signal ();
  wick_settings.is_interposed = wick_real_comes_first ("bsd_signal", bsd_signal);
  find_main_stack ();
  if (get (WICK_VARIABLE_COLLECTOR) == NULL)
    wick_collector_launch_init ();
  wick_recording_init ();
  /* The handler is bound to no library, so that it runs after the destructors of all libraries. */
  on_exit (finish, NULL);
  at_quick_exit (finish_quickly);
  errno = saved_errno;
}

void
wick_ensure_init (void)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once (&once, init);
}

void
wick_prepare_for_ticks (void)
{
  wick_ensure_init ();
  if (!wick_recording_lock ())
    return;
  wick_actions_take_tick_signal ();
  wick_own_thread_attach ();
  wick_recording_unlock ();
  wick_own_thread_prepare_for_ticks ();
}

int
wick_prepare_options (WickRecordingOptions *options, const char *path)
{
  size_t size = 0;

  options->collector.version = WICK_PROTOCOL_VERSION;
  options->collector.frequency = wick_settings.frequency;
  options->collector.is_wall = get ("CPUPROFILE_REALTIME") != NULL;
  options->collector.output_kind = WICK_OUTPUT_NEW;
  /* Real-time signals queue up while blocked, and when the queue is full the perf clock sends SIGIO
   * in their place, which would end the program. */
  options->collector.perf_policy = wick_settings.signal == SIGPROF
                                       ? wick_perf_policy (get (WICK_VARIABLE_CLOCK))
                                       : WICK_PERF_NEVER;
  if (path[0] != '/' && wick_syscall (SYS_getcwd, options->path, sizeof options->path) > 0)
    size = strlen (options->path);
  options->given_offset = size > 0 ? size + 1 : 0;
  if ((size_t) snprintf (options->path + size, sizeof options->path - size, "%s%s",
                         size > 0 ? "/" : "", path)
      >= sizeof options->path - size)
    return -ENAMETOOLONG;
  memcpy (options->collector.family_path, options->path, sizeof options->path);
  return 0;
}

static void
join_wick_record (const char *text)
{
  WickCollectorAddress address = { 0 };

  memcpy (&address, text, strnlen (text, sizeof address - 1));
  wick_child_environment_init ();
  wick_prepare_for_ticks ();
  /* A failure is not printed on the program's stderr: `wick record` reports it if nothing was
   * recorded. */
  wick_recording_join (&address);
}

/* Names the file as gperftools does: after the MPI or Slurm rank, and the pid in a child. */
static int
prepare_whole_run (const char *value, bool is_child)
{
  const char *forced = get ("CPUPROFILE_USE_PID");
  bool needs_pid = is_child || (forced != NULL && strchr ("tTyY1", forced[0]) != NULL);
  const char *kind = ".rank-", *rank = get ("PMIX_RANK");
  char path[PATH_MAX], pid[16] = "";
  int result;

  if (rank == NULL && get ("SLURM_JOB_ID") != NULL)
    {
      kind = ".slurmid-";
      rank = get ("SLURM_PROCID");
      needs_pid |= rank == NULL;
    }
  else if (rank == NULL && get ("OMPI_HOME") != NULL)
    needs_pid = true;
  else if (rank == NULL)
    rank = get ("PMI_RANK");

  if (needs_pid)
    snprintf (pid, sizeof pid, "_%d", getpid ());
  snprintf (path, sizeof path, "%s%s%s%s", value, rank != NULL ? kind : "",
            rank != NULL ? rank : "", pid);
  result = wick_prepare_options (&whole_run, path);
  whole_run.collector.output_kind = needs_pid ? WICK_OUTPUT_CONTINUED : WICK_OUTPUT_NEW;
  whole_run.is_whole_run = true;
  return result;
}

/* Each signal starts or stops a numbered recording. A child made by fork numbers its own. */
static void
on_toggle_signal (int number)
{
  static WickRecordingOptions options;
  static pid_t counted_pid;
  static unsigned n_started;
  static _Atomic unsigned n_pending;
  int saved_errno = errno;

  /* If another thread is already in this loop, that thread handles this signal too. */
  for (bool has_turn = n_pending++ == 0; has_turn; has_turn = --n_pending > 0)
    {
      char pid[16] = "";

      if (wick_process.is_recording)
        {
          wick_recording_stop ();
          continue;
        }
      if (counted_pid != wick_process.pid)
        n_started = 0;
      counted_pid = wick_process.pid;
      if (counted_pid != toggled_pid)
        snprintf (pid, sizeof pid, "_%d", counted_pid);
      options = whole_run;
      options.is_whole_run = false;
      options.collector.output_kind = WICK_OUTPUT_NEW;
      snprintf (options.path, sizeof options.path, "%.4000s%s.%u", whole_run.path, pid,
                n_started++);
      wick_recording_start (&options);
    }
  errno = saved_errno;
}

static void
install_toggle_handler (void)
{
  struct sigaction action = { .sa_handler = on_toggle_signal, .sa_flags = SA_RESTART };
  int number = (int) get_number ("CPUPROFILESIGNAL");

  toggled_pid = wick_process.pid;
  if (number == wick_settings.signal || wick_actions_swap (number, &action, NULL) < 0)
    wick_report (N_ ("The signal %s cannot be used for CPUPROFILESIGNAL: %s."),
                 get ("CPUPROFILESIGNAL"), -EINVAL);
}

static void
start_whole_run (const char *value)
{
  const char *taken = get (TAKEN_VARIABLE);
  bool is_child = taken != NULL && strcmp (taken, value) == 0;
  int result = prepare_whole_run (value, is_child);

  if (!is_child)
    wick_environment_set (TAKEN_VARIABLE, value);
  wick_prepare_for_ticks ();
  if (result == 0 && get ("CPUPROFILESIGNAL") != NULL)
    install_toggle_handler ();
  else if (result == 0)
    result = wick_recording_start (&whole_run);
  /* Another recording is writing to that file, so add the pid to the name. */
  if (result == -EBUSY && (result = prepare_whole_run (value, true)) == 0)
    result = wick_recording_start (&whole_run);
  if (result == -ELIBACC)
    wick_report (
        N_ ("Nothing is recorded to %s, because the program wick-collector does not start: %s."),
        whole_run.path, result);
  else if (result < 0)
    wick_report (N_ ("Nothing is recorded to %s: %s."), whole_run.path, result);
}

/* libwick and libprofiler are the same code. With both loaded, the first does all the work. */
static bool
is_first_copy (void)
{
  return wick_real_comes_first ("wick_runtime_v1", wick_runtime_v1)
         || wick_real_comes_first ("wick_runtime_v1", NULL);
}

__attribute__ ((constructor)) static void
start_up (void)
{
  int saved_errno = errno;

  if (!is_first_copy ())
    wick_real_find_early ();
  else
    {
      wick_ensure_init ();
      if (get (WICK_VARIABLE_COLLECTOR) != NULL)
        join_wick_record (get (WICK_VARIABLE_COLLECTOR));
      else if (get ("CPUPROFILE") != NULL)
        start_whole_run (get ("CPUPROFILE"));
    }
  errno = saved_errno;
}
