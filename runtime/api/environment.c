#include "api/environment.h"

#include "api/inheritance.h"
#include "collector/control.h"
#include "collector/engine.h"
#include "collector/real.h"
#include "collector/report.h"
#include "format/protocol.h"
#include "signal/handler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#define GPERFTOOLS_DEFAULT_HZ 100
#define GPERFTOOLS_MAX_HZ 4000
/* Set in the first byte of CPUPROFILE for the children, as gperftools does. */
#define CHILD_MARK 0x80

int __cxa_atexit (void (*function) (void *data), void *data, void *library);
WICK_EXPORT const WickRuntime_ *wick_runtime_v1 (void);

/* NULL if unset or empty, and always in a setuid program. */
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

static bool
is_recorded (void)
{
  return get (WICK_VARIABLE_OUTPUT) != NULL && get (WICK_VARIABLE_RUN) != NULL;
}

/* Real-time signals queue up while blocked, and when the queue is full the perf clock sends SIGIO
 * in their place, which would end the program. */
static void
choose_signal (WickTickSettings *settings)
{
  uint64_t number = is_recorded () ? 0 : get_number ("CPUPROFILE_TIMER_SIGNAL");
  const char *clock = get (WICK_VARIABLE_CLOCK);
  bool is_usable = number > 0 && number <= (uint64_t) SIGRTMAX && number != SIGKILL
                   && number != SIGSTOP && (number < 32 || number >= (uint64_t) SIGRTMIN);

  settings->signal = is_usable ? (int) number : SIGPROF;
  settings->perf_is_trusted = clock != NULL && strcmp (clock, "perf") == 0;
  settings->perf_is_off =
      settings->signal != SIGPROF || (clock != NULL && strcmp (clock, "timer") == 0);
}

static void
init (void)
{
  WickTickSettings *settings = &wick_tick_settings;
  struct timespec tick = { 0 };
  uint64_t frequency = is_recorded ()
                           ? WICK_MIN (get_number (WICK_VARIABLE_FREQUENCY), WICK_MAX_FREQUENCY)
                           : WICK_MIN (get_number ("CPUPROFILE_FREQUENCY"), GPERFTOOLS_MAX_HZ);

  settings->frequency = frequency > 0 ? frequency : GPERFTOOLS_DEFAULT_HZ;
  settings->period_ns = wick_period_us (settings->frequency) * 1000;
  /* Slightly off, so that it drifts against the kernel's tick and the program's own rhythms. In
   * step with the tick, each of those could land in the kernel's half of delivering our signal. */
  settings->perf_period_ns = settings->period_ns - settings->period_ns / 1009;
  settings->is_wall = get (is_recorded () ? WICK_VARIABLE_WALL : "CPUPROFILE_REALTIME") != NULL;
  clock_getres (CLOCK_MONOTONIC_COARSE, &tick);
  settings->kernel_tick_ns = tick.tv_nsec;
  choose_signal (settings);
  wick_control_init ();
}

static void
finish (void *data)
{
  wick_control_finish ();
}

static void
init_once (void)
{
  int saved_errno = errno;

  init ();
  /* Bound to no library, so that it runs after all their destructors. */
  __cxa_atexit (finish, NULL, NULL);
  at_quick_exit (wick_control_finish);
  errno = saved_errno;
}

void
wick_ensure_init (void)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;

  pthread_once (&once, init_once);
}

bool
wick_set_output_path (WickOutputOptions *output, const char *path)
{
  size_t size = 0;

  if (path[0] != '/' && getcwd (output->path, sizeof output->path) != NULL)
    size = strlen (output->path);
  output->given_offset = size > 0 ? size + 1 : 0;
  return (size_t) snprintf (output->path + size, sizeof output->path - size, "%s%s",
                            size > 0 ? "/" : "", path)
         < sizeof output->path - size;
}

static void
start_recorded (void)
{
  static WickRecordingOptions options;

  options.output.kind = WICK_OUTPUT_SHARED;
  options.output.run_id = get_number (WICK_VARIABLE_RUN);
  options.generation_ns = get_number (WICK_VARIABLE_GENERATION_MS) * WICK_MILLISECOND;
  wick_set_output_path (&options.output, get (WICK_VARIABLE_OUTPUT));
  wick_inheritance_init ();
  /* `wick record` says so if nothing was recorded; the program's stderr is not ours. */
  wick_control_start (&options);
}

/* Names the file as gperftools does: after the MPI or Slurm rank, and the pid in a child. */
static bool
name_gperftools_output (char *value, WickOutputOptions *output)
{
  const char *forced = get ("CPUPROFILE_USE_PID");
  bool is_child = value[0] & CHILD_MARK;
  bool needs_pid = is_child || (forced != NULL && strchr ("tTyY1", forced[0]) != NULL);
  const char *kind = ".rank-", *rank = get ("PMIX_RANK");
  char path[PATH_MAX], pid[16] = "";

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
  snprintf (path, sizeof path, "%c%s%s%s%s", value[0] & ~CHILD_MARK, value + 1,
            rank != NULL ? kind : "", rank != NULL ? rank : "", pid);
  value[0] |= (char) CHILD_MARK;
  output->kind = needs_pid ? WICK_OUTPUT_CHILD : WICK_OUTPUT_NEW;
  return wick_set_output_path (output, path);
}

static void
on_toggle_signal (int number)
{
  int saved_errno = errno;

  wick_engine_toggle ();
  errno = saved_errno;
}

static int
start_toggled (const WickRecordingOptions *options)
{
  struct sigaction action = { .sa_handler = on_toggle_signal, .sa_flags = SA_RESTART };
  int number = (int) get_number ("CPUPROFILESIGNAL");

  if (number == wick_tick_settings.signal || WICK_REAL (sigaction) (number, &action, NULL) < 0)
    {
      wick_report (N_ ("cannot use signal %s for CPUPROFILESIGNAL: %s"), get ("CPUPROFILESIGNAL"),
                   -EINVAL);
      return 0;
    }
  return wick_control_stand_by (options);
}

static void
start_gperftools (char *value)
{
  static WickRecordingOptions options;
  int result = -ENAMETOOLONG;

  if (name_gperftools_output (value, &options.output))
    result =
        get ("CPUPROFILESIGNAL") != NULL ? start_toggled (&options) : wick_control_start (&options);
  if (result < 0)
    wick_report (N_ ("cannot record to %s: %s"), options.output.path, result);
}

/* libwick and libprofiler are the same code. With both loaded, the first does all the work. */
static bool
is_first_copy (void)
{
  /* With RTLD_DEFAULT, a library linked with -Bsymbolic would find itself. */
  void *first = dlsym (dlopen (NULL, RTLD_LAZY), "wick_runtime_v1");

  dlerror ();
  return first == NULL || first == (void *) wick_runtime_v1;
}

__attribute__ ((constructor)) static void
start_up (void)
{
  int saved_errno = errno;
  char *gperftools_path = get ("CPUPROFILE");

  if (!is_first_copy ())
    wick_real_find_all ();
  else
    {
      wick_ensure_init ();
      if (is_recorded ())
        start_recorded ();
      else if (gperftools_path != NULL)
        start_gperftools (gperftools_path);
    }
  errno = saved_errno;
}
