#include "tests.h"

Records *
records_read (int fd)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  Records *records = g_new0 (Records, 1);
  g_autofree guint64 *slots = NULL;
  gsize size;

  g_assert_true (g_file_get_contents (path, (char **) &slots, &size, NULL));
  g_assert_cmpuint (size, >=, 5 * sizeof *slots);
  g_assert_true (slots[0] == 0 && slots[1] == 3 && slots[2] == 0 && slots[4] == 0);
  records->period_us = slots[3];
  records->counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (gsize at = 5; at < size / sizeof *slots; at += 2 + slots[at + 1])
    {
      GString *stack;
      gsize count;

      if (slots[at] == 0)
        {
          g_assert_true (slots[at + 1] == 1 && slots[at + 2] == 0);
          records->text = g_strdup ((char *) (slots + at + 3));
          break;
        }
      stack = g_string_new (NULL);
      for (guint64 i = 0; i < slots[at + 1]; i++)
        g_string_append_printf (stack, "%" G_GINT64_MODIFIER "x ", slots[at + 2 + i]);
      count = records_count (records, stack->str) + slots[at];
      g_hash_table_insert (records->counts, g_string_free (stack, FALSE), GSIZE_TO_POINTER (count));
      records->n_records++;
      records->total += slots[at];
    }
  return records;
}

void
records_free (Records *records)
{
  g_hash_table_unref (records->counts);
  g_free (records->text);
  g_free (records);
}

guint64
records_count (const Records *records, const char *stack)
{
  return GPOINTER_TO_SIZE (g_hash_table_lookup (records->counts, stack));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_chunk_tests ();
  add_cursor_tests ();
  add_record_table_tests ();
  add_seal_tests ();
  return g_test_run ();
}
