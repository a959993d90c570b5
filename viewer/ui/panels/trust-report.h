/* Shows the trust report, which tells the user how reliable a profile is. */
#pragma once

#include <gtk/gtk.h>

#include "core/analysis/trust.h"

G_BEGIN_DECLS

/* Replaces the children of `grid` with a row for each item. */
void wick_trust_report_fill (GtkGrid *grid, const WickTrust *trust);
/* Returns the problem that the window shows in its banner, or NULL. */
const WickTrustItem *wick_trust_find_problem (const WickTrust *trust);

G_END_DECLS
