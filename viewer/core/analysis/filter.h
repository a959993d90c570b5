/* Which samples count, and how their stacks are reshaped. A plain value: copy it for undo.
 * Its indexes belong to one profile. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

/* The examples transform a;b;c;b;d, given b. */
typedef enum
{
  WICK_TRANSFORM_FOCUS_FUNCTION,     /* b;c;b;d, and stacks without b go */
  WICK_TRANSFORM_MERGE_FUNCTION,     /* a;c;d; a stack of nothing but b stays b */
  WICK_TRANSFORM_COLLAPSE_SUBTREE,   /* a;b */
  WICK_TRANSFORM_COLLAPSE_RECURSION, /* a;b;d */
  WICK_TRANSFORM_DROP_FUNCTION,      /* stacks with b go */
  /* Calls within a module fold into the function by which it was entered. */
  WICK_TRANSFORM_COLLAPSE_LIBRARY,
  /* Given the path a,b,c: c;b;d, and stacks that start otherwise go. */
  WICK_TRANSFORM_FOCUS_SUBTREE,
  /* Given the path d,b of an inverted tree: a;b;c;b, and stacks that end otherwise go. */
  WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE,
  /* Only stacks with a function whose full or short name matches stay, whole; or those go. */
  WICK_TRANSFORM_FOCUS_MATCHING,
  WICK_TRANSFORM_DROP_MATCHING,
} WickTransformKind;

typedef struct
{
  WickTransformKind kind;
  guint32 target; /* the function; the module for COLLAPSE_LIBRARY; the last one of a path */
  GArray *path;   /* of guint32 functions, for the two FOCUS_*SUBTREE */
  gboolean path_is_own_code; /* it was taken with only_my_code, so it leaves other code out */
  GRegex *regex;             /* for the two *_MATCHING */
} WickTransform;

typedef struct
{
  GArray *threads;   /* of guint32; empty for all */
  GArray *processes; /* the same; a thread must pass both lists */
  gint64
      from_ns; /* from_ns <= time < to_ns, and waits are cut; G_MININT64 and G_MAXINT64 for all */
  gint64 to_ns;
  guint32 during;        /* a marker name: only samples inside its spans, on their threads */
  GArray *transforms;    /* of WickTransform, applied in order; removing one frees it */
  gboolean only_my_code; /* after the transforms, only own code and labels stay */
} WickFilter;

/* Lets everything through. */
WickFilter *wick_filter_new (void);
WickFilter *wick_filter_copy (const WickFilter *filter);
void wick_filter_free (WickFilter *filter);

gboolean wick_filter_has_range (const WickFilter *filter);
/* Whether it names threads or processes. */
gboolean wick_filter_limits_threads (const WickFilter *filter);
gboolean wick_filter_is_empty (const WickFilter *filter);
gboolean wick_filter_equal (const WickFilter *a, const WickFilter *b);
gboolean wick_filter_same_threads (const WickFilter *a, const WickFilter *b);
/* The halves of wick_filter_equal(): threads, range and marker; transforms and only_my_code. */
gboolean wick_filter_same_samples (const WickFilter *a, const WickFilter *b);
gboolean wick_filter_same_shape (const WickFilter *a, const WickFilter *b);

void wick_filter_add_transform (WickFilter *filter, WickTransformKind kind, guint32 target);
/* `path` is as wick_call_tree_get_path() gives it, and is copied. */
void wick_filter_add_path_transform (WickFilter *filter, WickTransformKind kind, GArray *path);
void wick_filter_add_regex_transform (WickFilter *filter, WickTransformKind kind, GRegex *regex);

/* A few translated words for a breadcrumb: `Focus physics`. */
char *wick_transform_describe (const WickTransform *transform, const WickProfile *profile);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickFilter, wick_filter_free)

/* The weight of the whole sample while the filter's range is chosen. That is its own, with one
 * exception: in a range, `live` also counts the blocks that were freed only after its end. */
static inline guint64
wick_filter_get_sample_weight (const WickFilter *filter, const WickProfile *profile, guint32 sample)
{
  guint64 weight = profile->sample_kinds[profile->sample_kind[sample]].amount.weight;
  gint64 time_ns = profile->sample_time_ns[sample];

  return weight == 0 && filter->to_ns < profile->duration_ns && time_ns >= filter->from_ns
                 && time_ns < filter->to_ns && wick_profile_measures_live_blocks (profile)
                 && profile->sample_allocation[sample].lifetime_ns >= filter->to_ns - time_ns
             ? profile->sample_allocation[sample].n_bytes
             : weight;
}

G_END_DECLS
