/* The memory behind a profile. All measures of one file share it. Private to this folder. */
#pragma once

#include "core/profile/rows.h"
#include "core/util/columns.h"

typedef struct
{
  GStringChunk *strings;
  GPtrArray *blocks; /* argument vectors and counters' points */
  GArray *processes, *modules, *functions, *frames, *measures;
  GArray *markers, *summed_spans, *marker_names, *counters, *notices, *waits;
  guint32 *stack_parent, *stack_frame, *stack_function, *tip_stack;
  gint64 *sample_time_ns;
  WickAllocation *sample_allocation;
  guint32 *sample_stack, *sample_tip, *sample_kind;

  /* Each profile copies these two and fills in the amounts of its own measure. */
  GArray *threads, *sample_kinds;
  GArray *kind_amounts; /* for each kind of sample, a WickAmount for each measure */
  guint32 *kind_uses;   /* how many samples are of each kind */

  /* See attachments.h. Both may be NULL. */
  GHashTable *sources;
  GBytes *view;

  /* Made on first use. */
  WickGroups *thread_samples;
  WickGroups *named_markers;
  guint32 *function_ranks;
} WickProfileStorage;

/* Shared with g_atomic_rc_box_acquire(). */
WickProfileStorage *wick_profile_storage_new (void);
void wick_profile_storage_unref (WickProfileStorage *storage);

/* The amounts of one sample of that kind, in the order of the measures. */
static inline const WickAmount *
wick_profile_storage_get_amounts (const WickProfileStorage *storage, guint32 kind)
{
  return &g_array_index (storage->kind_amounts, WickAmount, (gsize) kind * storage->measures->len);
}
