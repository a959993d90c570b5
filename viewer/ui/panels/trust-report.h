/* The trust report as widgets. */
#pragma once

#include <gtk/gtk.h>

#include "core/analysis/trust.h"

G_BEGIN_DECLS

/* Replaces the children of `grid` with a row for each item. */
void wick_trust_report_fill (GtkGrid *grid, const WickTrust *trust);
/* The problem to put in a banner, or NULL. */
const WickTrustItem *wick_trust_find_problem (const WickTrust *trust);

G_END_DECLS
