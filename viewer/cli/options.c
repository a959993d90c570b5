#include "cli/options.h"

#include "cli/commands.h"
#include "cli/filter-options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "core/analysis/trust.h"
#include "core/profile/heap.h"

#include <glib/gi18n.h>

struct _WickCliOptions
{
  char **paths;
  char *measure;
  WickLoadOptions load;
  WickFilterOptions *filters;
};

/* With a second group of options, GOption's own --help would leave that group out. */
static gboolean
show_all_help (GOptionContext *context, GOptionGroup *group, gpointer data, GError **error)
{
  const gboolean *is_wanted = data;

  if (*is_wanted)
    {
      g_autofree char *help = g_option_context_get_help (context, FALSE, NULL);

      g_print ("%s", help);
      exit (EXIT_SUCCESS);
    }
  return TRUE;
}

static void
add_help (GOptionContext *context)
{
  static gboolean is_wanted;
  GOptionGroup *group = g_option_group_new ("help", _ ("Help:"), "", &is_wanted, NULL);

  g_option_group_add_entries (group,
                              (const GOptionEntry[]){ { "help", 'h', 0, G_OPTION_ARG_NONE,
                                                        &is_wanted, _ ("Show this help"), NULL },
                                                      G_OPTION_ENTRY_NULL });
  g_option_group_set_parse_hooks (group, NULL, show_all_help);
  g_option_context_add_group (context, group);
  g_option_context_set_help_enabled (context, FALSE);
}

WickCliOptions *
wick_cli_options_new (GOptionContext *context, gboolean with_filters)
{
  WickCliOptions *options = g_new0 (WickCliOptions, 1);
  const GOptionEntry measure_entries[] = {
    { "measure", 0, 0, G_OPTION_ARG_FILENAME, &options->measure,
      _ ("What to count, such as cpu or wait; “wick info” lists what a file has"), _ ("MEASURE") },
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry entries[] = {
    { "sysroot", 0, 0, G_OPTION_ARG_FILENAME, &options->load.sysroot,
      _ ("Look for the recorded binaries below this folder first"), _ ("FOLDER") },
    { "symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->load.symbol_paths,
      _ ("Also look here for binaries, debug files and sources; may be repeated"), _ ("FOLDER") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->paths, NULL, NULL },
    G_OPTION_ENTRY_NULL,
  };

  if (with_filters)
    g_option_context_add_main_entries (context, measure_entries, NULL);
  g_option_context_add_main_entries (context, entries, NULL);
  options->filters = wick_filter_options_new (with_filters ? context : NULL);
  if (with_filters)
    add_help (context);
  return options;
}

void
wick_cli_options_free (WickCliOptions *options)
{
  g_strfreev (options->paths);
  g_free (options->measure);
  g_free ((char *) options->load.sysroot);
  g_strfreev ((char **) options->load.symbol_paths);
  wick_filter_options_free (options->filters);
  g_free (options);
}

const char *const *
wick_cli_options_get_paths (WickCliOptions *options)
{
  static const char *const usual[] = { WICK_DEFAULT_PROFILE, NULL };

  return options->paths != NULL ? (const char *const *) options->paths : usual;
}

gboolean
wick_cli_options_has_paths (WickCliOptions *options)
{
  return options->paths != NULL;
}

const WickLoadOptions *
wick_cli_options_get_load_options (WickCliOptions *options)
{
  return &options->load;
}

/* The problems that mean that a part of the file could not be read, or never got into it. */
static gboolean
is_about_reading (const WickTrustItem *item)
{
  return item->topic <= WICK_TRUST_BINARY || item->topic == WICK_TRUST_LOST;
}

static void
print_warnings (WickProfile *profile, WickWarnings warnings)
{
  g_autoptr (WickTrust) trust = NULL;

  /* The trust check takes time in proportion to the profile. */
  if (warnings == WICK_WARN_OF_NOTHING
      || (warnings == WICK_WARN_OF_READING && profile->n_notices == 0 && profile->total.n_taken > 0
          && profile->status.lost_samples == 0 && profile->status.lost_events == 0
          && !(profile->status.flags & WICK_STATUS_WRITE_FAILED)))
    return;
  trust = wick_trust_new (profile);
  for (guint i = 0; i < trust->items->len; i++)
    {
      const WickTrustItem *item = &g_array_index (trust->items, WickTrustItem, i);

      if (!item->is_problem
          || (warnings == WICK_WARN_OF_TOTALS
              && (item->topic == WICK_TRUST_TRUNCATED || item->topic == WICK_TRUST_UNNAMED)))
        continue;
      if (item->advice != NULL
          && (warnings >= WICK_WARN_OF_TOTALS || item->topic == WICK_TRUST_NO_SAMPLES))
        wick_cli_warn ("%s %s", item->finding, item->advice);
      else if (warnings >= WICK_WARN_OF_TOTALS || is_about_reading (item))
        wick_cli_warn ("%s", item->finding);
    }
}

static void
warn_if_absent (const char *option, const char *path)
{
  if (path != NULL && !g_file_test (path, G_FILE_TEST_EXISTS))
    wick_cli_warn (_ ("%s: %s does not exist."), option, path);
}

/* Adds to the error about a missing measure why a file has none of the heap. */
static void
explain_missing_heap (const WickProfile *profile, const char *measure, GError **error)
{
  g_autofree char *cause = NULL, *message = NULL;

  if (error == NULL || !wick_is_name_of_heap_measure (measure))
    return;
  for (guint32 i = 0; i < profile->n_processes && cause == NULL; i++)
    cause = wick_describe_unsampled_allocator (profile->processes[i].allocator,
                                               profile->processes[i].name);
  message = (*error)->message;
  (*error)->message = g_strjoin (
      " ", message, cause != NULL ? cause : _ ("“wick record --memory” records it."), NULL);
}

WickProfile *
wick_cli_load (WickCliOptions *options, const char *const *paths, WickWarnings warnings,
               GError **error)
{
  WickLoadOptions load = options->load;
  WickProfile *profile;

  warn_if_absent ("--sysroot", load.sysroot);
  for (guint i = 0; load.symbol_paths != NULL && load.symbol_paths[i] != NULL; i++)
    warn_if_absent ("--symbol-path", load.symbol_paths[i]);
  load.progress = wick_progress_line_update;
  load.progress_data = wick_progress_line_new ();
  profile = wick_load (paths, &load, NULL, error);
  wick_progress_line_free (load.progress_data);
  if (profile != NULL && options->measure != NULL)
    {
      g_autoptr (WickProfile) loaded = profile;

      profile = wick_profile_with_named_measure (loaded, options->measure, error);
      if (profile == NULL)
        explain_missing_heap (loaded, options->measure, error);
      if (profile == NULL && paths[1] == NULL)
        g_prefix_error (error, "%s: ", paths[0]);
    }
  if (profile != NULL)
    print_warnings (profile, warnings);
  return profile;
}

WickFilter *
wick_cli_make_filter (WickCliOptions *options, WickProfile *profile, GError **error)
{
  return wick_filter_options_resolve (options->filters, profile, error);
}

WickAnalysis *
wick_cli_analyze (WickCliOptions *options, WickWarnings warnings, GError **error)
{
  g_autoptr (WickProfile) profile =
      wick_cli_load (options, wick_cli_options_get_paths (options), WICK_WARN_OF_NOTHING, error);
  g_autoptr (WickFilter) filter = profile ? wick_cli_make_filter (options, profile, error) : NULL;
  WickAnalysis *analysis;

  if (warnings == WICK_WARN_OF_TOTALS && (filter == NULL || filter->transforms->len > 0))
    warnings = WICK_WARN_OF_ALL;
  if (profile != NULL)
    print_warnings (profile, warnings);
  if (filter == NULL)
    return NULL;
  if (options->measure == NULL && wick_profile_has_sides (profile))
    wick_cli_warn (_ ("The file has two counts for each stack, and this shows the second. “wick "
                      "diff FILE” compares them, and --measure before shows the first."));
  analysis = wick_analysis_new (profile, filter, NULL);
  if (wick_analysis_get_total (analysis).weight == 0 && profile->total.weight > 0)
    wick_cli_warn (_ ("No sample passes the filters."));
  return analysis;
}
