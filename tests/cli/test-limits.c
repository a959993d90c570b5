/* Deep and oversized files, with little memory, CPU time and stack to read them. */
#include "cli/tests.h"

#include <unistd.h>

#define DEEP 100000

#ifdef __SANITIZE_ADDRESS__
/* Its shadow memory alone takes terabytes of address space. */
#define CAPPED "prlimit --cpu=20 --stack=1000000 wick "
#else
#define CAPPED "prlimit --cpu=5 --stack=500000 --data=100000000 wick "
#endif

static void
write_slots (const char *name, const guint64 *slots, gsize size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (slots, size);

  write_bytes (name, bytes);
}

static void
test_deep_stack (void)
{
  g_autoptr (GString) folded = g_string_new ("main");
  g_autofree char *text = NULL, *json = NULL, *svg = NULL;

  for (guint i = 1; i < DEEP; i++)
    g_string_append (folded, i % 2 ? ";ping" : ";pong");
  write_file ("deep", g_string_append (folded, " 3\n")->str);

  assert_prints (CAPPED "export -f folded deep", folded->str);
  assert_prints (CAPPED "export -f folded --collapse-recursion ping deep", "main;ping 3\n");
  text = run (0, NULL, CAPPED "report --invert deep");
  g_assert_true (g_str_has_suffix (text, " [99999] main\n"));
  json = run (0, NULL, CAPPED "report --tree --json deep");
  assert_contains (json, "\"depth\": 99999,");
  svg = run (0, NULL, CAPPED "export -f svg deep");
  assert_contains (svg, "</svg>");
}

static void
test_counts_that_lie (void)
{
  const guint64 depth[] = { 0, 3, 0, 1000, 0, 1, G_GUINT64_CONSTANT (1) << 60, 0x1000, 0, 1, 0 };
  const guint64 count[] = { 0, 3, 0, 1000, 0, G_MAXUINT64, 1, 0x1000, 0, 1, 0 };
  const guint64 total[] = {
    0, 3, 0, 1000000000, 0, G_GUINT64_CONSTANT (1) << 39, 1, 0x1000, 0, 1, 0
  };

  write_slots ("lie", depth, sizeof depth);
  assert_refused (1, CAPPED "report lie", "damaged at byte 40");
  write_slots ("lie", count, sizeof count);
  assert_refused (1, CAPPED "report lie", "damaged at byte 40");
  write_slots ("lie", total, sizeof total);
  assert_refused (1, CAPPED "report lie", "more than the limit of 146 years");

  /* A whole pprof file, and then a sample of 2^62 bytes. */
  write_file ("tail", "\x12\x80\x80\x80\x80\x80\x80\x80\x80\x40");
  assert_prints ("sh -c 'gzip -dc <physics | cat - tail >lie'", "");
  assert_refused (1, CAPPED "report lie", "cut off or damaged");
}

static void
test_huge_file (void)
{
  write_recording ("huge", start_game (FIXTURE_MS), TRUE);
  g_assert_no_errno (truncate ("huge", G_GINT64_CONSTANT (3) << 30));
  assert_refused (1, CAPPED "report huge", "huge: The content is past the limit of 2.0");
}

/* Gzip files can be joined, so this is a gigabyte of folded stacks. */
static void
test_gzip_bomb (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GBytes) megabyte = NULL, part = NULL;

  while (text->len < 1 << 20)
    g_string_append (text, "a 1\n");
  megabyte = g_bytes_new (text->str, text->len);
  part = gzip_bytes (megabyte);
  g_string_truncate (text, 0);
  for (guint i = 0; i < 1024; i++)
    g_string_append_len (text, g_bytes_get_data (part, NULL), g_bytes_get_size (part));
  g_assert_true (g_file_set_contents ("bomb", text->str, text->len, NULL));
  assert_refused (1, CAPPED "report bomb", "more than the limit of 250 times its size");
}

#ifndef __SANITIZE_ADDRESS__
static void
test_memory_runs_out (void)
{
  assert_refused (1, "sh -c 'yes a 1 | " CAPPED "report -'", "needs more memory than there is");
  assert_refused (1, "sh -c 'seq -f \"f%.0f 1\" 2000000 | " CAPPED "report -'",
                  "needs more memory than there is");
}
#endif

void
add_limit_tests (void)
{
  g_test_add_func ("/limits/deep-stack", test_deep_stack);
  g_test_add_func ("/limits/counts-that-lie", test_counts_that_lie);
  g_test_add_func ("/limits/huge-file", test_huge_file);
  g_test_add_func ("/limits/gzip-bomb", test_gzip_bomb);
#ifndef __SANITIZE_ADDRESS__
  g_test_add_func ("/limits/memory-runs-out", test_memory_runs_out);
#endif
}
