/* What the threads waited for, by kind and object. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

typedef struct
{
  WickWaitKind kind;
  const char *object; /* the profile's; may be empty */
} WickWaitTarget;

typedef struct
{
  WickWaitTarget target;
  WickAmount total;
} WickWaitRow;

typedef struct
{
  guint32 stack; /* after the transforms */
  WickAmount total;
} WickWaitStackRow;

/* `lock`, `condition` and so on; not translated, since JSON has them. */
const char *wick_wait_kind_get_name (WickWaitKind kind);
/* The same for people. */
const char *wick_wait_kind_get_title (WickWaitKind kind);

/* `lock ledger_lock`, or only the kind if there is no object; with control characters escaped. */
char *wick_wait_target_describe (WickWaitTarget target);

/* Whether the file has the measure `wait`. */
gboolean wick_profile_has_waits (const WickProfile *profile);

/* For a kind of sample that is off the CPU. */
static inline WickWaitTarget
wick_get_wait_target (const WickProfile *profile, const WickSampleKind *kind)
{
  const WickWait *wait = &profile->waits[kind->wait];

  return (WickWaitTarget){ kind->state == WICK_SAMPLE_STATE_QUEUED ? WICK_WAITS_FOR_CPU
                                                                   : wait->kind,
                           wait->object };
}

static inline gboolean
wick_wait_target_equal (WickWaitTarget a, WickWaitTarget b)
{
  return a.kind == b.kind && a.object == b.object;
}

/* The same filter in the measure in which waits are listed: `blocking` if that is chosen, and
 * otherwise `wait`. Returns a new reference, or NULL if the profile has no waits. */
WickAnalysis *wick_analysis_of_waits (WickAnalysis *analysis);

/* These take such an analysis, and return rows with the largest total first. The totals of the
 * WickWaitRow add up to that of the analysis. */
GArray *wick_list_waits (WickAnalysis *waits);
/* WickWaitStackRow, one for each path of functions. */
GArray *wick_list_wait_stacks (WickAnalysis *waits, WickWaitTarget target);

G_END_DECLS
