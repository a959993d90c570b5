/* The readers of jitdumps, perf maps and JIT_CODE records, on made-up and damaged input. */
#include "collector/jit-file.h"
#include "core/formats/load.h"
#include "format/jit-records.h"
#include "format/jitdump.h"
#include "support/asserts.h"
#include "support/fixture.h"
#include "support/recording.h"

#include <sys/mman.h>
#include <unistd.h>

#define CODE_ADDRESS 0x1000
#define V8_MARK 0xDEADBEEF

#define APPEND(file, type, ...)                                                                    \
  g_string_append_len (file, ((const char *) &(type){ __VA_ARGS__ }), sizeof (type))

static void
append_load (GString *file, const char *name)
{
  APPEND (file, WickJitdumpLoad,
          { WICK_JITDUMP_LOAD, sizeof (WickJitdumpLoad) + strlen (name) + 1, 1 },
          .address = CODE_ADDRESS, .size = 256);
  g_string_append_len (file, name, (gssize) strlen (name) + 1);
}

static void
append_line (GString *file, const char *path, guint offset)
{
  APPEND (file, WickJitdumpLines,
          { WICK_JITDUMP_LINES,
            sizeof (WickJitdumpLines) + sizeof (WickJitdumpLine) + strlen (path) + 1, 1 },
          CODE_ADDRESS, 1);
  APPEND (file, WickJitdumpLine, CODE_ADDRESS + offset, 7, 0);
  g_string_append_len (file, path, (gssize) strlen (path) + 1);
}

static GString *
start_dump (guint32 mark)
{
  return APPEND (g_string_new (NULL), WickJitdumpHeader, WICK_JITDUMP_MAGIC, 1,
                 sizeof (WickJitdumpHeader), .reserved = mark);
}

static GString *
make_dump (void)
{
  static const char texts[] = "outer\0A.java\0inner\0B.java";
  GString *file = start_dump (0);

  append_line (file, "a.jl", 4);
  append_load (file, "first");
  APPEND (file, WickJitdumpLines,
          { WICK_JITDUMP_PLACES,
            sizeof (WickJitdumpLines) + 2 * sizeof (WickJitdumpPlace) + sizeof texts, 1 },
          CODE_ADDRESS, 2);
  APPEND (file, WickJitdumpPlace, 0, 3, 0, 0);
  APPEND (file, WickJitdumpPlace, 8, 9, 1, 1);
  g_string_append_len (file, texts, sizeof texts);
  append_load (file, "outer");
  return file;
}

static bool
list_code (const WickJitCode *code, uint64_t moved_from, void *listing)
{
  WickJitDescription description = { 0 };

  if (code == NULL || moved_from != 0)
    return true;
  code->file->describe (code, &description);
  g_string_append (listing, description.name != NULL ? description.name : "?");
  for (guint i = 0; description.lines != NULL && i < description.lines->len; i++)
    {
      const WickJitLine *line = &g_array_index (description.lines, WickJitLine, i);

      g_assert_true (line->function == NULL || line->caller < i);
      g_assert_true (i == 0 || line[-1].offset <= line->offset);
      g_string_append_printf (listing, " +%u:%s@%s:%u", (guint) line->offset,
                              line->function != NULL ? line->function : "", line->file, line->line);
    }
  g_string_append_c (listing, '\n');
  g_free (description.name);
  g_free (description.text);
  g_clear_pointer (&description.lines, g_array_unref);
  return true;
}

/* The file grows in two steps, and is read after each. */
static char *
list_file (const GString *bytes, gsize first_size, gboolean is_map)
{
  int fd = memfd_create ("announcements", 0);
  g_autofree WickJitFile *file =
      is_map ? wick_jit_map_new (fd) : wick_jitdump_new (fd, (WickJitClock){ 0 });
  GString *listing = g_string_new (NULL);

  g_assert_cmpint (write (fd, bytes->str, first_size), ==, first_size);
  file->read (file, 2, list_code, listing);
  g_assert_cmpint (write (fd, bytes->str + first_size, bytes->len - first_size), >=, 0);
  file->read (file, 3, list_code, listing);
  close (fd);
  return g_string_free (listing, FALSE);
}

static GString *
make_map (void)
{
  return g_string_new (
      "1000 10 first one\r\nnonsense\n\n0x2000 0x20 JS:*second /a.js:1:1\n3000 1 cu");
}

static void
test_read_while_growing (void)
{
  g_autoptr (GString) dump = make_dump (), map = make_map ();

  for (gsize size = 0; size <= dump->len; size++)
    {
      g_autofree char *of_dump = list_file (dump, size, FALSE);
      g_autofree char *of_map = list_file (map, MIN (size, map->len), TRUE);

      g_assert_cmpstr (of_dump, ==, "first +4:@a.jl:7\nouter +0:@A.java:3 +8:inner@B.java:9\n");
      g_assert_cmpstr (of_map, ==, "first one\nJS:*second /a.js:1:1\n");
    }
}

/* list_code() checks what the callers rely on, and the sanitizers check the rest. */
static void
test_random_damage (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);

  for (guint round = 0; round < 3000; round++)
    {
      gboolean is_map = round % 4 == 0;
      g_autoptr (GString) file = is_map ? make_map () : make_dump ();

      for (guint i = 0; i < 3; i++)
        file->str[g_rand_int_range (dice, 0, (int) file->len)] =
            (char) g_rand_int_range (dice, 0, g_rand_boolean (dice) ? 4 : 256);
      g_free (list_file (file, g_rand_int_range (dice, 0, (int) file->len), is_map));
    }
}

static void
test_wrong_lines_of_v8 (void)
{
  g_autoptr (GString) file = start_dump (V8_MARK);
  g_autofree char *listing = NULL;

  append_line (file, "/a.js", 0x44);
  append_load (file, "JS:*optimized /a.js:1:1");
  append_line (file, "/a.js", 0x44);
  append_load (file, "JS:^baseline /a.js:2:1");
  append_line (file, "\xca\x60", 0x44);
  append_load (file, "JS:*freed_path /a.js:3:1");
  listing = list_file (file, 0, FALSE);
  g_assert_cmpstr (listing, ==,
                   "JS:*optimized /a.js:1:1 +4:@/a.js:7\nJS:^baseline /a.js:2:1\n"
                   "JS:*freed_path /a.js:3:1\n");
}

#define N_ADDRESSES 3
#define N_STEPS 40

/* Function `number` has `number % 3` functions inlined. Returns its frames. */
static char *
write_code (FixtureRecording *recording, guint64 address, guint number, guint64 time_ns)
{
  static const char *const inlined[] = { "", ";a", ";a;b" };
  g_autofree char *name = g_strdup_printf ("f%u", number);
  WickWireJitAddress wire = { .address = address,
                              .n_inlined = number % 3,
                              .inlined = { { .name = wick_bytes_of ("a") },
                                           { .name = wick_bytes_of ("b") } } };
  uint8_t body[256], *end;

  end = wick_encode_jit_code (
      body, &(WickJitCodeRecord){ time_ns, time_ns, .name = wick_bytes_of (name) });
  end = wick_encode_jit_address (end, &wire, 0);
  wick_chunk_writer_add (&recording->writer.chunks, WICK_TAG_JIT_CODE, body, end - body);
  return g_strconcat (name, inlined[number % 3], NULL);
}

/* Each millisecond has one sample, and may put new code at any address before that. */
static void
test_names_by_time (void)
{
  for (guint32 seed = 0; seed < 30; seed++)
    {
      g_autoptr (GRand) dice = g_rand_new_with_seed (seed);
      g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
      g_autoptr (GString) truth = g_string_new (NULL);
      g_auto (GStrv) codes = g_new0 (char *, N_ADDRESSES + 1);
      guint32 root = fixture_recording_stack (recording, "main:1"), frames[N_ADDRESSES];
      g_autoptr (WickProfile) profile = NULL, expected = NULL;
      g_autoptr (GBytes) bytes = NULL;
      g_autofree char *folded = NULL;

      for (guint i = 0; i < N_ADDRESSES; i++)
        frames[i] = wick_stream_writer_add_frame (
            &recording->writer,
            &(WickWireFrame){ .kind = WICK_WIRE_FRAME_CODE, .address = CODE_ADDRESS + i });
      for (guint step = 0; step < N_STEPS; step++)
        {
          guint64 time_ns = FIXTURE_START_NS + step * FIXTURE_MS;
          guint32 node = root;

          /* The code at the first address stays. */
          for (guint i = 0; i < N_ADDRESSES; i++)
            if (step == 0 || (i > 0 && g_rand_int_range (dice, 0, 8) == 0))
              {
                g_free (codes[i]);
                codes[i] = write_code (recording, CODE_ADDRESS + i, g_rand_int_range (dice, 0, 9),
                                       time_ns);
              }
          g_string_append (truth, "main");
          for (int depth = g_rand_int_range (dice, 0, 4); depth > 0; depth--)
            {
              int i = g_rand_int_range (dice, 0, N_ADDRESSES);

              node = wick_stream_writer_add_node (&recording->writer, node, frames[i]);
              g_string_append_printf (truth, ";%s", codes[i]);
            }
          g_string_append (truth, " 1\n");
          wick_stream_writer_add_sample (
              &recording->writer, &(WickWireSample){ 1, node, 1, false, time_ns / 1000 + 500 });
        }
      bytes = fixture_recording_finish (recording, TRUE);
      profile = wick_load_bytes (bytes, "test", NULL, NULL, NULL);
      expected = fixture_profile (truth->str);
      folded = fixture_fold (expected);
      assert_folds_to (profile, folded);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/jit-records/read-while-growing", test_read_while_growing);
  g_test_add_func ("/jit-records/random-damage", test_random_damage);
  g_test_add_func ("/jit-records/wrong-lines-of-v8", test_wrong_lines_of_v8);
  g_test_add_func ("/jit-records/names-by-time", test_names_by_time);
  return g_test_run ();
}
