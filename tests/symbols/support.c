#include "support.h"

#include "core/symbols/elf-file.h"
#include "support/measured.h"
#include "support/scratch.h"

typedef struct
{
  GTestDataFunc test;
  const void *data;
} ScratchTest;

static void
run_in_scratch_folder (const void *data)
{
  const ScratchTest *scratch = data;
  char *folder = enter_scratch_folder ();

  scratch->test (scratch->data);
  leave_scratch_folder (folder);
}

static void
run_scratch_test (const void *scratch)
{
  run_measuring_test (run_in_scratch_folder, scratch);
}

void
add_scratch_test (const char *path, GTestDataFunc test, const void *data)
{
  ScratchTest scratch = { test, data };

  g_test_add_data_func_full (path, g_memdup2 (&scratch, sizeof scratch), run_scratch_test, g_free);
}

static char *
capture_valist (const char *format, va_list arguments)
{
  g_autofree char *commands = g_strdup_vprintf (format, arguments);
  g_autofree char *script =
      g_strconcat ("W=$WICK_TEST_SOURCE_ROOT/tests/symbols/workloads\n"
                   "WICK=$WICK_TEST_BUILD_ROOT/viewer/cli/wick\n"
                   "PROBE=\"$W/probe-main.c $W/probe-one.c $W/probe-two.c\"\n",
                   commands, NULL);
  const char *argv[] = { "/bin/sh", "-ec", script, NULL };
  g_autofree char *messages = NULL;
  char *output = NULL;
  int status;

  if (!g_spawn_sync (NULL, (char **) argv, NULL, 0, NULL, NULL, &output, &messages, &status, NULL)
      || status != 0)
    g_error ("%s failed:\n%s%s", commands, output, messages);
  return output;
}

char *
capture (const char *format, ...)
{
  va_list arguments;
  char *output;

  va_start (arguments, format);
  output = capture_valist (format, arguments);
  va_end (arguments);
  return output;
}

uint64_t
capture_hex (const char *format, ...)
{
  g_autofree char *output = NULL;
  va_list arguments;

  va_start (arguments, format);
  output = capture_valist (format, arguments);
  va_end (arguments);
  g_assert_cmpstr (output, !=, "");
  return g_ascii_strtoull (output, NULL, 16);
}

Recorded *
recorded_new (const char *path)
{
  g_autofree char *hex = capture ("readelf -n '%s' | sed -n 's/.*Build ID: //p' | head -n 1", path);
  Recorded *recorded = g_new0 (Recorded, 1);
  size_t size = strlen (hex) / 2;
  struct stat info;

  for (size_t i = 0; i < size; i++)
    recorded->build_id[i] =
        g_ascii_xdigit_value (hex[2 * i]) << 4 | g_ascii_xdigit_value (hex[2 * i + 1]);
  g_assert_no_errno (stat (path, &info));
  recorded->path = g_canonicalize_filename (path, NULL);
  recorded->module = (WickSymbolModule){ .path = recorded->path,
                                         .build_id = { recorded->build_id, size },
                                         .file_size = info.st_size,
                                         .mtime_ns = wick_mtime_ns (&info) };
  return recorded;
}

void
recorded_free (Recorded *recorded)
{
  g_free (recorded->path);
  g_free (recorded);
}

Truth *
truth_new (const char *program)
{
  g_autofree char *output = capture ("'./%s'", program);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (output), "\n", -1);
  Truth *truth = g_new0 (Truth, 1);

  truth->addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  truth->file_offsets = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  truth->places = g_ptr_array_new_with_free_func (g_free);
  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) fields = g_strsplit (*line, "\t", -1);
      uint64_t address = g_ascii_strtoull (fields[1], NULL, 16);
      uint64_t file_offset = g_ascii_strtoull (fields[2], NULL, 16);

      if (truth->recorded == NULL)
        truth->recorded = recorded_new (fields[0][0] != '\0' ? fields[0] : program);
      g_array_append_val (truth->addresses, address);
      g_array_append_val (truth->file_offsets, file_offset);
      g_ptr_array_add (truth->places, g_strdup (fields[3]));
    }
  g_assert_cmpuint (truth->places->len, ==, 14);
  return truth;
}

void
truth_free (Truth *truth)
{
  recorded_free (truth->recorded);
  g_array_unref (truth->addresses);
  g_array_unref (truth->file_offsets);
  g_ptr_array_unref (truth->places);
  g_free (truth);
}

char *
describe_chain (WickSymbolChain chain)
{
  GString *text = g_string_new (NULL);

  for (uint32_t i = 0; i < chain.n_frames; i++)
    {
      const WickSymbolFrame *frame = &chain.frames[i];
      g_autofree char *file = g_path_get_basename (frame->file != NULL ? frame->file : "?");

      g_string_append_printf (text, "%s%s %s:%u", i > 0 ? ";" : "", frame->function->name, file,
                              frame->line);
    }
  return g_string_free (text, FALSE);
}

/* Every copy and piece of a function is that function, and the two twins are two. */
static void
check_identities (const WickSymbolChain *chains, guint n_chains)
{
  g_autoptr (GHashTable) functions = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < n_chains; i++)
    for (uint32_t j = 0; j < chains[i].n_frames; j++)
      {
        g_hash_table_add (functions, (void *) chains[i].frames[j].function);
        g_hash_table_add (names, (void *) chains[i].frames[j].function->name);
      }
  g_assert_cmpuint (g_hash_table_size (functions), ==, g_hash_table_size (names) + 1);
}

WickSymbolStatus
check_with (WickSymbolizer *symbolizer, const Truth *truth, Expectation expected)
{
  const WickSymbolModule *module = &truth->recorded->module;
  GArray *addresses =
      module->address_kind == WICK_ADDRESS_ELF ? truth->addresses : truth->file_offsets;
  g_autofree WickSymbolChain *chains = g_new (WickSymbolChain, addresses->len);
  WickSymbolStatus status = wick_symbolizer_resolve (
      symbolizer, module, (const uint64_t *) addresses->data, addresses->len, chains);

  for (guint i = 0; i < addresses->len; i++)
    {
      const char *place = truth->places->pdata[i];
      g_autofree char *function = g_strndup (place, strcspn (place, " "));
      g_autofree char *found = describe_chain (chains[i]);

      if (expected == EXPECT_LINES)
        g_assert_cmpstr (found, ==, place);
      else if (expected == EXPECT_FUNCTIONS)
        g_assert_cmpstr (chains[i].frames[0].function->name, ==, function);
      if (expected != EXPECT_LINES)
        g_assert_cmpuint (chains[i].n_frames, ==, 1);
      g_assert_cmpint (chains[i].frames[0].function->is_named, ==, expected != EXPECT_NO_NAMES);
    }
  if (expected == EXPECT_LINES)
    check_identities (chains, addresses->len);
  return status;
}

WickSymbolStatus
check (const Truth *truth, const WickSymbolOptions *options, Expectation expected)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (options, NULL);

  return check_with (symbolizer, truth, expected);
}

WickSymbolChain
resolve_one (WickSymbolizer *symbolizer, const WickSymbolModule *module, uint64_t address)
{
  WickSymbolChain chain;

  wick_symbolizer_resolve (symbolizer, module, &address, 1, &chain);
  return chain;
}
