#include "tests.h"

#include "format/cursor.h"
#include "format/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define N_SUMMED 1000
#define N_RECORDS 300
#define FIRST_TEST_TAG 100

static void
append_slots (GString *file, const guint64 *slots, gsize size)
{
  g_string_append_len (file, (const char *) slots, (gssize) size);
}

/* Both its summed records and its chunks are longer than one read of a cursor. */
static GString *
make_file (void)
{
  static const guint64 header[] = { 0, 3, 0, 250, 0 }, summed[] = { 7, 2, 0xa, 0xb };
  static const guint64 trailer[] = { 0, 1, 0 };
  static const guint8 file_record[] = { 42, 1, 0 }, body[N_RECORDS * 20];
  g_autofree WickChunkWriter *writer = g_new (WickChunkWriter, 1);
  GString *file = g_string_new (NULL);

  append_slots (file, header, sizeof header);
  for (int i = 0; i < N_SUMMED; i++)
    append_slots (file, summed, sizeof summed);
  append_slots (file, trailer, sizeof trailer);
  wick_chunk_writer_init (writer, 0, wick_append_line, file);
  wick_chunk_writer_add (writer, WICK_TAG_FILE, file_record, sizeof file_record);
  wick_chunk_writer_flush (writer);
  g_string_append (file, "1000-2000 r-xp 0 00:00 0 /bin/true\n#wick1 damaged\n");
  wick_chunk_writer_init (writer, 5, wick_append_line, file);
  for (gsize i = 0; i < N_RECORDS; i++)
    wick_chunk_writer_add (writer, FIRST_TEST_TAG + i, body, i * 20);
  wick_chunk_writer_flush (writer);
  return file;
}

static int
write_to_memfd (const char *data, gsize size)
{
  int fd = memfd_create ("profile", 0);

  g_assert_cmpint (wick_write_all (fd, data, size), ==, 0);
  return fd;
}

static void
assert_records_follow (WickCursor *cursor)
{
  for (int i = 0; i < N_RECORDS; i++)
    {
      g_assert_true (wick_cursor_next_record (cursor));
      g_assert_cmpuint (cursor->chunk.id.stream, ==, 5);
      g_assert_cmpuint (cursor->tag, ==, FIRST_TEST_TAG + i);
      g_assert_cmpint (cursor->body.end - cursor->body.at, ==, i * 20L);
    }
  g_assert_false (wick_cursor_next_record (cursor));
}

static void
test_reads_memory (void)
{
  g_autoptr (GString) file = make_file ();
  g_autoptr (WickCursor) cursor = wick_cursor_new ((WickBytes){ file->str, file->len });
  WickFileRecord record;
  WickSummedPart rest;

  g_assert_true (wick_cursor_read_header (cursor));
  g_assert_cmpuint (cursor->header.period_us, ==, 250);
  g_assert_true (wick_cursor_next_summed (cursor));
  g_assert_true (cursor->summed.count == 7 && cursor->summed.depth == 2);
  g_assert_cmphex (wick_cursor_get_pc (cursor, 1), ==, 0xb);
  rest = wick_cursor_skip_summed (cursor);
  g_assert_true (rest.n_records == N_SUMMED - 1 && !rest.is_cut && !rest.is_damaged);
  g_assert_true (wick_cursor_next_line (cursor) && wick_cursor_read_file_record (cursor, &record));
  g_assert_cmpuint (record.run_id, ==, 42);
  assert_records_follow (cursor);
}

static void
test_reads_an_open_file (void)
{
  g_autoptr (GString) file = make_file ();
  int fd = write_to_memfd (file->str, file->len), error;
  g_autoptr (WickCursor) cursor = wick_cursor_open (fd, &error);

  g_assert_cmpint (error, ==, 0);
  g_assert_true (cursor->file.run_id == 42 && cursor->file.sealed);
  assert_records_follow (cursor);
  g_assert_cmpint (wick_cursor_get_offset (cursor), ==, file->len);
  wick_cursor_rewind (cursor);
  assert_records_follow (cursor);
  close (fd);
}

static void
test_cut_in_summed_records (void)
{
  g_autoptr (GString) file = make_file ();
  gsize whole_size = (WICK_HEADER_SLOTS + 2 * 4) * sizeof (guint64), size = whole_size + 20;
  g_autoptr (WickCursor) cursor = wick_cursor_new ((WickBytes){ file->str, size });
  int fd = write_to_memfd (file->str, size), error;
  WickSummedPart summed;

  g_assert_true (wick_cursor_read_header (cursor));
  summed = wick_cursor_skip_summed (cursor);
  g_assert_true (summed.n_records == 2 && summed.is_cut && !summed.is_damaged);
  g_assert_cmpint (summed.end_offset, ==, whole_size);
  g_assert_false (wick_cursor_next_line (cursor));
  g_assert_null (wick_cursor_open (fd, &error));
  g_assert_cmpint (error, ==, -EBADMSG);
  close (fd);
}

static void
test_finds_chunks_after_damage (void)
{
  g_autoptr (GString) file = make_file ();
  g_autoptr (WickCursor) cursor = wick_cursor_new ((WickBytes){ file->str, file->len });
  WickSummedPart summed;

  /* This overwrites the depth of the second record. */
  memset (file->str + (WICK_HEADER_SLOTS + 4 + 1) * sizeof (guint64), 0xff, sizeof (guint64));
  g_assert_true (wick_cursor_read_header (cursor));
  summed = wick_cursor_skip_summed (cursor);
  g_assert_true (summed.n_records == 1 && summed.is_damaged && !summed.is_cut);
  g_assert_true (wick_cursor_next_record (cursor) && cursor->tag == WICK_TAG_FILE);
  assert_records_follow (cursor);
}

void
add_cursor_tests (void)
{
  g_test_add_func ("/cursor/reads-memory", test_reads_memory);
  g_test_add_func ("/cursor/reads-an-open-file", test_reads_an_open_file);
  g_test_add_func ("/cursor/cut-in-summed-records", test_cut_in_summed_records);
  g_test_add_func ("/cursor/finds-chunks-after-damage", test_finds_chunks_after_damage);
}
