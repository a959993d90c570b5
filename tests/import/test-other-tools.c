/* Files that Wick does not read must be refused by name, and not be taken for folded stacks. */
#include "import/support.h"

static void
test_tool_is_named (void)
{
  static const char *const files[][2] = {
    { "Cachegrind", "desc: I1 cache: 1 B\ndesc: D1 cache: 1 B\ncmd: a\nevents: Ir\nfn=f\n1 2\n" },
    { "Callgrind", "events: Ir\n\nfl=a.c\nfn=f\n1 2\n2 3\n3 4\n4 5\n" },
    { "Massif", "desc: (none)\ncmd: a\ntime_unit: i\n" },
    { "heaptrack", "v 10400 3\nx 2 ./a\nt 1 0\n" },
    { "Sysprof", "\x5e\x97\xca\xfd\1" },
    { "JSLB", "\xdc\xdfJSLB\1" },
    { "runtime/trace", "go 1.22 trace" },
    { "debug=1", "goroutine profile: total 1\n1 @ 0x10\n" },
    { "debug=1", "--- mutex:\ncycles/second=1\n" },
    { "heapz", "--- heapz 1 ---\nformat = java\n" },
    { "cProfile", "\xfb\x29\3\xfa" },
    { "cProfile", "hello\n   4 function calls in 0.001 seconds\n" },
    { "node --prof", "v8-version,11,3\n" },
    { "gprof", "Flat profile:\n\n" },
    { "perf report", "#\n# Samples: 1K of event 'cycles'\nmain;f 12\n" },
    { "perf stat", "\n Performance counter stats for 'a':\n" },
    { "ftrace", "# tracer: function\n" },
    { "DTrace", "\n   libc.so`read+0xa\n   a`main+0x1\n     2\n" },
    { "bpftrace", "Attaching 1 probe...\n@[\n    read+1\n]: 3\n" },
    { "pmcstat", "@ cycles [9 samples]\n" },
    { "jstack", "2024-01-01 10:00:00\nFull thread dump OpenJDK:\n" },
    { "Xdebug", "Version: 3\nFile format: 4\nTRACE START [2024-01-01]\n" },
    { "sample (macOS)", "Analysis of sampling a (pid 1) every 1 millisecond\n" },
    { "VTune", "Function Stack,CPU Time:Self,Module\n" },
    { "Visual Studio", "\xef\xbb\xbfLevel,Function Name,Number of Calls\n" },
    { "GHC", "\tMon Jan 1 10:00 2024 Time and Allocation Profiling Report  (Final)\n" },
    { "Instruments", "Weight\tSelf Weight\t\tSymbol Name\n" },
    { "Papyrus", "Stack_1 log opened (PC)\n" },
    { "Perfetto", "\n\2\x50\1\n\2\x50\1\n\2\x50\1\n\2\x50\1" },
    { "UTF-16", "\xff\xfe" },
    { "--heap-prof", "{\"head\":{\"callFrame\":{},\"selfSize\":0},\"samples\":[]}" },
    { "HeapSnapshot", "{\"snapshot\":{\"node_count\":1},\"nodes\":[1]}" },
    { "--prof-process", "{\"code\":[],\"ticks\":[]}" },
    { "StackProf", "{\"mode\":\"cpu\",\"samples\":1,\"gc_samples\":0}" },
    { "GHC", "{\"rts_arguments\":[],\"profile\":{}}" },
    { "Safari", "{\"recording\":{\"sampleStackTraces\":[]}}" },
    { "DHAT", "{\"dhatFileVersion\":2}" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    for (int is_crlf = FALSE; is_crlf <= TRUE; is_crlf++)
      {
        g_autoptr (GString) text = g_string_new (files[i][1]);
        g_autoptr (GBytes) bytes = NULL;
        g_autoptr (GError) error = NULL;

        if (is_crlf && strchr (text->str, 1) == NULL)
          g_string_replace (text, "\n", "\r\n", 0);
        bytes = g_bytes_new (text->str, text->len);
        g_assert_null (wick_load_bytes (bytes, "file", NULL, NULL, &error));
        g_assert_error (error, WICK_ERROR, WICK_ERROR_FOREIGN);
        assert_contains (error->message, files[i][0]);
      }
}

/* Converters keep the names that the patterns look for. */
static void
test_converted_files_open (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("Attaching 1 probe...\na`main;libc.so`read 2\n@[a];events: 1\nfn=f 4\n");

  g_assert_cmpuint (wick_profile_to_count (profile, profile->total.weight), ==, 7);
}

static void
test_table_is_not_folded (void)
{
  assert_refused ("Name: cat\nState: R\nTgid: 12\nPid: 12\nPPid: 11\n", WICK_ERROR_FOREIGN,
                  "not a profile");
}

static void
test_type_is_named (void)
{
  assert_refused ("%PDF-1.4\n", WICK_ERROR_FOREIGN, "Its type is “PDF document”");
}

void
add_other_tools_tests (void)
{
  g_test_add_func ("/other-tools/tool-is-named", test_tool_is_named);
  g_test_add_func ("/other-tools/converted-files-open", test_converted_files_open);
  g_test_add_func ("/other-tools/table-is-not-folded", test_table_is_not_folded);
  g_test_add_func ("/other-tools/type-is-named", test_type_is_named);
}
