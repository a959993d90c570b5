/* Frames and names that a reader has to change, checked against the format's own tools. */
#include "exchange/support.h"
#include "support/command.h"

static void
put_varint (GString *out, guint64 number)
{
  for (; number > 127; number >>= 7)
    g_string_append_c (out, (char) (number | 128));
  g_string_append_c (out, (char) number);
}

static GString *
put_number (GString *out, guint field, guint64 number)
{
  put_varint (out, field << 3);
  put_varint (out, number);
  return out;
}

/* Frees `content`. */
static void
put_message (GString *out, guint field, GString *content)
{
  put_varint (out, field << 3 | 2);
  put_varint (out, content->len);
  g_string_append_len (out, content->str, (gssize) content->len);
  g_string_free (content, TRUE);
}

static GString *
start_message (guint64 first_field)
{
  return put_number (g_string_new (NULL), 1, first_field);
}

#define N_LOCATIONS 24

/* A pprof file with random stacks, whose locations have up to three functions inlined. */
static GBytes *
make_pprof (GRand *dice, const char *drop, const char *keep)
{
  static const char *const names[] = {
    "main",        "draw",
    "reallocate",  "alloc",
    "alloc_big",   "alloc(long)",
    "alloc_small", "(anonymous namespace)::alloc",
    ".alloc",      "Pool::operator()(int)",
  };
  const char *const first_strings[] = { "", "samples", "count", drop, keep };
  const int n_names = G_N_ELEMENTS (names), n_first = G_N_ELEMENTS (first_strings);
  GString *file = g_string_new (NULL);

  put_message (file, 1, put_number (start_message (1), 2, 2));
  for (int i = 0; i < n_first + n_names; i++)
    put_message (file, 6, g_string_new (i < n_first ? first_strings[i] : names[i - n_first]));
  for (int i = 0; i < n_names; i++)
    put_message (file, 5, put_number (start_message (i + 1), 2, n_first + i));
  for (int i = 0; i < N_LOCATIONS; i++)
    {
      GString *location = start_message (i + 1);

      for (int n_lines = g_rand_int_range (dice, 1, 4); n_lines > 0; n_lines--)
        put_message (location, 4, start_message (g_rand_int_range (dice, 1, n_names + 1)));
      put_message (file, 4, location);
    }
  for (int i = 0; i < 200; i++)
    {
      GString *sample = put_number (g_string_new (NULL), 2, g_rand_int_range (dice, 1, 9));

      for (int depth = g_rand_int_range (dice, 1, 6); depth > 0; depth--)
        put_number (sample, 1, g_rand_int_range (dice, 1, N_LOCATIONS + 1));
      put_message (file, 2, sample);
    }
  return g_string_free_to_bytes (put_number (put_number (file, 7, 3), 8, 4));
}

/* Returns the stacks of the file as Go's pprof has them. */
static char *
fold_with_pprof (GBytes *file)
{
  g_autoptr (GString) folded = g_string_new (NULL);
  g_autoptr (WickProfile) profile = NULL;
  g_autofree char *text = NULL;
  g_auto (GStrv) traces = NULL;

  write_bytes ("input", file);
  text = run (0, NULL, "go tool pprof -symbolize=none -sample_index=samples -traces input");
  traces = g_regex_split_simple ("-+\\+-+\n", text, 0, 0);
  for (char **trace = traces + 1; *trace != NULL && **trace != '\0'; trace++)
    {
      char *names;
      guint64 count = g_ascii_strtoull (*trace, &names, 10);
      g_auto (GStrv) lines =
          g_regex_split_simple ("(?: \\(inline\\))?\n *", names + strspn (names, " "), 0, 0);

      for (guint i = g_strv_length (lines); i-- > 0;)
        g_string_append_printf (folded, ";%s", lines[i]);
      g_string_append_printf (folded, " %u\n", (guint) count);
    }
  profile = load_text (folded->str);
  return fixture_fold (profile);
}

static void
test_drop_frames (void)
{
  static const char *const patterns[][2] = {
    { "alloc", "" },
    { "alloc.*", "alloc_small" },
    { "draw|Pool::operator\\(\\)|\\(anonymous namespace\\)::.*", "" },
    { ".*", "main|draw" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (patterns); i++)
    {
      g_autoptr (GRand) dice = g_rand_new_with_seed (i);
      g_autoptr (GBytes) file = make_pprof (dice, patterns[i][0], patterns[i][1]);
      g_autoptr (WickProfile) profile = load_bytes (file, NULL);
      g_autofree char *expected = fold_with_pprof (file);

      assert_folds_to (profile, expected);
      g_assert_cmpuint (profile->n_notices, ==, 0);
    }
}

static void
test_bad_patterns (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (0);
  g_autoptr (GBytes) invalid = make_pprof (dice, "alloc[", "");
  g_autoptr (GBytes) slow = make_pprof (dice, "(.*)*(.*)*(.*)*\\d", "");
  g_autoptr (WickProfile) profile = load_bytes (invalid, NULL);
  g_autoptr (GError) error = NULL;

  assert_contains (profile->notices[0].message, "not valid, so all frames are shown");
  g_assert_cmpuint (get_total_periods (profile, "alloc"), >, 0);
  g_assert_null (load_bytes (slow, &error));
  g_assert_error (error, WICK_ERROR, WICK_ERROR_LIMIT);
}

/* Skipping 0 frames leaves the handler, the return from the signal and the doubled leaf. */
static void
test_legacy_writer (void)
{
  g_autofree char *source = g_test_build_filename (G_TEST_DIST, "exchange/legacy-writer.c", NULL);

  g_free (run (0, NULL, "cc -D_GNU_SOURCE -o writer '%s'", source));
  for (int n_skipped = 0; n_skipped <= 3; n_skipped++)
    {
      g_autoptr (WickProfile) profile = NULL;
      g_autofree char *folded = NULL;

      g_free (run (0, NULL, "sh -c './writer %d > legacy'", n_skipped));
      profile = load_file ("legacy");
      folded = fixture_fold (profile);
      if (!g_pattern_match_simple ("_start;*;main;draw;spin 4\n_start;*;main;spin 4\n", folded))
        g_error ("With %d frames skipped, the stacks are:\n%s", n_skipped, folded);
    }
}

static void
assert_same_as_pprof (const char *path)
{
  g_autoptr (WickProfile) direct = load_file (path), converted = NULL;
  g_autofree char *expected = NULL;

  g_free (run (0, NULL, "go tool pprof -symbolize=none -proto -output converted '%s'", path));
  converted = load_file ("converted");
  expected = fixture_fold (converted);
  assert_folds_to (direct, expected);
}

/* The binaries are missing, so only the shape of the stacks shows the frames of the handler. */
static void
test_legacy_without_names (void)
{
  static const char map[] = "I0101 12:00:00.1 7 dump.cc:12] 0x400000-0x800000 /no/such/app\n"
                            "7000000-7100000 r-xp 00000000 08:01 8 /no/such/libc.so.6\n";

  for (guint variant = 0; variant < 6; variant++)
    {
      g_autoptr (GRand) dice = g_rand_new_with_seed (variant);
      g_autoptr (GArray) slots = g_array_new (FALSE, FALSE, sizeof (guint64));
      guint n_handler_frames = variant / 2, n_leaves = 1 + variant % 2;
      g_autoptr (GBytes) file = NULL;

      g_array_append_vals (slots, (guint64[]){ 0, 3, 0, 10000, 0 }, 5);
      for (guint i = 0; i < 70; i++)
        {
          guint64 leaf = 0x400000 + 16 * g_rand_int_range (dice, 0, 0x40000);
          guint64 n_callers = g_rand_int_range (dice, 1, 5);
          guint64 n_extra = i == 9 ? 0 : n_handler_frames;

          g_array_append_vals (slots, (guint64[]){ i + 1, n_extra + n_leaves + n_callers, leaf },
                               3);
          g_array_append_vals (slots, (guint64[]){ 0x7000100, 0x7000200 }, n_extra);
          g_array_append_vals (slots, &leaf, n_leaves - 1);
          while (n_callers-- > 0)
            g_array_append_vals (slots, &(guint64){ 0x400008 + 16 * g_rand_int_range (dice, 0, 9) },
                                 1);
        }
      g_array_append_vals (slots, (guint64[]){ 0, 1, 0 }, 3);
      file = g_string_free_to_bytes (g_string_append (
          g_string_new_len (slots->data, (gssize) (slots->len * sizeof (guint64))), map));
      write_bytes ("legacy", file);
      assert_same_as_pprof ("legacy");
    }
}

static void
test_legacy_sample (void)
{
  g_autofree char *path = fixture_sample_path ("cppbench.cpu");

  if (path != NULL)
    assert_same_as_pprof (path);
}

/* c++filt takes the names for C++ when told to, as perf and dtrace once did. */
static void
test_half_demangled_rust (void)
{
  static const char *const symbols[] = {
    "_ZN4core3ptr13drop_in_place17h0123456789abcdefE",
    "_ZN49_$LT$demo..Ring$u20$as$u20$core..clone..Clone$GT$5clone17h9f8e7d6c5b4a3210E",
    "_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17h1a2b3c4d5e6f7089E",
    "_ZN5alloc3vec16Vec$LT$T$C$A$GT$4push17h5e6f70891a2b3c4dE",
    "_ZN4core3ptr37drop_in_place$LT$$RF$$u5b$u8$u5d$$GT$17h70891a2b3c4d5e6fE",
  };

  for (guint i = 0; i < G_N_ELEMENTS (symbols); i++)
    {
      g_autofree char *half = run (0, NULL, "c++filt -s gnu-v3 '%s'", symbols[i]);
      g_autofree char *whole = run (0, NULL, "c++filt -i -s rust '%s'", symbols[i]);
      g_autofree char *text = g_strdup_printf ("main;%s 1\n", g_strchomp (half));
      g_autofree char *expected = g_strdup_printf ("main;%s 1\n", g_strchomp (whole));
      g_autoptr (WickProfile) profile = load_text (text);

      g_assert_true (g_regex_match_simple ("::h[0-9a-f]{16}$", half, 0, 0));
      assert_folds_to (profile, expected);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/references/drop-frames", test_drop_frames);
  g_test_add_func ("/references/bad-patterns", test_bad_patterns);
  g_test_add_func ("/references/legacy-writer", test_legacy_writer);
  g_test_add_func ("/references/legacy-without-names", test_legacy_without_names);
  g_test_add_func ("/references/legacy-sample", test_legacy_sample);
  g_test_add_func ("/references/half-demangled-rust", test_half_demangled_rust);
  return run_command_tests (NULL);
}
