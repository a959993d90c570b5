/* The CPU time of programs that have no runtime in them, such as static and setuid ones. It is read
 * from the process's clock, and written as `[not recorded]`. */
#pragma once

#include "collector/resident-memory.h"

typedef struct
{
  WickStream *stream;
  WickStreamThread thread;
  WickResidentMemory resident_memory;
} WickUnrecorded;

/* Whether the process has loaded the runtime, and so is likely to connect soon. */
bool wick_unrecorded_is_starting (const WickRun *run, WickTaskIds ids);

/* Starts a stream for a program that has used `cpu_ns` so far. */
void wick_unrecorded_begin (WickUnrecorded *unrecorded, WickRun *run, WickOutput *output,
                            WickTaskIds ids, uint64_t cpu_ns);
/* Writes `cpu_ns` more for the process. */
void wick_unrecorded_add (WickUnrecorded *unrecorded, WickRun *run, WickTaskIds ids,
                          uint64_t cpu_ns);
/* Ends the stream, if there is one, and returns the CPU time written to it. `unrecorded` can then
 * be used again. */
uint64_t wick_unrecorded_end (WickUnrecorded *unrecorded, WickEndReason reason);

/* Writes, as "[other processes]", CPU time that the kernel has charged to the process tree but that
 * belongs to no process that the collector has seen. */
void wick_unrecorded_write_rest (WickRun *run, WickOutput *output, uint64_t cpu_ns);
