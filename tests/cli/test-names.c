/* Names from a profile stay text, wherever they are printed. */
#include "cli/tests.h"

#define PLAIN_PART "<script>&\"'\\%s%n é"
/* Clears the screen in two ways, then come a new line, another control, and a byte out of place. */
#define NAME                                                                                       \
  PLAIN_PART "\033[2J\xc2\x9b"                                                                     \
             "2J\n\x1f\xff"
#define NAME_AS_UTF8                                                                               \
  PLAIN_PART "\033[2J\xc2\x9b"                                                                     \
             "2J\n\x1f\xef\xbf\xbd"
#define NAME_ON_TERMINALS PLAIN_PART "\\x1b[2J\\x9b2J\\x0a\\x1f\xef\xbf\xbd"

/* It names a thread, a function, a label and a marker. */
static void
write_odd_profile (void)
{
  FixtureRecording *odd = fixture_recording_new (7, FIXTURE_MS);

  wick_stream_writer_add_thread (
      &odd->writer, &(WickThreadRecord){ 1, 7, FIXTURE_START_NS, 0, wick_bytes_of (NAME) });
  fixture_recording_sample (odd, 1, "main:1;#" NAME "@main:1;" NAME ":2", 5, 10);
  fixture_recording_span (odd, NAME, 5, 15);
  write_recording ("odd", odd, TRUE);
}

static void
assert_no_controls (const char *text)
{
  g_assert_true (g_utf8_validate (text, -1, NULL));
  for (; *text != '\0'; text = g_utf8_next_char (text))
    g_assert_true (*text == '\n' || !g_unichar_iscntrl (g_utf8_get_char (text)));
}

static void
test_on_terminals (void)
{
  const char *const commands[] = { "info", "report", "report --tree", "report --markers" };

  write_odd_profile ();
  for (guint i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      g_autofree char *text = run (0, NULL, "wick %s odd", commands[i]);

      assert_contains (text, NAME_ON_TERMINALS);
      assert_no_controls (text);
    }
  assert_refused (1, "wick report --thread main odd", "It has: " NAME_ON_TERMINALS ".\n");
  assert_refused (1, "wick report '\033[2J%n'", "wick: \\x1b[2J%n: No such file");
}

static void
test_source_path_on_terminals (void)
{
  g_autofree char *text = NULL;

  write_file ("odd-path",
              "app 7 1.000000: 1000 cpu-clock:\n\t1000 main+0x1 (/app)\n  a\xc2\x9b.c:3\n\n");
  text = run (0, NULL, "wick report --lines main odd-path");
  assert_contains (text, "a\\x9b.c");
  assert_no_controls (text);
}

static void
test_in_json (void)
{
  const char *const cases[][2] = {
    { "info --json", "$.threads[0].name" },
    { "report --json", "$.functions[0].name" },
    { "report --json --markers", "$.markers[0].name" },
    { "export -f firefox", "$.threads[0].name" },
  };

  write_odd_profile ();
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *json = run (0, NULL, "wick %s odd", cases[i][0]);

      assert_no_controls (json);
      assert_query (json, cases[i][1], NAME_AS_UTF8);
    }
}

static void
test_in_folded_stacks (void)
{
  g_autofree char *folded = NULL;

  write_odd_profile ();
  folded = run (0, NULL, "wick export -f folded odd");
  assert_no_controls (folded);
  g_assert_true (
      g_regex_match_simple ("\\Amain;<script>[^;\n]+;<script>[^;\n]+ 5\n\\z", folded, 0, 0));
}

static void
test_folded_line_is_no_comment (void)
{
  g_assert_true (g_file_set_contents ("hash", "main;#1;#2 3\n", -1, NULL));
  assert_prints ("wick export -f folded --root '#1' hash", "_#1;#2 3\n");
}

static void
check_element (GMarkupParseContext *context, const char *element, const char **names,
               const char **values, gpointer text, GError **error)
{
  g_assert_cmpstr (element, !=, "script");
}

static void
keep_text (GMarkupParseContext *context, const char *part, gsize size, gpointer text,
           GError **error)
{
  g_string_append_len (text, part, size);
}

static void
test_in_svg (void)
{
  const GMarkupParser parser = { .start_element = check_element, .text = keep_text };
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, text, NULL);
  g_autofree char *svg = NULL;

  write_odd_profile ();
  svg = run (0, NULL, "wick export -f svg odd");
  g_assert_true (g_markup_parse_context_parse (context, svg, -1, NULL));
  g_assert_true (g_markup_parse_context_end_parse (context, NULL));
  assert_contains (text->str, PLAIN_PART);
  /* XML forbids them even as references. */
  assert_no_controls (text->str);
}

static void
test_options_in_the_c_locale (void)
{
  write_file ("accents", "main;résumé 2\nmain 1\n");
  assert_prints ("env LC_ALL=C wick export -f folded --root résumé accents", "résumé 2\n");
  g_free (
      run (0, NULL, "env LC_ALL=C wick record -o past --keep-last 1 --trigger résumé:5µs true"));
}

void
add_name_tests (void)
{
  g_test_add_func ("/names/on-terminals", test_on_terminals);
  g_test_add_func ("/names/source-path-on-terminals", test_source_path_on_terminals);
  g_test_add_func ("/names/in-json", test_in_json);
  g_test_add_func ("/names/in-folded-stacks", test_in_folded_stacks);
  g_test_add_func ("/names/folded-line-is-no-comment", test_folded_line_is_no_comment);
  g_test_add_func ("/names/in-svg", test_in_svg);
  g_test_add_func ("/names/options-in-the-c-locale", test_options_in_the_c_locale);
}
