#include "core/analysis/heap-trust.h"

#include "core/profile/heap.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <math.h>

/* Memory outside the heap is reported from this amount and this share of the resident memory on.
 * Code, stacks and the allocator's own bookkeeping usually take less. */
#define NOTABLE_OUTSIDE_BYTES (32.0 * 1024 * 1024)
#define NOTABLE_OUTSIDE_SHARE 0.4
#define NOTABLE_BIAS_SHARE 0.2
/* A process without the runtime is named only if it ran this long. */
#define NOTABLE_LIFETIME_NS 50000000

typedef struct
{
  const WickProfile *profile;
  GArray *items;
  gboolean is_relevant; /* the user is looking at the heap, or has asked for it in vain */
} Report;

/* Takes `finding`. */
static void
add_item (const Report *report, gboolean is_problem, char *finding, const char *advice)
{
  WickHeapFinding item = { is_problem && report->is_relevant, finding, advice };

  g_array_append_val (report->items, item);
}

/* Names the first process of each kind. */
static void
check_allocators (const Report *report)
{
  const WickProfile *profile = report->profile;
  gboolean is_named[WICK_N_ALLOCATORS] = { [WICK_ALLOCATOR_WRAPPED] = TRUE };
  gboolean has_named_other = FALSE;

  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const WickProcess *process = &profile->processes[i];

      if (process->has_allocator && !is_named[process->allocator])
        {
          is_named[process->allocator] = TRUE;
          add_item (report, TRUE,
                    wick_describe_unsampled_allocator (process->allocator, process->name), NULL);
        }
      else if (!process->has_allocator && !has_named_other && process->pid != 0
               && profile->status.heap_interval > 0 && report->is_relevant
               && process->end_ns - process->start_ns >= NOTABLE_LIFETIME_NS)
        {
          has_named_other = TRUE;
          add_item (report, TRUE,
                    g_strdup_printf (_ ("The allocations of “%s” are not recorded, because no "
                                        "library could be preloaded into it."),
                                     process->name),
                    _ ("Record a 64-bit build that is linked dynamically and is not setuid."));
        }
    }
}

static void
check_losses (const Report *report)
{
  guint64 n_lost = report->profile->status.lost_heap_events;
  g_autofree char *count = wick_format_count (n_lost);

  if (n_lost > 0)
    add_item (report, TRUE,
              g_strdup_printf (ngettext ("%s sampled allocation or free was lost.",
                                         "%s sampled allocations or frees were lost.", n_lost),
                               count),
              _ ("Freed blocks may show as alive. Give --memory a larger number of bytes."));
}

static void
check_peak (const Report *report, guint n_heaps)
{
  const WickProfile *profile = report->profile;
  const WickMeasure *measure = profile->measure;

  if (measure->bias > NOTABLE_BIAS_SHARE * (double) measure->total.weight)
    add_item (report, TRUE,
              g_strdup (_ ("Few sampled blocks were alive at any one time, so the peak may be "
                           "much too high.")),
              _ ("Sample more often, as with --memory=16384."));
  if (n_heaps > 1)
    add_item (report, g_str_equal (measure->name, WICK_MEASURE_PEAK),
              g_strdup (_ ("Each process has its own peak, and “peak” is the sum of them.")),
              _ ("Choose one with --process."));
}

/* What a process has at its start is code, or was inherited by fork, so only growth counts. The
 * heap is taken at the high end of its margin of error. */
static double
get_bytes_outside_heap (const WickProfile *profile, const WickCounter *resident, double heap_bytes)
{
  return resident->max - resident->points[0].value - heap_bytes
         - 2 * sqrt (heap_bytes * profile->status.heap_interval);
}

static void
check_resident_memory (const Report *report, const double *heap_bytes)
{
  const WickProfile *profile = report->profile;
  const WickCounter *worst = NULL;
  double worst_bytes = NOTABLE_OUTSIDE_BYTES;

  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const WickCounter *counter = &profile->counters[i];
      const WickProcess *process = &profile->processes[counter->process];
      double outside = get_bytes_outside_heap (profile, counter, heap_bytes[counter->process]);

      if (wick_counter_is_resident_memory (counter) && process->has_allocator
          && process->allocator == WICK_ALLOCATOR_WRAPPED && !process->heap_is_filtered
          && outside >= MAX (worst_bytes, NOTABLE_OUTSIDE_SHARE * counter->max)
          && counter->max < 0x1p63)
        {
          worst = counter;
          worst_bytes = outside;
        }
    }
  if (worst == NULL)
    return;

  g_autofree char *resident = wick_format_bytes ((guint64) worst->max);
  g_autofree char *heap = wick_format_bytes ((guint64) heap_bytes[worst->process]);

  add_item (report, TRUE,
            g_strdup_printf (_ ("Much of the resident memory of “%s” did not come through malloc: "
                                "it reached %s, and the heap only %s."),
                             profile->processes[worst->process].name, resident, heap),
            _ ("The rest may be mapped with mmap, as a garbage collector does, or be gaps that "
               "the allocator has not given back."));
}

static void
clear_finding (gpointer finding)
{
  g_free (((WickHeapFinding *) finding)->finding);
}

GArray *
wick_check_heap (const WickProfile *profile)
{
  gboolean has_measures = wick_profile_find_measure (profile, WICK_MEASURE_LIVE) != WICK_NONE;
  Report report = { profile, g_array_new (FALSE, FALSE, sizeof (WickHeapFinding)),
                    wick_measure_is_of_heap (profile->measure)
                        || profile->status.heap_interval == 0 };
  g_autofree double *heap_bytes = wick_column_new0 (double, profile->n_processes);
  guint n_heaps = 0;

  g_array_set_clear_func (report.items, clear_finding);
  check_allocators (&report);
  if (profile->status.heap_interval == 0 || !has_measures)
    return report.items;
  for (guint32 i = 0; i < profile->n_counters; i++)
    if (wick_counter_is_heap_memory (&profile->counters[i]))
      {
        heap_bytes[profile->counters[i].process] = CLAMP (profile->counters[i].max, 0, 0x1p62);
        n_heaps++;
      }
  check_losses (&report);
  check_peak (&report, n_heaps);
  check_resident_memory (&report, heap_bytes);
  return report.items;
}
