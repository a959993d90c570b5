/* What the blocks of a channel hold. */
#pragma once

#include "channel/arch.h"

#include <string.h>

#define WICK_MAX_FRAMES 4096
#define WICK_MAX_LABEL_BYTES 127
#define WICK_MAX_NAME_BYTES 255
#define WICK_MAX_TEXT_BYTES 1023
#define WICK_THREAD_NAME_BYTES 64
/* The most of a stack that one sample copies. */
#define WICK_MAX_COPY_BYTES (1024 * 1024)
/* A thread that has used this much CPU time is worth a perf clock. */
#define WICK_BUSY_NS (3 * WICK_MILLISECOND)

typedef enum
{
  WICK_PERF_OFF,
  WICK_PERF_WANTED, /* set by the handler once the thread proves busy */
  WICK_PERF_ANSWERED,
} WickPerfState;

/* What both sides know of a thread. It lies in a block of its own for as long as the thread lives.
 * An empty WICK_BLOCK_THREAD_START announces it, and it is itself queued as WICK_BLOCK_THREAD_END.
 * CPU times are readings of the thread's own clock. */
typedef struct
{
  /* Written by the process. */
  _Atomic uint64_t accounted_cpu_ns; /* up to here, ticks or `unseen_ns` stand for the time */
  _Atomic uint64_t unseen_ns;        /* all CPU time so far that no tick saw */
  _Atomic uint32_t has_perf_ticks;
  _Atomic uint32_t is_opted_out;
  _Atomic uint32_t perf_state; /* WickPerfState; written by both */

  /* Written by the collector. */
  _Atomic uint32_t foreign_copy_bytes; /* how much to copy of a stack whose extent is unknown */
  _Atomic uint64_t perf_period_ns;
  _Atomic uint64_t stack_low; /* for a thread that does not know its own stack */
  _Atomic uint64_t stack_high;

  /* Written by the process, and seldom. */
  _Atomic int32_t tid;          /* in its own PID namespace */
  _Atomic uint32_t reports_end; /* or else the collector has to notice it */
  _Atomic uint64_t start_ns;
  _Atomic uint64_t start_cpu_ns;
  _Atomic uint64_t thread_pointer; /* 0 until it has run code of the runtime */
  _Atomic uint64_t labels_address; /* of its pointer to a WickLabelStack_; likewise */
  _Atomic uint64_t end_ns;         /* 0 while it runs */
  _Atomic uint64_t end_cpu_ns;
  _Atomic uint32_t has_own_name; /* from wick_thread_register; else `name` is set at its end */
  char name[WICK_THREAD_NAME_BYTES];
} WickThreadSlot;

typedef enum
{
  WICK_SAMPLE_COMPLETE = 1 << 0,   /* the handler reached the root */
  WICK_SAMPLE_REUSABLE = 1 << 1,   /* later samples may refer to its frames */
  WICK_SAMPLE_FIRST_TICK = 1 << 2, /* of its thread's timer, which charges a whole tick */
  WICK_SAMPLE_IN_KERNEL = 1 << 3,
} WickSampleFlags;

/* The words of a WICK_BLOCK_SAMPLE and its further parts hold, in this order:
 *   WickSampleHeader
 *   n_frames pcs, and as many CFAs if it has labels or WICK_SAMPLE_REUSABLE
 *   n_labels times WickCapturedLabel and its text
 *   for a marker, its name and its text
 *   unless complete: WickUnfinishedWalk, then the copied stack
 * Each text is padded to whole words. */
typedef struct
{
  uint64_t time_ns;
  uint64_t sp;
  uint32_t weight; /* 0 for a marker */
  uint32_t n_copied_bytes;
  uint16_t n_frames;
  uint16_t n_kept_frames; /* further outer frames, as in the thread's last WICK_SAMPLE_REUSABLE */
  uint16_t n_labels;
  uint16_t n_text_bytes;
  uint8_t n_name_bytes;
  uint8_t flags; /* WickSampleFlags */
} WickSampleHeader;

typedef struct
{
  uint64_t cfa;
  uint64_t return_address;
  uint64_t pc;
  uint64_t n_text_bytes;
} WickCapturedLabel;

/* Where the handler's walk stopped, for want of a rule. */
typedef struct
{
  uint64_t pc, sp, fp, link; /* as in WickRegisters */
  uint8_t is_interrupted;
  uint8_t followed_fp;
  uint8_t is_foreign_stack;
  uint8_t has_all_registers;
  uintptr_t all_registers[WICK_N_REGISTERS]; /* of the leaf */
  uint64_t copy_start;                       /* must be last */
} WickUnfinishedWalk;

/* A WICK_BLOCK_EVENTS holds markers, spans and counters. Its thread queues it empty and then fills
 * it, so the collector reads it while it grows, until the thread queues the next. Each event is
 * this header, then its name and text, padded together to whole words. */
typedef struct
{
  uint64_t time_ns;
  union
  {
    uint64_t span;
    double value;
  };
  uint16_t kind; /* WickEventKind */
  uint16_t n_name_bytes;
  uint16_t n_text_bytes;
} WickEventHeader;

/* The length of at most `limit` bytes of the text that does not end inside a UTF-8 character. */
WICK_SIGNAL_SAFE static inline size_t
wick_text_size (const char *text, size_t limit)
{
  size_t size = text != NULL ? strnlen (text, limit + 1) : 0;

  if (size > limit)
    for (size = limit; size + 3 > limit && (text[size] & 0xc0) == 0x80;)
      size--;
  return size;
}
