#include "core/profile/builder.h"
#include "core/source/listing.h"
#include "support.h"
#include "support/fixture.h"

/* One sample in the function at each address. */
static WickProfile *
make_profile (const char *path, const char *name, GArray *addresses)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (Recorded) recorded = recorded_new (path);
  WickModule module = { recorded->path, .file_size = recorded->module.file_size,
                        .mtime_ns = recorded->module.mtime_ns };
  WickFunction function = { name, .module = wick_profile_builder_add_module (builder, &module) };
  WickFrame frame = { .function = wick_profile_builder_add_function (builder, &function) };
  WickSample sample = { .thread = wick_profile_builder_get_default_thread (builder),
                        .amount = { 1, 1 } };

  for (guint i = 0; i < addresses->len; i++)
    {
      frame.address = g_array_index (addresses, uint64_t, i);
      sample.stack = wick_profile_builder_add_stack (
          builder, WICK_NONE, wick_profile_builder_add_frame (builder, &frame));
      wick_profile_builder_add_sample (builder, &sample);
    }
  return wick_profile_builder_finish (builder, NULL);
}

static WickListing *
list_assembly (WickProfile *profile, const char *name, GError **error)
{
  return wick_listing_new_assembly (profile, fixture_function (profile, name), NULL, NULL, error);
}

static char *
join_rows (const WickListing *listing)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < listing->rows->len; i++)
    g_string_append_printf (text, "%s\n", g_array_index (listing->rows, WickListingRow, i).text);
  return g_string_free (text, FALSE);
}

static GArray *
pick_places (const Truth *truth, const char *part)
{
  GArray *addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));

  for (guint i = 0; i < truth->places->len; i++)
    if (strstr (truth->places->pdata[i], part) != NULL)
      g_array_append_val (addresses, g_array_index (truth->addresses, uint64_t, i));
  return addresses;
}

static void
test_samples_land_on_their_calls (const void *name)
{
  g_autoptr (Truth) truth = (run ("gcc -g -O2 $PROBE -o program"), truth_new ("program"));
  g_autoptr (GArray) addresses = pick_places (truth, name);
  g_autoptr (WickProfile) profile = make_profile ("program", name, addresses);
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (WickListing) listing = list_assembly (profile, name, NULL);
  g_autoptr (GArray) times = wick_listing_count (listing, analysis);
  g_autofree char *text = join_rows (listing);
  gboolean is_inlined = g_str_equal (name, "middle");

  g_test_message ("%s", text);
  g_assert_cmpuint (times->len, ==, addresses->len);
  for (guint i = 0; i < times->len; i++)
    {
      const WickListingRow *row = &g_array_index (listing->rows, WickListingRow,
                                                  g_array_index (times, WickRowAmount, i).row);

      g_assert_true (g_regex_match_simple ("^call .* <probe(_rarely)?>", row->text, 0, 0));
    }
  g_assert_true (g_str_has_prefix (text, is_inlined ? "; Inlined in outer\n" : "; split_in_two\n"));
  g_assert_cmpint (strstr (text, "\nret") == NULL, ==, is_inlined);
  g_assert_true (g_regex_match_simple ("; probe-one.c:[0-9]+ → from_header\n", text, 0, 0));
}

static void
test_other_build_is_refused (const void *unused)
{
  g_autoptr (Truth) truth = (run ("gcc -g -O2 $PROBE -o program"), truth_new ("program"));
  g_autoptr (WickProfile) profile = make_profile ("program", "outer", truth->addresses);
  g_autoptr (GError) error = NULL;

  run ("gcc -g $PROBE -o program");
  g_assert_null (list_assembly (profile, "outer", &error));
  assert_contains (error->message, "program was rebuilt");
}

/* glibc's string functions are full of AVX-512 instructions that Capstone does not know. */
static void
test_instructions_start_where_objdump_says (const void *unused)
{
  g_autofree char *table =
      capture ("objcopy -R .note.gnu.build-id -R .gnu_debuglink /lib/x86_64-linux-gnu/libc.so.6 c\n"
               "objdump -d -j .text --no-show-raw-insn c | grep '^ ' >code\n"
               "sed -n 's/:.*%%[kyz][m0-7].*//p' code; echo; cut -d: -f1 code");
  g_auto (GStrv) lines = g_strsplit (table, "\n", -1);
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  g_autoptr (GHashTable) starts = g_hash_table_new (NULL, NULL);
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (WickListing) listing = NULL;
  char **line = lines;

  for (; **line != '\0'; line++)
    g_array_append_vals (addresses, &(uint64_t){ g_ascii_strtoull (*line, NULL, 16) }, 1);
  for (; *line != NULL; line++)
    g_hash_table_add (starts, GSIZE_TO_POINTER (g_ascii_strtoull (*line, NULL, 16)));
  profile = make_profile ("c", "vectors", addresses);
  listing = list_assembly (profile, "vectors", NULL);

  g_assert_cmpuint (listing->rows->len, >, 10000);
  for (guint i = 0; i < listing->rows->len; i++)
    {
      const WickListingRow *row = &g_array_index (listing->rows, WickListingRow, i);

      if (!g_hash_table_contains (starts, GSIZE_TO_POINTER (row->address)))
        g_error ("No instruction starts at %" G_GINT64_MODIFIER "x", row->address);
    }
  g_assert_null (listing->warning);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_scratch_test ("/assembly/with-cold-part", test_samples_land_on_their_calls, "split_in_two");
  add_scratch_test ("/assembly/inlined", test_samples_land_on_their_calls, "middle");
  ADD_TEST ("/assembly/other-build-is-refused", test_other_build_is_refused);
  ADD_TEST ("/assembly/instructions-start-where-objdump-says",
            test_instructions_start_where_objdump_says);
  return g_test_run ();
}
