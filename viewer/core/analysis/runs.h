/* Several runs laid over one another, so that a function or a node can be looked up in each. */
#pragma once

#include "core/analysis/call-tree.h"
#include "core/analysis/noise.h"

typedef struct _WickRuns WickRuns;

/* `analyses` are WickAnalysis, of any profiles. */
WickRuns *wick_runs_new (GPtrArray *analyses, GError **error);
void wick_runs_free (WickRuns *runs);
/* Whether the run may weigh nothing, because that means that nothing leaked. Its whole then counts
 * as the least that one sample stands for. */
gboolean wick_run_may_be_empty (WickAnalysis *run);

/* Of all runs together. The functions and nodes below are those of this tree. */
WickCallTree *wick_runs_get_tree (WickRuns *runs);

/* Each fills in one observation for each run. Its `n_taken` is the number of independent stacks
 * that would give the same precision, which for a long wait is far more than were taken. */
void wick_runs_observe_self (WickRuns *runs, guint32 function, WickObservation *observations);
void wick_runs_observe_total (WickRuns *runs, guint32 function, WickObservation *observations);
void wick_runs_observe_node (WickRuns *runs, guint32 node, WickObservation *observations);
