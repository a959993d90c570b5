#include "tests.h"

#include "format/file.h"
#include "format/seal.h"
#include "format/stream-writer.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/mman.h>

static void
append (const char *line, size_t size, void *fd)
{
  g_assert_cmpint (wick_write_all (*(int *) fd, line, size), ==, 0);
}

/* Its program lies at 0x5000 to 0x6000, where a call at 0x5010 has led, by a label, to 0x5020. */
static void
append_process (int fd, guint32 pid, const char *program, guint32 weight)
{
  g_autofree WickStreamWriter *writer = g_new0 (WickStreamWriter, 1);
  WickModuleRecord module = { .is_program = true,
                              .bias = 0x4000,
                              .start = 0x5000,
                              .end = 0x6000,
                              .file_offset = 0x1000,
                              .path = wick_bytes_of (program) };
  WickWireFrame frames[] = { { .module = 1, .address = 0x1010 },
                             { .kind = WICK_WIRE_FRAME_LABEL, 1, 0x1008, 1 },
                             { .module = 1, .address = 0x1020 } };
  guint32 node = 0;

  wick_stream_writer_init (writer, pid, append, &fd);
  wick_stream_writer_begin (writer, &(WickProcessRecord){ .pid = pid, .period_ns = 1000000 });
  wick_stream_writer_add_module (writer, &module);
  wick_stream_writer_add_string (writer, wick_bytes_of ("label"));
  for (size_t i = 0; i < G_N_ELEMENTS (frames); i++)
    node = wick_stream_writer_add_node (writer, node,
                                        wick_stream_writer_add_frame (writer, &frames[i]));
  wick_stream_writer_add_thread (writer, &(WickThreadRecord){ .serial = 1, .tid = pid });
  wick_stream_writer_add_sample (writer, &(WickWireSample){ .thread = 1, node, weight });
  wick_stream_writer_flush (writer);
}

static int
begin (int fd)
{
  g_assert_cmpint (wick_file_begin (fd, 1000, 42), ==, 0);
  append_process (fd, 1, "/bin/first one", 3);
  return fd;
}

/* Closes `fd` and returns its sealed form. */
static int
seal (int fd)
{
  int sealed = memfd_create ("sealed", 0);

  g_assert_cmpint (wick_seal_into (fd, sealed), ==, 0);
  close (fd);
  return sealed;
}

static Records *
read_and_close (int fd)
{
  Records *records = records_read (fd);

  close (fd);
  return records;
}

/* pprof expects return addresses in callers, and takes one off. */
static void
test_sums_samples (void)
{
  g_autoptr (Records) records = read_and_close (seal (begin (memfd_create ("open", 0))));

  g_assert_cmpuint (records->n_records, ==, 1);
  g_assert_cmpuint (records_count (records, "5020 5011 "), ==, 3);
  g_assert_true (g_regex_match_simple ("^0*5000-0*6000 r-xp 0*1000 .* /bin/first one$",
                                       records->text, G_REGEX_MULTILINE, 0));
}

static void
test_moves_a_module_whose_place_is_taken (void)
{
  int fd = seal (begin (memfd_create ("open", 0)));
  g_autoptr (Records) records = NULL;
  g_autofree char *moved = NULL;
  const char *line;
  guint64 start;

  append_process (fd, 2, "/bin/second", 5);
  append_process (fd, 3, "/bin/first one", 10);
  records = read_and_close (seal (fd));
  line = g_strrstr_len (records->text, strstr (records->text, "/bin/second") - records->text, "\n");
  start = g_ascii_strtoull (line + 1, NULL, 16);
  moved = g_strdup_printf ("%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x ", start + 0x20,
                           start + 0x11);
  g_assert_cmpuint (records_count (records, "5020 5011 "), ==, 13);
  g_assert_cmpuint (records_count (records, moved), ==, 5);
}

static void
test_is_repeatable (void)
{
  int fd = seal (begin (memfd_create ("open", 0)));
  g_autoptr (Records) once = records_read (fd), twice = read_and_close (seal (fd));

  g_assert_cmpuint (twice->total, ==, 3);
  g_assert_cmpstr (twice->text, ==, once->text);
}

/* The viewer also reads such chunks only once, so pprof and Wick show the same total. */
static void
test_repeated_chunks_count_once (void)
{
  int fd = begin (memfd_create ("open", 0));
  g_autoptr (Records) records = NULL;

  append_process (fd, 1, "/bin/first one", 3);
  records = read_and_close (seal (fd));
  g_assert_cmpuint (records->total, ==, 3);
}

static void
test_damage_costs_only_its_chunk (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (3);

  for (int round = 0; round < 100; round++)
    {
      int fd = begin (memfd_create ("open", 0));
      gint32 start = (gint32) lseek (fd, 0, SEEK_CUR);
      g_autoptr (Records) records = NULL;

      append_process (fd, 2, "/bin/second", 100);
      g_assert_cmpint (pwrite (fd, &"\n#!\377"[round % 5], 1,
                               g_rand_int_range (random, start + 1, lseek (fd, 0, SEEK_CUR) - 1)),
                       ==, 1);
      append_process (fd, 3, "/bin/third", 20);
      records = read_and_close (seal (fd));
      g_assert_cmpuint (records->total, ==, 23);
    }
}

static void
test_replaces_only_its_own_file (void)
{
  g_autofree char *path = NULL;
  int fd = begin (g_file_open_tmp (NULL, &path, NULL));
  g_autoptr (Records) records = NULL;
  GStatBuf status;

  g_assert_no_errno (fchmod (fd, 0640));
  g_assert_cmpint (wick_seal (fd), ==, 0);
  g_assert_cmpint (wick_seal (fd), ==, -ESTALE);
  close (fd);
  records = read_and_close (open (path, O_RDONLY));
  g_assert_cmpuint (records->total, ==, 3);
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpint (status.st_mode & 0777, ==, 0640);

  g_assert_true (g_file_set_contents (path, "someone else's", -1, NULL));
  fd = open (path, O_RDONLY);
  g_assert_cmpint (wick_seal (fd), ==, -EBADMSG);
  close (fd);
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpint (status.st_size, ==, strlen ("someone else's"));
  g_unlink (path);
}

void
add_seal_tests (void)
{
  g_test_add_func ("/seal/sums-samples", test_sums_samples);
  g_test_add_func ("/seal/moves-a-module-whose-place-is-taken",
                   test_moves_a_module_whose_place_is_taken);
  g_test_add_func ("/seal/is-repeatable", test_is_repeatable);
  g_test_add_func ("/seal/repeated-chunks-count-once", test_repeated_chunks_count_once);
  g_test_add_func ("/seal/damage-costs-only-its-chunk", test_damage_costs_only_its_chunk);
  g_test_add_func ("/seal/replaces-only-its-own-file", test_replaces_only_its_own_file);
}
