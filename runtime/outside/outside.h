/* Records processes that have no runtime in them: through perf rings where the kernel allows that,
 * and otherwise with the tracer. */
#pragma once

#include "collector/processes.h"

typedef struct WickOutside WickOutside;

WickOutside *wick_outside_new (WickProcesses *processes);
/* At the end, call these three in this order. Free the WickProcesses between the first two, since
 * leaving can take seconds, which are no part of the recording. */
void wick_outside_stop (WickOutside *outside);
void wick_outside_leave (WickOutside *outside);
void wick_outside_free (WickOutside *outside);

/* One of these is readable when wick_outside_work should be called. Each is -1 until it is used. */
int wick_outside_get_perf_fd (const WickOutside *outside);
int wick_outside_get_tracer_fd (const WickOutside *outside);
/* The time at which to call it otherwise. */
uint64_t wick_outside_get_due_time (const WickOutside *outside);
/* Handles all that has happened until now, and begins to record the static programs that were
 * found. Call it before any other work on the processes. */
void wick_outside_work (WickOutside *outside);

/* See WICK_ORDER_ATTACH and WICK_ORDER_FOLLOW. */
WickAttachResult wick_outside_attach (WickOutside *outside, pid_t pid);
WickAttachResult wick_outside_follow (WickOutside *outside, pid_t pid);
