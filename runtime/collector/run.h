/* What all processes of one recording have in common. */
#pragma once

#include "channel/protocol.h"
#include "collector/proc.h"
#include "collector/socket-names.h"
#include "collector/stacks.h"
#include "unwind/libunwind.h"
#include "unwind/unwinder.h"

#ifndef WICK_DISABLE
#define WICK_DISABLE /* the types only */
#endif
#include "include/wick.h"

/* The size of the largest sample: the copied stack, plus room for the most frames and labels, and
 * for those of Python. */
#define WICK_MAX_SAMPLE_BYTES (WICK_MAX_COPY_BYTES + 512 * 1024)

typedef struct
{
  WickCollectorOptions options;
  uint64_t start_ns;
  uint64_t period_ns;
  uint64_t kernel_tick_ns;
  guint n_cpus;
  WickProc proc;
  WickImages *images;
  WickLibunwind *libunwind;
  WickSocketNames socket_names;

  pid_t starter_pid;          /* of `wick record`, or 0 */
  unsigned n_seccomp_filters; /* the collector's own; read only for the tracer */
  bool discards_output;       /* the delay before the recording is not over */
  /* What the threads that are recorded through perf rings need to know of those. */
  struct
  {
    uint64_t read_until_ns; /* every record from before this time has been handled */
    uint64_t lost_ns;       /* when a ring was last found full */
    bool sample_kernel;
  } rings;

  bool uses_perf; /* cleared once the kernel has refused perf to the collector */
  bool perf_was_refused;
  int max_kept_fd; /* higher descriptors are left for new processes and for sealing */
  uint64_t phase;  /* the rounding phase that the next process gets */
  /* Time without a stack that was less than a period, carried over to the next process. */
  uint64_t carried_ns;

  /* Scratch space for the one stack that is being read. */
  uintptr_t pcs[WICK_MAX_FRAMES];
  uintptr_t cfas[WICK_MAX_FRAMES];
  WickStackLabel labels[WICK_MAX_LABELS];
  uint64_t sample[WICK_MAX_SAMPLE_BYTES / sizeof (uint64_t)];
} WickRun;
