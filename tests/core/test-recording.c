/* Wick's own files. */
#include "core/tests.h"

#include "core/analysis/functions.h"
#include "support/recording.h"

#define N_BATCHES 6

static WickProfile *
finish_and_load (FixtureRecording *recording)
{
  g_autoptr (GBytes) bytes = fixture_recording_finish (recording, TRUE);

  return load_well (bytes);
}

static void
test_labels_among_inlined_frames (void)
{
  const char *const cases[][2] = {
    { "main;step:9/hit:5/dot:2;#L@step:3;sin", "main;step;L;hit;dot;sin 1\n" },
    { "main;step:9/hit:5/dot:2;#L@step:9/hit:4", "main;step;hit;L;dot 1\n" },
    { "step:9/hit:5/dot:2;#A@step:1;#B@step:9/hit:1;#C@step:9/hit:5/dot:1",
      "step;A;hit;B;dot;C 1\n" },
    /* Pushed in another inlined copy of the same function, which has returned. */
    { "step:9/hit:5;#L@step:2/hit:4", "step;L;hit 1\n" },
    /* A later label never goes above an earlier one. */
    { "step:9/hit:5;#A@step:9/hit:4;#B@helper:1", "step;hit;A;B 1\n" },
    { "#L@gone:1;main", "L;main 1\n" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
      g_autoptr (WickProfile) profile = NULL;

      fixture_recording_sample (recording, 1, cases[i][0], 1, 0);
      profile = finish_and_load (recording);
      assert_folds_to (profile, cases[i][1]);
    }
}

static void
test_lines_and_addresses (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (WickAnalysis) analysis = NULL;
  g_autoptr (GArray) lines = NULL, addresses = NULL;
  guint32 step;

  fixture_recording_sample (recording, 1, "step:9/dot:2;#L@step:1", 4, 0);
  fixture_recording_sample (recording, 1, "step:10;#L@step:1", 2, 1);
  fixture_recording_sample (recording, 1, "step:10;sin", 1, 2);
  profile = finish_and_load (recording);
  analysis = wick_analysis_new (profile, NULL, NULL);
  step = fixture_function (profile, "step");
  lines = wick_list_function_lines (analysis, step);
  addresses = wick_list_addresses (analysis, step);

  for (guint i = 0; i < lines->len; i++)
    {
      WickLineRow row = g_array_index (lines, WickLineRow, i);

      g_assert_cmpuint (row.self.weight / FIXTURE_MS, ==, row.line == 10 ? 2 : 0);
      g_assert_cmpuint (row.total.weight / FIXTURE_MS, ==, row.line == 10 ? 3 : 4);
    }
  g_assert_cmpuint (lines->len, ==, 2);
  g_assert_cmpuint (addresses->len, ==, 2);
  g_assert_cmpuint (g_array_index (addresses, WickLineRow, 0).self.weight, ==, 4 * FIXTURE_MS);
  g_assert_cmpuint (g_array_index (addresses, WickLineRow, 1).total.weight, ==, 3 * FIXTURE_MS);
}

static void
add_event (FixtureRecording *recording, WickWireEvent event, const char *name, guint32 time_ms)
{
  event.name = wick_stream_writer_add_string (&recording->writer, wick_bytes_of (name));
  event.time_ns = FIXTURE_START_NS + time_ms * FIXTURE_MS;
  wick_stream_writer_add_event (&recording->writer, &event);
}

static void
test_events (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (42, FIXTURE_MS);
  g_autoptr (WickProfile) profile = NULL;
  const WickMarker *markers;

  wick_stream_writer_add_thread (&recording->writer,
                                 &(WickThreadRecord){ 2, 43, .name = wick_bytes_of ("io") });
  add_event (recording, (WickWireEvent){ WICK_EVENT_SPAN_END, 1, .span = 7 }, "", 8);
  add_event (recording, (WickWireEvent){ WICK_EVENT_SPAN_END, 1, .span = 9 }, "", 9);
  add_event (recording, (WickWireEvent){ WICK_EVENT_SPAN_BEGIN, 1, .span = 8 }, "open", 3);
  fixture_recording_restart (recording);
  add_event (
      recording,
      (WickWireEvent){ WICK_EVENT_SPAN_BEGIN, 2, .span = 7, .text = wick_bytes_of ("a.txt") },
      "load", 2);
  add_event (recording,
             (WickWireEvent){ WICK_EVENT_INSTANT, 1,
                              .node = fixture_recording_stack (recording, "main;here") },
             "hit", 4);
  add_event (recording, (WickWireEvent){ WICK_EVENT_COUNTER, 1, .value = 2.5 }, "n", 20);
  profile = finish_and_load (recording);
  markers = profile->markers;

  g_assert_cmpuint (profile->n_markers, ==, 3);
  g_assert_cmpstr (markers[0].text, ==, "a.txt");
  g_assert_cmpint (markers[0].end_ns, ==, 8 * FIXTURE_MS);
  g_assert_cmpstr (profile->threads[markers[0].thread].name, ==, "io");
  g_assert_cmpint (markers[1].kind, ==, WICK_MARKER_OPEN_SPAN);
  g_assert_cmpint (markers[1].end_ns, ==, 20 * FIXTURE_MS);
  g_assert_cmpuint (profile->stack_function[markers[2].stack], ==,
                    fixture_function (profile, "here"));
  g_assert_cmpfloat (profile->counters[0].points[0].value, ==, 2.5);
  g_assert_cmpuint (profile->n_threads, ==, 2);
  g_assert_cmpstrv (profile->processes[0].argv, ((const char *[]){ "./app", "two words", NULL }));
  g_assert_true (profile->complete && profile->processes[0].ended);
}

static void
test_early_generations_dropped (void)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
  g_autoptr (WickProfile) profile = NULL;

  fixture_recording_sample (recording, 1, "old", 1, 5);
  recording->process.generation_start_ns += 900 * FIXTURE_MS;
  fixture_recording_restart (recording);
  g_string_truncate (recording->lines, 0);
  fixture_recording_sample (recording, 1, "new", 1, 910);
  profile = finish_and_load (recording);

  assert_folds_to (profile, "new 1\n");
  g_assert_cmpint (profile->sample_time_ns[0], ==, 10 * FIXTURE_MS);
  g_assert_true (profile->complete);
}

static void
test_processes_of_two_rates (void)
{
  g_autoptr (FixtureRecording) parent = fixture_recording_new (1, FIXTURE_MS);
  g_autoptr (FixtureRecording) child = fixture_recording_new (2, 10 * FIXTURE_MS);
  g_autoptr (WickProfile) profile = NULL;

  fixture_recording_sample (child, 1, "compile", 3, 0);
  g_bytes_unref (fixture_recording_finish (child, FALSE));
  /* Twice, as after a careless concatenation. */
  g_string_append (parent->lines, child->lines->str);
  g_string_append (parent->lines, child->lines->str);
  fixture_recording_sample (parent, 1, "make", 2, 0);
  profile = finish_and_load (parent);

  assert_folds_to (profile, "compile 30\nmake 2\n");
  g_assert_cmpuint (profile->n_processes, ==, 2);
}

/* A chunk for each sample, whose stack is a chain of all before it. */
static GBytes *
make_batches (gboolean sealed)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
  guint32 node = fixture_recording_stack (recording, "walk");

  for (guint i = 0; i < N_BATCHES; i++)
    {
      wick_stream_writer_flush (&recording->writer);
      node = wick_stream_writer_add_node (&recording->writer, node, 1);
      wick_stream_writer_add_sample (
          &recording->writer, &(WickWireSample){ 1, node, 1, false, FIXTURE_START_NS / 1000 + i });
    }
  return fixture_recording_finish (recording, sealed);
}

static void
test_unsealed (void)
{
  g_autoptr (GBytes) bytes = make_batches (FALSE);
  g_autoptr (WickProfile) profile = load_well (bytes);

  g_assert_cmpuint (profile->total.n_taken, ==, N_BATCHES);
  g_assert_true (fixture_count_notices (profile, WICK_NOTICE_UNSEALED) > 0 && !profile->complete);
}

static void
test_cut_anywhere (void)
{
  g_autoptr (GBytes) bytes = make_batches (TRUE);
  const char *data = g_bytes_get_data (bytes, NULL);
  gsize whole = g_bytes_get_size (bytes);
  gsize text = (char *) memmem (data, whole, WICK_CHUNK_PREFIX, 7) - data;

  /* Without its last newline it is whole, and up to the trailer it is a whole gperftools file. */
  for (gsize size = 1; size < whole - 1; size += size + 1 == text ? 2 : 1)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (WickProfile) profile = load_start (bytes, size, &error);

      if (profile == NULL)
        {
          g_assert_cmpuint (size, <, text);
          assert_contains (error->message, "cut off");
          continue;
        }
      g_assert_true (fixture_count_notices (profile, WICK_NOTICE_CUT_OFF) > 0
                     && !profile->complete);
      g_assert_cmpuint (profile->total.n_taken, <=, N_BATCHES);
    }
}

static void
test_damaged_chunk_costs_only_itself (void)
{
  g_autoptr (GBytes) bytes = make_batches (TRUE);
  gsize size = g_bytes_get_size (bytes);
  g_autofree char *data = g_memdup2 (g_bytes_get_data (bytes, NULL), size);
  g_autoptr (GBytes) damaged = g_bytes_new_static (data, size);
  g_autoptr (WickProfile) profile = NULL;
  char *line = data;

  /* Past FILE, the process and three samples. */
  for (guint i = 0; i < 6; i++)
    line = (char *) memmem (line, data + size - line, WICK_CHUNK_PREFIX, 7) + 7;
  line[9] ^= 1;
  profile = load_well (damaged);

  assert_folds_to (profile, "[truncated];walk 1\n[truncated];walk;walk 1\nwalk;walk 1\n"
                            "walk;walk;walk 1\nwalk;walk;walk;walk 1\n");
  g_assert_cmpuint (profile->n_notices, ==, 1);
  g_assert_true (fixture_count_notices (profile, WICK_NOTICE_DAMAGED) > 0 && !profile->complete);
}

/* Damage below the checksum, as from a faulty writer. */
static void
test_random_records (void)
{
  g_autoptr (GRand) dice = g_rand_new_with_seed (1);

  for (guint round = 0; round < 1000; round++)
    {
      g_autoptr (FixtureRecording) recording = fixture_recording_new (1, FIXTURE_MS);
      WickChunkWriter *chunks = &recording->writer.chunks;
      g_autoptr (GBytes) bytes = NULL;
      g_autoptr (GError) error = NULL;
      g_autoptr (WickProfile) profile = NULL;

      fixture_recording_sample (recording, 1, "main;step:1/dot:2;#L@step:1", 1, 1);
      fixture_recording_span (recording, "frame", 0, 3);
      wick_stream_writer_add_end (&recording->writer, &(WickEndRecord){ FIXTURE_START_NS, 0 });
      for (guint i = 0; i < 2; i++)
        chunks->bytes[g_rand_int_range (dice, 14, chunks->size)] =
            g_rand_int (dice) >> 24 >> round % 8;
      bytes = fixture_recording_finish (recording, FALSE);
      profile = load_start (bytes, g_bytes_get_size (bytes), &error);
      g_assert_true (profile != NULL || error->domain == WICK_ERROR);
    }
}

void
add_recording_tests (void)
{
  g_test_add_func ("/recording/labels-among-inlined-frames", test_labels_among_inlined_frames);
  g_test_add_func ("/recording/lines-and-addresses", test_lines_and_addresses);
  g_test_add_func ("/recording/events", test_events);
  g_test_add_func ("/recording/early-generations-dropped", test_early_generations_dropped);
  g_test_add_func ("/recording/processes-of-two-rates", test_processes_of_two_rates);
  g_test_add_func ("/recording/unsealed", test_unsealed);
  g_test_add_func ("/recording/cut-anywhere", test_cut_anywhere);
  g_test_add_func ("/recording/damaged-chunk-costs-only-itself",
                   test_damaged_chunk_costs_only_itself);
  g_test_add_func ("/recording/random-records", test_random_records);
}
