/* The parts of `wick report`. */
#pragma once

#include "cli/output.h"
#include "core/analysis/analysis.h"
#include "core/formats/load.h"

typedef struct
{
  WickAnalysis *analysis;
  WickProfile *profile;
  WickAmount total;
  WickJsonStream *json; /* an open object to add members to, or NULL to print text */
  guint max_rows;       /* of a table */
  double min_share;     /* of a node in a tree */
  gboolean full_names;
  GPtrArray *namesake_places; /* for each function */
  const WickLoadOptions *load_options;
} WickReport;

void wick_report_functions (const WickReport *report);
void wick_report_library_calls (const WickReport *report);
void wick_report_tree (const WickReport *report, gboolean inverted);
void wick_report_markers (const WickReport *report);
/* Replaces the analysis with the one whose waits are to be listed. Fails if there is none. */
gboolean wick_report_choose_waits (WickAnalysis **analysis, GError **error);
void wick_report_waits (const WickReport *report);
/* The functions that `name` may mean, as WickFunctionRow, and their annotated source. */
GArray *wick_report_find_functions (WickAnalysis *analysis, const char *name);
void wick_report_lines (const WickReport *report, GArray *functions);
/* Lists the options that would show more of this profile. */
void wick_report_suggest_others (const WickReport *report);
/* A report of its own, with no other part. */
gboolean wick_report_explain (WickAnalysis *analysis, const char *marker, gboolean as_json,
                              GError **error);

/* Cells for a table. */
char *wick_report_format_share (const WickReport *report, WickAmount amount);
/* The column of margins is empty, heading and all, for a measure that has none. */
const char *wick_report_get_margin_heading (const WickReport *report);
char *wick_report_format_margin (const WickReport *report, WickAmount amount);
char *wick_report_format_name (const WickReport *report, guint32 function);
char *wick_report_format_module (const WickReport *report, guint32 function);
/* Says so if a table of `n_rows` was cut to `max_rows`. */
void wick_report_print_rest (const WickReport *report, guint n_rows);

/* JSON members. An amount is KEY, in periods for time and else in the unit, and KEY_margin, as a
 * share of the whole or null if it is unknown. */
void wick_report_add_function (const WickReport *report, guint32 function);
void wick_report_add_amount (const WickReport *report, const char *key, WickAmount amount);
