/* From `wick record` to what `wick` prints, on real processes. */
#include "support.h"
#include "support/files.h"
#include "support/fixture.h"
#include "support/measured.h"

#define PLUGIN "gcc -g -O2 -fPIC -shared $W/plugin.c "
#define HOST "gcc -g -O2 $W/plugin-host.c -o host\n"
#define FOLD "$WICK export -f folded -o - "

/* Checks that the function has at least that share, and returns it. */
static const WickFunction *
check_hot (WickProfile *profile, const char *name, double share)
{
  WickAmount total = fixture_function_total (profile, name);

  g_assert_cmpuint (total.weight, >, 0);
  assert_measured (wick_amount_share (total, profile->total), >=, share);
  return &profile->functions[fixture_function (profile, name)];
}

static void
test_libraries_at_one_address (const void *flags)
{
  g_autofree char *output =
      capture (HOST PLUGIN "-DNAME=first -o 'lib one.so'; mkdir 'dépôt #1'\n" PLUGIN
                           "-DNAME=other -o 'dépôt #1/lib öne.so'\n"
                           "$WICK record %s ./host './lib one.so' 'dépôt #1/lib öne.so'",
               (const char *) flags);
  g_auto (GStrv) addresses = g_strsplit (output, "\n", -1);
  g_autoptr (WickProfile) profile = load_file ("wick.cpuprofile");

  g_test_message ("loaded at %s and %s", addresses[0], addresses[1]);
  g_assert_cmpstr (profile->modules[check_hot (profile, "first", 0.35)->module].name, ==,
                   "lib one.so");
  g_assert_cmpstr (profile->modules[check_hot (profile, "other", 0.35)->module].name, ==,
                   "lib öne.so");
  g_assert_cmpuint (profile->n_notices, ==, 0);
}

static void
test_reads_the_same_without_binaries (const void *commands)
{
  g_autofree char *before = capture (HOST PLUGIN "-o a.so; %s\n" FOLD, (const char *) commands);
  g_autofree char *rebuilt = capture (PLUGIN "-DNAME=other -o a.so\n" FOLD "2>&1");
  g_autofree char *deleted = capture ("rm a.so host\n" FOLD "2>&1");

  assert_contains (before, "main;run_plugin;spin;stir ");
  g_assert_cmpstr (rebuilt, ==, before);
  g_assert_cmpstr (deleted, ==, before);
}

static void
test_other_build_is_never_used (const void *unused)
{
  g_autofree char *report =
      capture (HOST PLUGIN "-o a.so; $WICK record --no-symbols ./host ./a.so >/dev/null\n"
                           "mkdir -p kept root$PWD; cp a.so kept; cp a.so root$PWD\n" PLUGIN
                           "-DNAME=evil -o a.so; $WICK report 2>warnings");
  g_autofree char *warnings = capture ("cat warnings");
  g_autofree char *by_path = capture ("$WICK report --symbol-path kept 2>&1");
  g_autofree char *by_root = capture ("$WICK report --sysroot root 2>&1");
  g_autofree char *mistyped = capture ("$WICK report --symbol-path kpet 2>&1");

  assert_contains (mistyped, "kpet does not exist");
  g_assert_null (strstr (report, "evil"));
  assert_contains (report, "a.so+0x");
  g_assert_true (
      g_regex_match_simple ("/a\\.so has changed.* [0-9]{2,3} .*samples", warnings, 0, 0));
  assert_contains (by_path, " spin ");
  g_assert_null (strstr (by_path, "changed"));
  g_assert_cmpstr (by_root, ==, by_path);
}

static void
test_export_after_rebuild (const void *unused)
{
  g_autofree char *report = capture (
      PLUGIN "-o a.so; gcc $W/plugin-host.c -Wl,--no-as-needed $PWD/a.so -lprofiler -o host\n"
             "CPUPROFILE=raw ./host $PWD/a.so >/dev/null; mkdir kept; mv a.so kept\n" PLUGIN
             "-DNAME=evil -o a.so; $WICK export -f cpuprofile -o wick.cpuprofile raw\n"
             "$WICK report 2>&1");
  g_autofree char *located = capture ("$WICK report --symbol-path kept 2>&1");

  g_assert_null (strstr (report, "evil"));
  assert_contains (report, "a.so has changed");
  assert_contains (located, " spin ");
}

/* The recording must describe the file that was loaded, not the one at its path later. */
static void
test_library_replaced_while_running (const void *flags)
{
  g_autofree char *folded =
      capture (HOST PLUGIN
               "%s -o a.so;" PLUGIN "%s -DNAME=next -o b.so\n"
               "$WICK record sh -c './host ./a.so; mv b.so a.so; ./host ./a.so' >/dev/null\n" FOLD,
               (const char *) flags, (const char *) flags);
  g_autoptr (WickProfile) profile = load_file ("wick.cpuprofile");

  check_hot (profile, "next", 0.35);
  assert_contains (folded, "main;a.so+0x");
}

/* An edit has moved the hot line from 14 to 16. */
static void
test_two_builds_merged (const void *unused)
{
  g_autofree char *text = capture (
      HOST "cp $W/plugin.c .; gcc -g -O2 -fPIC -shared plugin.c -o a.so\n"
           "$WICK record -o old ./host ./a.so >/dev/null\n"
           "sed -i '1i\\\\n' plugin.c; gcc -g -O2 -fPIC -shared plugin.c -o a.so\n"
           "$WICK record -o new ./host ./a.so >/dev/null; $WICK report --lines stir new old");

  assert_contains (text, "stir: total");
  g_assert_true (strstr (text, "stir: total") == g_strrstr (text, "stir: total"));
  g_assert_true (g_regex_match_simple (" ms +16 .*the hot line", text, 0, 0));
  g_assert_false (g_regex_match_simple (" ms +14 ", text, 0, 0));
  assert_contains (text, "has no line");
}

static void
test_vdso (const void *unused)
{
  g_autoptr (WickProfile) profile = NULL;

  run (HOST "$WICK record ./host");
  profile = load_file ("wick.cpuprofile");
  g_assert_cmpstr (profile->modules[check_hot (profile, "__vdso_clock_gettime", 0.1)->module].name,
                   ==, "[vdso]");
}

static void
test_node (const void *unused)
{
  g_autofree char *report =
      capture ("pid=$($WICK record node --perf-basic-prof --no-turbo-inlining $W/hot.js)\n"
               "rm /tmp/perf-$pid.map; $WICK report --focus hotLoop --limit 2");

  /* 75% and 25% */
  assert_measured_text (report, "\n +[5-8].\\..% .* hotLoop \\(hot.js:1\\)\n"
                                " +[1-3].\\..% .* hotLoop \\(hot.js:8\\)\n");
}

static void
test_report_lines (const void *unused)
{
  g_autofree char *text =
      capture (HOST "cp $W/plugin.c .; gcc -g -O2 -fPIC -shared plugin.c -o a.so\n"
                    "$WICK record ./host ./a.so; $WICK report --lines stir 2>warnings\n"
                    "test ! -s warnings");
  g_autofree char *changed = capture ("touch -d tomorrow plugin.c; $WICK report --lines stir 2>&1");
  g_autofree char *missing = capture ("mkdir s; mv plugin.c s; $WICK report --lines stir 2>&1");
  g_autofree char *moved = capture ("$WICK report --lines spin --symbol-path s --json");
  g_autofree char *unknown = capture ("$WICK report --lines absent 2>&1 || echo status $?");

  g_assert_true (g_regex_match_simple ("% +[0-9.]+ ms +[0-9.]+ ms +14 .*the hot line", text, 0, 0));
  g_assert_true (g_regex_match_simple ("\n +11  stir \\(void\\)\n", text, 0, 0));
  assert_contains (changed, "plugin.c has changed since");
  assert_contains (missing, "--symbol-path");
  g_assert_true (g_regex_match_simple (" ms +14\n", missing, 0, 0));
  assert_contains (moved, "\"    stir ();\"");
  g_assert_true (g_regex_match_simple ("absent.*\nstatus 1", unknown, 0, 0));
}

void
add_record_tests (void)
{
  add_scratch_test ("/record/libraries-at-one-address/stored", test_libraries_at_one_address, "");
  add_scratch_test ("/record/libraries-at-one-address/not-stored", test_libraries_at_one_address,
                    "--no-symbols");
  add_scratch_test ("/record/reads-the-same/recorded", test_reads_the_same_without_binaries,
                    "$WICK record ./host ./a.so >/dev/null");
  add_scratch_test ("/record/reads-the-same/exported", test_reads_the_same_without_binaries,
                    "$WICK record --no-symbols -o raw ./host ./a.so >/dev/null\n"
                    "$WICK export -f cpuprofile -o wick.cpuprofile raw");
  add_scratch_test ("/record/reads-the-same/from-gperftools", test_reads_the_same_without_binaries,
                    "gcc $W/plugin-host.c -Wl,--no-as-needed $PWD/a.so -lprofiler -o host\n"
                    "CPUPROFILE=raw ./host $PWD/a.so >/dev/null\n"
                    "$WICK export -f cpuprofile -o wick.cpuprofile raw");
  ADD_TEST ("/record/other-build-is-never-used", test_other_build_is_never_used);
  add_scratch_test ("/record/replaced/with-build-id", test_library_replaced_while_running, "");
  add_scratch_test ("/record/replaced/without-build-id", test_library_replaced_while_running,
                    "-Wl,--build-id=none");
  ADD_TEST ("/record/export-after-rebuild", test_export_after_rebuild);
  ADD_TEST ("/record/two-builds-merged", test_two_builds_merged);
  ADD_TEST ("/record/vdso", test_vdso);
  ADD_TEST ("/record/node", test_node);
  ADD_TEST ("/record/report-lines", test_report_lines);
}
