#include "core/profile/builder.h"
#include "render/describe.h"
#include "render/marker-chart.h"
#include "render/stack-chart.h"
#include "render/tracks.h"
#include "suites.h"
#include "support/fixture.h"

/* Ten pixels to a millisecond. */
static const WickTimeAxis axis = { { 0, 100 * FIXTURE_MS }, 0, 1000 };

static void
test_stack_chart_joins_runs_and_keeps_pauses (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("main;a;x 10 at 1\nmain;b;x 5\nmain;b 5 at 51");
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickStackChart) chart = wick_stack_chart_new (analysis, 0, &axis, 0, 10);
  static const struct
  {
    guint32 row;
    const char *name;
    int from_ms, to_ms;
  } boxes[] = { { 0, "main", 0, 15 }, { 0, "main", 50, 55 }, { 1, "a", 0, 10 }, { 1, "b", 10, 15 },
                { 1, "b", 50, 55 },   { 2, "x", 0, 10 },     { 2, "x", 10, 15 } };

  g_assert_cmpuint (chart->boxes->len, ==, G_N_ELEMENTS (boxes));
  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++)
    {
      const WickStackBox *box =
          wick_stack_chart_pick (chart, boxes[i].row, boxes[i].from_ms * FIXTURE_MS);

      g_assert_nonnull (box);
      g_assert_cmpuint (profile->stack_function[box->stack], ==,
                        fixture_function (profile, boxes[i].name));
      g_assert_cmpint (box->span.from_ns, ==, boxes[i].from_ms * FIXTURE_MS);
      g_assert_cmpint (box->span.to_ns, ==, boxes[i].to_ms * FIXTURE_MS);
    }
}

/* A slow span that is narrower than a pixel, among a crowd, is still drawn and picked. */
static void
test_outlier_shows_in_a_crowd (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const int slow = 2500;

  for (int i = 0; i < 5000; i++)
    g_string_append_printf (text, "span job %de-3 %de-3\n", i * 20, i * 20 + (i == slow ? 19 : 2));

  g_autoptr (WickProfile) profile = fixture_profile (text->str);
  g_autoptr (WickMarkerLanes) lanes = wick_marker_lanes_new (profile, NULL);
  WickMarkerBand band = { lanes, &lanes->by_name[0], &axis, 0, 20 };
  cairo_surface_t *surface = cairo_image_surface_create (CAIRO_FORMAT_RGB24, 1000, 20);
  const guint32 *row = (guint32 *) cairo_image_surface_get_data (surface) + 10 * 1000;
  WickPalette palette;

  wick_palette_init (&palette, FALSE);

  g_autoptr (WickPainter) painter = wick_painter_new (NULL, &palette, 1);

  wick_painter_begin (painter, surface);
  wick_marker_band_paint (&band, painter, WICK_NONE, NULL);
  wick_painter_end (painter);
  cairo_surface_flush (surface);
  for (int x = 0; x < 1000; x++)
    g_assert_cmpint ((row[x] & 0xffffff) == 0xD92B35, ==, x == 500 || x == 501);
  g_assert_cmpuint (wick_marker_band_pick (&band, 501, 10, NULL), ==, slow);
  cairo_surface_destroy (surface);
}

static void
test_tracks_are_busiest_first (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("thread pool 5\nf 200 at 1\nthread pool 6\nf 300\nthread idle 7\nf 1\n"
                       "thread timer 8\nf 1\nthread ui 9\nf 1\ncounter heap 0 1");
  g_autoptr (GArray) tracks = wick_list_tracks (profile, (guint8[]){ 0, 0, 0, 0, 1 }, FALSE);
  const WickTrack *track = (WickTrack *) tracks->data;
  static const char *const names[] = { "pool 6", "pool 5", "ui" };

  g_assert_cmpuint (tracks->len, ==, 5);
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *name = wick_describe_thread (profile, track[i].index);

      g_assert_cmpstr (name, ==, names[i]);
      g_assert_cmpuint (wick_tracks_find (tracks, track[i].top + 0.1), ==, i);
    }
  g_assert_cmpint (track[3].kind, ==, WICK_TRACK_COUNTER);
  g_assert_cmpint (track[4].kind, ==, WICK_TRACK_QUIET);
  g_assert_cmpuint (track[4].index, ==, 2);
}

static void
test_thread_that_waits_for_a_lock_is_not_quiet (void)
{
  static const WickWaitKind waits[] = { WICK_WAITS_FOR_OTHER, WICK_WAITS_FOR_LOCK,
                                        WICK_WAITS_FOR_SLEEP, WICK_WAITS_FOR_CONDITION };
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  guint32 process = wick_profile_builder_add_process (builder, &(WickProcess){ 0 });
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (GArray) tracks = NULL;

  wick_profile_builder_set_clock (builder, WICK_CLOCK_WALL, FIXTURE_MS);
  for (guint i = 0; i < G_N_ELEMENTS (waits); i++)
    {
      WickWait wait = { waits[i], .thread = WICK_NONE };
      WickSample sample = {
        .stack = WICK_NONE,
        .thread = wick_profile_builder_add_thread (builder, &(WickThread){ .process = process }),
        .amount = { 500 * FIXTURE_MS, 1 },
        .off_cpu = i > 0,
        .wait = wick_profile_builder_add_wait (builder, &wait),
      };

      wick_profile_builder_add_sample (builder, &sample);
    }
  profile = wick_profile_builder_finish (builder, NULL);
  tracks = wick_list_tracks (profile, (guint8[]){ 0, 0, 0, 0 }, FALSE);
  g_assert_cmpuint (tracks->len, ==, 3);
  g_assert_cmpuint (g_array_index (tracks, WickTrack, 1).index, ==, 1);
  g_assert_cmpint (g_array_index (tracks, WickTrack, 2).kind, ==, WICK_TRACK_QUIET);
}

void
add_chart_tests (void)
{
  g_test_add_func ("/charts/stack-chart-joins-runs-and-keeps-pauses",
                   test_stack_chart_joins_runs_and_keeps_pauses);
  g_test_add_func ("/charts/outlier-shows-in-a-crowd", test_outlier_shows_in_a_crowd);
  g_test_add_func ("/charts/tracks-are-busiest-first", test_tracks_are_busiest_first);
  g_test_add_func ("/charts/thread-that-waits-for-a-lock-is-not-quiet",
                   test_thread_that_waits_for_a_lock_is_not_quiet);
}
