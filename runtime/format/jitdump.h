/* The layout of a jitdump, the binary file in which a JIT compiler announces its code to profilers.
 * Linux's perf defines it. A header is followed by records, all in the machine's byte order. The
 * compiler maps the file, named jit-PID.dump, so that profilers can find it. */
#pragma once

#include <stdint.h>

#define WICK_JITDUMP_MAGIC 0x4A695444
/* The times come from the processor's cycle counter, and not from CLOCK_MONOTONIC. */
#define WICK_JITDUMP_FLAG_CYCLES 1
/* A line entry with this file name has the file of the entry before it. */
#define WICK_JITDUMP_SAME_FILE "\xff"

typedef struct
{
  uint32_t magic, version, size, machine, reserved, pid;
  uint64_t time_ns, flags;
} WickJitdumpHeader;

typedef enum
{
  WICK_JITDUMP_LOAD,
  WICK_JITDUMP_MOVE,
  WICK_JITDUMP_LINES, /* comes before the LOAD of its code */
  /* Wick's own kind, which stands in for LINES and also has inlined functions. */
  WICK_JITDUMP_PLACES = 0x6B636957,
} WickJitdumpKind;

typedef struct
{
  uint32_t kind;
  uint32_t size; /* of the whole record */
  uint64_t time_ns;
} WickJitdumpRecord;

/* The name follows, with a NUL, and then a copy of the code. */
typedef struct
{
  WickJitdumpRecord record;
  uint32_t pid, tid;
  uint64_t virtual_address, address, size, index;
} WickJitdumpLoad;

/* libwick-jit.so announces freed code as a move to address 0. */
typedef struct
{
  WickJitdumpRecord record;
  uint32_t pid, tid;
  uint64_t virtual_address, old_address, address, size, index;
} WickJitdumpMove;

/* `n_entries` times a WickJitdumpLine and its file name follow, without padding. */
typedef struct
{
  WickJitdumpRecord record;
  uint64_t address, n_entries;
} WickJitdumpLines;

typedef struct
{
  uint64_t address;
  uint32_t line, column;
} WickJitdumpLine;

/* A PLACES record starts like a LINES record. `n_entries` of these follow, sorted by offset, and
 * then a name and a file for each function, each with a NUL. The last entry at an offset is the
 * innermost, and holds up to the next offset. */
typedef struct
{
  uint32_t offset, line;
  uint32_t function; /* from 0, which is that of the code itself */
  uint32_t caller;   /* an earlier entry, from 1, into which this is inlined; or 0 */
} WickJitdumpPlace;

/* The most entries in a chain of callers. */
#define WICK_JITDUMP_MAX_DEPTH 64
