/* What holds for every format that is JSON. */
#include "core/formats/common/json-parse.h"
#include "exchange/fuzz/targets.h"
#include "import/support.h"

static GBytes *(*const seeds[]) (void) = { seed_v8, seed_trace, seed_speedscope, seed_gecko,
                                           seed_firefox };

static void
test_saved_any_way (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (seeds); i++)
    {
      g_autoptr (GBytes) plain = seeds[i]();
      g_autoptr (WickProfile) profile = load_seed (g_bytes_ref (plain));
      g_autoptr (WickProfile) unzipped = load_seed (gzip_bytes (plain));
      g_autoptr (GString) text = g_string_new ("\xef\xbb\xbf\n\r\n ");
      g_autoptr (WickProfile) spaced = NULL;
      g_autofree char *folded = fold_exactly (profile, NULL);

      g_string_append_len (text, g_bytes_get_data (plain, NULL), g_bytes_get_size (plain));
      g_string_replace (text, "{\"", "{\r\n\t\"", 0);
      spaced = load_text (text->str);
      assert_text (fold_exactly (unzipped, NULL), folded);
      assert_text (fold_exactly (spaced, NULL), folded);
    }
}

static void
test_cut_is_never_silent (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (seeds); i++)
    {
      g_autoptr (GBytes) whole = seeds[i]();
      const char *text = g_bytes_get_data (whole, NULL);

      for (gsize size = 1; size < g_bytes_get_size (whole) - 1; size++)
        {
          g_autoptr (GBytes) cut = g_bytes_new (text, size);
          g_autoptr (GError) error = NULL;
          g_autoptr (WickProfile) profile = load_bytes (cut, &error);

          if (profile != NULL)
            g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_CUT_OFF), ==, 1);
          else
            assert_contains (error->message, "cut off");
        }
    }
}

/* Damage to random bytes seldom gets past the parser. Here the JSON stays valid, and each number in
 * turn becomes something else. */
static void
test_wrong_values (void)
{
  static const char *const values[] = { "0",    "1",     "2",    "-1", "-7", "4294967295", "0.5",
                                        "1e30", "-1e30", "null", "[]", "{}", "\"x\"",      "[[]]" };
  g_autoptr (GRegex) number = g_regex_new ("[[,:](-?[0-9.]+)(?=[],}])", 0, 0, NULL);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  guint n_loaded = 0, n_refused = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (seeds); i++)
    {
      g_autoptr (GBytes) seed = seeds[i]();
      g_autofree char *text = g_strndup (g_bytes_get_data (seed, NULL), g_bytes_get_size (seed));
      g_autoptr (GMatchInfo) match = NULL;
      int start, end;

      for (g_regex_match (number, text, 0, &match); g_match_info_matches (match);
           g_match_info_next (match, NULL))
        for (gsize v = 0; v < G_N_ELEMENTS (values); v++)
          if (g_match_info_fetch_pos (match, 1, &start, &end)
              && (g_test_thorough () || g_rand_int_range (rand, 0, 5) == 0))
            {
              g_autofree char *changed =
                  g_strdup_printf ("%.*s%s%s", start, text, values[v], text + end);

              if (fuzz_run (&(FuzzTarget){ 0 }, (const guint8 *) changed, strlen (changed)))
                n_loaded++;
              else
                n_refused++;
            }
    }
  g_assert_cmpuint (n_loaded, >, 100);
  g_assert_cmpuint (n_refused, >, 100);
}

static void
test_refusals (void)
{
  assert_refused ("{'name':'package'}", WICK_ERROR_FOREIGN, "This is JSON, but");
  assert_refused ("[]", WICK_ERROR_FOREIGN, "This is JSON, but");
  assert_refused ("[{'ph':'i','ts':1},\n{'ph':'i','ts':1,5}]", WICK_ERROR_CORRUPT,
                  "Trace events: The JSON is invalid at line 2, column 18");
  assert_refused ("[{'ph':'i','ts':1}] [{'ph':'i','ts':2}]", WICK_ERROR_CORRUPT, "invalid");
  assert_refused ("{'nodes':[{'callFrame':{", WICK_ERROR_CORRUPT,
                  "V8 CPU profile: The JSON is cut off at byte 24");
}

static void
test_nesting_limit (void)
{
  /* The outermost list and its event are two levels. */
  g_autofree char *open = g_strnfill (WICK_JSON_MAX_DEPTH - 2, '[');
  g_autofree char *close = g_strnfill (WICK_JSON_MAX_DEPTH - 2, ']');
  g_autofree char *deeper = g_strconcat ("[{'ph':'i','ts':1,'x':[", open, NULL);
  g_autoptr (WickProfile) profile = load_json ("[{'ph':'i','ts':1,'x':%s%s}]", open, close);

  g_assert_cmpuint (profile->n_markers, ==, 1);
  assert_refused (deeper, WICK_ERROR_LIMIT, "nested deeper than the limit of 10000");
}

static void
test_numbers_are_exact (void)
{
  const struct
  {
    const char *us;
    guint64 ns;
  } cases[] = {
    { "127", 127000 },
    { "128", 128000 },
    { "1.5e3", 1500000 },
    { "15E-3", 15 },
    { "0.0014999", 1 },
    { "0.0015", 2 },
    { "'2.5'", 2500 },
    { "1e+2", 100000 },
    { "0.33333333333333333333333333333", 333 },
    { "1e-400", 0 },
    { "1790000000123456.789", G_GUINT64_CONSTANT (1790000000123456789) },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (WickProfile) profile = load_json ("[{'ph':'X','ts':-3,'dur':%s}]", cases[i].us);

      g_assert_cmpuint (profile->total.weight, ==, cases[i].ns);
    }
  assert_refused ("[{'ph':'X','ts':1e400,'dur':1}]", WICK_ERROR_LIMIT, "past the limit");
  assert_refused ("[{'ph':'X','ts':1,'dur':99999999999999999999999}]", WICK_ERROR_LIMIT, "limit");
}

static void
test_names_stay_text (void)
{
  g_autofree char *long_name = g_strnfill (70000, 'x');
  g_autoptr (WickProfile) profile = load_json (
      "[{'ph':'X','ts':0,'dur':1,'name':'a\\u0000b\\n\\ud83d\\ude00'},"
      "{'ph':'X','ts':1,'dur':1,'name':'c\xe9'},{'ph':'X','ts':2,'dur':1,'name':'d\\ud800\\\\u'},"
      "{'ph':'X','ts':3,'dur':1,'name':'%s'}]",
      long_name);

  g_assert_cmpuint (get_total_periods (profile, "a\xef\xbf\xbd"
                                                "b\n\xf0\x9f\x98\x80"),
                    ==, 1000);
  g_assert_cmpuint (get_total_periods (profile, "c\xef\xbf\xbd"), ==, 1000);
  g_assert_cmpuint (get_total_periods (profile, long_name), ==, 1000);
  g_assert_cmpuint (profile->total.weight, ==, 4000);
}

static void
test_folded_is_not_json (void)
{
  g_autoptr (WickProfile) bracket = load_text ("[unknown];f 2\n");
  g_autoptr (WickProfile) brace = load_text ("{main};f 2\n");

  assert_folds_to (bracket, "[unknown];f 2\n");
  assert_folds_to (brace, "{main};f 2\n");
}

typedef struct
{
  GCancellable *cancellable;
  double fraction, cancel_at;
} Watcher;

static void
watch (const char *stage, double fraction, gpointer data)
{
  Watcher *watcher = data;

  g_assert_cmpfloat (fraction, >=, watcher->fraction);
  watcher->fraction = fraction;
  if (fraction > watcher->cancel_at)
    g_cancellable_cancel (watcher->cancellable);
}

static void
test_cancel (void)
{
  g_autoptr (GString) text = g_string_new ("[");
  g_autoptr (GBytes) bytes = NULL;

  for (int i = 0; i < 30000; i++)
    append_item (text, "{'ph':'X','name':'f','ts':%d,'dur':1}", i);
  bytes = make_json (text->str);
  /* Once while parsing, and once while reading. */
  for (int i = 0; i < 2; i++)
    {
      g_autoptr (GCancellable) cancellable = g_cancellable_new ();
      Watcher watcher = { cancellable, 0, i * 0.45 };
      WickLoadOptions options = { .progress = watch, .progress_data = &watcher };
      g_autoptr (GError) error = NULL;

      g_assert_null (wick_load_bytes (bytes, "test", &options, cancellable, &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
      g_assert_cmpfloat (watcher.fraction, <, watcher.cancel_at + 0.15);
    }
}

void
add_json_tests (void)
{
  g_test_add_func ("/json/saved-any-way", test_saved_any_way);
  g_test_add_func ("/json/cut-is-never-silent", test_cut_is_never_silent);
  g_test_add_func ("/json/wrong-values", test_wrong_values);
  g_test_add_func ("/json/refusals", test_refusals);
  g_test_add_func ("/json/nesting-limit", test_nesting_limit);
  g_test_add_func ("/json/numbers-are-exact", test_numbers_are_exact);
  g_test_add_func ("/json/names-stay-text", test_names_stay_text);
  g_test_add_func ("/json/folded-is-not-json", test_folded_is_not_json);
  g_test_add_func ("/json/cancel", test_cancel);
}
