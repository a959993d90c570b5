/* Records processes from outside through perf rings, which never stop a thread. */
#pragma once

#include "collector/processes.h"

typedef struct WickPerfSource WickPerfSource;

/* Returns NULL if the kernel refuses perf events to the collector. */
WickPerfSource *wick_perf_source_new (WickProcesses *processes);
void wick_perf_source_free (WickPerfSource *source);
/* Readable when wick_perf_source_read should be called. */
int wick_perf_source_get_fd (const WickPerfSource *source);

/* These three return 0 or -errno. The first records a running process, the second one that is about
 * to call exec, and the third only the children that a process starts from now on. */
int wick_perf_source_attach (WickPerfSource *source, pid_t pid);
int wick_perf_source_follow (WickPerfSource *source, pid_t pid);
int wick_perf_source_follow_children (WickPerfSource *source, pid_t pid);
/* Handles the records up to now. Adds to `python_pids` the processes in which it has found CPython,
 * whose frames can be read only while a thread stands still. */
void wick_perf_source_read (WickPerfSource *source, GArray *python_pids);
