/* Debug information in every place that it can be, and never that of another build. */
#include "core/symbols/elf-file.h"
#include "support.h"
#include "support/loopback.h"

#include <elfutils/version.h>

#define BUILD "gcc -g -O2 $PROBE -o program\n"
#define BUILD_NO_ID "gcc -g -O2 -Wl,--build-id=none $PROBE -o program\n"
#define SPLIT_OFF "objcopy --only-keep-debug program program.dbg; strip program\n"
#define LINK "objcopy --add-gnu-debuglink=program.dbg program\n"
#define FILE_BY_ID(root)                                                                           \
  "id=$(readelf -n program | sed -n 's/.*Build ID: //p'); rest=${id#??}\n"                         \
  "folder=" root "/.build-id/${id%$rest}; mkdir -p $folder; mv program.dbg $folder/$rest.debug\n"
#define DWZ(name)                                                                                  \
  BUILD "cp program twin; dwz -m shared.dwz -M " name " program twin\n"                            \
        "readelf -S program | grep -q debugaltlink\n"
#define MINI_DEBUG_INFO                                                                            \
  BUILD "objcopy --only-keep-debug program mini; strip -g mini; xz mini; strip program\n"          \
        "objcopy --add-section .gnu_debugdata=mini.xz program\n"

typedef struct
{
  const char *name;
  const char *before; /* the recording */
  const char *after;
  Expectation expected;
  WickSymbolStatus status;
  const char *sysroot;
  const char *symbol_path;
} Case;

#define FOUND .expected = EXPECT_LINES, .status = WICK_SYMBOLS_OK
#define REFUSED(why) .expected = EXPECT_NO_NAMES, .status = WICK_SYMBOLS_##why

static const Case cases[] = {
  { "compressed/zlib", BUILD "objcopy --compress-debug-sections=zlib program", FOUND },
  { "compressed/zlib-gnu", BUILD "objcopy --compress-debug-sections=zlib-gnu program", FOUND },
  { "compressed/zstd", BUILD "objcopy --compress-debug-sections=zstd program", FOUND },
  { "debuglink/beside", BUILD SPLIT_OFF LINK, FOUND },
  { "debuglink/hidden-folder", BUILD SPLIT_OFF LINK, "mkdir .debug; mv *.dbg .debug", FOUND },
  { "debuglink/symbol-path", BUILD SPLIT_OFF LINK, "mkdir s; mv *.dbg s", FOUND,
    .symbol_path = "s" },
  { "debuglink/by-checksum", BUILD_NO_ID SPLIT_OFF LINK, FOUND },
  { "debuglink/wrong-checksum", BUILD_NO_ID SPLIT_OFF LINK, "echo >>program.dbg",
    REFUSED (STRIPPED) },
  { "debuglink/other-build", BUILD SPLIT_OFF LINK, "gcc -g $PROBE -o program.dbg",
    REFUSED (STRIPPED) },
  { "build-id/symbol-path", BUILD SPLIT_OFF, FILE_BY_ID ("s"), FOUND, .symbol_path = "s" },
  { "build-id/sysroot", BUILD SPLIT_OFF, FILE_BY_ID ("r/usr/lib/debug"), FOUND, .sysroot = "r" },
  { "build-id/binary-gone", BUILD SPLIT_OFF, FILE_BY_ID ("s") "rm program", FOUND,
    .symbol_path = "s" },
  { "dwz/relative", DWZ ("shared.dwz"), FOUND },
  { "dwz/absolute", DWZ ("$PWD/shared.dwz"), FOUND },
  { "dwz/sysroot", DWZ ("/usr/lib/debug/.dwz/shared.dwz"),
    "mkdir -p r/usr/lib/debug/.dwz; mv shared.dwz r/usr/lib/debug/.dwz", FOUND, .sysroot = "r" },
  { "dwz/other-build", DWZ ("shared.dwz"), "gcc -g $PROBE -o a; cp a b; dwz -m shared.dwz a b",
    .expected = EXPECT_FUNCTIONS, WICK_SYMBOLS_INCOMPLETE },
  { "dwz/stripped", DWZ ("shared.dwz") "strip --keep-section=.gnu_debugaltlink program",
    "rm shared.dwz", REFUSED (STRIPPED) },
  { "dwo/gcc-dwarf4", "gcc -gdwarf-4 -gsplit-dwarf -O2 -c $PROBE; gcc *.o -o program", FOUND },
  { "dwo/gcc-dwarf5", "gcc -gdwarf-5 -gsplit-dwarf -O2 -c $PROBE; gcc *.o -o program", FOUND },
  { "dwo/clang-dwarf4", "clang -gdwarf-4 -gsplit-dwarf -O2 -c $PROBE; gcc *.o -o program", FOUND },
  { "dwo/clang-dwarf5", "clang -gdwarf-5 -gsplit-dwarf -O2 -c $PROBE; gcc *.o -o program", FOUND },
  { "dwo/moved", "gcc -g -gsplit-dwarf -O2 $PROBE -o $PWD/program", "mkdir s; mv program* s", FOUND,
    .symbol_path = "s" },
  { "dwo/missing", "gcc -g -gsplit-dwarf -O2 $PROBE -o program", "rm *.dwo",
    .expected = EXPECT_FUNCTIONS, WICK_SYMBOLS_INCOMPLETE },
  { "dwo/packaged",
    "gcc -gdwarf-4 -gsplit-dwarf -O2 $PROBE -o program; llvm-dwp -e program -o program.dwp",
    "rm *.dwo",
#if _ELFUTILS_PREREQ(0, 191)
    FOUND },
#else
    .expected = EXPECT_FUNCTIONS, WICK_SYMBOLS_INCOMPLETE },
#endif
  { "mini-debug-info", MINI_DEBUG_INFO, .expected = EXPECT_FUNCTIONS, WICK_SYMBOLS_OK },
  { "moved/sysroot", BUILD, "mkdir -p r$PWD; mv program r$PWD", FOUND, .sysroot = "r" },
  { "moved/symbol-path", BUILD, "mkdir s; mv program s; gcc -g $PROBE -o program", FOUND,
    .symbol_path = "s" },
  { "moved/renamed", BUILD, "mv program kept", FOUND, .symbol_path = "kept" },
  { "moved/unstripped-copy", BUILD "mkdir s; cp program s; strip program", FOUND,
    .symbol_path = "s" },
  { "moved/no-build-id", BUILD_NO_ID, "mkdir s; cp program s; rm program", FOUND,
    .symbol_path = "s" },
  { "gone/deleted", BUILD, "rm program", REFUSED (MISSING) },
  { "gone/fifo", BUILD, "rm program; mkfifo program", REFUSED (MISSING) },
  { "gone/rebuilt", BUILD, "gcc -g -O1 $PROBE -o program", REFUSED (CHANGED) },
  { "gone/rebuilt-in-sysroot", BUILD, "mkdir -p r$PWD; gcc -g $PROBE -o r$PWD/program; rm program",
    REFUSED (CHANGED), .sysroot = "r" },
  { "gone/no-build-id", BUILD_NO_ID, "touch -d tomorrow program", REFUSED (CHANGED) },
  { "gone/only-touched", BUILD, "touch -d tomorrow program", FOUND },
};

static void
test_case (const void *data)
{
  const Case *c = data;
  char *symbol_paths[] = { (char *) c->symbol_path, NULL };
  WickSymbolOptions options = { .sysroot = (char *) c->sysroot, .symbol_paths = symbol_paths };
  g_autoptr (Truth) truth = NULL;

  run ("%s", c->before);
  truth = truth_new ("program");
  if (c->after != NULL)
    run ("%s", c->after);
  g_assert_cmpint (check (truth, &options, c->expected), ==, c->status);
}

static void
test_plain_profile_older_than_binary (const void *unused)
{
  g_autoptr (Truth) truth = NULL;
  WickSymbolModule *module;

  run (BUILD);
  truth = truth_new ("program");
  module = &truth->recorded->module;
  *module = (WickSymbolModule){ WICK_ADDRESS_FILE_OFFSET, module->path,
                                .profile_mtime_ns = module->mtime_ns };
  g_assert_cmpint (check (truth, NULL, EXPECT_LINES), ==, WICK_SYMBOLS_OK);
  run ("touch -d tomorrow program");
  g_assert_cmpint (check (truth, NULL, EXPECT_NO_NAMES), ==, WICK_SYMBOLS_CHANGED);
}

/* libdw 0.188 reads a section with elf_getdata (), and 0.194 with elf_rawdata (). */
static void
test_unpacked_for_any_libdw (const void *unused)
{
  g_autofree char *plain = NULL;
  Elf_Scn *section = NULL;
  WickElfFile *file;
  GElf_Shdr header;
  const char *name = "";
  gboolean exists;
  gsize size;

  run (BUILD "objcopy --dump-section .debug_info=plain program\n"
             "objcopy --compress-debug-sections=zlib program");
  g_assert_true (g_file_get_contents ("plain", &plain, &size, NULL));
  file = wick_elf_file_open ("program", &exists);
  do
    section = wick_elf_file_next_section (file, section, &header, &name);
  while (section != NULL && !g_str_equal (name, ".debug_info"));
  g_assert_nonnull (section);
  g_assert_true (header.sh_flags & SHF_COMPRESSED);
  g_assert_nonnull (wick_elf_file_get_dwarf (file));

  const Elf_Data *views[] = { elf_getdata (section, NULL), elf_rawdata (section, NULL) };
  for (size_t i = 0; i < G_N_ELEMENTS (views); i++)
    g_assert_cmpmem (views[i]->d_buf, views[i]->d_size, plain, size);
  wick_elf_file_free (file);
}

/* A debuginfod server on the loopback interface that has one file, or that never answers. */
typedef struct
{
  GSocketListener *listener;
  GCancellable *stop;
  GCancellable *cancel_on_request; /* makes it silent */
  GThread *thread;
  char *request;
} Server;

static void *
serve (void *data)
{
  Server *server = data;
  GSocketConnection *connection =
      g_socket_listener_accept (server->listener, NULL, server->stop, NULL);
  char request[4096] = "";

  if (connection == NULL)
    return NULL;
  g_socket_receive (g_socket_connection_get_socket (connection), request, sizeof request - 1, NULL,
                    NULL);
  server->request = g_strdup (request);
  if (server->cancel_on_request != NULL)
    g_cancellable_cancel (server->cancel_on_request);
  else
    answer_with_file (connection, "served");
  return connection;
}

static void
start_server (Server *server)
{
  g_autofree char *cache = g_canonicalize_filename ("cache", NULL);

  server->listener = g_socket_listener_new ();
  server->stop = g_cancellable_new ();
  start_debuginfod (server->listener, cache);
  server->thread = g_thread_new ("server", serve, server);
}

/* Returns the request, if there was one. */
static char *
stop_server (Server *server)
{
  GSocketConnection *connection;

  g_cancellable_cancel (server->stop);
  connection = g_thread_join (server->thread);
  g_clear_object (&connection);
  g_socket_listener_close (server->listener);
  g_object_unref (server->listener);
  g_object_unref (server->stop);
  stop_debuginfod ();
  return server->request;
}

static Truth *
build_for_server (void)
{
  run (BUILD SPLIT_OFF "mv program.dbg served");
  return truth_new ("program");
}

static void
test_debuginfod_download (const void *unused)
{
  g_autoptr (Truth) truth = build_for_server ();
  g_autofree char *expected =
      capture ("printf 'GET /buildid/%%s/debuginfo ' $(readelf -n program | sed -n 's/.*ID: //p')");
  WickSymbolOptions offline = { .offline = TRUE };
  g_autofree char *request = NULL;
  Server server = { 0 };

  start_server (&server);
  g_assert_cmpint (check (truth, &offline, EXPECT_NO_NAMES), ==, WICK_SYMBOLS_STRIPPED);
  g_assert_cmpint (check (truth, NULL, EXPECT_LINES), ==, WICK_SYMBOLS_OK);
  request = stop_server (&server);
  g_assert_true (g_str_has_prefix (request, expected));
}

static void
test_debuginfod_other_build (const void *unused)
{
  g_autoptr (Truth) truth = build_for_server ();
  g_autofree char *request = NULL;
  Server server = { 0 };

  run ("gcc -g $PROBE -o served");
  start_server (&server);
  g_assert_cmpint (check (truth, NULL, EXPECT_NO_NAMES), ==, WICK_SYMBOLS_STRIPPED);
  request = stop_server (&server);
  g_assert_nonnull (request);
}

static void
set_flag (void *flag)
{
  g_atomic_int_set ((int *) flag, TRUE);
}

/* Without the cancellation this would wait for longer than the test may run. */
static void
test_debuginfod_cancel (const void *unused)
{
  g_autoptr (Truth) truth = build_for_server ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (WickSymbolizer) symbolizer = wick_symbolizer_new (NULL, cancellable);
  Server server = { .cancel_on_request = cancellable };
  g_autofree char *request = NULL;
  int has_ended = FALSE;

  g_object_set_data_full (G_OBJECT (cancellable), "has-ended", &has_ended, set_flag);
  g_setenv ("DEBUGINFOD_TIMEOUT", "3600", TRUE);
  start_server (&server);
  check_with (symbolizer, truth, EXPECT_NO_NAMES);
  request = stop_server (&server);
  g_assert_nonnull (request);

  /* The download that was left behind uses this folder, and holds the cancellable until it ends. */
  g_clear_pointer (&symbolizer, wick_symbolizer_free);
  g_clear_object (&cancellable);
  while (!g_atomic_int_get (&has_ended))
    g_usleep (1000);
}

void
add_debug_info_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/debug-info/", cases[i].name, NULL);

      add_scratch_test (path, test_case, &cases[i]);
    }
  ADD_TEST ("/debug-info/compressed/any-libdw", test_unpacked_for_any_libdw);
  ADD_TEST ("/debug-info/gone/plain-profile", test_plain_profile_older_than_binary);
  ADD_TEST ("/debug-info/debuginfod/download", test_debuginfod_download);
  ADD_TEST ("/debug-info/debuginfod/other-build", test_debuginfod_other_build);
  ADD_TEST ("/debug-info/debuginfod/cancel", test_debuginfod_cancel);
}
