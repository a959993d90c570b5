#include "tests.h"

#include "format/cursor.h"
#include "format/stream-writer.h"

#include <gio/gio.h>

static guint64
random_number (GRand *random)
{
  return ((guint64) g_rand_int (random) << 32 | g_rand_int (random))
         >> g_rand_int_range (random, 0, 64);
}

static GString *
write_one_chunk (const char *body)
{
  g_autofree WickChunkWriter *writer = g_new0 (WickChunkWriter, 1);
  GString *text = g_string_new (NULL);

  wick_chunk_writer_init (writer, 0x0807060504030201, wick_append_line, text);
  wick_chunk_writer_add (writer, 99, (const uint8_t *) body, strlen (body));
  wick_chunk_writer_flush (writer);
  return text;
}

/* GLib decodes the base64, and the checksum is the one in a gzip trailer. */
static void
test_layout (void)
{
  static const char expected[] = "\1\2\3\4\5\6\7\10\0\0\143\3abc";
  g_autoptr (GString) text = write_one_chunk ("abc");
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, 1);
  g_autofree guchar *bytes = NULL;
  gsize size, n_read, n_packed;
  guchar packed[128];

  g_assert_true (g_str_has_prefix (text->str, "#wick1 "));
  bytes = g_base64_decode (g_string_append (text, "==")->str + strlen ("#wick1 "), &size);
  g_assert_cmpmem (bytes + 4, size - 4, expected, sizeof expected - 1);
  g_converter_convert (G_CONVERTER (gzip), bytes + 4, size - 4, packed, sizeof packed,
                       G_CONVERTER_INPUT_AT_END, &n_read, &n_packed, NULL);
  g_assert_cmpmem (bytes, 4, packed + n_packed - 8, 4);
}

static void
test_numbers_round_trip (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int i = 0; i < 10000; i++)
    {
      guint64 number = random_number (random);
      gint64 negative = (gint64) ~number;
      double real = g_rand_double_range (random, -1e9, 1e9);
      uint8_t bytes[3 * WICK_UINT_MAX_BYTES];
      WickDecoder decoder = {
        bytes,
        wick_encode_double (wick_encode_int (wick_encode_uint (bytes, number), negative), real),
        false
      };

      g_assert_cmpuint (wick_decode_uint (&decoder), ==, number);
      g_assert_cmpint (wick_decode_int (&decoder), ==, negative);
      g_assert_cmpfloat (wick_decode_double (&decoder), ==, real);
      g_assert_false (decoder.failed);
      g_assert_cmpuint (wick_decode_uint (&decoder), ==, 0);
      g_assert_true (decoder.failed);
    }
}

static WickWireSample
random_sample (GRand *random)
{
  WickWireSample sample = { .thread = g_rand_int_range (random, 1, 4) };

  sample.node = g_rand_int_range (random, 1, WICK_MAX_ID);
  sample.weight = g_rand_boolean (random) ? 1 : g_rand_int_range (random, 1, G_MAXINT32);
  sample.off_cpu = g_rand_boolean (random);
  sample.time_us = random_number (random) >> 12;
  return sample;
}

static void
test_samples_round_trip (void)
{
  g_autoptr (GRand) written = g_rand_new_with_seed (2), read = g_rand_new_with_seed (2);
  g_autofree WickStreamWriter *writer = g_new0 (WickStreamWriter, 1);
  g_autoptr (WickCursor) cursor = NULL;
  g_autoptr (GString) text = g_string_new (NULL);
  guint n_samples = 0, n_chunks = 0;

  wick_stream_writer_init (writer, 5, wick_append_line, text);
  wick_stream_writer_begin (writer, &(WickProcessRecord){ .pid = 1, .period_ns = 1000 });
  for (int i = 0; i < 50000; i++)
    {
      WickWireSample sample = random_sample (written);

      wick_stream_writer_add_sample (writer, &sample);
    }
  wick_stream_writer_flush (writer);

  for (cursor = wick_cursor_new ((WickBytes){ text->str, text->len });
       wick_cursor_next_line (cursor); n_chunks++)
    {
      g_assert_cmpint (cursor->line_kind, ==, WICK_LINE_CHUNK);
      g_assert_cmpuint (cursor->chunk.id.sequence, ==, n_chunks);
      while (wick_cursor_next_in_chunk (cursor))
        for (WickWireSample sample = { 0 };
             cursor->tag == WICK_TAG_SAMPLES && wick_decode_next_sample (&cursor->body, &sample);
             n_samples++)
          {
            WickWireSample truth = random_sample (read);

            g_assert_true (sample.thread == truth.thread && sample.node == truth.node
                           && sample.weight == truth.weight && sample.off_cpu == truth.off_cpu
                           && sample.time_us == truth.time_us);
          }
    }
  g_assert_cmpuint (n_chunks, >, 5);
  g_assert_cmpuint (n_samples, ==, 50000);
}

static void
test_damage_is_noticed (void)
{
  g_autoptr (GString) text = write_one_chunk ("a body of whole groups");
  g_autofree WickChunk *chunk = g_new0 (WickChunk, 1);

  for (gsize at = strlen (WICK_CHUNK_PREFIX); at < text->len - 2; at++)
    {
      g_autofree char *changed = g_strdup (text->str);

      changed[at] = changed[at] == 'A' ? 'B' : 'A';
      g_assert_cmpint (wick_chunk_read (&(WickBytes){ changed, text->len }, chunk), ==,
                       WICK_LINE_DAMAGED);
      g_assert_cmpint (wick_chunk_read (&(WickBytes){ text->str, at }, chunk), ==, WICK_LINE_CUT);
    }
  g_assert_cmpint (wick_chunk_read (&(WickBytes){ "#wick2 AAAA\n", 12 }, chunk), ==,
                   WICK_LINE_OTHER);
}

/* A write to a full disk ended inside a line, and a later one succeeded. */
static void
test_line_after_half_a_line (void)
{
  g_autoptr (GString) whole = write_one_chunk ("abc");
  g_autofree char *text = g_strdup_printf ("%.15s%s", whole->str, whole->str);
  g_autofree WickChunk *chunk = g_new0 (WickChunk, 1);
  WickBytes rest = wick_bytes_of (text);

  g_assert_cmpint (wick_chunk_read (&rest, chunk), ==, WICK_LINE_DAMAGED);
  g_assert_cmpint (wick_chunk_read (&rest, chunk), ==, WICK_LINE_CHUNK);
  g_assert_cmpuint (rest.size, ==, 0);
}

void
add_chunk_tests (void)
{
  g_test_add_func ("/chunk/layout", test_layout);
  g_test_add_func ("/chunk/numbers-round-trip", test_numbers_round_trip);
  g_test_add_func ("/chunk/samples-round-trip", test_samples_round_trip);
  g_test_add_func ("/chunk/damage-is-noticed", test_damage_is_noticed);
  g_test_add_func ("/chunk/line-after-half-a-line", test_line_after_half_a_line);
}
