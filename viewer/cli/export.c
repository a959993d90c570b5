#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "render/picture.h"

#include <glib/gi18n.h>
#include <unistd.h>

static char *
describe_formats (const GPtrArray *formats)
{
  GString *text = g_string_new (_ ("Formats:"));

  for (guint i = 0; i < formats->len; i++)
    {
      const WickExportFormat *format = formats->pdata[i];

      g_string_append_printf (text, "\n  %-12s %s (.%s)", format->name, _ (format->description),
                              format->extension);
    }
  return g_string_free (text, FALSE);
}

/* By its name, or without one by the extension of the output. */
static const WickExportFormat *
find_format (const GPtrArray *formats, const char *name, const char *output)
{
  for (guint i = 0; i < formats->len; i++)
    {
      const WickExportFormat *format = formats->pdata[i];
      g_autofree char *suffix = g_strconcat (".", format->extension, NULL);

      if (name != NULL ? g_str_equal (name, format->name)
                       : output != NULL && g_str_has_suffix (output, suffix))
        return format;
    }
  return NULL;
}

static gboolean
export_files (WickCliOptions *options, const WickExportFormat *format, const char *output,
              GError **error)
{
  g_autoptr (WickAnalysis) analysis = wick_cli_analyze (options, WICK_WARN_OF_READING, error);
  g_autoptr (WickProgressLine) progress = NULL;
  g_autoptr (GPtrArray) sources = NULL;
  const char *const *paths = wick_cli_options_get_paths (options);
  g_autofree char *title = g_filename_display_basename (paths[0]);
  WickPictureSource source = { .base = { analysis, title, paths,
                                         wick_cli_options_get_load_options (options), NULL } };

  if (analysis == NULL)
    return FALSE;
  sources = wick_export_list_kept_sources (format, &source.base);
  for (guint i = 0; i < sources->len; i++)
    wick_cli_warn (_ ("The export keeps the embedded source of %s."),
                   ((const WickStoredSource *) sources->pdata[i])->file);
  if (!g_str_equal (output, "-"))
    {
      progress = wick_progress_line_new ();
      wick_progress_line_update (_ ("Writing"), -1, progress);
    }
  return wick_export (format, &source.base, output, NULL, error);
}

int
wick_command_export (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[FILE...]"));
  g_autoptr (GPtrArray) formats = wick_list_export_formats ();
  g_autofree char *description = describe_formats (formats);
  g_autoptr (WickCliOptions) options = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *name = NULL, *output = NULL;
  const WickExportFormat *format;
  const GOptionEntry entries[] = {
    { "format", 'f', 0, G_OPTION_ARG_STRING, &name,
      _ ("The format; by default the one that the output's extension names"), _ ("FORMAT") },
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
      _ ("The file to write, or - for standard output"), _ ("FILE") },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_summary (context, _ ("Saves a profile as a picture or in another format."));
  g_option_context_set_description (context, description);
  g_option_context_add_main_entries (context, entries, NULL);
  options = wick_cli_options_new (context, TRUE);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return wick_cli_misuse ("%s", error->message);

  format = find_format (formats, name, output);
  if (format == NULL)
    return name != NULL ? wick_cli_misuse (_ ("There is no format “%s”."), name)
                        : wick_cli_misuse (_ ("Choose a format with -f."));
  if (output == NULL && isatty (STDOUT_FILENO) && !g_str_equal (format->name, "folded"))
    return wick_cli_misuse (_ ("Name the file to write with -o."));
  return export_files (options, format, output != NULL ? output : "-", &error)
             ? WICK_EXIT_OK
             : wick_cli_fail (error);
}
