#include "runtime/pythons.h"

#include "runtime/run.h"

#define FIRST_MINOR 9
#define LAST_MINOR 15

/* Adds the interpreter unless it is there already, is too old, or does not run for the user that
 * the tests run programs as. */
static void
add_python (GPtrArray *pythons, const char *path)
{
  static const char question[] =
      "import os, sys, sysconfig; get = sysconfig.get_config_var; minor = sys.version_info[1]\n"
      "print(os.path.realpath(sys.executable), minor, get('LIBDIR') + "
      "'/libpython3.%d.so.1.0' % minor, sys.base_prefix, sep='\\n', end='')";
  g_autoptr (Run) run = run_new ();
  g_auto (GStrv) answers = NULL;
  Python python;

  run_command (run, ARGS ("env", path, "-c", question));
  answers = g_strsplit (run->out, "\n", -1);
  if (run->status != 0 || g_strv_length (answers) != 4)
    return;
  for (guint i = 0; i < pythons->len; i++)
    if (g_str_equal (((Python *) pythons->pdata[i])->path, answers[0]))
      return;
  python = (Python){ g_strdup (answers[0]), g_ascii_strtoull (answers[1], NULL, 10),
                     g_strdup (answers[2]), g_strdup (answers[3]) };
  if (python.minor >= FIRST_MINOR && python.minor <= LAST_MINOR)
    g_ptr_array_add (pythons, g_memdup2 (&python, sizeof python));
}

GPtrArray *
find_pythons (void)
{
  const char *listed = g_getenv ("WICK_TEST_PYTHONS");
  g_auto (GStrv) paths = g_strsplit (listed != NULL ? listed : "", ":", -1);
  GPtrArray *pythons = g_ptr_array_new ();

  add_python (pythons, "/usr/bin/python3");
  for (unsigned minor = FIRST_MINOR; minor <= LAST_MINOR; minor++)
    {
      g_autofree char *name = g_strdup_printf ("python3.%u", minor);
      g_autofree char *path = g_find_program_in_path (name);

      if (path != NULL)
        add_python (pythons, path);
    }
  for (char **path = paths; *path != NULL; path++)
    add_python (pythons, *path);
  return pythons;
}
