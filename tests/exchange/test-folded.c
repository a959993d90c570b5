#include "exchange/support.h"

static void
test_samples (void)
{
  g_autoptr (WickProfile) simple = load_sample ("simple-crlf.txt");
  g_autoptr (WickProfile) recursive = simple != NULL ? load_sample ("recursion.txt") : NULL;

  if (simple == NULL || recursive == NULL)
    return;
  assert_folds_to (simple, "a;b 5\na;b;c 5\na;b;d 4\n");
  g_assert_cmpuint (recursive->total.n_taken, ==, 10);
  g_assert_cmpuint (get_total_periods (recursive, "a"), ==, 9);
  g_assert_false (simple->has_period);
}

static void
test_saved_any_way (void)
{
  const char *const texts[] = {
    "main;do it 2 3\nmain 4\n",
    "main;do it 2 3\r\nmain 4\r\n",
    "main;do it 2 3\rmain 4\r",
    "\xef\xbb\xbfmain;do it 2 3\nmain 4",
    "\xef\xbb\xbf# run 12\n\n  \nmain;do it 2 3\n\n# main;old 7\nmain 4\n\n",
    "  main; do it 2\t3  \nmain;   4\n",
    "main;do it 2 1\nmain 4.0\nmain;do it 2 2.00\nmain;never 0\n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (GBytes) plain = g_bytes_new (texts[i], strlen (texts[i]));
      g_autoptr (GBytes) zipped = gzip_bytes (plain);
      g_autoptr (WickProfile) profile = load_text (texts[i]);
      g_autoptr (WickProfile) unzipped = load_bytes (zipped, NULL);

      assert_folds_to (profile, "main 4\nmain;do it 2 3\n");
      assert_folds_to (unzipped, "main 4\nmain;do it 2 3\n");
      g_assert_cmpuint (profile->n_notices, ==, 0);
    }
}

static void
test_only_mangled_names_change (void)
{
  g_autoptr (WickProfile) profile = load_text ("_ZN1a1bEv.cold;_ZN1a1cEv@plt 1\n"
                                               "load (a.part.1.py:3);puts@plt 2\n"
                                               "main.cold;run node_modules/@vue/b.js 3\n");

  assert_folds_to (profile, "a::b();a::c()@plt 1\n"
                            "load (a.part.1.py:3);puts@plt 2\n"
                            "main.cold;run node_modules/@vue/b.js 3\n");
}

static void
test_fractions (void)
{
  g_autoptr (WickProfile) profile = load_text ("a 1.5\na 0.25\n");

  g_assert_cmpuint (profile->total.weight, ==, 7 * WICK_NOMINAL_PERIOD_NS / 4);
}

static void
test_bad_line_is_reported (void)
{
  const char *const lines[] = { "a;b", "a;b -1", "a;b 1,234", "a;b 1e3", "12" };

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_autofree char *text = g_strdup_printf ("a 1\r\n\r\n# note\r\n%s\r\nb 2\r\n", lines[i]);
      g_autoptr (WickProfile) profile = load_text (text);

      assert_folds_to (profile, "a 1\nb 2\n");
      g_assert_false (profile->complete);
      assert_contains (profile->notices[0].message, "line 4");
      assert_contains (profile->notices[0].message, lines[i]);
    }
}

static void
test_refusals (void)
{
  const struct
  {
    const char *text;
    WickError code;
  } cases[] = {
    { "Dear reader,\nthis is a letter of 2024\nand no profile.\n", WICK_ERROR_FOREIGN },
    { "1\n2\n3\n", WICK_ERROR_FOREIGN },
    { "a 1\nb 99999999999999\n", WICK_ERROR_LIMIT },
    { "a 4000000000000\nb 4000000000000\n", WICK_ERROR_LIMIT },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GBytes) bytes = g_bytes_new (cases[i].text, strlen (cases[i].text));
      g_autoptr (GError) error = NULL;

      g_assert_null (load_bytes (bytes, &error));
      g_assert_error (error, WICK_ERROR, (int) cases[i].code);
    }
}

static void
test_names (void)
{
  g_autoptr (WickProfile) profile = load_text ("_ZN4GridIiE4fillEi 1\n 2\n[truncated];f 3\n");
  const WickFunction *fill =
      &profile->functions[fixture_function (profile, "Grid<int>::fill(int)")];

  g_assert_cmpstr (fill->short_name, ==, "Grid<…>::fill");
  g_assert_cmpuint (get_total_periods (profile, "[no stack]"), ==, 2);
  g_assert_cmpint (profile->functions[fixture_function (profile, "[truncated]")].kind, ==,
                   WICK_FUNCTION_TRUNCATED);
}

static void
test_round_trip (void)
{
  for (guint32 seed = 0; seed < 50; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autofree char *text = make_random_fixture (rand);
      g_autoptr (WickProfile) profile = fixture_profile (text);
      g_autoptr (GBytes) bytes = export_profile (profile, "folded");
      g_autoptr (WickProfile) read = load_bytes (bytes, NULL);
      g_autofree char *folded = fixture_fold (profile);

      assert_folds_to (read, folded);
    }
}

static void
test_two_counts (void)
{
  for (guint32 seed = 0; seed < 50; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GString) both = g_string_new (NULL);
      GString *sides[2] = { g_string_new (NULL), g_string_new (NULL) };
      g_autoptr (WickProfile) file = NULL;

      for (int i = g_rand_int_range (rand, 1, 30); i >= 0; i--)
        {
          g_autofree char *stack = i > 0 ? g_strdup_printf ("main;step %d", i) : g_strdup ("");
          int counts[2] = { g_rand_int_range (rand, i == 0, 4),
                            g_rand_int_range (rand, i == 0, 4) };

          g_string_append_printf (both, "%s %d %d\n", stack, counts[0], counts[1]);
          for (int side = 0; side < 2; side++)
            g_string_append_printf (sides[side], "%s %d\nnone 0\n", stack, counts[side]);
        }
      file = load_text (both->str);
      g_assert_true (wick_profile_has_sides (file));
      g_assert_cmpuint (file->n_notices, ==, 0);
      for (int side = 0; side < 2; side++)
        {
          g_autoptr (WickProfile) alone = load_text (sides[side]->str);
          g_autoptr (WickProfile) read =
              wick_profile_with_named_measure (file, side == 0 ? "before" : "after", NULL);
          g_autoptr (GBytes) expected = export_profile (alone, "folded");
          g_autoptr (GBytes) actual = export_profile (read, "folded");

          g_assert_true (g_bytes_equal (actual, expected));
          g_string_free (sides[side], TRUE);
        }
    }
}

static void
test_names_that_end_in_numbers (void)
{
  g_autoptr (WickProfile) some = load_text ("main;worker 1 30\nmain 5\n");
  g_autoptr (WickProfile) all = load_text ("main;worker 1 30\nmain;worker 2 40\n");

  assert_folds_to (some, "main 5\nmain;worker 1 30\n");
  g_assert_cmpuint (some->n_notices, ==, 0);
  assert_folds_to (all, "main;worker 1 30\nmain;worker 2 40\n");
  assert_contains (all->notices[0].message, "line 2 has only one or repeats a stack");
}

/* Two builds differ in their hashes. The other names only look like Rust's. */
static void
test_half_demangled_rust (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("a;demo::run::h0123456789abcdef 1\n"
                 "a;demo::run::hfedcba9876543210.llvm.123 2\n"
                 "b;app`Vec$LT$T$GT$::push::h0123456789abcdef 1\n"
                 "c;Box$LT$T$GT$::new 1\n"
                 "d;Outer$Inner::hash;a..b::h0123;ns::h0123456789abcdefg 1\n");

  assert_folds_to (profile, "a;demo::run 3\nb;app`Vec<T>::push 1\nc;Box<T>::new 1\n"
                            "d;Outer$Inner::hash;a..b::h0123;ns::h0123456789abcdefg 1\n");
}

static void
test_hashes_and_exponents (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("# note; 3\n#<Class:A>#run;a 10\n#b;c 2\nmain 1.5e+06\n");

  g_assert_cmpuint (wick_profile_to_count (profile, profile->total.weight), ==, 1500012);
  g_assert_cmpuint (profile->n_notices, ==, 0);
}

void
add_folded_tests (void)
{
  g_test_add_func ("/folded/hashes-and-exponents", test_hashes_and_exponents);
  g_test_add_func ("/folded/samples", test_samples);
  g_test_add_func ("/folded/saved-any-way", test_saved_any_way);
  g_test_add_func ("/folded/only-mangled-names-change", test_only_mangled_names_change);
  g_test_add_func ("/folded/fractions", test_fractions);
  g_test_add_func ("/folded/bad-line-is-reported", test_bad_line_is_reported);
  g_test_add_func ("/folded/refusals", test_refusals);
  g_test_add_func ("/folded/names", test_names);
  g_test_add_func ("/folded/two-counts", test_two_counts);
  g_test_add_func ("/folded/names-that-end-in-numbers", test_names_that_end_in_numbers);
  g_test_add_func ("/folded/half-demangled-rust", test_half_demangled_rust);
  g_test_add_func ("/folded/round-trip", test_round_trip);
}
