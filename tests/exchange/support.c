#include "exchange/support.h"

WickProfile *
load_text (const char *text)
{
  g_autoptr (GBytes) bytes = g_bytes_new (text, strlen (text));
  g_autoptr (GError) error = NULL;
  WickProfile *profile = load_bytes (bytes, &error);

  g_assert_no_error (error);
  return profile;
}

WickProfile *
load_sample (const char *name)
{
  g_autofree char *path = fixture_sample_path (name);

  return path != NULL ? load_file (path) : NULL;
}

guint64
get_total_periods (WickProfile *profile, const char *function)
{
  return wick_profile_to_count (profile, fixture_function_total (profile, function).weight);
}

char *
make_random_fixture (GRand *rand)
{
  static const char *const frames[] = {
    "parse@parse.c:12", "parse@parse.c:40", "+peek@scan.h:3",
    "+next@scan.h:9",   "#load level",      "#Größe \"2\"",
    "libz.so.1!crc32",  "libc.so.6!memcpy", "Grid<int, 2>::at(int) const",
  };
  GString *text = g_string_new (NULL);

  for (int thread = g_rand_int_range (rand, 1, 4); thread > 0; thread--)
    {
      g_string_append_printf (text, "thread 'worker %d' %d %d\n", thread, 10 + thread,
                              thread / 2 + 1);
      for (int line = g_rand_int_range (rand, 1, 30); line > 0; line--)
        {
          g_string_append (text, "'main");
          for (int depth = g_rand_int_range (rand, 0, 8); depth > 0; depth--)
            g_string_append_printf (text, ";%s",
                                    frames[g_rand_int_range (rand, 0, G_N_ELEMENTS (frames))]);
          g_string_append_printf (text, "' %d at %d%s\n", g_rand_int_range (rand, 1, 9), 10 * line,
                                  g_rand_int_range (rand, 0, 4) == 0 ? " off" : "");
        }
    }
  return g_string_free (text, FALSE);
}

GPtrArray *
new_side (void)
{
  return g_ptr_array_new_with_free_func (g_object_unref);
}

GPtrArray *
add_run (GPtrArray *side, WickProfile *profile)
{
  g_ptr_array_add (side, wick_analysis_new (profile, NULL, NULL));
  g_object_unref (profile);
  return side;
}

WickComparison *
compare_sides (GPtrArray *before, GPtrArray *after, gboolean as_shares)
{
  WickComparisonOptions options = { .as_shares = as_shares, .run_noise = WICK_DEFAULT_RUN_NOISE };
  g_autoptr (GError) error = NULL;
  WickComparison *comparison = wick_comparison_new (before, after, &options, &error);

  g_assert_no_error (error);
  g_ptr_array_unref (before);
  g_ptr_array_unref (after);
  return comparison;
}

WickComparison *
compare (WickProfile *before, WickProfile *after, gboolean as_shares)
{
  return compare_sides (add_run (new_side (), before), add_run (new_side (), after), as_shares);
}

const WickDeltaRow *
get_row (WickComparison *comparison, guint index)
{
  g_assert_cmpuint (index, <, comparison->rows->len);
  return &g_array_index (comparison->rows, WickDeltaRow, index);
}

gboolean
trips (WickComparison *comparison, double share)
{
  for (guint i = 0; i < comparison->rows->len; i++)
    if (wick_delta_row_find_excess (get_row (comparison, i), share) != NULL)
      return TRUE;
  return FALSE;
}
