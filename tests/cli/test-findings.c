/* Embedded source, saved views, and the command that the viewer copies. */
#include "cli/tests.h"

#include "core/analysis/call-tree.h"
#include "core/analysis/filter-words.h"
#include "core/analysis/functions.h"
#include "core/analysis/saved-view.h"
#include "core/formats/export.h"
#include "core/formats/wick/attachment-records.h"
#include "core/source/embed.h"
#include "core/util/shell.h"

#include <glib/gstdio.h>

#define SEED 23
#define N_COMMANDS 16
#define N_VIEWS 200

#define HOT_PROGRAM                                                                                \
  "#include <time.h>\n"                                                                            \
  "#include \"stir.h\"\n"                                                                          \
  "int main (void) { while (clock () < CLOCKS_PER_SEC / 10) stir (); }\n"
#define HOT_HEADER                                                                                 \
  "static void stir (void) {\n"                                                                    \
  "  for (volatile int i = 0; i < 1000000; i++); /* the hot line */\n"                             \
  "}\n"

static void
shell (const char *commands)
{
  g_autofree char *quoted = g_shell_quote (commands);

  g_free (run (0, NULL, "sh -ec %s", quoted));
}

static void
test_source_travels_only_when_asked (void)
{
  g_autofree char *errors = NULL, *plain = NULL, *info = NULL, *lines = NULL, *kept = NULL;
  g_autofree char *copy = NULL, *part = NULL;

  g_mkdir ("tree", 0700);
  write_file ("tree/hot.c", HOT_PROGRAM);
  write_file ("tree/stir.h", HOT_HEADER);
  write_file ("tree/cold.c", "int never_called (void) { return 1; }\n");
  shell ("gcc -g tree/hot.c tree/cold.c -o tree/hot");
  g_free (run (0, NULL, "wick record -o without tree/hot"));
  g_free (run (0, &errors, "wick record -o with --embed-source tree/hot"));
  g_assert_true (
      g_pattern_match_simple ("*Embedded /*/tree/hot.c\n*Embedded /*/tree/stir.h\n*", errors));
  g_assert_null (strstr (errors, "cold.c"));
  shell ("rm -r tree");

  plain = run (0, NULL, "wick info --json without");
  assert_matches (plain, "$.sources", "[[]]");
  info = run (0, NULL, "wick info with");
  g_assert_true (g_pattern_match_simple ("*\nEmbedded *tree/hot.c\n *tree/stir.h\n*", info));
  g_clear_pointer (&errors, g_free);
  lines = run (0, &errors, "wick report --lines stir with");
  assert_contains (lines, "the hot line");
  g_assert_null (strstr (errors, "stir.h"));

  g_free (run (0, &kept, "wick export -o copy.cpuprofile with without"));
  assert_contains (kept, "keeps the embedded source of");
  copy = run (0, NULL, "wick report --lines stir copy.cpuprofile");
  assert_contains (copy, "the hot line");
  g_free (run (0, NULL, "wick export -o part.cpuprofile --thread hot with"));
  part = run (0, NULL, "wick info --json part.cpuprofile");
  assert_matches (part, "$.sources", "[[]]");
  assert_refused (2, "wick record --embed-source --no-symbols true", "--no-symbols");
}

/* Saves the files as the viewer does, with all of their source. */
static gboolean
save (const char *const *paths, const char *destination, GError **error)
{
  g_autoptr (WickProfile) profile = wick_load (paths, NULL, NULL, NULL);
  g_autoptr (GPtrArray) candidates = wick_find_source_candidates (profile, NULL);
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();

  for (guint i = 0; i < candidates->len; i++)
    {
      WickSourceCandidate *candidate = candidates->pdata[i];

      if (candidate->source.text != NULL)
        g_ptr_array_add (sources, &candidate->source);
    }
  return wick_save_with_view (profile, paths, NULL, sources, NULL, destination, error);
}

static void
assert_same_reports (const char *files, const char *saved)
{
  static const char *const options[] = {
    "--tree",
    "--waits",
    "--by process",
    "--measure peak",
    "--measure live --to 0.02",
    "--measure allocations --invert",
    "--lines churn --measure allocated",
  };

  for (guint i = 0; i < G_N_ELEMENTS (options); i++)
    {
      g_autofree char *expected = run (0, NULL, "wick report %s %s", options[i], files);
      g_autofree char *found = run (0, NULL, "wick report %s %s", options[i], saved);

      g_assert_cmpstr (found, ==, expected);
    }
}

/* One recording is copied, and two are converted. */
static void
test_python_and_memory_travel (void)
{
  g_autofree char *lines = NULL;

  write_file ("hot.py", "import time\n"
                        "def churn():\n"
                        "    return [bytes(9000) for i in range(3000)]  # the hot line\n"
                        "kept = churn()\n"
                        "time.sleep(0.03)\n");
  g_free (run (0, NULL, "wick record -o one --wall --memory /usr/bin/python3 -S hot.py"));
  g_assert_true (save ((const char *[]){ "one", NULL }, "copied", NULL));
  g_assert_true (save ((const char *[]){ "one", "one", NULL }, "converted", NULL));
  assert_same_reports ("one", "copied");
  assert_same_reports ("one one", "converted");
  g_remove ("hot.py");
  lines = run (0, NULL, "wick report --measure allocated --lines churn copied converted");
  assert_contains (lines, "the hot line");
}

static void
test_converting_replaces_no_original (void)
{
  const char *const both[] = { "game", "game", NULL }, *const saved[] = { "saved", NULL };
  g_autoptr (GError) error = NULL;

  g_assert_false (save (both, "game", &error));
  assert_contains (error->message, "is the profile itself");
  g_assert_false (save ((const char *[]){ "physics", NULL }, "physics", NULL));
  g_assert_true (save (both, "saved", NULL));
  g_assert_true (save (saved, "saved", NULL));
  g_free (run (0, NULL, "wick export -o copy.cpuprofile saved"));
  assert_prints ("wick export -f folded -o - --thread worker copy.cpuprofile", "start;leaf 2\n");
  assert_refused (1, "wick export -o more.cpuprofile saved game", "A converted profile cannot");
}

static void
test_only_source_files_are_offered (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("a@id_key:1;b@link.c:1;c@.hidden.py:1;d@data.c:1;e@huge.c:1;f@good.c:1;"
                       "g@script:1;h@gone.c:1;i@/proc/self/environ:1;j@fifo.c:1;"
                       "libwick.so.0!k@runtime.c:1 1\n");
  g_autoptr (GString) listed = g_string_new (NULL);
  g_autoptr (GPtrArray) candidates = NULL;

  shell ("echo secret | tee id_key .hidden.py good.c; ln -s id_key link.c; printf 'a\\0' >data.c\n"
         "truncate -s 65M huge.c; echo '#!/bin/python3' >script; mkfifo fifo.c");
  candidates = wick_find_source_candidates (profile, NULL);
  for (guint i = 0; i < candidates->len; i++)
    {
      const WickSourceCandidate *candidate = candidates->pdata[i];
      g_autofree char *name = g_path_get_basename (candidate->path);
      const char *obstacle = wick_source_state_get_obstacle (candidate->state);

      g_assert_true ((candidate->source.text != NULL) == (obstacle == NULL));
      g_string_append_printf (listed, "%s: %s\n", name, obstacle != NULL ? obstacle : "offered");
    }
  g_assert_cmpstr (listed->str, ==,
                   ".hidden.py: not a source file\ndata.c: not a source file\n"
                   "id_key: not a source file\nid_key: not a source file\nhuge.c: too large\n"
                   "good.c: offered\nscript: offered\nenviron: not on this machine\n"
                   "fifo.c: not on this machine\ngone.c: not on this machine\n");
}

static GBytes *
make_random_text (GRand *random, gsize size)
{
  guint8 *text = g_malloc (size);

  for (gsize i = 0; i < size; i++)
    text[i] = g_rand_int (random);
  return g_bytes_new_take (text, size);
}

/* Each text is in the profile exactly as it was written, or not at all. */
static void
test_lost_chunk_never_mixes_texts (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);
  g_autoptr (GBytes) game = read_file_bytes ("game");
  g_autoptr (GBytes) a = make_random_text (random, 120000), b = make_random_text (random, 120000);
  WickStoredSource written[] = { { "a.c", a, 1 }, { "b.c", b, 1 } };
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GString) chunks = g_string_new (NULL);
  g_auto (GStrv) lines = NULL;

  g_ptr_array_add (sources, &written[0]);
  g_ptr_array_add (sources, &written[1]);
  wick_write_attachments (sources, NULL, chunks);
  lines = g_strsplit (g_strchomp (chunks->str), "\n", -1);
  g_assert_cmpuint (g_strv_length (lines), ==, 6);
  for (guint kept = 0; kept < 1 << 6; kept++)
    {
      GString *file = g_string_new_len (g_bytes_get_data (game, NULL), g_bytes_get_size (game));
      g_autoptr (WickProfile) profile = NULL;
      g_autoptr (GBytes) bytes = NULL;

      for (guint i = 0; i < 6; i++)
        if (kept >> i & 1)
          g_string_append_c (g_string_append (file, lines[i]), '\n');
      bytes = g_string_free_to_bytes (file);
      profile = load_bytes (bytes, NULL);
      g_assert_cmpuint (profile->total.weight, ==, 10 * FIXTURE_MS);
      for (guint i = 0; i < 2; i++)
        {
          const WickStoredSource *read = wick_profile_find_source (profile, written[i].file);

          g_assert_cmpint (read != NULL, ==, (kept >> 3 * i & 7) == 7);
          g_assert_true (read == NULL || g_bytes_equal (read->text, written[i].text));
        }
    }
}

/* Functions that share names, and names that mean something to a shell or to an option. */
static void
write_odd_names (void)
{
  static const char *const names[] = {
    "twin",           "twin", "twin",   "twin#1",  "$(touch ran)",          "it's `touch ran`",
    "<[u8; 4]>::new", "a\\",  "--json", "=größe!", "two\nlines\033[201~\n",
  };
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);
  const char *paths[] = { "/opt/app", "/usr/lib/v1/libz.so", "/usr/lib/v2/libz.so" };
  guint32 frames[G_N_ELEMENTS (names)];
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (GBytes) bytes = NULL;

  wick_profile_builder_set_clock (builder, WICK_CLOCK_CPU, FIXTURE_MS);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      WickModule module = { .path = paths[i % 3], .is_program = i % 3 == 0 };
      WickFunction function = { .name = names[i],
                                .module = wick_profile_builder_add_module (builder, &module) };

      frames[i] = wick_profile_builder_add_frame (
          builder, &(WickFrame){ .function = wick_profile_builder_add_function (builder, &function),
                                 .address = 0x1000 + i });
    }
  for (guint i = 0; i < 400; i++)
    {
      WickSample sample = { .stack = WICK_NONE,
                            .thread = wick_profile_builder_get_default_thread (builder),
                            .amount = { .weight = (i + 1) * FIXTURE_MS, .n_taken = i + 1 } };

      for (int depth = g_rand_int_range (random, 1, 8); depth > 0; depth--)
        sample.stack = wick_profile_builder_add_stack (
            builder, sample.stack, frames[g_rand_int_range (random, 0, G_N_ELEMENTS (names))]);
      wick_profile_builder_add_sample (builder, &sample);
    }
  profile = wick_profile_builder_finish (builder, NULL);
  bytes = export_profile (profile, "pprof");
  write_bytes ("odd", bytes);
}

/* `game`, with a thread that has the name and the tid of an earlier one. */
static void
write_reused_tid (void)
{
  FixtureRecording *game = start_game (FIXTURE_MS);

  wick_stream_writer_add_thread (
      &game->writer,
      &(WickThreadRecord){ 3, 8, FIXTURE_START_NS + 13 * FIXTURE_MS, 0, wick_bytes_of ("worker") });
  fixture_recording_sample (game, 3, "start:50;think:20", 7, 22);
  write_recording ("reused", game, TRUE);
}

/* Transforms a node of the tree that the filter gives, as the viewer does. */
static void
add_random_transform (WickFilter *filter, WickProfile *profile, WickTransformKind kind,
                      GRand *random)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, filter, NULL);
  g_autoptr (WickCallTree) tree = kind == WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE
                                      ? wick_call_tree_new_inverted (analysis)
                                      : wick_call_tree_new (analysis);
  g_autoptr (GArray) path = NULL;
  guint32 node = WICK_ROOT_NODE, function;

  for (int depth = g_rand_int_range (random, 1, 3); depth > 0; depth--)
    {
      g_autoptr (GArray) children = wick_call_tree_get_heaviest_children (tree, node);

      if (children->len > 0)
        node = g_array_index (children, guint32, g_rand_int_range (random, 0, children->len));
    }
  if (node == WICK_ROOT_NODE)
    return;
  path = wick_call_tree_get_path (tree, node);
  function = wick_call_tree_get_function (tree, node);
  if (kind > WICK_TRANSFORM_COLLAPSE_LIBRARY)
    wick_filter_add_path_transform (filter, kind, path);
  else if (kind != WICK_TRANSFORM_COLLAPSE_LIBRARY)
    wick_filter_add_transform (filter, kind, function);
  else if (profile->functions[function].module != WICK_NONE)
    wick_filter_add_transform (filter, kind, profile->functions[function].module);
}

/* Successive rounds start with each kind of transform in turn. */
static WickFilter *
make_random_filter (WickProfile *profile, guint round, GRand *random)
{
  const int n_kinds = WICK_TRANSFORM_FOCUS_INVERTED_SUBTREE + 1;
  WickFilter *filter = wick_filter_new ();

  if (profile->has_times)
    {
      g_array_append_vals (filter->threads, &(guint32){ round % profile->n_threads }, 1);
      g_array_append_vals (filter->processes, &(guint32){ 0 }, g_rand_boolean (random));
      filter->from_ns = g_rand_int_range (random, 0, 12 * FIXTURE_MS);
      filter->to_ns = g_rand_int_range (random, 25 * FIXTURE_MS, profile->duration_ns);
      if (round % 6 == 0)
        filter->during = wick_profile_find_marker_name (profile, "frame");
    }
  for (int i = 0; i < (profile->has_times ? 1 : 3); i++)
    {
      filter->only_my_code = g_rand_int_range (random, 0, 3) == 0;
      add_random_transform (filter, profile,
                            i == 0 ? (int) round % n_kinds : g_rand_int_range (random, 0, n_kinds),
                            random);
    }
  filter->only_my_code = g_rand_int_range (random, 0, 3) == 0;
  return filter;
}

static void
assert_command_agrees (WickProfile *profile, const WickFilter *filter, const char *file)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, filter, NULL);
  g_autoptr (GArray) rows = wick_list_functions (analysis);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *command = NULL, *quoted = NULL, *json = NULL;
  g_autoptr (JsonNode) listed = NULL;
  g_auto (GStrv) words = NULL;

  g_strv_builder_add_many (builder, "wick", "report", "--json", file, NULL);
  wick_filter_to_words (filter, profile, builder);
  words = g_strv_builder_end (builder);
  command = wick_shell_join ((const char *const *) words);
  g_assert_null (strpbrk (command, "\n\033"));
  quoted = g_shell_quote (command);
  json = run (0, NULL, "bash -c %s", quoted);
  g_assert_false (g_file_test ("ran", G_FILE_TEST_EXISTS));

  listed = query (json, "$.functions");
  g_assert_cmpuint (json_array_get_length (json_node_get_array (listed)), ==, rows->len);
  for (guint i = 0; i < rows->len; i++)
    {
      const WickFunctionRow *row = &g_array_index (rows, WickFunctionRow, i);
      JsonObject *printed = json_array_get_object_element (json_node_get_array (listed), i);

      g_assert_cmpstr (json_object_get_string_member (printed, "name"), ==,
                       profile->functions[row->function].name);
      g_assert_cmpint (json_object_get_int_member (printed, "self") * FIXTURE_MS, ==,
                       row->self.weight);
      g_assert_cmpint (json_object_get_int_member (printed, "total") * FIXTURE_MS, ==,
                       row->total.weight);
    }
}

static void
test_command_gives_the_same_numbers (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);

  write_odd_names ();
  write_reused_tid ();
  for (guint round = 0; round < (g_test_thorough () ? 2000 : N_COMMANDS + 6); round++)
    {
      const char *file = round % (N_COMMANDS + 6) < N_COMMANDS ? "odd" : "reused";
      g_autoptr (WickProfile) profile = load_file (file);
      g_autoptr (WickFilter) filter = make_random_filter (profile, round, random);

      assert_command_agrees (profile, filter, file);
    }
  assert_refused (1, "wick report odd --path calls:twin", "Several functions are called “twin”");
  assert_refused (1, "wick report odd --merge twin#4", "no function “twin#4”");
  assert_refused (2, "wick report odd --path twin", "calls:");
}

/* Whatever a changed view decodes to must be safe to analyse. */
static void
decode_changed_view (GBytes *bytes, WickProfile *profile, GRand *random)
{
  gsize size = g_bytes_get_size (bytes);
  guint8 *data = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
  g_autoptr (GBytes) changed = g_bytes_new_take (data, size);
  g_autoptr (GBytes) cut = g_bytes_new_from_bytes (bytes, 0, g_rand_int_range (random, 0, size));
  g_autoptr (WickSavedView) view = NULL;

  g_assert_null (wick_saved_view_decode (cut, profile));
  data[g_rand_int_range (random, 0, size)] =
      g_rand_int (random) >> g_rand_int_range (random, 24, 32);
  view = wick_saved_view_decode (changed, profile);
  if (view != NULL)
    {
      g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, view->filter, NULL);

      g_assert_cmpuint (wick_analysis_get_total (analysis).weight, <=, profile->total.weight);
      g_assert_true (view->function == WICK_NONE || view->function < profile->n_functions);
    }
}

static void
test_view_reads_back (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (SEED);
  g_autoptr (WickProfile) odd = NULL, reused = NULL;

  write_odd_names ();
  write_reused_tid ();
  odd = load_file ("odd");
  reused = load_file ("reused");
  for (guint round = 0; round < N_VIEWS; round++)
    {
      WickProfile *profile = round < N_VIEWS / 2 ? odd : reused;
      g_autoptr (WickFilter) filter = make_random_filter (profile, round, random);
      WickSavedView saved = {
        .filter = filter,
        .inverted = g_rand_boolean (random),
        .search = "a|b",
        .page = "tree",
        .function = g_rand_int_range (random, 0, profile->n_functions),
        .marker = profile->n_markers > 0 ? round % profile->n_markers : WICK_NONE,
      };
      g_autoptr (GBytes) bytes = wick_saved_view_encode (&saved, profile, NULL);
      g_autoptr (WickSavedView) read = wick_saved_view_decode (bytes, profile);
      g_autoptr (WickSavedView) elsewhere =
          wick_saved_view_decode (bytes, profile == odd ? reused : odd);

      g_assert_true (wick_filter_equal (read->filter, filter) && !read->is_partial);
      g_assert_true (read->inverted == saved.inverted && read->function == saved.function
                     && read->marker == saved.marker);
      g_assert_cmpstr (read->search, ==, "a|b");
      g_assert_cmpstr (read->page, ==, "tree");
      g_assert_true (elsewhere->is_partial || profile == odd);
      for (guint i = 0; i < 10; i++)
        decode_changed_view (bytes, profile, random);
    }
}

void
add_finding_tests (void)
{
  g_test_add_func ("/findings/source-travels-only-when-asked", test_source_travels_only_when_asked);
  g_test_add_func ("/findings/python-and-memory-travel", test_python_and_memory_travel);
  g_test_add_func ("/findings/converting-replaces-no-original",
                   test_converting_replaces_no_original);
  g_test_add_func ("/findings/only-source-files-are-offered", test_only_source_files_are_offered);
  g_test_add_func ("/findings/lost-chunk-never-mixes-texts", test_lost_chunk_never_mixes_texts);
  g_test_add_func ("/findings/command-gives-the-same-numbers", test_command_gives_the_same_numbers);
  g_test_add_func ("/findings/view-reads-back", test_view_reads_back);
}
