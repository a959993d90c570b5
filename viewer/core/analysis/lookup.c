#include "core/analysis/lookup.h"

guint32
wick_find_thread_sample (WickProfile *profile, guint32 thread, gint64 time_ns)
{
  guint32 first = 0, end;
  const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &end);

  while (first < end)
    {
      guint32 middle = first + (end - first) / 2;

      if (profile->sample_time_ns[samples[middle]] < time_ns)
        first = middle + 1;
      else
        end = middle;
    }
  return first;
}

guint32
wick_find_thread_samples_end (WickProfile *profile, guint32 thread, gint64 time_ns)
{
  guint32 n_samples, end = wick_find_thread_sample (profile, thread, time_ns);
  const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &n_samples);
  gboolean may_last = profile->threads[thread].off_cpu_ns > 0
                      || (end < n_samples && wick_profile_sample_is_span (profile, samples[end]));

  for (guint32 at = end; at < n_samples && may_last; at++)
    {
      WickSample sample = wick_profile_get_sample (profile, samples[at]);
      gboolean is_in_order = wick_sample_lasts (&sample)
                             && !wick_profile_sample_is_blocking (profile, samples[at])
                             && sample.amount.weight > 0;
      gint64 reach_ns = is_in_order ? (gint64) sample.amount.weight : profile->longest_wait_ns;

      if (sample.time_ns - reach_ns >= time_ns)
        break;
      if (wick_sample_lasts (&sample))
        end = at + 1;
    }
  return end;
}

void
wick_unfold_sample (WickAnalysis *analysis, guint32 sample, GArray *stacks)
{
  WickStackMap map = wick_analysis_get_stacks (analysis);
  guint32 leaf = map.tip_leaf[wick_analysis_get_profile (analysis)->sample_tip[sample]];
  guint depth = 0;

  for (guint32 stack = leaf; stack != WICK_NONE; stack = map.parent[stack])
    depth++;
  g_array_set_size (stacks, depth);
  for (guint32 stack = leaf; stack != WICK_NONE; stack = map.parent[stack])
    g_array_index (stacks, guint32, --depth) = stack;
}

/* The node after this one in a depth-first walk, or WICK_NONE. */
static guint32
walk (WickCallTree *tree, guint32 node, gboolean descend)
{
  guint32 next = WICK_NONE;

  if (node == WICK_ROOT_NODE || (descend && !wick_call_tree_is_inverted (tree)))
    next = wick_call_tree_get_first_child (tree, node);
  for (; next == WICK_NONE && node != WICK_ROOT_NODE; node = wick_call_tree_get_parent (tree, node))
    next = wick_call_tree_get_next_sibling (tree, node);
  return next;
}

GArray *
wick_find_matching_nodes (WickCallTree *tree, const guint8 *matches, guint64 min_weight)
{
  GArray *nodes = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 node = walk (tree, WICK_ROOT_NODE, TRUE); node != WICK_NONE;)
    {
      gboolean heavy = wick_call_tree_get_total (tree, node).weight >= min_weight;

      if (heavy && matches[wick_call_tree_get_function (tree, node)])
        g_array_append_val (nodes, node);
      node = walk (tree, node, heavy);
    }
  wick_call_tree_sort_nodes (tree, nodes);
  return nodes;
}

guint32
wick_count_counter_points (const WickCounter *counter, gint64 time_ns)
{
  guint32 first = 0, end = counter->n_points;

  while (first < end)
    {
      guint32 middle = first + (end - first) / 2;

      if (counter->points[middle].time_ns <= time_ns)
        first = middle + 1;
      else
        end = middle;
    }
  return first;
}
