#include "support/fixture.h"

#include "core/analysis/functions.h"
#include "core/profile/builder.h"

#include <math.h>
#include <stdlib.h>

typedef struct
{
  WickProfileBuilder *builder;
  GHashTable *threads;   /* index by name */
  GHashTable *processes; /* index by pid */
  guint32 thread, process;
  gint64 now_ns;
} Fixture;

static gint64
parse_ms (const char *word)
{
  return llround (g_ascii_strtod (word, NULL) * FIXTURE_MS);
}

static guint32
add_frame (WickProfileBuilder *builder, char *text)
{
  WickFrame frame = { .inlined = *text == '+' };
  char *name = text + frame.inlined;
  char *bang = strchr (name, '!'), *at = strchr (name, '@');
  g_autofree char *path = NULL;
  WickFunction function = { 0 };

  if (*text == '#')
    return wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_LABEL, text + 1);
  if (g_str_equal (text, "[truncated]"))
    return wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_TRUNCATED, NULL);

  if (at != NULL && strchr (at, ':') != NULL)
    {
      char *colon = strrchr (at, ':');

      *at = *colon = '\0';
      frame.file = function.file = at + 1;
      frame.line = strtoul (colon + 1, NULL, 10);
    }
  if (bang != NULL)
    {
      path = g_strdup_printf ("/usr/lib/%.*s", (int) (bang - name), name);
      name = bang + 1;
    }
  function.name = name;
  function.kind = g_str_has_prefix (name, "0x") ? WICK_FUNCTION_UNNAMED : WICK_FUNCTION_CODE;
  function.module = wick_profile_builder_add_module (
      builder, &(WickModule){ .path = path != NULL ? path : "/opt/app", .is_program = !path });
  frame.function = wick_profile_builder_add_function (builder, &function);
  return wick_profile_builder_add_frame (builder, &frame);
}

static guint32
add_stack (WickProfileBuilder *builder, const char *text)
{
  g_autofree char *copy = g_strdup (text);
  guint32 stack = WICK_NONE;
  char *rest = NULL;

  for (char *frame = strtok_r (copy, ";", &rest); frame; frame = strtok_r (NULL, ";", &rest))
    stack = wick_profile_builder_add_stack (builder, stack, add_frame (builder, frame));
  return stack;
}

static void
choose_thread (Fixture *fixture, const char *name, guint32 tid, guint32 pid)
{
  const char *const argv[] = { "/opt/app", NULL };
  WickProcess process = { pid, 0, "app", argv, "/opt", .ended = TRUE };
  gpointer index;

  if (!g_hash_table_lookup_extended (fixture->processes, GUINT_TO_POINTER (pid), NULL, &index))
    {
      index = GUINT_TO_POINTER (wick_profile_builder_add_process (fixture->builder, &process));
      g_hash_table_insert (fixture->processes, GUINT_TO_POINTER (pid), index);
    }
  fixture->process = GPOINTER_TO_UINT (index);

  if (!g_hash_table_lookup_extended (fixture->threads, name, NULL, &index) || tid != 0)
    {
      WickThread thread = {
        .process = fixture->process,
        .tid = tid != 0 ? tid : g_hash_table_size (fixture->threads) + 1,
        .name = name,
      };

      index = GUINT_TO_POINTER (wick_profile_builder_add_thread (fixture->builder, &thread));
      g_hash_table_insert (fixture->threads, g_strdup (name), index);
    }
  fixture->thread = GPOINTER_TO_UINT (index);
}

static void
add_marker (Fixture *fixture, char **words, int n_words, gboolean is_span)
{
  int text = is_span ? 4 : 3;
  WickMarker marker = {
    .kind = is_span ? WICK_MARKER_SPAN : WICK_MARKER_INSTANT,
    .name =
        wick_profile_builder_add_marker_name (fixture->builder, g_strdelimit (words[1], "+", ' ')),
    .start_ns = parse_ms (words[2]),
    .end_ns = parse_ms (words[text - 1]),
    .text = words[text],
    .thread = fixture->thread,
    .stack = n_words > text + 1 ? add_stack (fixture->builder, words[text + 1]) : WICK_NONE,
  };

  wick_profile_builder_add_marker (fixture->builder, &marker);
}

static void
add_samples (Fixture *fixture, char **words, int n_words)
{
  WickSample sample = {
    .stack = add_stack (fixture->builder, words[0]),
    .thread = fixture->thread,
    .amount = { FIXTURE_MS, 1 },
    .off_cpu = g_str_equal (words[n_words - 1], "off"),
  };

  if (n_words >= 4)
    fixture->now_ns = parse_ms (words[3]);
  if (sample.off_cpu)
    wick_profile_builder_set_clock (fixture->builder, WICK_CLOCK_WALL, FIXTURE_MS);
  for (guint64 left = g_ascii_strtoull (words[1], NULL, 10); left > 0; left--)
    {
      sample.time_ns = fixture->now_ns;
      wick_profile_builder_add_sample (fixture->builder, &sample);
      fixture->now_ns += FIXTURE_MS;
    }
}

static void
add_line (Fixture *fixture, char **words, int n_words)
{
  gboolean has_times = TRUE;

  g_assert_cmpint (n_words, >=, 2);
  if (g_str_equal (words[0], "thread"))
    {
      choose_thread (fixture, words[1], n_words > 2 ? strtoul (words[2], NULL, 10) : 0,
                     n_words > 3 ? strtoul (words[3], NULL, 10) : 1);
      return;
    }
  if (fixture->thread == WICK_NONE)
    choose_thread (fixture, "main", 1, 1);

  if (g_str_equal (words[0], "span") && n_words >= 4)
    add_marker (fixture, words, n_words, TRUE);
  else if (g_str_equal (words[0], "instant") && n_words >= 3)
    add_marker (fixture, words, n_words, FALSE);
  else if (g_str_equal (words[0], "counter") && n_words == 4)
    wick_profile_builder_add_counter_point (
        fixture->builder,
        wick_profile_builder_add_counter (fixture->builder, fixture->process,
                                          g_strdelimit (words[1], "+", ' ')),
        parse_ms (words[2]), g_ascii_strtod (words[3], NULL));
  else
    {
      add_samples (fixture, words, n_words);
      has_times = n_words >= 4;
    }
  if (has_times)
    wick_profile_builder_add_time_range (fixture->builder, 0, 0, 0);
}

WickProfile *
fixture_profile (const char *text)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (GHashTable) threads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) processes = g_hash_table_new (NULL, NULL);
  g_autoptr (GError) error = NULL;
  g_autofree char *copy = g_strdup (text);
  Fixture fixture = { builder, threads, processes, WICK_NONE, WICK_NONE, 0 };
  WickProfile *profile;
  char *rest = NULL;

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, FIXTURE_MS);
  for (char *line = strtok_r (copy, "\n", &rest); line; line = strtok_r (NULL, "\n", &rest))
    {
      /* The empty quotes keep a leading label from being read as a comment. */
      g_autofree char *quoted = g_strconcat ("''", g_strchug (line), NULL);
      g_auto (GStrv) words = NULL;
      int n_words;

      g_shell_parse_argv (quoted, &n_words, &words, &error);
      g_assert_no_error (error);
      add_line (&fixture, words, n_words);
    }
  profile = wick_profile_builder_finish (builder, &error);
  g_assert_no_error (error);
  return profile;
}

guint32
fixture_function (WickProfile *profile, const char *name)
{
  for (guint32 i = 0; i < profile->n_functions; i++)
    if (g_str_equal (profile->functions[i].name, name)
        || g_str_equal (profile->functions[i].short_name, name))
      return i;
  g_error ("The profile has no function %s", name);
}

static gboolean
append_folded_line (gpointer stack, gpointer periods, gpointer text)
{
  g_string_append_printf (text, "%s %zu\n", (char *) stack, GPOINTER_TO_SIZE (periods));
  return FALSE;
}

static int
compare_stacks (gconstpointer a, gconstpointer b, gpointer data)
{
  return strcmp (a, b);
}

char *
fixture_fold (WickProfile *profile)
{
  g_autoptr (GTree) lines = g_tree_new_full (compare_stacks, NULL, g_free, NULL);
  GString *text = g_string_new (NULL);

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      GString *line = g_string_new (NULL);
      gsize periods = wick_profile_to_count (profile, sample.amount.weight);

      for (guint32 s = sample.stack; s != WICK_NONE; s = profile->stack_parent[s])
        {
          if (s != sample.stack)
            g_string_prepend_c (line, ';');
          g_string_prepend (line, profile->functions[profile->stack_function[s]].name);
        }
      periods += GPOINTER_TO_SIZE (g_tree_lookup (lines, line->str));
      g_tree_insert (lines, g_string_free (line, FALSE), GSIZE_TO_POINTER (periods));
    }
  g_tree_foreach (lines, append_folded_line, text);
  return g_string_free (text, FALSE);
}

WickAmount
fixture_function_total (WickProfile *profile, const char *name)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GArray) rows = wick_list_functions (analysis);
  guint32 function = fixture_function (profile, name);

  for (guint i = 0; i < rows->len; i++)
    if (g_array_index (rows, WickFunctionRow, i).function == function)
      return g_array_index (rows, WickFunctionRow, i).total;
  return (WickAmount){ 0 };
}

guint
fixture_count_notices (const WickProfile *profile, WickNoticeKind kind)
{
  guint count = 0;

  for (guint32 i = 0; i < profile->n_notices; i++)
    count += profile->notices[i].kind == kind;
  return count;
}
