#include "ui/model/results.h"

#include "render/flame-graph.h"
#include "ui/model/filter-parts.h"

#define TRUST_KEY "wick-trust"

/* The report depends only on the profile, so it is computed once and kept with it. */
static const WickTrust *
get_trust (WickProfile *profile)
{
  if (g_object_get_data (G_OBJECT (profile), TRUST_KEY) == NULL)
    g_object_set_data_full (G_OBJECT (profile), TRUST_KEY, wick_trust_new (profile),
                            (GDestroyNotify) wick_trust_free);
  return g_object_get_data (G_OBJECT (profile), TRUST_KEY);
}

static void
compute_tree (WickResults *results)
{
  g_autoptr (WickAnalysis) previous = results->analysis;
  g_autoptr (WickProfile) given = results->profile;
  const WickState *state = results->state;

  results->profile = wick_profile_with_measure (given, wick_state_get_measure (state, given));
  results->analysis =
      previous != NULL && results->profile == given
              && wick_filter_equal (state->filter, wick_analysis_get_filter (previous))
          ? g_object_ref (previous)
          : wick_analysis_new (results->profile, state->filter, previous);
  results->tree = state->inverted ? wick_call_tree_new_inverted (results->analysis)
                                  : wick_call_tree_new (results->analysis);
  if (state->inverted)
    wick_flame_warm_up (results->tree);
}

void
wick_results_compute (gpointer data)
{
  WickResults *results = data;

  if (results->tree == NULL)
    compute_tree (results);
  results->trust = get_trust (results->profile);
  if (*results->state->search != '\0')
    results->search = wick_search_new (results->analysis, results->state->search);
  if (wick_analysis_get_total (results->analysis).weight == 0)
    results->part_hiding_all_samples =
        wick_analysis_find_part_hiding_all_samples (results->analysis);
}

void
wick_results_clear (WickResults *results)
{
  g_clear_pointer (&results->search, wick_search_free);
  g_clear_pointer (&results->state, wick_state_free);
  g_clear_object (&results->tree);
  g_clear_object (&results->analysis);
  g_clear_object (&results->profile);
}

void
wick_results_free (gpointer results)
{
  wick_results_clear (results);
  g_free (results);
}

gboolean
wick_states_give_same_tree (const WickState *a, const WickState *b)
{
  return a->measure == b->measure && a->inverted == b->inverted
         && wick_filter_equal (a->filter, b->filter);
}

gboolean
wick_states_give_same_results (const WickState *a, const WickState *b)
{
  return wick_states_give_same_tree (a, b) && g_str_equal (a->search, b->search);
}
