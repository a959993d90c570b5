/* Records processes from outside with ptrace, where the kernel refuses perf events. */
#pragma once

#include "collector/processes.h"

typedef struct WickTracer WickTracer;

/* SIGCHLD must be blocked in every thread. Returns NULL on a processor other than x86-64. */
WickTracer *wick_tracer_new (WickProcesses *processes);
/* The threads stay traced until the collector exits, which lets go of them without stopping them.
 * So call this last. */
void wick_tracer_free (WickTracer *tracer);
/* Readable when wick_tracer_work should be called. */
int wick_tracer_get_fd (const WickTracer *tracer);
/* The time at which to call it otherwise. */
uint64_t wick_tracer_get_due_time (const WickTracer *tracer);
void wick_tracer_work (WickTracer *tracer);

/* These three return 0 or -errno, which is -ENOSYS for a seccomp filter, and -EBUSY for a program
 * that uses ptrace. The first records a running process, the second one that is about to call exec,
 * and the third only the children that a process starts from now on. */
int wick_tracer_attach (WickTracer *tracer, pid_t pid);
int wick_tracer_follow (WickTracer *tracer, pid_t pid);
int wick_tracer_follow_children (WickTracer *tracer, pid_t pid);
/* Deletes the timers. The WickProcesses may have been freed. */
void wick_tracer_leave (WickTracer *tracer);
