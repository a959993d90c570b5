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
/* A thread gets a perf clock once it has used this much CPU time. */
#define WICK_BUSY_NS (3 * WICK_MILLISECOND)

typedef enum
{
  WICK_PERF_OFF,
  /* Set by the thread when it has used WICK_BUSY_NS, or earlier if the collector has set
   * `gives_perf_early`. */
  WICK_PERF_WANTED,
  WICK_PERF_ANSWERED,
} WickPerfState;

/* A slot: the data about one thread that the process and the collector share. The slot fills a
 * block of its own for as long as the thread lives. To announce the thread, the process queues an
 * empty WICK_BLOCK_THREAD_START that refers to the slot. To report the thread's end, it queues the
 * slot's own block as WICK_BLOCK_THREAD_END. CPU times are readings of the thread's CPU clock. */
typedef struct
{
  /* Written by the process. */
  /* CPU time up to this reading is covered by ticks or by `unseen_ns`. */
  _Atomic uint64_t accounted_cpu_ns;
  _Atomic uint64_t unseen_ns; /* all CPU time so far that no tick saw */
  _Atomic uint32_t has_perf_ticks;
  _Atomic uint32_t is_opted_out;
  _Atomic uint32_t perf_state; /* WickPerfState; written by both */

  /* Written by the collector. */
  _Atomic uint32_t foreign_copy_bytes; /* how much to copy of a stack whose extent is unknown */
  _Atomic uint64_t perf_period_ns;
  _Atomic uint64_t stack_low; /* the stack's bounds, if the runtime does not know them */
  _Atomic uint64_t stack_high;

  /* Written by the process, and seldom. */
  _Atomic int32_t tid;          /* in the process's PID namespace */
  _Atomic uint32_t reports_end; /* if 0, the collector must notice the thread's end in /proc */
  _Atomic uint64_t start_ns;
  _Atomic uint64_t start_cpu_ns;
  _Atomic uint64_t thread_pointer; /* 0 until the thread has run code of the runtime */
  /* The address of the thread's pointer to its WickLabelStack_; 0 until the thread has run code of
   * the runtime. */
  _Atomic uint64_t labels_address;
  _Atomic uint64_t end_ns; /* 0 while the thread runs */
  _Atomic uint64_t end_cpu_ns;
  /* Whether `name` comes from wick_thread_register. If not, `name` is set when the thread ends. */
  _Atomic uint32_t has_own_name;
  char name[WICK_THREAD_NAME_BYTES];
} WickThreadSlot;

typedef enum
{
  WICK_SAMPLE_COMPLETE = 1 << 0,   /* the handler reached the root */
  WICK_SAMPLE_REUSABLE = 1 << 1,   /* the thread's next samples may reuse this one's outer frames */
  WICK_SAMPLE_ALLOCATION = 1 << 6, /* a marker whose text is a WickHeapEvent */
  /* The first tick of the thread's timer, which is charged as a whole kernel tick however little
   * the thread has run. */
  WICK_SAMPLE_FIRST_TICK = 1 << 2,
  WICK_SAMPLE_IN_KERNEL = 1 << 3,
  WICK_SAMPLE_HAS_PYTHON = 1 << 7,
} WickSampleFlags;

/* The words of a WICK_BLOCK_SAMPLE and its further parts hold, in this order:
 *   WickSampleHeader
 *   n_frames pcs, and as many CFAs if it has labels, Python frames or WICK_SAMPLE_REUSABLE
 *   n_labels times WickCapturedLabel and its text
 *   for a marker, its name and its text
 *   with WICK_SAMPLE_HAS_PYTHON, a WickPythonHeader and what follows it
 *   unless complete: WickUnfinishedWalk, then the copied stack
 *   with its `has_goroutine_stack`: the address and the size of a second copy, then that copy
 * Each text is padded to whole words. */
typedef struct
{
  uint64_t time_ns;
  uint64_t sp;
  uint32_t weight; /* 0 for a marker */
  uint32_t n_copied_bytes;
  uint16_t n_frames;
  /* How many outer frames follow `n_frames` but are not stored, because they equal those of the
   * thread's last WICK_SAMPLE_REUSABLE sample. */
  uint16_t n_kept_frames;
  uint16_t n_labels;
  uint16_t n_text_bytes;
  uint8_t n_name_bytes;
  uint8_t flags;       /* WickSampleFlags */
  uint16_t held_locks; /* a bit for each of the channel's watched locks that the thread holds */
} WickSampleHeader;

typedef struct
{
  uint64_t cfa;
  uint64_t return_address;
  uint64_t pc;
  uint64_t n_text_bytes;
} WickCapturedLabel;

/* The state in which the handler's walk stopped, usually because a rule was missing. The collector
 * continues from here. */
typedef struct
{
  uint64_t pc, sp, fp, link; /* as in WickRegisters */
  uint8_t is_interrupted;
  uint8_t followed_fp;
  uint8_t is_foreign_stack;
  uint8_t has_all_registers;
  uint8_t has_goroutine_stack;
  uintptr_t all_registers[WICK_N_REGISTERS]; /* the registers of the innermost frame */
  uint64_t copy_start; /* the address of the first copied byte; must be last */
} WickUnfinishedWalk;

/* A WICK_BLOCK_EVENTS holds markers, spans and counters. A thread queues the block empty and then
 * fills it, so the collector reads the block while it grows, until the thread queues another. Each
 * event is this header, then a name and a text, padded together to whole words. */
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

/* Returns the length of `text`, cut to at most `limit` bytes without splitting a UTF-8
 * character. */
WICK_SIGNAL_SAFE static inline size_t
wick_text_size (const char *text, size_t limit)
{
  size_t size = text != NULL ? strnlen (text, limit + 1) : 0;

  if (size > limit)
    for (size = limit; size + 3 > limit && (text[size] & 0xc0) == 0x80;)
      size--;
  return size;
}
