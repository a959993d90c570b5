/* Go programs without symbols, against the DWARF of the same build and against Go's own tool. The
 * tests use the first `go` on the PATH. */
#include "support.h"

#define BUILD                                                                                      \
  "export GOCACHE=$WICK_TEST_BUILD_ROOT/tests/go-cache\n"                                          \
  "GO=$WICK_TEST_SOURCE_ROOT/tests/runtime/workloads\n"
#define N_ADDRESSES 4000

/* Addresses from all over the Go code of `program`, which has symbols. */
static uint64_t *
pick_addresses (size_t n_addresses)
{
  uint64_t start = capture_hex ("nm program | grep ' runtime.text$'");
  uint64_t end = capture_hex ("nm program | grep ' main.main$'");
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  uint64_t *addresses = g_new (uint64_t, n_addresses);

  for (size_t i = 0; i < n_addresses; i++)
    addresses[i] = start + g_rand_int_range (random, 0, (gint32) (end - start));
  return addresses;
}

static WickSymbolChain *
resolve (WickSymbolizer *symbolizer, const char *path, const uint64_t *addresses,
         size_t n_addresses)
{
  g_autoptr (Recorded) recorded = recorded_new (path);
  WickSymbolChain *chains = g_new (WickSymbolChain, n_addresses);

  g_assert_cmpint (
      wick_symbolizer_resolve (symbolizer, &recorded->module, addresses, n_addresses, chains), <=,
      WICK_SYMBOLS_STRIPPED);
  return chains;
}

/* For each address, a line with the function and one with the innermost file and line. */
static GStrv
ask_addr2line (const uint64_t *addresses)
{
  g_autoptr (GString) input = g_string_new (NULL);
  g_autofree char *output = NULL;

  for (size_t i = 0; i < N_ADDRESSES; i++)
    g_string_append_printf (input, "%lx\n", addresses[i]);
  g_assert_true (g_file_set_contents ("addresses", input->str, -1, NULL));
  output = capture (BUILD "go tool addr2line program <addresses");
  return g_strsplit (output, "\n", -1);
}

/* Go's DWARF leaves out what is inlined into wrappers, and has other lines at a few addresses. */
static void
test_agrees_with_dwarf (const void *arguments)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autofree WickSymbolChain *theirs = NULL, *ours = NULL;
  g_autofree uint64_t *addresses = NULL;
  g_auto (GStrv) answers = NULL;
  guint n_named = 0, n_inlined = 0, n_different = 0;

  run (BUILD "go build -o program %s; strip program -o stripped", (const char *) arguments);
  addresses = pick_addresses (N_ADDRESSES);
  theirs = resolve (symbolizer, "program", addresses, N_ADDRESSES);
  ours = resolve (symbolizer, "stripped", addresses, N_ADDRESSES);
  /* The tool does not find the table in every kind of build. */
  if (strchr (arguments, ' ') == NULL)
    answers = ask_addr2line (addresses);
  for (size_t i = 0; i < N_ADDRESSES; i++)
    {
      const WickSymbolFrame *leaf = &ours[i].frames[ours[i].n_frames - 1];
      g_autofree char *place = g_strdup_printf ("%s:%u", leaf->file ? leaf->file : "", leaf->line);
      g_autofree char *expected = describe_chain (theirs[i]);
      g_autofree char *found = describe_chain (ours[i]);

      /* The padding between functions has no name. */
      if (!ours[i].frames->function->is_named)
        continue;
      if (answers != NULL)
        {
          g_assert_cmpstr (ours[i].frames->function->name, ==, answers[2 * i]);
          g_assert_cmpstr (place, ==, answers[2 * i + 1]);
        }
      n_named++;
      n_inlined += ours[i].n_frames > 1;
      if (!g_str_equal (found, expected) && n_different++ < 10)
        g_test_message ("%lx: %s, but DWARF says %s", addresses[i], found, expected);
    }
  g_test_message ("%u named, %u inlined, %u different", n_named, n_inlined, n_different);
  g_assert_cmpuint (n_named, >, N_ADDRESSES * 0.9);
  g_assert_cmpuint (n_inlined, >, N_ADDRESSES * 0.1);
  g_assert_cmpuint (n_different, <, N_ADDRESSES * 0.01);
}

static void
test_agrees_with_the_runtime (const void *flags)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autofree char *output =
      capture (BUILD "go build -ldflags='-s -w' %s -o program $W/places.go; ./program",
               (const char *) flags);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (output), "\n", -1);
  g_autoptr (Recorded) recorded = recorded_new ("program");

  g_assert_cmpuint (g_strv_length (lines), ==, 3);
  for (char **line = lines; *line != NULL; line++)
    {
      char *expected;
      uint64_t address = g_ascii_strtoull (*line, &expected, 16);
      g_autofree char *found = NULL;
      WickSymbolChain chain;

      g_assert_cmpint (wick_symbolizer_resolve (symbolizer, &recorded->module, &address, 1, &chain),
                       ==, WICK_SYMBOLS_OK);
      found = describe_chain (chain);
      g_assert_cmpstr (found, ==, expected + 1);
    }
}

/* Random bytes can spell any name, so this can only ask for a well-formed answer. */
static void
test_damage (const void *unused)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (5);
  g_autofree uint64_t *addresses = NULL;
  g_autofree char *contents = NULL;
  g_autoptr (Recorded) recorded = NULL;
  WickSymbolChain chains[200];
  guint n_damaged = 0, n_named = 0;
  uint64_t table;
  size_t size;

  run (BUILD "go build -o program $GO/stepped.go; strip program -o stripped");
  addresses = pick_addresses (G_N_ELEMENTS (chains));
  table = capture_hex ("objdump -h stripped | awk '/gopclntab/ { print $6 }'");
  recorded = recorded_new ("stripped");
  g_assert_true (g_file_get_contents ("stripped", &contents, &size, NULL));
  for (int round = 0; round < (g_test_thorough () ? 5000 : 60); round++)
    {
      g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
      g_autofree char *copy = g_memdup2 (contents, size);
      /* Some rounds go for the table's header. */
      gint32 end = round % 6 == 0 ? (gint32) table + 72 : (gint32) size;

      for (int n = round % 6 == 0 ? 1 : 1 << round % 15; n > 0; n--)
        copy[g_rand_int_range (random, (gint32) table, end)] = (char) g_rand_int (random);
      g_assert_true (
          g_file_set_contents_full ("stripped", copy, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      recorded->module.file_size = 0;
      n_damaged += wick_symbolizer_resolve (symbolizer, &recorded->module, addresses,
                                            G_N_ELEMENTS (chains), chains)
                   == WICK_SYMBOLS_DAMAGED;
      for (size_t i = 0; i < G_N_ELEMENTS (chains); i++)
        {
          g_assert_cmpuint (chains[i].n_frames, >, 0);
          for (uint32_t j = 0; j < chains[i].n_frames; j++)
            g_assert_cmpstr (chains[i].frames[j].function->short_name, !=, NULL);
          n_named += chains[i].frames->function->is_named;
        }
    }
  g_assert_cmpuint (n_damaged, >, 0);
  g_assert_cmpuint (n_named, >, 0);
}

static void
test_library_is_not_own_code (const void *unused)
{
  g_autofree char *own =
      capture (BUILD "go build -o program $W/sorting.go; $WICK record ./program\n"
                     "$WICK export -f folded -o - --only-my-code");

  assert_contains (own, "main.main");
  g_assert_null (strstr (own, "sort."));
}

void
add_go_tests (void)
{
  add_scratch_test ("/go/dwarf/plain", test_agrees_with_dwarf, "$GO/stepped.go");
  add_scratch_test ("/go/runtime/plain", test_agrees_with_the_runtime, "");
  ADD_TEST ("/go/library-is-not-own-code", test_library_is_not_own_code);
  ADD_TEST ("/go/damage", test_damage);
  if (!g_test_thorough ())
    return;
  add_scratch_test ("/go/runtime/pie", test_agrees_with_the_runtime, "-buildmode=pie");
  add_scratch_test ("/go/dwarf/pie", test_agrees_with_dwarf, "-buildmode=pie $GO/stepped.go");
  add_scratch_test ("/go/dwarf/cgo", test_agrees_with_dwarf, "$GO/stepped.go $GO/stepped-cgo.go");
  add_scratch_test ("/go/dwarf/cgo-pie", test_agrees_with_dwarf,
                    "-buildmode=pie $GO/stepped.go $GO/stepped-cgo.go");
  /* lld leaves the pointers in the file at zero. */
  add_scratch_test ("/go/dwarf/cgo-pie-lld", test_agrees_with_dwarf,
                    "-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld $GO/stepped.go "
                    "$GO/stepped-cgo.go");
}
