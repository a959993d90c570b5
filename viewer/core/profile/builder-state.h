/* A profile while it is being built. The fields are private to this folder. */
#pragma once

#include "core/profile/profile.h"
#include "core/util/interner.h"

#define WICK_MAX_SAMPLES 200000000u
#define WICK_MAX_STACKS 50000000u
#define WICK_MAX_FRAMES 20000000u /* and functions */
#define WICK_MAX_EVENTS 50000000u /* markers and counter values, each */
#define WICK_MAX_THREADS 1000000u /* and processes, modules and counters, each */
#define WICK_MAX_WAITS 20000000u
#define WICK_MAX_NS (G_GINT64_CONSTANT (1) << 62) /* any time, and the total weight */

#define WICK_RECENT_KINDS 1024

/* See wick_profile_builder_defer_stacks(). */
typedef guint32 *(*WickStackMaker) (gpointer data, guint32 *n_numbers);

typedef struct
{
  WickProfile *profile; /* its counts of stacks and samples are kept current */
  WickProfileStorage *rows;
  GError *error;

  GHashTable *strings;
  WickInterner modules, functions, frames, marker_names, counters, waits;
  /* A frame that is only its function needs no key in `frames`. Both hold a frame plus one. */
  GArray *bare_frames;  /* by function */
  GArray *keyed_frames; /* by the number of the key */

  /* The key of a kind is its thread, state and wait, followed by its amounts. */
  WickInterner sample_kinds;
  guint32 recent_kinds[WICK_RECENT_KINDS]; /* by thread */
  guint32 n_amounts;                       /* of each sample */
  WickAmount totals[WICK_MAX_MEASURES];
  gboolean is_dropped[WICK_MAX_MEASURES];

  /* A stack that directly follows its parent is found there. Only the others are looked up. */
  WickInterner branches;
  GArray *branch_stacks;

  WickStackMaker make_stacks;
  gpointer make_stacks_data;
  GDestroyNotify free_make_stacks_data;
  guint32 *stack_map; /* from what samples and markers hold to the final stack */
  guint32 stack_map_length;
  gboolean has_sample_without_stack;
  guint32 no_stack; /* for those */

  guint32 stack_capacity, sample_capacity;
  GPtrArray *counter_points; /* a GArray for each counter */
  guint32 n_counter_points;
  guint32 default_thread;
  gint64 start_ns, end_ns;
  gint64 unix_offset_ns; /* 0 if unknown */
} WickProfileBuilder;

/* The steps of finishing. The first two share no rows, so they can run side by side. */
void wick_order_times (WickProfileBuilder *builder);
void wick_number_stacks (WickProfileBuilder *builder);
void wick_assign_stacks (WickProfileBuilder *builder);
/* Follows wick_order_times(). */
void wick_list_measures (WickProfileBuilder *builder);
