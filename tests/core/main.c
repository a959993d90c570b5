#include "core/tests.h"

#include "core/analysis/activity.h"
#include "core/analysis/call-tree.h"
#include "core/analysis/marker-stats.h"
#include "core/analysis/trust.h"

WickProfile *
load_well (GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  WickProfile *profile = wick_load_bytes (bytes, "test", NULL, NULL, &error);

  g_assert_no_error (error);
  assert_sound (profile);
  return profile;
}

WickProfile *
load_start (GBytes *bytes, gsize size, GError **error)
{
  g_autoptr (GBytes) start = g_bytes_new (g_bytes_get_data (bytes, NULL), size);
  WickProfile *profile = wick_load_bytes (start, "test", NULL, NULL, error);

  if (profile != NULL)
    assert_sound (profile);
  return profile;
}

void
assert_sound (WickProfile *profile)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickCallTree) tree = wick_call_tree_new (analysis);
  g_autoptr (WickCallTree) inverted = wick_call_tree_new_inverted (analysis);
  gint64 last_ns = 0;

  for (guint32 i = 0; i < profile->n_stacks; i++)
    g_assert_cmpuint (profile->stack_parent[i] + 1, <=, i);
  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);

      g_assert_cmpint (sample.time_ns, >=, last_ns);
      g_assert_cmpuint (sample.stack, ==, profile->tip_stack[profile->sample_tip[i]]);
      g_assert_cmpuint (sample.thread, <, profile->n_threads);
      last_ns = sample.time_ns;
    }
  g_assert_cmpint (last_ns, <, MAX (1, profile->duration_ns));
  for (guint32 i = 0; i < profile->n_markers; i++)
    {
      g_assert_cmpint (profile->markers[i].start_ns, >=, i ? profile->markers[i - 1].start_ns : 0);
      g_assert_cmpint (profile->markers[i].end_ns, <, profile->duration_ns);
    }

  g_assert_cmpuint (wick_call_tree_get_total (tree, WICK_ROOT_NODE).weight, ==,
                    profile->total.weight);
  g_assert_cmpuint (wick_call_tree_get_total (inverted, WICK_ROOT_NODE).weight, ==,
                    profile->total.weight);
  wick_trust_free (wick_trust_new (profile));
  g_array_unref (wick_list_marker_stats (profile, NULL));
  wick_activity_free (wick_activity_new (analysis, &(guint32){ 0 }, MIN (1, profile->n_threads), 0,
                                         profile->duration_ns, 10, WICK_NONE));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_profile_tests ();
  add_transform_tests ();
  add_naive_tests ();
  add_summary_tests ();
  add_measure_tests ();
  add_wait_tests ();
  add_blocking_tests ();
  add_gperftools_tests ();
  add_recording_tests ();
  add_load_tests ();
  return g_test_run ();
}
