/* What commands print. Control characters in messages and tables are escaped. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/common/json-stream.h"
#include "core/profile/profile.h"

/* Prints `wick: MESSAGE` on stderr. */
void wick_cli_warn (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Prints the error and returns the exit status for it: misuse for G_OPTION_ERROR, else failure. */
int wick_cli_fail (const GError *error);
/* Prints the message with a pointer to --help, and returns WICK_EXIT_MISUSE. */
int wick_cli_misuse (const char *format, ...) G_GNUC_PRINTF (1, 2);

/* Aligned columns on stdout. */
typedef struct _WickTable WickTable;

/* `alignments` has an `l` or `r` for each column, and as many headings follow. */
WickTable *wick_table_new (const char *alignments, ...);
/* For each column a string, which the table frees, or NULL. */
void wick_table_take_row (WickTable *table, ...);
void wick_table_print (WickTable *table);
void wick_table_free (WickTable *table);

/* An object on stdout, open for members. Ending frees it, and exits if it cannot be written. */
WickJsonStream *wick_cli_begin_json (void);
void wick_cli_end_json (WickJsonStream *json);
/* measure and unit. */
void wick_cli_add_measure (WickJsonStream *json, const WickMeasure *measure);
/* Those, and period_us, period_ns, clock, samples, stacks_taken and margins_are_lower_bounds. */
void wick_cli_add_totals (WickJsonStream *json, const WickProfile *profile, WickAmount total);
/* The samples in each state; nothing if the profile has no states. */
void wick_cli_add_states (WickJsonStream *json, WickAnalysis *analysis);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickTable, wick_table_free)
