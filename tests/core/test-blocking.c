/* Which stacks the measure `blocking` charges, given what a recording says about a lock. */
#include "core/tests.h"

#include "core/analysis/waits.h"
#include "support/recording.h"

#define LOCK 0x4040
#define WAITER 1
#define HOLDER 2

static guint64
to_us (guint32 ms)
{
  return (FIXTURE_START_NS + (guint64) ms * FIXTURE_MS) / 1000;
}

static FixtureRecording *
begin_recording (void)
{
  FixtureRecording *recording = fixture_recording_new (1, FIXTURE_MS);

  fixture_recording_use_wall_clock (recording);
  wick_stream_writer_add_thread (
      &recording->writer,
      &(WickThreadRecord){ HOLDER, 2, FIXTURE_START_NS, 0, wick_bytes_of ("holder") });
  return recording;
}

static void
add_wait (FixtureRecording *recording, guint64 lock, guint32 from_ms, guint32 to_ms)
{
  WickStreamWriter *writer = &recording->writer;
  WickWireWait wait = { fixture_recording_stack (recording, "main;lock"), WICK_WAITS_FOR_LOCK,
                        wick_stream_writer_add_string (writer, wick_bytes_of ("_ZN4bank4lockE")),
                        .is_symbol = true, .lock = lock };

  wick_stream_writer_add_wait (writer, &wait);
  wick_stream_writer_add_sample (writer,
                                 &(WickWireSample){ WAITER, wait.node, to_ms - from_ms, true,
                                                    (to_us (from_ms) + to_us (to_ms + 1)) / 2 });
}

static void
add_hold (FixtureRecording *recording, WickHoldKind kind, guint32 thread, const char *stack,
          guint32 from_ms, guint32 to_ms)
{
  WickWireHold hold = { kind,
                        LOCK,
                        thread,
                        stack != NULL ? fixture_recording_stack (recording, stack) : 0,
                        to_us (from_ms),
                        to_us (to_ms) - to_us (from_ms) };

  wick_stream_writer_add_hold (&recording->writer, &hold);
}

/* The waiter waits, and each poll finds the lock held by that thread. */
static void
add_polled_wait (FixtureRecording *recording, guint32 holder, guint32 from_ms, guint32 to_ms)
{
  add_wait (recording, LOCK, from_ms, to_ms);
  for (guint32 ms = from_ms + 1; ms < to_ms; ms++)
    add_hold (recording, WICK_HOLD_CONTENDED, holder, NULL, ms, ms);
}

static WickProfile *
load_blocking (FixtureRecording *recording)
{
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (WickProfile) profile = NULL;

  fixture_recording_status (recording, WICK_STATUS_HAS_STATES | WICK_STATUS_HAS_HOLDS, 0, 5000);
  bytes = fixture_recording_finish (recording, TRUE);
  profile = load_well (bytes);
  assert_sound (profile);
  return wick_profile_with_named_measure (profile, "blocking", NULL);
}

static void
assert_charged (FixtureRecording *recording, const char *expected)
{
  g_autoptr (WickProfile) profile = load_blocking (recording);
  g_autoptr (GBytes) folded = export_profile (profile, "folded");
  g_autofree char *text = g_strndup (g_bytes_get_data (folded, NULL), g_bytes_get_size (folded));

  g_assert_cmpstr (text, ==, expected);
}

static void
test_only_ticks_inside_count (void)
{
  g_autoptr (FixtureRecording) recording = begin_recording ();

  add_polled_wait (recording, HOLDER, 10, 20);
  fixture_recording_sample (recording, HOLDER, "work;outside", 1, 15);
  fixture_recording_sample (recording, HOLDER, "work;audit", 1, 40);
  add_hold (recording, WICK_HOLD_THROUGHOUT, HOLDER, NULL, 40, 40);
  /* That tick is too long ago for this wait. */
  add_polled_wait (recording, HOLDER, 1000, 1005);
  assert_charged (recording, "[holder not sampled] 5\nwork;audit 10\n");
}

static void
test_blocked_holder (void)
{
  g_autoptr (FixtureRecording) recording = begin_recording ();

  add_polled_wait (recording, HOLDER, 10, 20);
  add_hold (recording, WICK_HOLD_BLOCKED, HOLDER, "work;audit;fsync", 10, 20);
  fixture_recording_sample (recording, HOLDER, "work;audit", 1, 21);
  add_hold (recording, WICK_HOLD_THROUGHOUT, HOLDER, NULL, 21, 21);
  assert_charged (recording, "work;audit;fsync 10\n");
}

static void
test_futex_holder (void)
{
  g_autoptr (FixtureRecording) recording = begin_recording ();

  add_polled_wait (recording, 0, 10, 20);
  add_hold (recording, WICK_HOLD_THROUGHOUT, HOLDER, NULL, 10, 20);
  fixture_recording_sample (recording, HOLDER, "work;audit", 1, 12);
  fixture_recording_sample (recording, HOLDER, "work;outside", 1, 21);
  /* No thread reports that it held the lock during this wait. */
  add_polled_wait (recording, 0, 30, 37);
  assert_charged (recording, "[holder unknown] 7\nwork;audit 10\n");
}

static void
test_other_lock_is_no_evidence (void)
{
  g_autoptr (FixtureRecording) recording = begin_recording ();

  add_wait (recording, LOCK + 64, 10, 20);
  add_hold (recording, WICK_HOLD_CONTENDED, HOLDER, NULL, 15, 15);
  add_hold (recording, WICK_HOLD_BLOCKED, HOLDER, "work;audit", 10, 20);
  assert_charged (recording, "[holder unknown] 10\n");
}

static void
test_total_is_that_of_the_waits (void)
{
  g_autoptr (FixtureRecording) recording = begin_recording ();
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  g_autoptr (WickProfile) blocking = NULL;
  g_autoptr (WickFilter) filter = wick_filter_new ();

  for (guint32 from = 0, to; from < 3000; from = to + g_rand_int_range (dice, 0, 5))
    add_wait (recording, LOCK, from, to = from + g_rand_int_range (dice, 1, 60));
  for (int i = 0; i < 3000; i++)
    {
      guint32 ms = g_rand_int_range (dice, 0, 3000);

      add_hold (recording, g_rand_int_range (dice, 0, 4), g_rand_int_range (dice, 0, 4),
                g_rand_boolean (dice) ? "work;fsync" : NULL, ms,
                ms + g_rand_int_range (dice, 0, 4));
      fixture_recording_sample (recording, g_rand_int_range (dice, 2, 4), "work;audit", 1, ms);
    }
  blocking = load_blocking (recording);
  for (int i = 0; i < 100; i++)
    {
      g_autoptr (WickAnalysis) holders = wick_analysis_new (blocking, filter, NULL);
      g_autoptr (WickAnalysis) waits =
          wick_analysis_with_measure (holders, wick_profile_find_measure (blocking, "wait"));
      g_autoptr (WickProfile) copy = wick_analysis_to_profile (holders);
      g_autoptr (GArray) rows = wick_list_waits (waits);
      const WickWaitRow *row = &g_array_index (rows, WickWaitRow, 0);

      g_assert_cmpuint (rows->len, ==, 1);
      g_assert_cmpstr (row->target.object, ==, "bank::lock");
      g_assert_cmpuint (row->total.weight, ==, wick_analysis_get_total (waits).weight);
      g_assert_cmpuint (row->total.weight, ==, wick_analysis_get_total (holders).weight);
      g_assert_cmpuint (row->total.weight, ==, copy->total.weight);
      filter->from_ns = g_rand_int_range (dice, 0, 2000 * FIXTURE_MS);
      filter->to_ns = filter->from_ns + g_rand_int_range (dice, 10 * FIXTURE_MS, 900 * FIXTURE_MS);
    }
}

void
add_blocking_tests (void)
{
  g_test_add_func ("/blocking/only-ticks-inside-count", test_only_ticks_inside_count);
  g_test_add_func ("/blocking/blocked-holder", test_blocked_holder);
  g_test_add_func ("/blocking/futex-holder", test_futex_holder);
  g_test_add_func ("/blocking/other-lock-is-no-evidence", test_other_lock_is_no_evidence);
  g_test_add_func ("/blocking/total-is-that-of-the-waits", test_total_is_that_of_the_waits);
}
