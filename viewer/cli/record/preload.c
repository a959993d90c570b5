#include "cli/record/preload.h"

#include "core/util/error.h"
#include "format/program-file.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

static char *
explain_failure (const char *name, WickProgramFile file)
{
  if (file.is_privileged)
    return g_strdup_printf (_ ("%s is setuid or otherwise privileged, so the runtime cannot be "
                               "preloaded into it. Record a copy without the privilege."),
                            name);
  if (file.kind == WICK_PROGRAM_32_BIT)
    return g_strdup_printf (
        _ ("%s is a 32-bit program, so the runtime cannot be preloaded into it."), name);
  return NULL;
}

void
wick_preload_set_run_error (GError **error, const char *name, const char *cause)
{
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("%s cannot be run: %s."), name, cause);
}

gboolean
wick_preload_check (const char *name, gboolean *is_static, char **warning, GError **error)
{
  g_autofree char *path = g_find_program_in_path (name);

  if (path != NULL)
    {
      WickProgramFile file = wick_program_file_examine (path);

      *warning = explain_failure (name, file);
      *is_static = file.kind == WICK_PROGRAM_STATIC && !file.is_privileged;
    }
  else if (strchr (name, '/') == NULL)
    wick_preload_set_run_error (
        error, name,
        g_file_test (name, G_FILE_TEST_IS_EXECUTABLE)
            ? _ ("Command not found. Put ./ before a program in this folder")
            : _ ("Command not found"));
  else
    wick_preload_set_run_error (error, name, g_strerror (access (name, X_OK) < 0 ? errno : EISDIR));
  return path != NULL;
}
