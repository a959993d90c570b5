/* The options that commands share, and loading with them. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/load.h"

typedef struct _WickCliOptions WickCliOptions;

/* Adds FILE..., the symbol options and, if asked, --measure and the filters to `context`. */
WickCliOptions *wick_cli_options_new (GOptionContext *context, gboolean with_filters);
void wick_cli_options_free (WickCliOptions *options);

/* After parsing: the files named, or else wick.cpuprofile. */
const char *const *wick_cli_options_get_paths (WickCliOptions *options);
gboolean wick_cli_options_has_paths (WickCliOptions *options);
const WickLoadOptions *wick_cli_options_get_load_options (WickCliOptions *options);

/* Which of a profile's problems to print on stderr. */
typedef enum
{
  WICK_WARN_OF_NOTHING,
  WICK_WARN_OF_READING, /* no samples, a damaged file, missing binaries, lost samples */
  WICK_WARN_OF_TOTALS,  /* all, but of cut stacks and missing names only if a filter reads them */
  WICK_WARN_OF_ALL,     /* each that `wick info` marks, with its advice */
} WickWarnings;

/* Loads with progress on a terminal, and gives the profile in the measure that was asked for. */
WickProfile *wick_cli_load (WickCliOptions *options, const char *const *paths,
                            WickWarnings warnings, GError **error);
/* Fails if a thread, marker or function that the options name is not in the profile. */
WickFilter *wick_cli_make_filter (WickCliOptions *options, WickProfile *profile, GError **error);
/* Both of those, for the files named. */
WickAnalysis *wick_cli_analyze (WickCliOptions *options, WickWarnings warnings, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickCliOptions, wick_cli_options_free)
