/* Tells a run that reached its end from one that crashed, was killed or lost its last part.
 *
 * A process that did not end says little alone: shells, test drivers and servers kill children on
 * purpose, or leave them running. So the program that was started always counts, and a child counts
 * only where it matters to the result. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

/* A process that did not end and is the program that was started, or a child with more than half
 * of the samples. WICK_NONE if there is none. One that was running when the flight recorder saved
 * the profile does not count. */
guint32 wick_find_unended_process (const WickProfile *profile);

/* Why the run may hold less than all of its work, as a translated sentence, or NULL. `others` are
 * the WickAnalysis that it is compared with. They show which children normally end. */
char *wick_explain_unfinished_run (WickAnalysis *run, GPtrArray *others);

G_END_DECLS
