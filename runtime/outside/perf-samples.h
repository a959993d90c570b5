/* Unwinds and writes the samples of a perf ring. */
#pragma once

#include "collector/client.h"
#include "outside/perf-rings.h"
#include "unwind/kernel-symbols.h"

typedef struct
{
  uint64_t period_ns;
  WickKernelSymbols *kernel_symbols; /* NULL if the user may not see them */
} WickPerfSampling;

void wick_perf_sample_write (const WickPerfSampling *sampling, WickClient *client,
                             WickClientThread *thread, const WickPerfRecord *record);
