/* Finds functions by name, module or source file. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

typedef struct
{
  guint8 *matches; /* for each function of the profile */
  guint32 n_matches;
  WickAmount total; /* of the samples with a match anywhere in their stack */
} WickSearch;

/* See matcher.h for what `text` finds. */
WickSearch *wick_search_new (WickAnalysis *analysis, const char *text);
void wick_search_free (WickSearch *search);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickSearch, wick_search_free)

G_END_DECLS
