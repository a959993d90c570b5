/* Waits that ranges and spans cut, against a count of each millisecond. */
#include "core/tests.h"

#include "core/analysis/functions.h"
#include "core/analysis/states.h"
#include "support/recording.h"

#define END_MS 2000

typedef struct
{
  WickWireState state[END_MS];
  gboolean in_span[END_MS];
} Truth;

static WickProfile *
make_waits (Truth *truth, GRand *dice)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
  g_autoptr (GBytes) bytes = NULL;

  fixture_recording_use_wall_clock (recording);
  for (gint32 from = 0, to; from < END_MS; from = to)
    {
      WickWireState state = g_rand_boolean (dice) ? WICK_WIRE_STATE_QUEUED : WICK_WIRE_STATE_PLAIN;
      gint32 length = g_rand_int_range (dice, 1, g_rand_int_range (dice, 0, 20) == 0 ? 200 : 10);

      to = MIN (from + length, END_MS);
      fixture_recording_wait (recording, g_rand_boolean (dice) ? "main;read" : "main;poll", state,
                              from, to);
      for (gint32 ms = from; ms < to; ms++)
        truth->state[ms] = state;
    }
  for (gint32 from = 3; from < END_MS - 40; from += g_rand_int_range (dice, 1, 60))
    {
      gint32 to = from + g_rand_int_range (dice, 0, 40);

      fixture_recording_span (recording, "job", from, to);
      for (gint32 ms = from; ms < to; ms++)
        truth->in_span[ms] = TRUE;
    }
  fixture_recording_status (recording, WICK_STATUS_HAS_STATES, 0, END_MS);
  bytes = fixture_recording_finish (recording, TRUE);
  return load_well (bytes);
}

static void
assert_exact (WickAnalysis *analysis, const Truth *truth)
{
  const WickFilter *filter = wick_analysis_get_filter (analysis);
  g_autoptr (WickProfile) copy = wick_analysis_to_profile (analysis);
  g_autoptr (GArray) threads = wick_list_threads (analysis, WICK_NONE);
  WickStateTimes times = wick_sum_states (analysis, WICK_NONE);
  WickAmount total = wick_analysis_get_total (analysis);
  guint64 all_ns = 0, queued_ns = 0;

  for (gint64 ms = filter->from_ns / FIXTURE_MS; ms < filter->to_ns / FIXTURE_MS; ms++)
    if (filter->during == WICK_NONE || truth->in_span[ms])
      {
        all_ns += FIXTURE_MS;
        queued_ns += truth->state[ms] == WICK_WIRE_STATE_QUEUED ? FIXTURE_MS : 0;
      }
  g_assert_cmpuint (total.weight, ==, all_ns);
  g_assert_cmpuint (copy->total.weight, ==, all_ns);
  g_assert_cmpuint (copy->total.n_taken, ==, total.n_taken);
  g_assert_cmpuint (threads->len > 0 ? g_array_index (threads, WickThreadRow, 0).total.weight : 0,
                    ==, all_ns);
  g_assert_cmpuint (times.amounts[WICK_SAMPLE_STATE_QUEUED].weight, ==, queued_ns);
  g_assert_cmpuint (times.amounts[WICK_SAMPLE_STATE_BLOCKED].weight, ==, all_ns - queued_ns);
}

/* Each range is made from the one before, as in a drag. */
static void
test_exact_in_any_range (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);
  g_autofree Truth *truth = g_new0 (Truth, 1);
  g_autoptr (WickProfile) profile = make_waits (truth, dice);
  g_autoptr (WickFilter) filter = wick_filter_new ();
  g_autoptr (WickAnalysis) previous = NULL;
  gint32 from_ms = 0, to_ms = 0;

  for (int i = 0; i < 2000; i++)
    {
      gint32 step = i % 20 == 0 ? END_MS : 15;
      g_autoptr (WickAnalysis) analysis = NULL;

      from_ms += g_rand_int_range (dice, -step, step);
      to_ms += g_rand_int_range (dice, -step, step);
      from_ms = CLAMP (from_ms, 0, END_MS);
      to_ms = CLAMP (to_ms, from_ms, END_MS);
      filter->from_ns = from_ms * FIXTURE_MS;
      filter->to_ns = to_ms * FIXTURE_MS;
      filter->during = i % 7 == 0 ? 0 : WICK_NONE;
      analysis = wick_analysis_new (profile, filter, previous);
      assert_exact (analysis, truth);
      g_set_object (&previous, analysis);
    }
}

void
add_wait_tests (void)
{
  g_test_add_func ("/waits/exact-in-any-range", test_exact_in_any_range);
}
