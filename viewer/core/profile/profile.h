/* A loaded profile. It never changes, so any thread may read its fields without locking.
 *
 *   sample ─► stack ─► frame ─► function ─► module
 *     │        ▲ │parent
 *     │        └─┘
 *     └─► thread ─► process
 *
 * A profile has one measure, which says what the weights of its samples mean. Each other measure of
 * the file is another profile with the same rows, in which only the amounts differ. So an index, a
 * filter or a path of functions holds for all of them.
 *
 * Rows refer to each other by index. Times count from the start of the profile. Strings are valid
 * UTF-8, may hold control characters, live as long as the profile, and are interned: within one
 * profile, equal strings other than marker texts are the same pointer.
 */
#pragma once

#include <gio/gio.h>

#include "core/profile/storage.h"

G_BEGIN_DECLS

#define WICK_MAX_MEASURES 257 /* of one file */

#define WICK_TYPE_PROFILE (wick_profile_get_type ())
G_DECLARE_FINAL_TYPE (WickProfile, wick_profile, WICK, PROFILE, GObject)

struct _WickProfile
{
  GObject parent_instance;

  const WickMeasure *measure; /* one of `measures` */
  const WickMeasure *measures;
  guint32 n_measures;
  guint32 default_measure; /* the one that the file opens with */

  /* How the samples were taken, whichever measure is chosen. */
  WickClock clock;
  guint64 period_ns;   /* never 0; the shortest, if several were merged */
  gboolean has_period; /* FALSE if the file names no sampling period in time */
  gboolean has_mixed_rates;
  gboolean has_times;
  gboolean is_one_cpuprofile; /* that holds a recording, and not a converted profile */
  gboolean has_states;        /* some process has */
  gboolean complete;          /* no notice says cut off, damaged or unsealed */
  gint64 duration_ns;         /* every time is at least 0 and below this; 0 without times */
  gint64 origin_ns;           /* what the file's own clock read at time 0 */
  guint64 start_unix_ns;      /* 0 if unknown */
  WickRecordingStatus status;

  /* In the profile's measure. */
  WickAmount total;
  WickAmount taken_on_cpu; /* the samples on the CPU, without `[start-up]` and `[not recorded]` */
  guint64 off_cpu_ns;
  gint64 longest_wait_ns; /* of one wait or span; 0 without times */

  guint32 n_processes, n_threads, n_modules, n_functions, n_frames;
  const WickProcess *processes;
  const WickThread *threads;
  const WickModule *modules;
  const WickFunction *functions; /* some may be in no sample */
  const WickFrame *frames;

  /* A prefix tree: a stack is its innermost frame and the stack of its caller. Stacks are
   * numbered depth first, and not as the builder numbered them. */
  guint32 n_stacks;
  const guint32 *stack_parent; /* a lower index, or WICK_NONE */
  const guint32 *stack_frame;
  const guint32 *stack_function;
  guint32 not_mine_stack; /* `[other code]` alone: where "only my code" puts stacks with none */

  /* The tips are the stacks that have samples in any measure, in ascending order. Sums are kept by
   * tip, since there are far fewer tips than stacks. */
  guint32 n_tips;
  const guint32 *tip_stack;

  /* By time. wick_profile_get_sample() puts a row together. */
  guint32 n_samples, n_sample_kinds;
  const gint64 *sample_time_ns;
  const WickAllocation *sample_allocation; /* NULL if no sample is an allocation */
  const guint32 *sample_stack;
  const guint32 *sample_tip;
  const guint32 *sample_kind;
  const WickSampleKind *sample_kinds;
  guint32 n_waits;
  const WickWait *waits;

  guint32 n_markers, n_summed_spans, n_marker_names, n_counters, n_notices;
  const WickMarker *markers; /* by start, the longer one first */
  const WickSummedSpans *summed_spans;
  const char *const *marker_names;
  const WickCounter *counters;
  const WickNotice *notices;

  WickProfileStorage *storage; /* private */
};

static inline WickSample
wick_profile_get_sample (const WickProfile *profile, guint32 index)
{
  const WickSampleKind *kind = &profile->sample_kinds[profile->sample_kind[index]];

  return (WickSample){ profile->sample_time_ns[index],
                       profile->sample_stack[index],
                       kind->thread,
                       kind->amount,
                       kind->off_cpu,
                       kind->state,
                       .wait = kind->wait,
                       .is_span = kind->is_span };
}

/* NULL if it is in no module. */
static inline const char *
wick_function_get_module_name (const WickProfile *profile, const WickFunction *function)
{
  return function->module != WICK_NONE ? profile->modules[function->module].name : NULL;
}

/* The index of the measure with that name, or WICK_NONE. */
guint32 wick_profile_find_measure (const WickProfile *profile, const char *name);
/* Whether the file holds both sides of a comparison, as two measures. */
static inline gboolean
wick_profile_has_sides (const WickProfile *profile)
{
  return wick_profile_find_measure (profile, WICK_MEASURE_BEFORE) != WICK_NONE
         && wick_profile_find_measure (profile, WICK_MEASURE_AFTER) != WICK_NONE;
}

/* The same file in another of its measures, as a new reference. It shares the samples and stacks,
 * so this is fast enough for the main thread. */
WickProfile *wick_profile_with_measure (WickProfile *profile, guint32 measure);
/* The same by name. The error lists the file's measures. */
WickProfile *wick_profile_with_named_measure (WickProfile *profile, const char *name,
                                              GError **error);
/* For the builder: fills in everything that depends on the measure. */
void wick_profile_apply_measure (WickProfile *profile, guint32 measure);

static inline guint32
wick_profile_get_measure_index (const WickProfile *profile)
{
  return profile->measure - profile->measures;
}

/* The amounts of a sample, one for each of the file's measures. */
static inline const WickAmount *
wick_profile_get_sample_amounts (const WickProfile *profile, guint32 sample)
{
  return wick_profile_storage_get_amounts (profile->storage, profile->sample_kind[sample]);
}

/* Whether the sample is a wait, even if the profile's measure is not time. */
static inline gboolean
wick_profile_sample_is_off_cpu (const WickProfile *profile, guint32 sample)
{
  return g_array_index (profile->storage->sample_kinds, WickSampleKind,
                        profile->sample_kind[sample])
      .off_cpu;
}

/* Whether the sample is a span, even if the profile's measure is not time. */
static inline gboolean
wick_profile_sample_is_span (const WickProfile *profile, guint32 sample)
{
  return g_array_index (profile->storage->sample_kinds, WickSampleKind,
                        profile->sample_kind[sample])
      .is_span;
}

/* Whether the sample counts only in the measure `blocking`. Such samples of one thread overlap
 * if several threads waited for it. */
static inline gboolean
wick_profile_sample_is_blocking (const WickProfile *profile, guint32 sample)
{
  return profile->waits[profile->sample_kinds[profile->sample_kind[sample]].wait].is_blocking;
}

static inline gboolean
wick_profile_sample_is_allocation (const WickProfile *profile, guint32 sample)
{
  return profile->sample_kinds[profile->sample_kind[sample]].is_allocation;
}

/* If so, a range can weigh more than the whole: it counts what was not freed by its own end. */
static inline gboolean
wick_profile_measures_live_blocks (const WickProfile *profile)
{
  return profile->sample_allocation != NULL && profile->has_times
         && g_str_equal (profile->measure->name, WICK_MEASURE_LIVE);
}

/* Whether the two are one loaded file, perhaps in different measures. */
static inline gboolean
wick_profile_has_same_rows (const WickProfile *a, const WickProfile *b)
{
  return a->storage == b->storage;
}

/* wick_measure_to_count() and wick_measure_format() in the profile's measure. */
guint64 wick_profile_to_count (const WickProfile *profile, guint64 weight);
char *wick_format_weight (const WickProfile *profile, guint64 weight);

/* Whether that count is a number of periods, which is what "samples" means wherever a user reads
 * it. If not, as for bytes, show no number of samples. */
gboolean wick_profile_counts_samples (const WickProfile *profile);
char *wick_format_samples (const WickProfile *profile, guint64 weight);
/* How much of the profile a filter lets through: `1,647 samples`, `312 of 1,647 samples`, or
 * `2.10 MiB of 12.5 MiB of alloc_space`. */
char *wick_describe_part_of_total (const WickProfile *profile, guint64 weight);

/* The first sample at or after that time, or n_samples. */
guint32 wick_profile_find_sample (const WickProfile *profile, gint64 time_ns);
guint32 wick_profile_find_marker_name (const WickProfile *profile, const char *name);

/* Indexes of rows, in time order. The first call of each builds its index, on any thread. */
const guint32 *wick_profile_get_thread_samples (WickProfile *profile, guint32 thread,
                                                guint32 *n_samples);
const guint32 *wick_profile_get_named_markers (WickProfile *profile, guint32 name,
                                               guint32 *n_markers);
/* For each function, its place in alphabetical order. */
const guint32 *wick_profile_get_function_ranks (WickProfile *profile);

G_END_DECLS
