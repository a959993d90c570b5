/* Why the slowest spans of a marker take longer than typical ones. docs/comparing.md has the
 * method. Times are means for one span. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/analysis/blame.h"
#include "core/analysis/span-waits.h"

typedef struct
{
  double blocked_ns;
  double queued_ns; /* waiting for a CPU */
} WickWaitTimes;

typedef struct
{
  guint32 n_spans, n_typical, n_slow;
  guint32 slowest; /* a marker */
  double typical_ns;
  double slow_ns;
  gboolean is_of_one_span;    /* that is `slowest`, whatever its length */
  gboolean has_outliers;      /* if not, the slowest are not much slower than the rest */
  gboolean tells_waits_apart; /* if not, the next two are not to be shown */
  WickWaitTimes typical_waits, slow_waits;
  /* Of WickCause: those beyond noise first, then by extra time that is not in step. */
  GArray *causes;
  GArray *waits;        /* of WickSpanWait: those that make the slow spans slow */
  WickProfile *profile; /* holds what they point to */
  WickProfile *joined;  /* holds the functions */
} WickExplanation;

/* Takes the spans of that name on the threads and within the range of the analysis, and its
 * transforms. Spans are lengths of time, so this always works in the file's default measure.
 * Fails if there are too few. */
WickExplanation *wick_explanation_new (WickAnalysis *analysis, guint32 marker_name, GError **error);
/* Compares one span with the typical ones of its name in the whole run: those on its own thread, or
 * on all threads if that has too few. */
WickExplanation *wick_explanation_new_for_span (WickAnalysis *analysis, guint32 span,
                                                GError **error);
void wick_explanation_free (WickExplanation *explanation);

/* Translated sentences. The details are empty if there is nothing to add. */
char *wick_explanation_describe (const WickExplanation *explanation);
const char *wick_cause_get_name (const WickCause *cause);
char *wick_cause_describe (const WickCause *cause);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickExplanation, wick_explanation_free)
