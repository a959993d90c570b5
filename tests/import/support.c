#include "import/support.h"

WickProfile *
load_seed (GBytes *bytes)
{
  g_autoptr (GError) error = NULL;
  WickProfile *profile = load_bytes (bytes, &error);

  g_assert_no_error (error);
  g_bytes_unref (bytes);
  return profile;
}

WickProfile *
load_json (const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return load_seed (make_json (text));
}

void
assert_refused (const char *text, WickError code, const char *message)
{
  g_autoptr (GBytes) bytes = make_json (text);
  g_autoptr (GError) error = NULL;

  g_test_message ("%.200s", text);
  g_assert_null (load_bytes (bytes, &error));
  assert_contains (error->message, message);
  g_assert_error (error, WICK_ERROR, (int) code);
}

static GTree *
new_sums (void)
{
  return g_tree_new_full ((GCompareDataFunc) (GCallback) strcmp, NULL, g_free, NULL);
}

static void
add_to_sum (GTree *sums, const char *stack, guint64 weight)
{
  gsize sum = GPOINTER_TO_SIZE (g_tree_lookup (sums, stack)) + weight;

  if (weight > 0)
    g_tree_insert (sums, g_strdup (stack), GSIZE_TO_POINTER (sum));
}

static char *
print_sums (GTree *sums)
{
  GString *text = g_string_new (NULL);

  for (GTreeNode *node = g_tree_node_first (sums); node != NULL; node = g_tree_node_next (node))
    g_string_append_printf (text, "%s %zu\n", (char *) g_tree_node_key (node),
                            GPOINTER_TO_SIZE (g_tree_node_value (node)));
  return g_string_free (text, FALSE);
}

static char *
name_stack (WickProfile *profile, guint32 stack)
{
  GString *text = g_string_new (NULL);

  for (; stack != WICK_NONE; stack = profile->stack_parent[stack])
    g_string_prepend (g_string_prepend (text, text->len > 0 ? ";" : ""),
                      profile->functions[profile->stack_function[stack]].name);
  return g_string_free (text, FALSE);
}

char *
fold_exactly (WickProfile *file, const char *measure)
{
  g_autoptr (WickProfile) profile =
      wick_profile_with_named_measure (file, measure != NULL ? measure : file->measure->name, NULL);
  g_autoptr (GTree) sums = new_sums ();

  g_assert_nonnull (profile);
  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      g_autofree char *stack = name_stack (profile, sample.stack);

      add_to_sum (sums, stack, wick_measure_to_unit (profile->measure, sample.amount.weight));
    }
  return print_sums (sums);
}

char *
list_markers (WickProfile *profile)
{
  static const char *const kinds[] = { "instant", "span", "open" };
  GString *text = g_string_new (NULL);

  for (guint32 i = 0; i < profile->n_markers; i++)
    {
      const WickMarker *marker = &profile->markers[i];
      g_autofree char *stack = name_stack (profile, marker->stack);

      g_string_append_printf (
          text, "%u %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s%s%s%s%s\n",
          profile->threads[marker->thread].tid, profile->marker_names[marker->name],
          marker->start_ns, marker->end_ns, kinds[marker->kind], marker->text != NULL ? " " : "",
          marker->text != NULL ? marker->text : "", *stack ? " at " : "", stack);
    }
  return g_string_free (text, FALSE);
}

guint64
weigh_range (WickProfile *profile, gint64 from_ns, gint64 to_ns, const char *during)
{
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (WickAnalysis) analysis = NULL;

  filter->from_ns = from_ns;
  filter->to_ns = to_ns;
  if (during != NULL)
    filter->during = wick_profile_find_marker_name (profile, during);
  analysis = wick_analysis_new (profile, filter, NULL);
  return wick_analysis_get_total (analysis).weight;
}

GArray *
make_random_steps (GRand *rand)
{
  GArray *steps = g_array_new (FALSE, FALSE, sizeof (Step));
  /* Some start at a time since 1970, of which a double cannot hold the nanoseconds. */
  Step step = { .start_us = g_rand_boolean (rand) ? G_GINT64_CONSTANT (1790000000123457) : 0 };

  for (int n = g_rand_int_range (rand, 2, 60); n > 0; n--)
    {
      guint n_kept = g_rand_int_range (rand, 0, (int) step.depth + 1);

      step.depth = g_rand_int_range (rand, MAX ((int) n_kept, 1), MAX_DEPTH + 1);
      for (guint i = n_kept; i < step.depth; i++)
        step.functions[i] = g_rand_int_range (rand, 0, N_FUNCTIONS);
      step.start_us += step.duration_us;
      step.duration_us = g_rand_int_range (rand, 1, 3000);
      g_array_append_val (steps, step);
    }
  return steps;
}

char *
fold_steps (const GArray *steps, guint64 weight_per_us)
{
  g_autoptr (GTree) sums = new_sums ();

  for (guint i = 0; i < steps->len; i++)
    {
      const Step *step = &g_array_index (steps, Step, i);
      g_autoptr (GString) stack = g_string_new (NULL);

      for (guint level = 0; level < step->depth; level++)
        g_string_append_printf (stack, "%sf%u", level > 0 ? ";" : "", step->functions[level]);
      add_to_sum (sums, stack->str, step->duration_us * weight_per_us);
    }
  return print_sums (sums);
}

gint64
get_boundary_us (const GArray *steps, guint index)
{
  const Step *step = &g_array_index (steps, Step, MIN (index, steps->len - 1));

  return step->start_us + (index == steps->len ? step->duration_us : 0);
}

guint
count_shared_frames (const Step *a, const Step *b)
{
  guint n = 0;

  while (a != NULL && b != NULL && n < MIN (a->depth, b->depth)
         && a->functions[n] == b->functions[n])
    n++;
  return n;
}

GArray *
make_tree (const GArray *steps, GArray *leaves)
{
  GArray *nodes = g_array_new (FALSE, FALSE, sizeof (TreeNode));

  for (guint i = 0; i < steps->len; i++)
    {
      const Step *step = &g_array_index (steps, Step, i);
      int at = -1;

      for (guint level = 0; level < step->depth; level++)
        {
          TreeNode node = { at, step->functions[level] };

          for (at++; at < (int) nodes->len; at++)
            if (memcmp (&g_array_index (nodes, TreeNode, at), &node, sizeof node) == 0)
              break;
          if (at == (int) nodes->len)
            g_array_append_val (nodes, node);
        }
      g_array_append_val (leaves, at);
    }
  return nodes;
}

void
append_item (GString *text, const char *format, ...)
{
  va_list arguments;

  if (text->len > 0 && strchr ("[{", text->str[text->len - 1]) == NULL)
    g_string_append_c (text, ',');
  va_start (arguments, format);
  g_string_append_vprintf (text, format, arguments);
  va_end (arguments);
}
