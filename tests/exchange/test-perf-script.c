#include "exchange/support.h"

static void
test_samples (void)
{
  g_autoptr (WickProfile) forks = load_sample ("forks.linux-perf.txt");
  g_autoptr (WickProfile) simple =
      forks != NULL ? load_sample ("simple-with-header.linux-perf.txt") : NULL;

  if (forks == NULL || simple == NULL)
    return;
  g_assert_cmpuint (wick_profile_to_count (forks, forks->total.weight), ==, 561);
  g_assert_cmpuint (wick_profile_to_count (simple, simple->total.weight), ==, 136);
  g_assert_cmpuint (forks->n_notices + simple->n_notices, ==, 0);
  g_assert_cmpuint (get_total_periods (simple, "gamma()"), >, 0);
}

static void
test_call_graphs (void)
{
  g_autoptr (WickProfile) profile = load_text (
      "\xef\xbb\xbf# captured on: Monday\r\n"
      "my worker 12  40/41 [002] 933.500000:    5000000 cpu-clock:pppH: \r\n"
      "\t  11d9 peek+0x29 (inlined)\r\n"
      "\t  11d9 (anonymous namespace)::run(void (*)(int))+0x29 (/opt/a b (x)/app (deleted))\r\n"
      "\t 27304 __libc_start_main_impl+0x84 (inlined)\r\n"
      "\t  10e0 _start+0x20 (/opt/a b (x)/app)\r\n"
      "\r\n"
      "app 40/40 [000] 933.505000: PERF_RECORD_COMM exec: app:40/40\r\n"
      "app 40/40 [000] 933.510000:   10000000 cpu-clock:pppH: \r\n"
      "          4a20 [unknown] (/usr/lib/libz.so.1)\r\n"
      "    ffffffff [unknown] ([unknown])");

  assert_folds_to (profile, "[unknown];[libz.so.1] 2\n"
                            "_start;__libc_start_main_impl;"
                            "(anonymous namespace)::run(void (*)(int));peek 1\n");
  g_assert_cmpuint (profile->n_notices, ==, 0);
  g_assert_cmpuint (profile->period_ns, ==, 5000000);
  g_assert_cmpint (profile->sample_time_ns[1] - profile->sample_time_ns[0], ==, 10000000);
  g_assert_cmpstr (profile->threads[0].name, ==, "my worker 12");
  g_assert_cmpuint (profile->threads[0].tid, ==, 41);
  g_assert_cmpuint (profile->n_processes, ==, 1);
  g_assert_cmpstr (profile->processes[0].name, ==, "app");

  const WickFrame *leaf = &profile->frames[profile->stack_frame[profile->sample_stack[0]]];
  g_assert_true (leaf->inlined);
  g_assert_cmpstr (profile->modules[profile->functions[leaf->function].module].path, ==,
                   "/opt/a b (x)/app");
}

static void
test_source_lines (void)
{
  g_autoptr (WickProfile) profile = load_text ("w 9 1.000000: 1000 task-clock:\n"
                                               "\t11c4 peek+0x14\n  scan.h:4 (inlined)\n"
                                               "\t11c4 run+0x14 (/opt/w)\n  w.c:5\n"
                                               "\t10e0 _start+0x20 (/opt/w)\n  ??:0\n");
  const WickFrame *leaf = &profile->frames[profile->stack_frame[profile->sample_stack[0]]];

  assert_folds_to (profile, "_start;run;peek 1\n");
  g_assert_true (leaf->inlined);
  g_assert_cmpstr (leaf->file, ==, "scan.h");
  g_assert_cmpuint (leaf->line, ==, 4);
}

static void
test_cycles_are_not_time (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("   w 9 1.001000: 600000 cpu_core/cycles:P/:  55f1 a+0x1 (/opt/w)\n"
                 "   w 9 1.002000: 100000 cpu_atom/cycles:P/:  55f1 b+0x1 (/opt/w)\n"
                 "   w 9 1.003000: 100000 cpu_atom/cycles:P/:  55f1 b+0x1 (/opt/w)\n"
                 "   w 9 1.004000: 400000 cpu_core/cycles:P/:  55f1 a+0x1 (/opt/w)\n"
                 "   w 9 1.005000: 200000 cpu_atom/cycles:P/:  55f1 b+0x1 (/opt/w)\n"
                 "   w 9 1.006000: 100000 cpu_atom/cycles:P/:  55f1 b+0x1 (/opt/w)\n");

  g_assert_false (profile->has_period);
  g_assert_cmpuint (get_total_periods (profile, "a"), ==, 4);
  g_assert_cmpuint (get_total_periods (profile, "b"), ==, 2);
  g_assert_cmpstr (profile->measures[1].name, ==, "cycles");
  g_assert_cmpuint (profile->measures[1].total.weight, ==, 1500000);
}

static void
test_each_event_is_a_measure (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("   w 9 1.000000:      7 page-faults:  55f1 touch+0x1 (/opt/w)\n"
                 "   w 9 1.001000:    900 cycles:  55f1 a+0x1 (/opt/w)\n"
                 "   w 9 1.002000:    100 cycles:u:  55f1 b+0x1 (/opt/w)\n"
                 "   w 9 1.003000:   1000 task-clock:u:  55f1 b+0x1 (/opt/w)\n"
                 "   w 9 1.004000:   1000 task-clock:k:  55f1 b+0x1 (/opt/w)\n");
  g_autoptr (GString) totals = g_string_new (NULL);

  for (guint32 i = 0; i < profile->n_measures; i++)
    g_string_append_printf (totals, "%s=%lu ", profile->measures[i].name,
                            profile->measures[i].total.weight);
  g_assert_cmpstr (totals->str, ==, "cpu=2000 cycles=900 cycles:u=100 page-faults=7 ");
  g_assert_cmpuint (profile->n_notices, ==, 0);
}

static void
test_no_time (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("pool [io] 4100 cpu-clock: \n\t          401136 pack (/opt/w)\n"
                 "\t          4011a0 main (/opt/w)\n\n"
                 "pool [io] 4100 cpu-clock: \n\t          4011a0 main (/opt/w)\n");

  assert_folds_to (profile, "main 1\nmain;pack 1\n");
  g_assert_false (profile->has_times);
  g_assert_cmpstr (profile->threads[0].name, ==, "pool [io]");
}

static void
test_no_address (void)
{
  const char *const texts[] = {
    "               w 10943    2000000  ABI:2    SP:0x7ffe677ceac8                0\n",
    "10943 [001]    2000000 cpu-clock:u:  N/A\n",
    "10943  1372.996555: cpu-clock:u:                               1e05080021 |OP N/A\n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (WickProfile) profile = load_text (texts[i]);

      assert_folds_to (profile, "[no stack] 1\n");
      g_assert_cmpuint (profile->threads[0].tid, ==, 10943);
    }
}

static void
test_number_in_name_is_no_id (void)
{
  g_autoptr (WickProfile) profile =
      load_text ("worker 2  1372.761980: cpu-clock:u: \n\t            11f2 a (/opt/w)\n\n"
                 "w  1372.763974: cpu-clock:u: \n\t            11f2 a (/opt/w)\n");

  g_assert_cmpstr (profile->threads[0].name, ==, "worker 2");
  g_assert_cmpuint (profile->threads[0].tid, ==, 0);
}

static void
test_one_id_with_two_names (void)
{
  g_autoptr (WickProfile) profile = load_text ("sh 900 1.000000: 1000 cpu-clock:\n\t1 a (/sh)\n\n"
                                               "dd 900 1.001000: 1000 cpu-clock:\n\t2 b (/dd)\n");

  g_assert_cmpuint (profile->n_threads, ==, 2);
  g_assert_cmpstr (profile->threads[0].name, ==, "sh");
  g_assert_cmpstr (profile->threads[1].name, ==, "dd");
}

static void
test_damaged_heading_takes_its_frames (void)
{
  g_autoptr (WickProfile) profile = load_text ("w 9 1.000000: 1000 cpu-clock:\n\t1 a (/w)\n\n"
                                               "w 9 1.00###\n\t2 b (/w)\n\n"
                                               "w 9 1.002000: 1000 cpu-clock:\n\t3 c (/w)\n");

  assert_folds_to (profile, "a 1\nc 1\n");
  assert_contains (profile->notices[0].message, "line 4");
}

static void
test_optional_columns (void)
{
  const char *const texts[] = {
    "  my app 15 1.000000:    2004008      562326724700 add@@GLIBC_2.34+0x1 (/w)\n",
    "  my app 15 1.000000:      562326724700 add (/w)\n",
    "  my app 15 1.000000: page-faults:     7ffd00001000 ffffffff813445c2 add (/w)\n",
    "  my app 15 1.000000: 1 faults:     7fa1066e577c table (/l.so)     7fa1066e577c add (/w)\n",
    "  my app 15 [001] K     1.000000: 9 cycles:      5623267247bc add (/w)\n",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (WickProfile) profile = load_text (texts[i]);

      assert_folds_to (profile, "add 1\n");
      g_assert_cmpstr (profile->threads[0].name, ==, "my app");
      g_assert_cmpuint (profile->threads[0].tid, ==, 15);
    }
}

/* Prints random samples as perf does, in any of its layouts, and as a fixture. */
static void
test_any_layout (void)
{
  const char *const names[] = { "main", "f(int, char)", "operator() (x)", "abc", "T<U>::v" };
  const char *const threads[] = { "w", "a b", "7 up", "x:1.5", "[kw/0]" };

  for (guint32 seed = 0; seed < 100; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (GString) fixture = g_string_new (NULL);
      guint32 layout = g_rand_int (rand);
      const char *thread = threads[seed % G_N_ELEMENTS (threads)];

      for (int i = 0; i < 20; i++)
        {
          g_autoptr (GString) stack = g_string_new (NULL);

          g_string_append_printf (text, "%*s %s77 %s12.%06d%s: %s%s\n", layout & 1 ? 16 : 0, thread,
                                  layout & 2 ? "70/" : "", layout & 4 ? "[001] " : "", i,
                                  layout & 8 ? "123" : "", layout & 16 ? "1000000 " : "",
                                  layout & 32 ? "cpu-clock:u: " : "");
          for (int depth = g_rand_int_range (rand, 1, 6); depth > 0; depth--)
            {
              const char *name = names[g_rand_int_range (rand, 0, G_N_ELEMENTS (names))];

              g_string_append_printf (text, "\t%16x %s%s%s\n", depth, name,
                                      layout & 64 ? "+0x1f" : "", layout & 128 ? " (/opt/w)" : "");
              g_string_prepend (g_string_prepend (stack, stack->len > 0 ? ";" : ""), name);
            }
          g_string_append (text, "\n");
          g_string_append_printf (fixture, "'%s' 1\n", stack->str);
        }

      g_autoptr (WickProfile) profile = load_text (text->str);
      g_autoptr (WickProfile) expected = fixture_profile (fixture->str);
      g_autofree char *folded = fixture_fold (expected);
      assert_folds_to (profile, folded);
      g_assert_cmpstr (profile->threads[0].name, ==, thread);
      g_assert_cmpuint (profile->threads[0].tid, ==, 77);
    }
}

static void
assert_threads (const char *text, const char *first, const char *second)
{
  g_autoptr (WickProfile) profile = load_text (text);

  assert_folds_to (profile, "f 1\ng 1\n");
  g_assert_cmpuint (profile->n_notices, ==, 0);
  g_assert_cmpuint (profile->n_measures, ==, 1);
  g_assert_cmpstr (profile->threads[0].name, ==, first);
  g_assert_cmpstr (profile->threads[1].name, ==, second);
}

static void
test_name_is_a_number (void)
{
  assert_threads (
      "             app 29007 1.000000:    1000000 cpu-clock:      55ed80ead1d3 f (/app)\n"
      "              42 29008 1.001000:    1000000 cpu-clock:      55ed80ead1d3 g (/app)\n",
      "app", "42");
  assert_threads ("            2048 29007      55ed80ead1d3 f (/app)\n"
                  "              42 29008      55ed80ead1d3 g (/app)\n",
                  "2048", "42");
}

static void
test_name_is_like_an_event (void)
{
  assert_threads ("db: x [1] 29039 \n\t            11e4 f\n\ndb: y 29040 \n\t            11e4 g\n",
                  "db: x [1]", "db: y");
  assert_threads ("sshd: ann \n\t            11e4 f\n\napp \n\t            11e4 g\n", "sshd: ann",
                  "app");
}

static void
test_tabs_have_become_spaces (void)
{
  g_autoptr (WickProfile) profile = load_text ("p 29031 1.000000:    1000000 cpu-clock: \n"
                                               "                    135f add+0x5 (/p)\n"
                                               "                   891f5 main+0x305 (/p)\n");

  assert_folds_to (profile, "main;add 1\n");
}

static void
test_cut_off_in_a_name (void)
{
  g_autoptr (WickProfile) profile = load_text ("p 29031 1.000000:    1000000 cpu-clock: \n"
                                               "\t            135f add+0x5 (/p)\n"
                                               "\t           891f5 ns::");

  assert_folds_to (profile, "add 1\n");
  g_assert_cmpuint (fixture_count_notices (profile, WICK_NOTICE_DAMAGED), ==, 1);
}

void
add_perf_script_tests (void)
{
  g_test_add_func ("/perf-script/samples", test_samples);
  g_test_add_func ("/perf-script/call-graphs", test_call_graphs);
  g_test_add_func ("/perf-script/source-lines", test_source_lines);
  g_test_add_func ("/perf-script/cycles-are-not-time", test_cycles_are_not_time);
  g_test_add_func ("/perf-script/each-event-is-a-measure", test_each_event_is_a_measure);
  g_test_add_func ("/perf-script/no-time", test_no_time);
  g_test_add_func ("/perf-script/no-address", test_no_address);
  g_test_add_func ("/perf-script/number-in-name-is-no-id", test_number_in_name_is_no_id);
  g_test_add_func ("/perf-script/one-id-with-two-names", test_one_id_with_two_names);
  g_test_add_func ("/perf-script/damaged-heading", test_damaged_heading_takes_its_frames);
  g_test_add_func ("/perf-script/optional-columns", test_optional_columns);
  g_test_add_func ("/perf-script/name-is-a-number", test_name_is_a_number);
  g_test_add_func ("/perf-script/name-is-like-an-event", test_name_is_like_an_event);
  g_test_add_func ("/perf-script/tabs-have-become-spaces", test_tabs_have_become_spaces);
  g_test_add_func ("/perf-script/cut-off-in-a-name", test_cut_off_in_a_name);
  g_test_add_func ("/perf-script/any-layout", test_any_layout);
}
