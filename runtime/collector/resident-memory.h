/* The counter `resident memory`, which every process of `wick record` gets. */
#pragma once

#include "collector/stream.h"

/* Starts zeroed. */
typedef struct
{
  uint64_t n_bytes; /* at the last reading */
  uint64_t read_ns; /* the time of that reading; 0 once it has been written, or needs no writing */
  uint32_t generation; /* of the stream, when a value was last written */
} WickResidentMemory;

/* `pid` is an id in /proc. This replaces a reading that has not been written. */
void wick_resident_memory_read (WickResidentMemory *memory, const WickRun *run, pid_t pid);
/* Writes the last reading, if it differs from the one before or the stream's generation does. */
void wick_resident_memory_write (WickResidentMemory *memory, WickStream *stream);
