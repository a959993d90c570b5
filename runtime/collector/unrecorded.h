/* The CPU time of programs that have no runtime in them, such as static and setuid ones. It is read
 * from the process's clock, and written as `[not recorded]`. */
#pragma once

#include "collector/stream.h"

typedef struct
{
  WickStream *stream;
  WickStreamThread thread;
} WickUnrecorded;

/* Whether the runtime is loaded, so that the process is only still starting. */
bool wick_unrecorded_is_starting (const WickRun *run, WickTaskIds ids);

/* `unrecorded` is zeroed at first. */
void wick_unrecorded_add (WickUnrecorded *unrecorded, WickRun *run, WickOutput *output,
                          WickTaskIds ids, uint64_t cpu_ns);
/* Returns the time that it has written, and leaves it zeroed. */
uint64_t wick_unrecorded_end (WickUnrecorded *unrecorded, WickEndReason reason);

/* Time that the kernel has charged to the tree, and that belongs to no process that we know. */
void wick_unrecorded_write_rest (WickRun *run, WickOutput *output, uint64_t cpu_ns);
