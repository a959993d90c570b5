/* Runs real processes under the runtime, as an ordinary user, and looks at their profiles. */
#pragma once

#include "core/formats/load.h"
#include "support/asserts.h"
#include "support/measured.h"

typedef enum
{
  MODE_ALONE,  /* without Wick */
  MODE_PERF,   /* wick record */
  MODE_TIMER,  /* the same with WICK_CLOCK=timer */
  MODE_WALL,   /* the same with --wall */
  MODE_LINKED, /* CPUPROFILE */
  MODE_MEMORY, /* wick record --memory, with a short interval */
} Mode;

extern const char *const mode_names[];

typedef struct
{
  char *directory; /* empty at first, and the process's current one */
  GSubprocessLauncher *launcher;
  gboolean as_root;
  gboolean has_own_group;
  char *out;
  char *err;
  int status; /* as a shell gives it */
  WickProfile *profile;
} Run;

#define ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A copy that any user can run of a file in the build tree. Never freed. */
const char *staged (const char *path);
#define WICK staged ("viewer/cli/wick")
#define WORKLOAD(name) staged ("tests/runtime/workloads/" name)
const char *source_path (const char *path);
void remove_stage (void);

Run *run_new (void);
void run_free (Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_free)

void run_setenv (Run *run, const char *name, const char *value);
GSubprocess *run_start (Run *run, const char *const *argv);
/* Waits until it has ended and all its children have closed their output. */
void run_finish (Run *run, GSubprocess *process);
void run_command (Run *run, const char *const *argv);
/* The same, for one that must succeed. */
void run_ok (Run *run, const char *const *argv);
/* Runs it in that mode, and loads every profile that it leaves as one. */
void run_profiled (Run *run, Mode mode, int frequency, const char *const *argv);
/* Does so for one scenario of the workload program. */
void run_workload (Run *run, Mode mode, int frequency, const char *scenario);
/* The same in a new run, for a scenario that must succeed. */
Run *run_scenario (Mode mode, int frequency, const char *scenario);
void run_load (Run *run, const char *file);
/* For a file that the collector seals after the program is gone: waits for that, and loads it. */
void run_load_once_sealed (Run *run, const char *file);
/* Skips the test and returns FALSE where an ordinary user may not make namespaces. */
gboolean need_namespaces (void);
/* Likewise, unless the tests run as root. */
gboolean need_root (void);
/* Sorted, with spaces between. */
char *run_list_files (const Run *run);
void assert_files (const Run *run, const char *expected);
/* The number on the output's line `NAME NUMBER`. */
double run_told (const Run *run, const char *name);

#define FROM_ENTRY "^;(_start|clone3?|__clone3?|thread_start|libc.so.6\\+\\w+);(.*;)?"

/* Function names from the root, with `;` before, between and after. */
char *stack_text (const WickProfile *profile, guint32 stack);
/* The weight of the stacks whose text matches. */
double cpu_ms (const Run *run, const char *pattern);
double blocked_ms (const Run *run, const char *pattern);
double total_ms (const Run *run, const char *pattern);
/* What Go's pprof makes of the file; `function` NULL asks for the total. */
double pprof_samples (Run *run, const char *file, const char *function);

void add_accuracy_tests (void);
void add_annotation_tests (void);
void add_collector_tests (void);
void add_drop_in_tests (void);
void add_flight_tests (void);
void add_go_tests (void);
void add_harm_tests (void);
void add_jit_tests (void);
void add_library_tests (void);
void add_loop_tests (void);
void add_memory_tests (void);
void add_name_tests (void);
void add_outside_tests (void);
void add_outside_harm_tests (void);
void add_program_tests (void);
void add_record_tests (void);
void add_last_stack_tests (void);
void add_tree_tests (void);
void add_wait_tests (void);
