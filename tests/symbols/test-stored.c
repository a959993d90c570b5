#include <fcntl.h>

#include "core/symbols/append.h"
#include "format/cursor.h"
#include "format/file.h"
#include "format/seal.h"
#include "format/stream-writer.h"
#include "support.h"

static void
write_recording (const char *path, const Truth *truth)
{
  const WickSymbolModule *module = &truth->recorded->module;
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree WickStreamWriter *writer = g_new (WickStreamWriter, 1);
  int fd = open (path, O_WRONLY | O_CREAT, 0600);
  WickWireFrame frame = { 0 };

  wick_stream_writer_init (writer, g_str_hash (path), wick_append_line, text);
  wick_stream_writer_begin (writer, &(WickProcessRecord){ .pid = 1, .period_ns = 1000000 });
  frame.module = wick_stream_writer_add_module (writer, &(WickModuleRecord){
                                                            .end = 1 << 20,
                                                            .file_size = module->file_size,
                                                            .mtime_ns = module->mtime_ns,
                                                            .build_id = module->build_id,
                                                            .path = wick_bytes_of (module->path),
                                                        });
  for (guint i = 0; i < truth->addresses->len; i++)
    {
      frame.address = g_array_index (truth->addresses, uint64_t, i);
      wick_stream_writer_add_frame (writer, &frame);
    }
  wick_stream_writer_flush (writer);
  g_assert_cmpint (wick_file_begin (fd, 1000, 1), ==, 0);
  g_assert_cmpint (wick_write_all (fd, text->str, text->len), ==, 0);
  close (fd);
}

/* Leaves out chunk number `lost`. */
static WickSymbolizer *
read_lines (const char *lines, const WickSymbolOptions *options, int lost)
{
  WickSymbolizer *symbolizer = wick_symbolizer_new (options, NULL);
  g_autoptr (WickCursor) cursor = wick_cursor_new (wick_bytes_of (lines));

  for (int i = 0; wick_cursor_next_line (cursor); i++)
    while (i != lost && wick_cursor_next_in_chunk (cursor))
      if (cursor->tag >= WICK_TAG_FIRST_SYMBOLS)
        g_assert_true (
            wick_symbolizer_add_stored (symbolizer, &cursor->chunk.id, cursor->tag, &cursor->body)
            || lost >= 0);
  return symbolizer;
}

static WickSymbolizer *
read_file (const char *path, const WickSymbolOptions *options)
{
  g_autofree char *lines = capture ("grep -ao '#wick1 .*' %s", path);

  return read_lines (lines, options, -1);
}

static Truth *
record_and_store (const char *path, const char *commands)
{
  g_autoptr (GError) error = NULL;
  Truth *truth;

  run ("%s", commands);
  truth = truth_new ("program");
  write_recording (path, truth);
  wick_symbols_append_to_file (path, NULL, NULL, &error);
  g_assert_no_error (error);
  return truth;
}

static void
test_two_builds_joined_and_sealed (const void *unused)
{
  g_autoptr (Truth) first = record_and_store ("a", "gcc -g -O2 $PROBE -o program");
  g_autoptr (Truth) second = record_and_store ("b", "gcc -g $PROBE -Wl,--build-id=none -o program");
  g_autoptr (WickSymbolizer) symbolizer = NULL;
  int fd;

  run ("rm program; grep -ao '#wick1 .*' b >>a");
  fd = open ("a", O_RDWR);
  g_assert_cmpint (wick_seal (fd), ==, 0);
  close (fd);
  symbolizer = read_file ("a", NULL);
  g_assert_cmpint (check_with (symbolizer, first, EXPECT_LINES), ==, WICK_SYMBOLS_OK);
  g_assert_cmpint (check_with (symbolizer, second, EXPECT_LINES), ==, WICK_SYMBOLS_OK);
}

static void
test_storing_twice_adds_nothing (const void *unused)
{
  truth_free (record_and_store ("a", "gcc -g -O2 $PROBE -o program"));
  run ("cp a before");
  g_assert_true (wick_symbols_append_to_file ("a", NULL, NULL, NULL));
  run ("cmp a before");
}

static void
test_better_files_replace_stored (const void *unused)
{
  g_autoptr (Truth) truth =
      record_and_store ("a", "gcc -g -O2 $PROBE -o full; strip full -o program");
  char *paths[] = { "full", NULL };
  WickSymbolOptions options = { .symbol_paths = paths };
  g_autoptr (WickSymbolizer) before = read_file ("a", NULL);
  g_autoptr (WickSymbolizer) after = NULL;

  run ("rm program");
  g_assert_cmpint (check_with (before, truth, EXPECT_NO_NAMES), ==, WICK_SYMBOLS_STRIPPED);
  g_assert_true (wick_symbols_append_to_file ("a", &options, NULL, NULL));
  run ("rm full");
  after = read_file ("a", NULL);
  g_assert_cmpint (check_with (after, truth, EXPECT_LINES), ==, WICK_SYMBOLS_OK);
}

static void
test_missing_file_is_an_error (const void *unused)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (wick_symbols_append_to_file ("absent", NULL, NULL, &error));
  assert_contains (error->message, "absent");
}

static void
test_lost_chunk_gives_no_wrong_name (const void *unused)
{
  enum
  {
    N = 8000
  };
  g_autoptr (WickSymbolizer) original = wick_symbolizer_new (NULL, NULL);
  g_autofree WickSymbolChain *expected = g_new (WickSymbolChain, N);
  g_autofree WickSymbolChain *found = g_new (WickSymbolChain, N);
  g_autofree uint64_t *addresses = g_new (uint64_t, N);
  g_autoptr (GString) lines = g_string_new (NULL);
  g_autoptr (Recorded) recorded = NULL;
  uint64_t start = capture_hex ("objdump -h " LARGE_LIBRARY " | awk '/ .text/ { print $4 }'");

  run ("ln -s " LARGE_LIBRARY " library");
  recorded = recorded_new ("library");
  for (int i = 0; i < N; i++)
    addresses[i] = start + i * 97;
  wick_symbolizer_resolve (original, &recorded->module, addresses, N, expected);
  wick_symbolizer_write_stored (original, FALSE, wick_append_line, lines);
  g_assert_cmpuint (lines->len, >, 3 * WICK_CHUNK_MAX_LINE);
  run ("rm library");

  for (int lost = -1; lost < (int) (lines->len / WICK_CHUNK_MAX_LINE) + 1; lost++)
    {
      g_autoptr (WickSymbolizer) symbolizer = read_lines (lines->str, NULL, lost);
      WickSymbolStatus status =
          wick_symbolizer_resolve (symbolizer, &recorded->module, addresses, N, found);

      g_assert_cmpint (status, ==, lost < 0 ? WICK_SYMBOLS_OK : WICK_SYMBOLS_MISSING);
      for (int i = 0; i < N; i++)
        if (lost < 0 || found[i].frames->function->is_named)
          {
            g_autofree char *before = describe_chain (expected[i]);
            g_autofree char *after = describe_chain (found[i]);

            g_assert_cmpstr (after, ==, before);
            g_assert_cmpstr (found[i].frames->function->short_name, ==,
                             expected[i].frames->function->short_name);
          }
    }
}

static void
test_random_records (const void *unused)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autoptr (GString) lines = g_string_new (NULL);
  WickChunkId id = { 1, 1, 0 };

  for (int i = 0; i < 100000; i++)
    {
      size_t size = g_rand_int_range (random, 1, 14);
      g_autofree uint8_t *bytes = g_malloc (size);

      for (size_t j = 0; j < size; j++)
        bytes[j] = g_rand_int_range (random, 0, g_rand_int_range (random, 0, 9) == 0 ? 256 : 2);
      wick_symbolizer_add_stored (symbolizer, &id, g_rand_int_range (random, 32, 37),
                                  &(WickDecoder){ bytes, bytes + size, false });
    }
  /* Whatever was accepted is well formed. */
  wick_symbolizer_write_stored (symbolizer, FALSE, wick_append_line, lines);
  wick_symbolizer_free (read_lines (lines->str, NULL, -1));
}

void
add_stored_tests (void)
{
  ADD_TEST ("/stored/two-builds-joined-and-sealed", test_two_builds_joined_and_sealed);
  ADD_TEST ("/stored/storing-twice-adds-nothing", test_storing_twice_adds_nothing);
  ADD_TEST ("/stored/better-files-replace-stored", test_better_files_replace_stored);
  ADD_TEST ("/stored/missing-file-is-an-error", test_missing_file_is_an_error);
  ADD_TEST ("/stored/lost-chunk-gives-no-wrong-name", test_lost_chunk_gives_no_wrong_name);
  ADD_TEST ("/stored/random-records", test_random_records);
}
