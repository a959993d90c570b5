/* Starts a workload as an ordinary user, and attaches `wick record` to it. */
#pragma once

#include "runtime/run.h"

/* As in the workloads. */
#define HOT_MS 200

typedef struct
{
  Run *run;
  GSubprocess *process;
  GPid pid; /* of the process that was started */
  char *pid_text;
} Target;

/* Returns once the program has printed its first line. */
Target *target_start (const char *const *argv);
/* The same in a run that the caller has set up, and that the target then owns. */
Target *target_start_in (Run *run, const char *const *argv);
/* Sends SIGUSR1, and waits for the end. */
void target_finish (Target *target);
void target_free (Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Target, target_free)

/* `clock` is the value of WICK_CLOCK. */
Run *run_new_with_clock (const char *clock);
/* Starts `wick record -o profile` with these further arguments, and returns once it records. */
GSubprocess *run_attach (Run *run, const char *const *options);
/* Attaches to the target, lets it work until it ends, and loads the profile. `option` may be
 * NULL. */
void run_attach_until_end (Run *run, Target *target, const char *option);
/* Returns the file /proc/PID/`name`. */
char *read_process_file (GPid pid, const char *name);
/* Adds the test twice: as `path`/perf and as `path`/timer, with that word as its data. */
void add_test_for_each_clock (const char *path, GTestDataFunc test);
