#include "core/profile/builder.h"
#include "exchange/support.h"

#define BYTES(text) g_bytes_new (text, sizeof (text) - 1)
/* The strings "", "cpu", "microseconds", "f", "space" and "bytes", and f at location 1. */
#define TABLES                                                                                     \
  "\x32\x00\x32\x03"                                                                               \
  "cpu\x32\x0cmicroseconds\x32\x01"                                                                \
  "f\x32\x05space\x32\x05"                                                                         \
  "bytes\x2a\x04\x08\x01\x10\x03\x22\x06\x08\x01\x22\x02\x08\x01"
#define CPU_TYPE "\x0a\x04\x08\x01\x10\x02"
#define SPACE_TYPE "\x0a\x04\x08\x04\x10\x05"
#define SAMPLE(location, value) "\x12\x04\x08" location "\x10" value
/* A sample with the values 7 and 9. */
#define PAIR "\x12\x06\x08\x01\x10\x07\x10\x09"

static void
test_sample (void)
{
  g_autoptr (WickProfile) profile = load_sample ("sample.pb.gz");

  if (profile == NULL)
    return;
  g_assert_cmpuint (profile->total.n_taken, ==, 176);
  g_assert_cmpuint (profile->total.weight, ==, 1760000000);
  g_assert_cmpuint (profile->period_ns, ==, 10000000);
  g_assert_cmpuint (get_total_periods (profile, "main.busyLoop"), ==, 176);
}

static void
test_units (void)
{
  g_autoptr (GBytes) timed = BYTES (TABLES CPU_TYPE SAMPLE ("\x01", "\x07"));
  g_autoptr (GBytes) heap = BYTES (TABLES SPACE_TYPE SAMPLE ("\x01", "\x07"));
  g_autoptr (WickProfile) time = load_bytes (timed, NULL);
  g_autoptr (WickProfile) space = load_bytes (heap, NULL);

  g_assert_cmpuint (time->total.weight, ==, 7000);
  g_assert_cmpint (time->measure->unit, ==, WICK_UNIT_NS);
  g_assert_cmpstr (space->measure->name, ==, "space");
  g_assert_cmpint (space->measure->unit, ==, WICK_UNIT_BYTES);
  g_assert_cmpint (space->measure->noise, ==, WICK_NOISE_UNKNOWN);
  g_assert_cmpuint (space->n_notices, ==, 0);
  assert_folds_to (space, "f 7\n");
}

static void
test_unknown_unit (void)
{
  g_autoptr (GBytes) bytes = BYTES (TABLES "\x0a\x04\x08\x04\x10\x03" SAMPLE ("\x01", "\x07"));
  g_autoptr (WickProfile) profile = load_bytes (bytes, NULL);

  g_assert_cmpint (profile->measure->unit, ==, WICK_UNIT_COUNT);
  assert_contains (profile->notices[0].message, "the unit “f” of “space”");
}

static void
test_default_type (void)
{
  g_autoptr (GBytes) plain = BYTES (TABLES CPU_TYPE SPACE_TYPE PAIR);
  g_autoptr (GBytes) named = BYTES (TABLES CPU_TYPE SPACE_TYPE PAIR "\x70\x01");
  g_autoptr (GBytes) twins = BYTES (TABLES CPU_TYPE CPU_TYPE PAIR);
  g_autoptr (WickProfile) last = load_bytes (plain, NULL);
  g_autoptr (WickProfile) first = load_bytes (named, NULL);
  g_autoptr (WickProfile) second = load_bytes (twins, NULL);

  g_assert_cmpstr (last->measure->name, ==, "space");
  g_assert_cmpuint (last->total.weight, ==, 9);
  g_assert_cmpstr (first->measure->name, ==, "cpu");
  g_assert_cmpuint (first->total.weight, ==, 7000);
  g_assert_cmpstr (second->measure->name, ==, "cpu_2");
}

/* The type is `samples`, and the period 5 microseconds of `cpu`. */
static void
test_time_from_samples (void)
{
  g_autoptr (GBytes) bytes = BYTES (
      TABLES
      "\x32\x07samples\x0a\x02\x08\x06\x5a\x04\x08\x01\x10\x02\x60\x05" SAMPLE ("\x01", "\x07"));
  g_autoptr (WickProfile) profile = load_bytes (bytes, NULL);

  g_assert_cmpuint (profile->n_measures, ==, 2);
  g_assert_cmpstr (profile->measure->name, ==, "cpu");
  g_assert_cmpuint (profile->total.weight, ==, 35000);
}

static void
test_negative_in_another_measure (void)
{
  g_autoptr (GBytes) bytes =
      BYTES (TABLES CPU_TYPE SPACE_TYPE PAIR
             "\x12\x0f\x08\x01\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x10\x02");
  g_autoptr (WickProfile) profile = load_bytes (bytes, NULL);

  g_assert_cmpuint (profile->n_measures, ==, 1);
  g_assert_cmpuint (profile->total.weight, ==, 11);
  assert_contains (profile->notices[0].message, "“cpu” has negative values");
}

static void
test_refusals (void)
{
  const struct
  {
    GBytes *bytes;
    const char *cause;
  } cases[] = {
    { BYTES (TABLES SAMPLE ("\x01", "\x07")), "what it measures" },
    { BYTES (TABLES CPU_TYPE SAMPLE ("\x02", "\x07")), "entry that it lacks" },
    { BYTES (TABLES "\x0a\x02\x08\x63"), "string that it lacks" },
    { BYTES (TABLES CPU_TYPE "\x22\x02\x08\x01"), "same id" },
    { BYTES (TABLES CPU_TYPE CPU_TYPE SAMPLE ("\x01", "\x07")), "number of values" },
    { BYTES (TABLES CPU_TYPE "\x12\x0b\x10\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"),
      "differences" },
    { BYTES (TABLES CPU_TYPE "\x12\xff\xff\xff\xff\x0f"), "cut off" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (load_bytes (cases[i].bytes, &error));
      assert_contains (error->message, cases[i].cause);
      g_bytes_unref (cases[i].bytes);
    }
}

/* The time of each thread's stacks, by all that pprof can hold of them. */
static GHashTable *
describe_samples (WickProfile *profile)
{
  GHashTable *sums = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      const WickThread *thread = &profile->threads[sample.thread];
      GString *key = g_string_new (thread->name);

      g_string_append_printf (key, " %u %u %d", thread->tid,
                              profile->processes[thread->process].pid, sample.off_cpu);
      for (guint32 s = sample.stack; s != WICK_NONE; s = profile->stack_parent[s])
        {
          const WickFrame *frame = &profile->frames[profile->stack_frame[s]];
          const WickFunction *function = &profile->functions[frame->function];

          g_string_append_printf (
              key, ";%s %d %s:%u %s", function->name, function->kind,
              frame->file ? frame->file : "", frame->line,
              function->module != WICK_NONE ? profile->modules[function->module].path : "");
        }

      gsize ns = GPOINTER_TO_SIZE (g_hash_table_lookup (sums, key->str)) + sample.amount.weight;
      g_hash_table_insert (sums, g_string_free (key, FALSE), GSIZE_TO_POINTER (ns));
    }
  return sums;
}

static void
test_round_trip (void)
{
  for (guint32 seed = 0; seed < 100; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autofree char *text = make_random_fixture (rand);
      g_autoptr (WickProfile) profile = fixture_profile (text);
      g_autoptr (GBytes) bytes = export_profile (profile, "pprof");
      g_autoptr (WickProfile) read = load_bytes (bytes, NULL);
      g_autoptr (GHashTable) expected = describe_samples (profile);
      g_autoptr (GHashTable) actual = describe_samples (read);
      GHashTableIter iter;
      gpointer key, ns;

      g_assert_cmpuint (read->total.weight, ==, profile->total.weight);
      g_assert_cmpuint (read->total.n_taken, ==, profile->total.n_taken);
      g_hash_table_iter_init (&iter, expected);
      while (g_hash_table_iter_next (&iter, &key, &ns))
        g_assert_true (g_hash_table_lookup (actual, key) == ns);
    }
}

static void
test_label_in_two_modules (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("'f;#outer;#inner;+g' 1\n"
                       "'libz.so.1!h;#outer;#inner;+libz.so.1!i' 1\n");
  g_autoptr (GBytes) bytes = export_profile (profile, "pprof");
  g_autoptr (WickProfile) read = load_bytes (bytes, NULL);

  g_assert_cmpuint (read->n_samples, ==, 2);
  for (guint32 i = 0; i < read->n_samples; i++)
    g_assert_true (read->frames[read->stack_frame[read->sample_stack[i]]].inlined);
}

static void
test_function_in_two_files (void)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  const char *const files[][2] = { { "a.c", "steps.inc" }, { "b.c", "b.c" }, { "a.c", "a.c" } };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      WickFunction function = { .name = "f", .module = WICK_NONE, .file = files[i][0], .line = 3 };
      WickFrame frame = { .function = wick_profile_builder_add_function (builder, &function),
                          .file = files[i][1],
                          .line = 7 };
      WickSample sample = {
        .stack = wick_profile_builder_add_stack (builder, WICK_NONE,
                                                 wick_profile_builder_add_frame (builder, &frame)),
        .thread = wick_profile_builder_get_default_thread (builder),
        .amount = { FIXTURE_MS, 1 },
      };

      wick_profile_builder_add_sample (builder, &sample);
    }

  g_autoptr (WickProfile) profile = wick_profile_builder_finish (builder, NULL);
  g_autoptr (GBytes) bytes = export_profile (profile, "pprof");
  g_autoptr (WickProfile) read = load_bytes (bytes, NULL);
  g_assert_cmpuint (read->n_functions, ==, profile->n_functions);
  g_assert_cmpuint (read->n_frames, ==, profile->n_frames);
  for (guint32 i = 0; i < read->n_frames; i++)
    {
      g_assert_cmpuint (read->frames[i].function, ==, profile->frames[i].function);
      g_assert_cmpstr (read->frames[i].file, ==, profile->frames[i].file);
    }
}

static void
test_every_cut (void)
{
  g_autoptr (WickProfile) profile = fixture_profile ("main;+f@f.c:1 3\nmain;libz.so.1!g 2\n");
  g_autoptr (GBytes) zipped = export_profile (profile, "pprof");
  g_autoptr (GBytes) bytes = gunzip_bytes (zipped);

  for (gsize size = 0; size <= g_bytes_get_size (bytes); size++)
    {
      g_autoptr (GBytes) start = g_bytes_new (g_bytes_get_data (bytes, NULL), size);
      g_autoptr (GError) error = NULL;
      g_autoptr (WickProfile) read = load_bytes (start, &error);

      g_assert_true ((read == NULL) == (error != NULL));
      if (size == g_bytes_get_size (bytes))
        assert_folds_to (read, "main;f 3\nmain;g 2\n");
      else if (read != NULL)
        g_assert_cmpuint (read->total.n_taken, <, 5);
    }
}

void
add_pprof_tests (void)
{
  g_test_add_func ("/pprof/sample", test_sample);
  g_test_add_func ("/pprof/units", test_units);
  g_test_add_func ("/pprof/unknown-unit", test_unknown_unit);
  g_test_add_func ("/pprof/default-type", test_default_type);
  g_test_add_func ("/pprof/time-from-samples", test_time_from_samples);
  g_test_add_func ("/pprof/negative-in-another-measure", test_negative_in_another_measure);
  g_test_add_func ("/pprof/refusals", test_refusals);
  g_test_add_func ("/pprof/round-trip", test_round_trip);
  g_test_add_func ("/pprof/label-in-two-modules", test_label_in_two_modules);
  g_test_add_func ("/pprof/function-in-two-files", test_function_in_two_files);
  g_test_add_func ("/pprof/every-cut", test_every_cut);
}
