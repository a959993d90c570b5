/* WickResults holds everything that the views need for one state of one profile. A document fills
 * in the inputs, and a worker computes the rest. */
#pragma once

#include "core/analysis/call-tree.h"
#include "core/analysis/search.h"
#include "core/analysis/trust.h"
#include "ui/model/state.h"

G_BEGIN_DECLS

typedef struct
{
  WickProfile *profile; /* Computing replaces it with the same file in the state's measure. */
  WickState *state;
  gboolean keep_state; /* This matters only if the profile is not the document's current one. */

  const WickTrust *trust; /* It lives as long as `profile`. */
  WickAnalysis *analysis;
  WickCallTree *tree;
  WickSearch *search; /* It is NULL if the state has no search. */
  guint32 part_hiding_all_samples;
} WickResults;

/* Runs in a thread. On entry `analysis` is the previous analysis or NULL, and `tree` is set if the
 * previous tree is still valid. The main thread is using that tree, so it is not touched. */
void wick_results_compute (gpointer results);
void wick_results_clear (WickResults *results);
void wick_results_free (gpointer results);

gboolean wick_states_give_same_tree (const WickState *a, const WickState *b);
gboolean wick_states_give_same_results (const WickState *a, const WickState *b);

G_END_DECLS
