/* Turns sampled blocks into estimates.
 *
 * With a mean distance of R bytes between samples, a block of Z bytes is sampled with the chance
 * p = 1 − e^(−(Z + 1) / R). It stands for 1 / p blocks and Z / p bytes, so every sum is right on
 * average. Going through the allocations and frees in order of time then gives the size of the heap
 * at each moment, and the moment at which it was largest.
 *
 * The largest of many estimates is too high on average, so the margin of `peak` allows for that. */
#include "core/profile/heap.h"

#include "core/util/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* Of the sizes within this time, the counter keeps the highest and the last. */
#define COUNTER_STEP_NS 1000000
/* An estimate this many standard deviations below the highest had no real chance to be that. */
#define NEAR_PEAK_DEVIATIONS 5

typedef struct
{
  gint64 time_ns;
  gint64 n_bytes;  /* negative for a free */
  double variance; /* of that estimate, with the same sign */
} Change;

static double
get_chance (const WickHeapBlock *block, guint32 interval)
{
  return -expm1 (-((double) block->size + 1) / interval);
}

/* An empty block counts as one byte, since a sample must weigh something. */
static guint64
estimate_bytes (const WickHeapBlock *block, guint32 interval)
{
  return (guint64) fmin (round ((double) MAX (block->size, 1) / get_chance (block, interval)),
                         (double) WICK_MAX_NS);
}

/* Rounding to the nearest would turn every 1.4 into 1. Multiples of the golden ratio spread the
 * roundings evenly, and give the same result each time the file is read. */
static guint64
estimate_blocks (const WickHeapBlock *block, guint32 interval)
{
  double fraction = ldexp ((double) (block->serial * 0x9e3779b97f4a7c15 >> 11), -53);

  return (guint64) (1 / get_chance (block, interval) + fraction);
}

static gint64
get_lifetime (const WickHeapBlock *block)
{
  return block->freed_ns == WICK_NEVER_FREED ? WICK_NEVER_FREED
                                             : MAX (block->freed_ns - block->allocated_ns, 1);
}

/* Of changes at one moment the frees come first, as in `realloc`. */
static int
compare_changes (gconstpointer a, gconstpointer b)
{
  const Change *left = a, *right = b;

  return left->time_ns != right->time_ns ? WICK_COMPARE (left->time_ns, right->time_ns)
                                         : WICK_COMPARE (left->n_bytes, right->n_bytes);
}

static GArray *
list_changes (const GArray *blocks, guint32 interval)
{
  GArray *changes = g_array_sized_new (FALSE, FALSE, sizeof (Change), 2 * blocks->len);

  for (guint i = 0; i < blocks->len; i++)
    {
      const WickHeapBlock *block = &g_array_index (blocks, WickHeapBlock, i);
      gint64 n_bytes = (gint64) estimate_bytes (block, interval);
      double variance = (double) n_bytes * (double) n_bytes * (1 - get_chance (block, interval));
      Change both[] = { { block->allocated_ns, n_bytes, variance }, { 0, -n_bytes, -variance } };

      if (block->freed_ns != WICK_NEVER_FREED)
        both[1].time_ns = block->allocated_ns + get_lifetime (block);
      g_array_append_vals (changes, both, block->freed_ns != WICK_NEVER_FREED ? 2 : 1);
    }
  g_array_sort (changes, compare_changes);
  return changes;
}

/* Adds the counter. Returns the first time at which it has its highest value. */
static gint64
add_heap_counter (WickProfileBuilder *builder, guint32 process, const GArray *changes)
{
  const Change *rows = (const Change *) changes->data;
  guint32 counter = wick_profile_builder_add_counter (builder, process, WICK_HEAP_MEMORY_NAME);
  WickCounterPoint peak = { 0 }, last = { 0 };

  for (guint i = 0; i < changes->len;)
    {
      gint64 step_end_ns = rows[i].time_ns + COUNTER_STEP_NS;
      WickCounterPoint highest = { 0, -INFINITY };

      for (; i < changes->len && rows[i].time_ns < step_end_ns; i++)
        {
          last = (WickCounterPoint){ rows[i].time_ns, last.value + (double) rows[i].n_bytes };
          highest = last.value > highest.value ? last : highest;
        }
      peak = highest.value > peak.value ? highest : peak;
      if (highest.value > last.value)
        wick_profile_builder_add_counter_point (builder, counter, highest.time_ns, highest.value);
      wick_profile_builder_add_counter_point (builder, counter, last.time_ns, last.value);
    }
  return peak.time_ns;
}

/* While the heap stays near its peak, the error of the estimate is drawn anew each time that the
 * sampled blocks have been replaced. The largest of n such errors is about √(2 ln n) standard
 * deviations. */
static double
estimate_peak_bias (const GArray *changes)
{
  const Change *rows = (const Change *) changes->data;
  double size = 0, variance = 0, peak = 0, peak_variance = 0, freed_variance = 0, near_size;

  for (guint i = 0; i < changes->len; i++)
    {
      size += (double) rows[i].n_bytes;
      variance += rows[i].variance;
      peak_variance = size > peak ? variance : peak_variance;
      peak = MAX (peak, size);
    }
  if (peak_variance < 1)
    return 0;
  near_size = peak - NEAR_PEAK_DEVIATIONS * sqrt (peak_variance);
  size = 0;
  for (guint i = 0; i < changes->len; size += (double) rows[i++].n_bytes)
    if (rows[i].n_bytes < 0 && size >= near_size)
      freed_variance -= rows[i].variance;
  return fmin (peak, sqrt (2 * peak_variance * log1p (freed_variance / peak_variance)));
}

static WickBlockMeasures
find_measures (const WickHeapBlock *block, gint64 peak_ns)
{
  gboolean is_in_peak =
      block->allocated_ns <= peak_ns && peak_ns - block->allocated_ns < get_lifetime (block);

  return (block->measures & WICK_BLOCK_IN_ALLOCATED) | (is_in_peak ? WICK_BLOCK_IN_PEAK : 0)
         | (block->freed_ns == WICK_NEVER_FREED ? WICK_BLOCK_IN_LIVE : 0);
}

void
wick_profile_builder_add_heap (WickProfileBuilder *builder, guint32 process, const GArray *blocks,
                               guint32 interval, gboolean is_filtered)
{
  WickRecordingStatus status = { .heap_interval = interval };
  gint64 peak_ns = 0;

  if (!is_filtered && blocks->len > 0)
    {
      g_autoptr (GArray) changes = list_changes (blocks, interval);

      peak_ns = add_heap_counter (builder, process, changes);
      status.peak_bias = estimate_peak_bias (changes);
    }
  for (guint i = 0; i < blocks->len; i++)
    {
      const WickHeapBlock *block = &g_array_index (blocks, WickHeapBlock, i);
      WickSample sample = {
        .time_ns = block->allocated_ns,
        .stack = block->stack,
        .thread = block->thread,
        .amount = { estimate_bytes (block, interval), estimate_blocks (block, interval) },
        .allocation = { get_lifetime (block), estimate_bytes (block, interval) },
        .block_measures = is_filtered ? block->measures : find_measures (block, peak_ns),
      };

      wick_profile_builder_add_sample (builder, &sample);
    }
  wick_profile_builder_add_status (builder, &status);
}

char *
wick_describe_unsampled_allocator (WickAllocator allocator, const char *program)
{
  g_autofree char *name = wick_escape_controls (program);

  switch (allocator)
    {
    case WICK_ALLOCATOR_WRAPPED:
      return NULL;
    case WICK_ALLOCATOR_SANITIZER:
      return g_strdup_printf (_ ("The allocations of “%s” are not recorded, because a sanitizer "
                                 "has replaced malloc. Record a build without it."),
                              name);
    case WICK_ALLOCATOR_GO:
      return g_strdup_printf (_ ("“%s” is a Go program, and Go’s heap does not use malloc, so it "
                                 "is not recorded. Write a heap profile with runtime/pprof, and "
                                 "open that in Wick."),
                              name);
    case WICK_ALLOCATOR_STATIC:
      return g_strdup_printf (_ ("The allocations of “%s” are not recorded, because it is linked "
                                 "statically, so its malloc cannot be wrapped. Record a build that "
                                 "is linked dynamically."),
                              name);
    default:
      return g_strdup_printf (_ ("The allocations of “%s” are not recorded, because its malloc is "
                                 "linked into the program. Link the allocator dynamically."),
                              name);
    }
}
