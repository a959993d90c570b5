/* Follows the processes and threads of a perf.data file through fork, exec, renaming and exit. Give
 * it the records in order of time. As in Wick's own recordings, each program that a process runs is
 * a process of its own. */
#pragma once

#include "core/formats/perf/perf-data-header.h"
#include "core/formats/perf/perf-data-maps.h"
#include "core/profile/builder.h"

#define WICK_PERF_NAME_BYTES 16 /* with the NUL */

typedef struct
{
  guint32 index;
  WickProcess row; /* without its name; a time is 0 if the file does not have it */
  char name[WICK_PERF_NAME_BYTES];
  WickPerfMaps *maps; /* the owner of a mapping is the index of its binary */

  /* Private. */
  guint32 row_index;
  WickPerfMaps *maps_before_exec; /* until the new program is known to run */
  guint64 pc_in_exec;
} WickPerfProcess;

typedef struct
{
  WickPerfProcess *process;

  /* Private. */
  WickThread row;
  char name[WICK_PERF_NAME_BYTES];
  guint32 row_index;
} WickPerfThread;

typedef struct
{
  GPtrArray *processes;
  GPtrArray *threads;

  /* Private. These have the latest with each id, also after its exit, since samples can follow. */
  GHashTable *by_pid;
  GHashTable *by_tid;
} WickPerfTasks;

WickPerfTasks *wick_perf_tasks_new (void);
void wick_perf_tasks_free (WickPerfTasks *tasks);

/* Takes a record of the type FORK, COMM or EXIT. */
void wick_perf_tasks_add_record (WickPerfTasks *tasks, const WickPerfDataRecord *record,
                                 gint64 time_ns);
/* These two add one that no record has announced. */
WickPerfProcess *wick_perf_tasks_get_process (WickPerfTasks *tasks, guint32 pid);
WickPerfThread *wick_perf_tasks_get_thread (WickPerfTasks *tasks, guint32 pid, guint32 tid);

/* Call this for each sample. Until exec returns, the registers are those of the previous program,
 * and the new one can have other code at that address. */
gboolean wick_perf_process_may_be_in_exec (WickPerfProcess *process, gboolean is_in_kernel,
                                           guint64 user_pc, gint64 time_ns);

/* Returns the thread's index in the builder. The first call adds it, so make that after the last
 * record. With `has_states`, the samples of its process tell user code from the kernel's. */
guint32 wick_perf_thread_get_row (WickPerfThread *thread, WickProfileBuilder *builder,
                                  gboolean has_states);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfTasks, wick_perf_tasks_free)
