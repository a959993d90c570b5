/* What the library imports, exports and does when it is not started. */
#include "runtime/run.h"

static char *
shell (Run *run, const char *script, const char *argument)
{
  run->as_root = TRUE;
  run_ok (run, ARGS ("sh", "-c", script, argument));
  return run->out;
}

/* Programs link to the names that have a version, so those lines may never be changed or removed.
 */
static void
test_exports (gconstpointer library)
{
  g_autoptr (Run) run = run_new ();
  g_autofree char *expected = NULL;

  g_assert_true (
      g_file_get_contents (source_path ("tests/runtime/exports.txt"), &expected, NULL, NULL));
  g_assert_cmpstr (
      shell (run, "nm -D --defined-only --format=just-symbols \"$0\" | sort", staged (library)), ==,
      expected);
}

static void
test_needs_only_libc (void)
{
  g_autoptr (Run) run = run_new ();

  g_assert_cmpstr (shell (run, "objdump -p \"$0\" | awk '/NEEDED/ && !/ld-linux/ { print $2 }'",
                          staged ("runtime/libwick.so.0")),
                   ==, "libc.so.6\n");
}

static void
test_handler_imports (void)
{
  const char *const *allowed =
      ARGS ("_GLOBAL_OFFSET_TABLE_", "__errno_location", "__stack_chk_fail");
  g_autoptr (Run) run = run_new ();
  g_auto (GStrv) imports = g_strsplit (
      g_strchomp (shell (run,
                         "ld -r --whole-archive \"$WICK_TEST_BUILD_ROOT/$0\"-signal.a "
                         "\"$WICK_TEST_BUILD_ROOT/$0\"-strings.a -o all.o && nm -uj all.o",
                         "runtime/libwick")),
      "\n", -1);

  g_assert_true (g_strv_contains ((const char *const *) imports, "__errno_location"));
  for (char **name = imports; *name != NULL; name++)
    if (!g_strv_contains (allowed, *name))
      g_test_fail_printf ("signal context can reach %s", *name);
}

static void
test_idle_until_started (void)
{
  g_autoptr (Run) alone = run_scenario (MODE_ALONE, 0, "lists_machinery");
  g_autoptr (Run) linked = run_new ();

  run_setenv (linked, "PROFILE", "precious");
  run_ok (linked, ARGS (WORKLOAD ("workload-linked"), "lists_machinery"));
  g_assert_cmpstr (linked->out, ==, alone->out);
  assert_files (linked, "");
}

void
add_library_tests (void)
{
  g_test_add_data_func ("/library/exports/libwick", "runtime/libwick.so.0", test_exports);
  g_test_add_data_func ("/library/exports/libprofiler", "runtime/libprofiler.so.0", test_exports);
  g_test_add_func ("/library/needs-only-libc", test_needs_only_libc);
  g_test_add_func ("/library/handler-imports", test_handler_imports);
  g_test_add_func ("/library/idle-until-started", test_idle_until_started);
}
