/* Converts the times of samples in a file to those in a profile.
 *
 * In a file, the time of a sample off the CPU is the end of its middle period. In a profile, the
 * time of every sample is its end. A long wait is written as several samples, each rounded to whole
 * periods, so they overlap or leave gaps of less than a period. Each of them is moved to start
 * where the previous one ends. */
#pragma once

#include "core/profile/builder.h"

/* A thread's latest sample in the file, if that was a wait. Start with a zeroed struct. */
typedef struct
{
  guint32 node; /* as in the file, or 0 */
  guint64 end_ns;
} WickLatestWait;

/* Returns how long the sample lasts after its time in the file, and at most WICK_MAX_NS. */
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

/* Returns the end of the sample on the file's clock. An impossibly large time is clamped so that it
 * does not overflow, but stays large enough for the builder to refuse it. Pass each sample of a
 * thread in the order of the file, with the same `latest`. */
static inline guint64
wick_wire_sample_find_end_ns (const WickWireSample *wire, guint64 period_ns, WickLatestWait *latest)
{
  guint64 end_ns = MIN (wire->time_us, (guint64) WICK_MAX_NS / 1000) * 1000;
  guint64 joined_ns;

  if (wire->weight == 0)
    return end_ns;
  if (!wire->off_cpu)
    {
      latest->node = 0;
      return end_ns;
    }
  end_ns += wick_wire_sample_get_rest_ns (wire, period_ns);
  joined_ns = latest->end_ns + wire->weight * period_ns;
  if (latest->node != 0 && latest->node == wire->node
      && MAX (joined_ns, end_ns) - MIN (joined_ns, end_ns) < period_ns)
    end_ns = joined_ns;
  *latest = (WickLatestWait){ wire->node, end_ns };
  return end_ns;
}
