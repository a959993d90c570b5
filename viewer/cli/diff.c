/* wick diff: loads two sides, compares them and applies the gate. */
#include "cli/commands.h"
#include "cli/diff-output.h"
#include "cli/filter-options.h"
#include "cli/options.h"
#include "cli/output.h"
#include "render/delta-graph.h"

#include <glib/gi18n.h>
#include <math.h>

#define EXIT_SLOWER 3

typedef struct
{
  char *thread;
  char *range;
  double from_s, to_s;
} Side;

typedef struct
{
  Side sides[2];
  char *fail_above;
  char *svg;
  gboolean shares;
  gboolean json;
  int limit;
} Options;

static void
clear_options (Options *options)
{
  for (int i = 0; i < 2; i++)
    {
      g_free (options->sides[i].thread);
      g_free (options->sides[i].range);
    }
  g_free (options->fail_above);
  g_free (options->svg);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Options, clear_options)

/* A number that is not negative, with a point in every locale. Returns what follows, or NULL. */
static const char *
parse_number (const char *text, double *number)
{
  char *end;

  *number = g_ascii_strtod (text, &end);
  return end != text && isfinite (*number) && *number >= 0 ? end : NULL;
}

static gboolean
parse_range (Side *side)
{
  const char *rest = parse_number (side->range, &side->from_s);

  return rest != NULL && *rest == ':' && g_strcmp0 (parse_number (rest + 1, &side->to_s), "") == 0
         && side->from_s < side->to_s && side->to_s < 1e9;
}

static gboolean
narrow_to_side (WickFilter *filter, WickProfile *profile, const Side *side, GError **error)
{
  if (side->range != NULL && !profile->has_times)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED,
                           _ ("This profile has no times, so it has no ranges to compare."));
      return FALSE;
    }
  if (side->range != NULL)
    {
      filter->from_ns = llround (side->from_s * 1e9);
      filter->to_ns = llround (side->to_s * 1e9);
    }
  if (side->thread == NULL)
    return TRUE;
  g_array_set_size (filter->threads, 0);
  return wick_filter_add_named_threads (filter, profile, side->thread, error);
}

static WickComparison *
compare (WickCliOptions *common, const Options *options, GError **error)
{
  const char *const *paths = wick_cli_options_get_paths (common);
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (WickAnalysis) before = NULL;
  g_autoptr (WickAnalysis) after = NULL;

  for (int i = 0; i < 2; i++)
    {
      if (i == 0 || paths[i] != NULL)
        {
          g_clear_object (&profile);
          profile = wick_cli_load (common, (const char *[]){ paths[i], NULL }, WICK_WARN_OF_READING,
                                   error);
          if (profile == NULL)
            return NULL;
        }

      g_autoptr (WickFilter) filter = wick_cli_make_filter (common, profile, error);
      if (filter == NULL || !narrow_to_side (filter, profile, &options->sides[i], error))
        {
          g_prefix_error (error, "%s: ", paths[i] != NULL ? paths[i] : paths[0]);
          return NULL;
        }
      *(i == 0 ? &before : &after) = wick_analysis_new (profile, filter, NULL);
    }
  return wick_comparison_new (before, after, options->shares, error);
}

/* Returns what is wrong, or NULL. */
static const char *
check_options (Options *options, guint n_paths, double *percent)
{
  gboolean has_sides = FALSE;

  for (int i = 0; i < 2; i++)
    {
      if (options->sides[i].range != NULL && !parse_range (&options->sides[i]))
        return _ ("A range is FROM:TO in seconds, such as 0.5:2.");
      has_sides |= options->sides[i].range != NULL || options->sides[i].thread != NULL;
    }
  if (n_paths != 2 && !(n_paths == 1 && has_sides))
    return _ ("Name two profiles, or one with the ranges or threads to compare.");
  if (options->fail_above != NULL)
    {
      const char *rest = parse_number (options->fail_above, percent);

      if (g_strcmp0 (rest, "") != 0 && g_strcmp0 (rest, "%") != 0)
        return _ ("--fail-above takes a percentage, such as 2.5.");
    }
  if (options->limit < 0)
    return _ ("--limit takes a number of rows, or 0 for all.");
  if (options->json && g_strcmp0 (options->svg, "-") == 0)
    return _ ("The JSON and the SVG cannot both go to standard output.");
  return NULL;
}

int
wick_command_diff (int argc, char **argv)
{
  g_auto (Options) options = { .limit = 20 };
  const GOptionEntry entries[] = {
    { "fail-above", 0, 0, G_OPTION_ARG_STRING, &options.fail_above,
      _ ("Exit with 3 if anything got slower by more than this share of the total"),
      _ ("PERCENT") },
    { "shares", 0, 0, G_OPTION_ARG_NONE, &options.shares,
      _ ("Compare shares of the total instead of time"), NULL },
    { "before-thread", 0, 0, G_OPTION_ARG_FILENAME, &options.sides[0].thread,
      _ ("The thread of the side before"), _ ("NAME|TID") },
    { "after-thread", 0, 0, G_OPTION_ARG_FILENAME, &options.sides[1].thread,
      _ ("The thread of the side after"), _ ("NAME|TID") },
    { "before-range", 0, 0, G_OPTION_ARG_STRING, &options.sides[0].range,
      _ ("The seconds of the side before"), _ ("FROM:TO") },
    { "after-range", 0, 0, G_OPTION_ARG_STRING, &options.sides[1].range,
      _ ("The seconds of the side after"), _ ("FROM:TO") },
    { "svg", 0, 0, G_OPTION_ARG_FILENAME, &options.svg,
      _ ("Also write the differential flame graph; - for standard output"), _ ("FILE") },
    { "limit", 'n', 0, G_OPTION_ARG_INT, &options.limit,
      _ ("Print this many rows instead of 20; 0 for all"), _ ("ROWS") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, _ ("Print all rows as JSON"), NULL },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("BEFORE [AFTER]"));
  g_autoptr (GError) error = NULL;
  double percent = INFINITY;

  g_option_context_set_summary (
      context, _ ("Compares the profiles BEFORE and AFTER, or two ranges or threads of one."));
  g_option_context_add_main_entries (context, entries, NULL);

  g_autoptr (WickCliOptions) common = wick_cli_options_new (context, TRUE);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return wick_cli_misuse ("%s", error->message);

  const char *problem = check_options (
      &options, g_strv_length ((char **) wick_cli_options_get_paths (common)), &percent);
  if (problem != NULL)
    return wick_cli_misuse ("%s", problem);

  g_autoptr (WickComparison) comparison = compare (common, &options, &error);
  if (comparison == NULL
      || (options.svg != NULL
          && !wick_delta_graph_save_svg (comparison, wick_cli_options_get_paths (common),
                                         options.svg, &error)))
    return wick_cli_fail (error);
  if (options.json)
    wick_diff_print_json (comparison, percent / 100);
  else if (g_strcmp0 (options.svg, "-") != 0)
    wick_diff_print_table (comparison, options.limit);
  return wick_diff_warn_of_excess (comparison, percent / 100) ? EXIT_SLOWER : WICK_EXIT_OK;
}
