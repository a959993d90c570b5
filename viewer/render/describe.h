/* Translated tooltips. They are plain text: the first line is the title, a line with a tab is a key
 * and its value, an empty line is a gap, and any other line is a remark. */
#pragma once

#include "core/analysis/call-tree.h"
#include "core/analysis/marker-lanes.h"

G_BEGIN_DECLS

/* Each of these adds a line, with control characters escaped; the `take` ones free the text. */
void wick_tip_add_line (GString *tip, const char *text);
void wick_tip_take_row (GString *tip, const char *key, char *value);
/* A row with the number of samples, unless the measure has no such number. */
void wick_tip_add_samples (GString *tip, const WickProfile *profile, WickAmount amount);
void wick_tip_add_thread (GString *tip, const WickProfile *profile, guint32 thread);
/* The innermost functions of a transformed stack. */
void wick_tip_add_stack (GString *tip, WickAnalysis *analysis, guint32 stack);
/* The title and the whereabouts of a function. */
GString *wick_tip_new_for_function (const WickProfile *profile, guint32 function, gboolean inlined);

/* `physics.c:16`, or NULL without a file. */
char *wick_describe_place (const char *file, guint32 line);
/* `game · physics.c:12 · inlined`; empty if nothing is known. */
char *wick_describe_whereabouts (const WickProfile *profile, guint32 function, gboolean inlined);
/* `48.2% ± 2.4`, or `48.2% ± ≥2.4` if the margin is a lower bound */
char *wick_describe_share (const WickProfile *profile, WickAmount part, WickAmount whole);
/* `912 ms · 48.2% ± 2.4`, and then `or more` if the margin is a lower bound */
char *wick_describe_amount (const WickProfile *profile, WickAmount part, WickAmount whole);
/* A moment, in seconds with as many decimals as tell moments `step_ns` apart: `0.70 s`. */
char *wick_describe_time (double time_ns, double step_ns);
/* `0.70–0.91 s` */
char *wick_describe_range (gint64 from_ns, gint64 to_ns);
/* The thread's name, or its id if it has none. */
char *wick_describe_thread (const WickProfile *profile, guint32 thread);

char *wick_describe_function (WickAnalysis *analysis, guint32 function, gboolean inlined,
                              WickAmount total, WickAmount self);
char *wick_describe_node (WickCallTree *tree, guint32 node);
char *wick_describe_marker (const WickMarkerLanes *lanes, guint32 marker);
/* What a thread was doing in a sample that the transforms keep. */
char *wick_describe_moment (WickAnalysis *analysis, guint32 sample, gint64 time_ns);
/* NULL before the counter's first value. */
char *wick_describe_counter (const WickCounter *counter, gint64 time_ns);
/* Plain text, with the unit if the counter has one. */
char *wick_describe_counter_value (const WickCounter *counter, double value);

G_END_DECLS
