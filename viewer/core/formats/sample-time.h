/* In a recording, the time of a sample off the CPU is the end of its middle period. In a profile,
 * the time of every sample is its end. */
#pragma once

#include "core/profile/builder.h"

/* From the time in the file to the end. At most WICK_MAX_NS. */
static inline guint64
wick_wire_sample_get_rest_ns (const WickWireSample *wire, guint64 period_ns)
{
  guint64 ns;

  if (!wire->off_cpu || wire->weight == 0)
    return 0;
  return g_uint64_checked_mul (&ns, wire->weight - 1, period_ns)
             ? MIN (ns / 2, (guint64) WICK_MAX_NS)
             : WICK_MAX_NS;
}

/* By the file's own clock. An absurd time stays absurd, and does not overflow. */
static inline guint64
wick_wire_sample_get_end_ns (const WickWireSample *wire, guint64 period_ns)
{
  return MIN (wire->time_us, (guint64) WICK_MAX_NS / 1000) * 1000
         + wick_wire_sample_get_rest_ns (wire, period_ns);
}
