/* A profile of any format, saved as a cpuprofile, opens as it was. */
#include "exchange/fuzz/targets.h"
#include "exchange/support.h"
#include "support/files.h"
#include "support/fixture.h"

static void
assert_same_export (WickProfile *a, WickProfile *b, const char *format)
{
  g_autoptr (GBytes) expected = export_profile (a, format), found = export_profile (b, format);

  g_assert_true (g_bytes_equal (expected, found));
}

static void
assert_same_in_measure (WickProfile *given, WickProfile *saved, guint32 measure)
{
  g_autoptr (WickProfile) a = wick_profile_with_measure (given, measure);
  g_autoptr (WickProfile) b = wick_profile_with_measure (saved, measure);

  g_assert_cmpstr (a->measure->name, ==, b->measure->name);
  g_assert_true (wick_measure_equal (a->measure, b->measure));
  g_assert_true (
      a->measure->noise == b->measure->noise && a->measure->noise_step == b->measure->noise_step
      && a->measure->bias == b->measure->bias && a->measure->missed == b->measure->missed);
  g_assert_cmpuint (a->total.weight, ==, b->total.weight);
  g_assert_cmpuint (a->total.n_taken, ==, b->total.n_taken);
  g_assert_cmpint (a->longest_wait_ns, ==, b->longest_wait_ns);
  assert_same_export (a, b, "folded");
  assert_same_export (a, b, "pprof");
  assert_same_export (a, b, "firefox");
}

static gsize
get_allocations_size (const WickProfile *profile)
{
  return profile->sample_allocation != NULL ? profile->n_samples * sizeof (WickAllocation) : 0;
}

static WickProfile *
load_seed (const FuzzTarget *target)
{
  g_autoptr (GBytes) seed = target->make_seed ();
  g_autoptr (GBytes) file = target->wrap != NULL ? target->wrap (seed) : g_bytes_ref (seed);

  return load_bytes (file, NULL);
}

static void
test_every_format_opens_as_it_was (void)
{
  for (const FuzzTarget *target = fuzz_targets; target->name != NULL; target++)
    {
      g_autoptr (WickProfile) given = load_seed (target);
      g_autoptr (GBytes) file = convert_profile (given);
      g_autoptr (WickProfile) saved = load_bytes (file, NULL);

      g_test_message ("%s", target->name);
      g_assert_nonnull (saved);
      g_assert_cmpuint (saved->n_measures, ==, given->n_measures);
      g_assert_cmpuint (saved->default_measure, ==, given->default_measure);
      g_assert_cmpuint (saved->n_notices, ==, given->n_notices);
      g_assert_cmpint (saved->duration_ns, ==, given->duration_ns);
      g_assert_cmpmem (saved->sample_allocation, get_allocations_size (saved),
                       given->sample_allocation, get_allocations_size (given));
      for (guint32 measure = 0; measure < given->n_measures; measure++)
        assert_same_in_measure (given, saved, measure);
    }
}

/* Random names do not compress, so the tables take several chunks. */
static WickProfile *
make_large_profile (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (56);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < 6000; i++)
    g_string_append_printf (text, "main;f%x%x 2\n", g_rand_int (random), g_rand_int (random));
  return fixture_profile (text->str);
}

static void
test_lost_chunk_is_refused (void)
{
  g_autoptr (WickProfile) given = make_large_profile ();
  g_autoptr (GBytes) file = convert_profile (given);
  g_autoptr (WickProfile) whole = load_bytes (file, NULL);
  gsize size = g_bytes_get_size (file);
  guint8 *data = g_memdup2 (g_bytes_get_data (file, NULL), size);
  g_autoptr (GBytes) damaged = g_bytes_new_take (data, size);
  g_autoptr (GBytes) cut = g_bytes_new_from_bytes (file, 0, size - 100);
  GBytes *broken[] = { damaged, cut };

  g_assert_cmpuint (size, >, 70000);
  g_assert_true (whole->complete && whole->total.weight == given->total.weight);
  data[1000] = data[1000] == 'A' ? 'B' : 'A';
  for (guint i = 0; i < G_N_ELEMENTS (broken); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (load_bytes (broken[i], &error));
      g_assert_error (error, WICK_ERROR, WICK_ERROR_CORRUPT);
    }
}

void
add_converted_tests (void)
{
  g_test_add_func ("/converted/every-format-opens-as-it-was", test_every_format_opens_as_it_was);
  g_test_add_func ("/converted/lost-chunk-is-refused", test_lost_chunk_is_refused);
}
