/* Whole stacks and right names for code whose file is gone, or whose unwind rules are not in
 * .eh_frame_hdr. */
#include "runtime/run.h"

#include "runtime/workloads/workload.h"

#define BUILD "cc -O2 -shared -fPIC plugin-names.c -o library.so "
#define BUILD_DEBUG_FRAME BUILD "-g -fno-asynchronous-unwind-tables -fno-unwind-tables "
#define BUILD_NAMESAKES                                                                            \
  BUILD "-Wl,--build-id=none && " BUILD                                                            \
        "-Wl,--build-id=none -Dlibrary_entry=another_entry -o another.so"
#define SPLIT                                                                                      \
  "&& objcopy --only-keep-debug --compress-debug-sections library.so rules.dbg "                   \
  "&& objcopy --strip-debug --add-gnu-debuglink=rules.dbg library.so"
#define COPY_LIBGCC                                                                                \
  "sed s/libgcc_s.so/libgcc_x.so/ $(cc -print-file-name=libgcc_s.so.1) > libgcc_x.so.1"

#define NAMELESS "[^;]*library\\.so\\+0x[0-9a-f]+;"
#define ALL_NAMES "call_library;library_entry;middle;inner;"
#define EXPORTED_NAMES "call_library;library_entry;" NAMELESS NAMELESS
#define GENERATED "call_generated;0x[0-9a-f]+;called_back;hot;"

typedef struct
{
  const char *name;
  const char *scenario;
  const char *script; /* prepares the current directory */
  const char *stack;  /* that has HOT_MS */
  const char *second_stack;
  const char *entry;
} Case;

static const Case cases[] = {
  { "debug-frame/plain", "library_in_file", BUILD_DEBUG_FRAME, .stack = ALL_NAMES },
  { "debug-frame/zlib", "library_in_file", BUILD_DEBUG_FRAME "-gz", .stack = ALL_NAMES },
  { "debug-frame/zlib-gnu", "library_in_file", BUILD_DEBUG_FRAME "-gz=zlib-gnu",
    .stack = ALL_NAMES },
  { "debug-frame/zstd", "library_in_file",
    BUILD_DEBUG_FRAME "&& objcopy --compress-debug-sections=zstd library.so", .stack = ALL_NAMES },
  { "debug-frame/version-4", "library_in_file", BUILD_DEBUG_FRAME "-Wa,--gdwarf-cie-version=4",
    .stack = ALL_NAMES },
  { "debug-frame/64-bit", "library_in_file", BUILD_DEBUG_FRAME "-gdwarf64 -fno-dwarf2-cfi-asm",
    .stack = ALL_NAMES },
  { "debug-frame/separate-file", "library_in_file", BUILD_DEBUG_FRAME "-Wl,--build-id " SPLIT,
    .stack = ALL_NAMES },
  { "no-search-table", "library_in_file", BUILD "-Wl,--no-eh-frame-hdr", .stack = ALL_NAMES },

  { "deleted/before-use", "library_deleted_before_use", BUILD, .stack = EXPORTED_NAMES },
  { "deleted/sysv-hash", "library_deleted_before_use", BUILD "-Wl,--hash-style=sysv",
    .stack = EXPORTED_NAMES },
  { "deleted/mangled", "library_deleted_before_use", BUILD "-Dlibrary_entry=_ZN5space5entryEd",
    "call_library;space::entry(\\(double\\))?;" NAMELESS NAMELESS, .entry = "_ZN5space5entryEd" },
  { "deleted/after-use", "library_deleted_after_use", BUILD, .stack = ALL_NAMES },
  { "memfd/open", "library_in_open_memfd", BUILD, .stack = ALL_NAMES },
  { "memfd/stripped", "library_in_open_memfd", BUILD "-s", .stack = EXPORTED_NAMES },
  { "memfd/closed", "library_in_closed_memfd", BUILD, .stack = EXPORTED_NAMES },
  { "memfd/open-namesakes", "namesakes_in_open_memfds", BUILD_NAMESAKES, ALL_NAMES,
    .second_stack = "call_library;another_entry;middle;inner;" },
  { "memfd/closed-namesakes", "namesakes_in_closed_memfds", BUILD_NAMESAKES, EXPORTED_NAMES,
    .second_stack = "call_library;another_entry;" NAMELESS NAMELESS },

  { "text-remapped/before-use", "text_remapped", .stack = "text_remapped;hot;" },
  { "text-remapped/after-use", "text_remapped_after_use", .stack = "text_remapped_after_use;hot;" },

#ifdef __x86_64__
  { "ms-abi/eh-frame", "library_in_file", BUILD "'-DCALLING_CONVENTION=__attribute__((ms_abi))'",
    .stack = ALL_NAMES },
  { "ms-abi/debug-frame", "library_in_file",
    BUILD_DEBUG_FRAME "'-DCALLING_CONVENTION=__attribute__((ms_abi))'", .stack = ALL_NAMES },
  { "ms-abi/realigned", "library_in_file",
    BUILD "'-DCALLING_CONVENTION=__attribute__((ms_abi,force_align_arg_pointer))'",
    .stack = ALL_NAMES },

  { "generated/private-libgcc", "generated_with_private_libgcc", .stack = GENERATED },
  { "generated/global-libgcc", "generated_with_global_libgcc", .stack = GENERATED },
  { "generated/two-libgccs", "generated_with_two_libgccs", COPY_LIBGCC, .stack = GENERATED },
  { "generated/two-private-libgccs", "generated_with_two_private_libgccs", COPY_LIBGCC,
    .stack = GENERATED },
  { "generated/among-many", "generated_among_many", .stack = GENERATED },
  { "generated/before-fork", "generated_before_fork", .stack = GENERATED },
#endif
};

static Run *
prepare (const char *script)
{
  Run *run = run_new ();

  run->as_root = TRUE;
  run_ok (run, ARGS ("cp", source_path ("tests/runtime/workloads/plugin-names.c"), "."));
  run->as_root = FALSE;
  if (script != NULL)
    run_ok (run, ARGS ("sh", "-c", script));
  return run;
}

static Run *
run_case (const Case *test, Mode mode)
{
  Run *run = prepare (test->script);

  if (test->entry != NULL)
    run_setenv (run, "ENTRY", test->entry);
  run_workload (run, mode, 1000, test->scenario);
  g_assert_cmpint (run->status, ==, 0);
  return run;
}

static void
assert_whole (const Run *run, const char *stack)
{
  g_autofree char *pattern = g_strconcat (FROM_ENTRY, stack, NULL);

  assert_near (cpu_ms (run, pattern), HOT_MS, 0.2 * HOT_MS);
}

static void
test_case (gconstpointer data)
{
  static const Mode modes[] = { MODE_PERF, MODE_LINKED };
  const Case *test = data;
  g_autoptr (Run) alone = run_case (test, MODE_ALONE);

  for (size_t i = 0; i < G_N_ELEMENTS (modes); i++)
    {
      g_autoptr (Run) run = run_case (test, modes[i]);

      g_assert_cmpstr (run->out, ==, alone->out);
      assert_whole (run, test->stack);
      if (test->second_stack != NULL)
        assert_whole (run, test->second_stack);
      g_assert_cmpfloat (cpu_ms (run, "never_called"), ==, 0);
      g_assert_cmpfloat (cpu_ms (run, "truncated.*;(inner|called_back);"), ==, 0);
      g_assert_cmpuint (fixture_count_notices (run->profile, WICK_NOTICE_MISSING_BINARY), ==, 0);
      g_assert_cmpuint (fixture_count_notices (run->profile, WICK_NOTICE_DAMAGED), ==, 0);
    }
}

/* The two builds have the same code, so the rules would work if they were used. */
static void
test_debug_file_of_other_build (void)
{
  static const Case test = {
    .scenario = "library_in_file",
    .script = BUILD_DEBUG_FRAME "-Wl,--build-id=0x0123456789abcdef " SPLIT " && " BUILD_DEBUG_FRAME
                                "-Wl,--build-id=0xfedcba9876543210 -o rules.dbg",
  };
  g_autoptr (Run) run = run_case (&test, MODE_PERF);

  assert_near (cpu_ms (run, ";inner;"), HOT_MS, 0.2 * HOT_MS);
  g_assert_cmpfloat (cpu_ms (run, ALL_NAMES), ==, 0);
}

static void
test_overwritten_and_deleted (void)
{
  static const Case test = { .scenario = "library_overwritten_and_deleted",
                             .script = BUILD_NAMESAKES " && touch -d yesterday library.so" };
  g_autoptr (Run) run = run_case (&test, MODE_PERF);

  assert_whole (run, "call_library;" NAMELESS NAMELESS NAMELESS);
  g_assert_cmpuint (fixture_count_notices (run->profile, WICK_NOTICE_MISSING_BINARY), ==, 1);
}

static void
test_no_libgcc (void)
{
  static const Case test = { .scenario = "looks_for_libgcc" };

  for (Mode mode = MODE_ALONE; mode <= MODE_LINKED; mode++)
    {
      g_autoptr (Run) run = run_case (&test, mode);

      g_assert_true (g_str_has_prefix (run->out, "0 0\n0\n"));
    }
}

static void
test_flight_recorder_keeps_names (void)
{
  g_autoptr (Run) run = prepare (BUILD);

  run_ok (run, ARGS (WICK, "record", "--keep-last", "60", "-o", "flight", WORKLOAD ("workload"),
                     "library_in_open_memfd"));
  run_load (run, "flight.1");
  assert_whole (run, ALL_NAMES);
}

void
add_name_tests (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strconcat ("/names/", cases[i].name, NULL);

      add_measuring_data_test (path, &cases[i], test_case);
    }
  add_measuring_test ("/names/debug-frame/other-build", test_debug_file_of_other_build);
  add_measuring_test ("/names/deleted/overwritten", test_overwritten_and_deleted);
  add_measuring_test ("/names/generated/no-libgcc", test_no_libgcc);
  add_measuring_test ("/names/memfd/flight-recorder", test_flight_recorder_keeps_names);
}
