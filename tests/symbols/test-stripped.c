/* Code without symbols is one nameless frame per function, and never its neighbour. */
#include <dlfcn.h>
#include <inttypes.h>

#include "support.h"

static void
check_range (WickSymbolizer *symbolizer, const WickSymbolModule *module, uint64_t start,
             uint64_t size, const char *name)
{
  g_autofree char *file = g_path_get_basename (module->path);
  g_autofree char *nameless = g_strdup_printf ("%s+0x%" PRIx64, file, start);
  uint64_t addresses[] = { start, start + size / 2, start + size - 1 };
  WickSymbolChain chains[G_N_ELEMENTS (addresses)];

  wick_symbolizer_resolve (symbolizer, module, addresses, G_N_ELEMENTS (addresses), chains);
  for (size_t i = 0; i < G_N_ELEMENTS (addresses); i++)
    {
      g_assert_cmpstr (chains[i].frames->function->name, ==, name != NULL ? name : nameless);
      g_assert_cmpint (chains[i].frames->function->is_named, ==, name != NULL);
    }
}

static void
test_bounds_match_the_unstripped_file (const void *compiler)
{
  g_autofree char *symbols = capture (
      "%s -O2 -fPIC -shared $W/probe-one.c $W/probe-two.c -o full.so; strip full.so -o liba.so.0\n"
      "nm -S full.so | grep -Ei ' t (outer|split|cloned|twin|probe_all|other)[^$]*$'",
      (const char *) compiler);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (symbols), "\n", -1);
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autoptr (Recorded) recorded = recorded_new ("liba.so.0");

  g_assert_cmpuint (g_strv_length (lines), >=, 8);
  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) fields = g_strsplit (*line, " ", -1);

      check_range (symbolizer, &recorded->module, g_ascii_strtoull (fields[0], NULL, 16),
                   g_ascii_strtoull (fields[1], NULL, 16), fields[2][0] == 'T' ? fields[3] : NULL);
    }
}

static void
test_assembly_without_sizes (const void *unused)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autoptr (Recorded) full = NULL;
  g_autoptr (Recorded) stripped = NULL;
  uint64_t start;

  run ("echo '.globl bare, unwound; bare: .fill 16, 1, 0x90; local: .fill 16, 1, 0x90\n"
       "  unwound: .cfi_startproc; .fill 16, 1, 0x90; .cfi_endproc\n"
       "  .cfi_startproc; .fill 16, 1, 0x90; .cfi_endproc' >a.s\n"
       "gcc -shared -nostdlib a.s -o full.so; strip full.so -o stripped.so");
  full = recorded_new ("full.so");
  stripped = recorded_new ("stripped.so");
  start = capture_hex ("nm full.so | grep bare");

  check_range (symbolizer, &full->module, start, 16, "bare");
  check_range (symbolizer, &full->module, start + 16, 16, "local");
  check_range (symbolizer, &full->module, start + 32, 16, "unwound");
  check_range (symbolizer, &full->module, start + 48, 16, NULL);
  check_range (symbolizer, &stripped->module, start + 20, 1, NULL);
  check_range (symbolizer, &stripped->module, start + 32, 16, "unwound");
  check_range (symbolizer, &stripped->module, start + 48, 16, NULL);
}

/* Every function that readelf finds in the unwind tables, against nm's list of exports. */
static void
test_debian_sqlite (const void *unused)
{
  const char *path = "libsqlite3.so.0.8.6";
  g_autofree char *table = capture (
      "file=%s; cp $(ldd /usr/bin/sqlite3 | awk '/libsqlite3/ { print $3 }') $file\n"
      "objcopy -R .note.gnu.build-id -R .gnu_debuglink $file\n"
      "nm -D --defined-only $file >exports\n"
      "readelf -wf $file | sed -n 's/.*FDE.*pc=\\(.*\\)\\.\\./\\1 /p' |\n"
      "  awk 'NR == FNR { name[$1 \"\"] = $3; next } { print $1, $2, name[$1 \"\"] }' exports -",
      path);
  g_auto (GStrv) lines = g_strsplit (table, "\n", -1);
  guint n_functions = g_strv_length (lines) - 1, n_nameless = 0;
  g_autofree uint64_t *addresses = g_new (uint64_t, n_functions);
  g_autofree WickSymbolChain *chains = g_new (WickSymbolChain, n_functions);
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  g_autoptr (Recorded) recorded = recorded_new (path);

  for (guint i = 0; i < n_functions; i++)
    addresses[i] = g_ascii_strtoull (strchr (lines[i], ' '), NULL, 16) - 1;
  g_assert_cmpint (
      wick_symbolizer_resolve (symbolizer, &recorded->module, addresses, n_functions, chains), ==,
      WICK_SYMBOLS_STRIPPED);
  for (guint i = 0; i < n_functions; i++)
    {
      const char *name = chains[i].frames->function->name;
      const char *exported = strrchr (lines[i], ' ') + 1;
      g_autofree char *nameless =
          g_strdup_printf ("libsqlite3.so.0+0x%" PRIx64, g_ascii_strtoull (lines[i], NULL, 16));

      if (!g_str_has_suffix (name, "@plt"))
        g_assert_cmpstr (name, ==, exported[0] != '\0' ? exported : nameless);
      n_nameless += exported[0] == '\0';
    }
  g_assert_cmpuint (n_nameless, >, 500);
}

/* The truth is the debug package, which has names such as __sin_fma and __strlen_avx2. */
static void
test_versions_for_the_processor (const void *unused)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  static const char *const cases[][3] = {
    { "libm.so.6", "sin", "__sin_(sse2|avx|fma4?)" },
    { "libm.so.6", "cos", "__cos_(sse2|avx|fma4?)" },
    { "libc.so.6", "strlen", "__strlen_(sse2|avx2|evex)" },
    { "libc.so.6", "memcpy", "__memmove_(sse2|avx|evex)_unaligned_erms" },
    { "libc.so.6", NULL, "_int_malloc" },
  };

  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *library = cases[i][0];
      g_autofree char *symbols =
          capture ("objcopy -R .note.gnu.build-id -R .gnu_debuglink " LIBRARIES "%s %s\n"
                   "id=$(readelf -n " LIBRARIES "%s | sed -n 's|.*Build ID: \\(..\\)|\\1/|p')\n"
                   "nm -S /usr/lib/debug/.build-id/$id.debug | grep -E ' %s$'",
                   library, library, library, cases[i][2]);
      g_auto (GStrv) lines = g_strsplit (g_strchomp (symbols), "\n", -1);
      g_autoptr (Recorded) recorded = recorded_new (library);

      for (char **line = lines; *line != NULL; line++)
        check_range (symbolizer, &recorded->module, g_ascii_strtoull (*line, NULL, 16),
                     g_ascii_strtoull (strchr (*line, ' '), NULL, 16), cases[i][1]);
    }
}

static void
test_vdso (const void *unused)
{
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, NULL);
  void *vdso = dlopen ("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
  WickSymbolModule module = { .path = "[vdso]" };
  const char *function;
  WickSymbolChain chain;
  uint64_t address;
  Dl_info info;

  g_assert_nonnull (vdso);
  function = dlsym (vdso, "__vdso_clock_gettime");
  g_assert_true (dladdr (function, &info));
  address = function - (const char *) info.dli_fbase;
  check_range (symbolizer, &module, address, 1, "__vdso_clock_gettime");

  module.build_id = wick_bytes_of ("of another kernel");
  g_assert_cmpint (wick_symbolizer_resolve (symbolizer, &module, &address, 1, &chain), ==,
                   WICK_SYMBOLS_CHANGED);
  g_assert_false (chain.frames->function->is_named);
  dlclose (vdso);
}

void
add_stripped_tests (void)
{
  add_scratch_test ("/stripped/bounds/gcc", test_bounds_match_the_unstripped_file, "gcc");
  add_scratch_test ("/stripped/bounds/clang-lld", test_bounds_match_the_unstripped_file,
                    "clang -fuse-ld=lld");
  add_scratch_test ("/stripped/bounds/mold", test_bounds_match_the_unstripped_file,
                    "gcc -fuse-ld=mold");
  ADD_TEST ("/stripped/assembly-without-sizes", test_assembly_without_sizes);
  ADD_TEST ("/stripped/debian-sqlite", test_debian_sqlite);
  ADD_TEST ("/stripped/versions-for-the-processor", test_versions_for_the_processor);
  ADD_TEST ("/stripped/vdso", test_vdso);
}
