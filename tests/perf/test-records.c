/* Kinds of record that perf cannot make on every machine, and files that are refused. */
#include "core/util/error.h"
#include "perf/support.h"

static PerfFile *
new_file_with_code (guint64 more_fields)
{
  PerfFile *file = perf_file_new ();

  file->attributes.sample_type |= more_fields;
  perf_file_add_name (file, "app", TRUE);
  perf_file_add_mapping (file, 0x1000, 0x1000, 0, "/absent/a");
  return file;
}

static void
test_group_totals (void)
{
  const guint64 totals[][2] = { { 1000, 5 }, { 2100, 5 }, { 3000, 12 } };
  PerfFile *file = new_file_with_code (PERF_SAMPLE_READ);

  file->events = (const char *[]){ "cpu-clock", "faults", NULL };
  for (guint64 i = 0; i < G_N_ELEMENTS (totals); i++)
    perf_file_add_sample (file, &(PerfSample){ PERF_RECORD_MISC_USER, 1,
                                               (guint64[]){ PERF_CONTEXT_USER, 0x1001 + i }, 2,
                                               .totals = totals[i] });

  g_autoptr (WickProfile) profile = load_perf_file (file);
  g_autofree char *times = fold_threads (profile, "cpu"),
                  *faults = fold_threads (profile, "faults");
  g_assert_cmpstr (times, ==, "app 100;a+0x1 1000\napp 100;a+0x2 1100\napp 100;a+0x3 900\n");
  g_assert_cmpstr (faults, ==, "app 100;a+0x1 5\napp 100;a+0x3 7\n");
  g_assert_cmpuint (profile->period_ns, ==, 1000);
}

static void
test_event_that_is_recorded_twice (void)
{
  PerfFile *file = new_file_with_code (0);

  file->events = (const char *[]){ "cpu-clock", "cpu-clock", NULL };
  for (file->event = 0; file->event < 2; file->event++)
    perf_file_add_user_sample (file, 0x1001);

  g_autoptr (WickProfile) profile = load_perf_file (file);
  g_assert_cmpuint (sum_matching (profile, "cpu", ""), ==, FIXTURE_MS);
  g_assert_cmpuint (sum_matching (profile, "cpu-clock#2", ""), ==, FIXTURE_MS);
}

static void
test_branch_stack (void)
{
  PerfFile *file = new_file_with_code (PERF_SAMPLE_BRANCH_STACK);

  file->attributes.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK;
  perf_file_add_sample (file,
                        &(PerfSample){ PERF_RECORD_MISC_USER, FIXTURE_MS,
                                       (guint64[]){ PERF_CONTEXT_USER, 0x1001, 0x1999 }, 3,
                                       .calls = (guint64[]){ 0x1002, 0x1003 }, .n_calls = 2 });

  g_autoptr (WickProfile) profile = load_perf_file (file);
  assert_folds_to (profile, "a+0x3;a+0x2;a+0x1 1\n");
}

static void
test_chain_at_its_limit (void)
{
  const guint64 chain[] = { PERF_CONTEXT_USER, 0x1001, 0x1003, 0x1004 };
  PerfFile *file = new_file_with_code (0);

  file->attributes.sample_max_stack = 3;
  for (gsize n = 3; n <= 4; n++)
    perf_file_add_sample (file,
                          &(PerfSample){ PERF_RECORD_MISC_USER, FIXTURE_MS, chain, .n_chain = n });

  g_autoptr (WickProfile) profile = load_perf_file (file);
  assert_folds_to (profile, "[truncated];a+0x3;a+0x2;a+0x1 1\na+0x2;a+0x1 1\n");
}

static void
test_guest_is_not_named_as_the_host (void)
{
  PerfFile *file = new_file_with_code (0);

  perf_file_add_sample (file, &(PerfSample){ PERF_RECORD_MISC_GUEST_USER, FIXTURE_MS,
                                             (guint64[]){ PERF_CONTEXT_GUEST_USER, 0x1001 },
                                             .n_chain = 2 });

  g_autoptr (WickProfile) profile = load_perf_file (file);
  assert_folds_to (profile, "[guest] 1\n");
}

static void
test_registers_of_the_previous_program (void)
{
  PerfFile *file = new_file_with_code (0);

  perf_file_add_name (file, "next", TRUE);
  perf_file_add_mapping (file, 0x1000, 0x1000, 0, "/absent/b");
  for (guint64 i = 0; i < 3; i++)
    perf_file_add_sample (file, &(PerfSample){ PERF_RECORD_MISC_KERNEL, FIXTURE_MS,
                                               (guint64[]){ PERF_CONTEXT_KERNEL, -9000,
                                                            PERF_CONTEXT_USER, 0x1001 + i / 2 },
                                               .n_chain = 4 });

  g_autoptr (WickProfile) profile = load_perf_file (file);
  assert_folds_to (profile, "[kernel] 2\nb+0x2;[kernel] 1\n");
}

static void
test_losses_count_once (void)
{
  PerfFile *file = new_file_with_code (0);

  perf_file_add_user_sample (file, 0x1001);
  perf_file_add_record (file, PERF_RECORD_LOST, 0, (guint64[]){ 1, 3 }, 2, NULL);
  perf_file_add_record (file, PERF_RECORD_LOST, 0, (guint64[]){ 1, 4 }, 2, NULL);
  perf_file_add_record (file, PERF_RECORD_LOST_SAMPLES, 0, (guint64[]){ 7 }, 1, NULL);

  g_autoptr (WickProfile) profile = load_perf_file (file);
  g_assert_cmpuint (profile->status.lost_samples, ==, 7);
  g_assert_cmpuint (profile->status.lost_ns, ==, 7 * FIXTURE_MS);
}

static void
test_losses_of_other_events (void)
{
  PerfFile *file = new_file_with_code (0);

  file->events = (const char *[]){ "cycles", NULL };
  perf_file_add_user_sample (file, 0x1001);
  perf_file_add_record (file, PERF_RECORD_LOST, 0, (guint64[]){ 1, 3 }, 2, NULL);

  g_autoptr (WickProfile) profile = load_perf_file (file);
  assert_contains (profile->notices[0].message, "perf lost 3 samples");
}

static void
test_killed_perf (void)
{
  PerfFile *file = new_file_with_code (0);

  perf_file_add_user_sample (file, 0x1001);

  g_autoptr (GByteArray) array = g_bytes_unref_to_array (perf_file_finish (file));
  guint64 records[2]; /* their offset and size */
  memcpy (records, array->data + 40, sizeof records);
  memset (array->data + 48, 0, sizeof *records);

  g_autoptr (GBytes) bytes = g_bytes_new (array->data, records[0] + records[1]);
  g_autoptr (WickProfile) profile = load_bytes (bytes, NULL);
  assert_folds_to (profile, "a+0x1 1\n");
  g_assert_cmpstr (profile->measure->name, ==, "cpu");
  g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_UNSEALED), ==, 1);
}

static void
test_damaged_records (void)
{
  PerfFile *file = new_file_with_code (0);

  perf_file_add_user_sample (file, 0x1001);
  perf_file_add_record (file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, NULL, 0, NULL);
  g_string_append_len (file->records, (const char[8]){ 0 }, 8);
  perf_file_add_user_sample (file, 0x1002);

  g_autoptr (WickProfile) profile = load_perf_file (file);
  assert_folds_to (profile, "a+0x1 1\n");
  assert_contains (profile->notices[0].message, "damaged near byte");
  assert_contains (profile->notices[1].message, "1 damaged sample");
}

static void
assert_past_limit (PerfFile *file, const char *message)
{
  g_autoptr (GBytes) bytes = perf_file_finish (file);
  g_autoptr (GError) error = NULL;

  g_assert_null (load_bytes (bytes, &error));
  g_assert_error (error, WICK_ERROR, WICK_ERROR_LIMIT);
  assert_contains (error->message, message);
}

static void
test_zstd_bomb (void)
{
  PerfFile *file = perf_file_new ();

  file->piece_bytes = 60000;
  perf_file_end_round (file);
  while (file->records->len < 32 << 20)
    g_string_append_len (file->records, file->records->str, (gssize) file->records->len);
  assert_past_limit (file, "for each of its bytes");
}

static void
test_too_many_mappings (void)
{
  PerfFile *file = perf_file_new ();

  for (guint64 i = 0; i <= 65536; i++)
    perf_file_add_record (file, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER,
                          (guint64[]){ 100, i << 13, 0x1000, 0 }, 4, "//anon");
  assert_past_limit (file, "mappings of code");
}

void
add_record_tests (void)
{
  g_test_add_func ("/perf-data/group-totals", test_group_totals);
  g_test_add_func ("/perf-data/event-that-is-recorded-twice", test_event_that_is_recorded_twice);
  g_test_add_func ("/perf-data/branch-stack", test_branch_stack);
  g_test_add_func ("/perf-data/chain-at-its-limit", test_chain_at_its_limit);
  g_test_add_func ("/perf-data/guest", test_guest_is_not_named_as_the_host);
  g_test_add_func ("/perf-data/in-exec", test_registers_of_the_previous_program);
  g_test_add_func ("/perf-data/losses-count-once", test_losses_count_once);
  g_test_add_func ("/perf-data/losses-of-other-events", test_losses_of_other_events);
  g_test_add_func ("/perf-data/killed-perf", test_killed_perf);
  g_test_add_func ("/perf-data/damaged-records", test_damaged_records);
  g_test_add_func ("/perf-data/zstd-bomb", test_zstd_bomb);
  g_test_add_func ("/perf-data/too-many-mappings", test_too_many_mappings);
}
