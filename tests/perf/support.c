#include "perf/support.h"

WickProfile *
load_perf_file (PerfFile *file)
{
  g_autoptr (GBytes) bytes = perf_file_finish (file);
  g_autoptr (GError) error = NULL;
  WickProfile *profile = load_bytes (bytes, &error);

  g_assert_no_error (error);
  return profile;
}

void
install_workload (const char *leaf, const char *path)
{
  g_autofree char *built =
      g_strdup_printf ("%s/tests/perf/perf-workload-%s", g_getenv ("WICK_TEST_BUILD_ROOT"), leaf);
  g_autoptr (GBytes) bytes = read_file_bytes (built);

  g_assert_true (g_file_set_contents_full (
      path, g_bytes_get_data (bytes, NULL), (gssize) g_bytes_get_size (bytes),
      G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0755, NULL));
}

GHashTable *
new_weights (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

void
add_weight (GHashTable *weights, const char *stack, guint64 weight)
{
  weight += GPOINTER_TO_SIZE (g_hash_table_lookup (weights, stack));
  g_hash_table_insert (weights, g_strdup (stack), GSIZE_TO_POINTER (weight));
}

char *
join_weights (GHashTable *weights)
{
  g_autoptr (GList) stacks = g_list_sort (g_hash_table_get_keys (weights), (GCompareFunc) strcmp);
  GString *text = g_string_new (NULL);

  for (GList *at = stacks; at != NULL; at = at->next)
    g_string_append_printf (text, "%s %zu\n", (char *) at->data,
                            GPOINTER_TO_SIZE (g_hash_table_lookup (weights, at->data)));
  return g_string_free (text, FALSE);
}

static GHashTable *
weigh_stacks (WickProfile *loaded, const char *measure)
{
  GHashTable *weights = new_weights ();
  guint32 index = 0;

  while (index < loaded->n_measures && !g_str_equal (loaded->measures[index].name, measure))
    index++;
  if (index == loaded->n_measures)
    return weights;

  g_autoptr (WickProfile) profile = wick_profile_with_measure (loaded, index);
  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      const WickThread *thread = &profile->threads[sample.thread];
      g_autoptr (GString) frames = g_string_new (NULL);
      g_autofree char *stack = NULL;

      for (guint32 at = sample.stack; at != WICK_NONE; at = profile->stack_parent[at])
        g_string_prepend_c (
            g_string_prepend (frames, profile->functions[profile->stack_function[at]].name), ';');
      stack = g_strdup_printf ("%s %u%s", thread->name, thread->tid, frames->str);
      if (sample.amount.weight > 0)
        add_weight (weights, stack, sample.amount.weight);
    }
  return weights;
}

char *
fold_threads (WickProfile *profile, const char *measure)
{
  g_autoptr (GHashTable) weights = weigh_stacks (profile, measure);

  return join_weights (weights);
}

guint64
sum_matching (WickProfile *profile, const char *measure, const char *pattern)
{
  g_autoptr (GHashTable) weights = weigh_stacks (profile, measure);
  gpointer stack, weight;
  GHashTableIter iter;
  guint64 sum = 0;

  g_hash_table_iter_init (&iter, weights);
  while (g_hash_table_iter_next (&iter, &stack, &weight))
    sum += g_regex_match_simple (pattern, stack, 0, 0) ? GPOINTER_TO_SIZE (weight) : 0;
  return sum;
}
