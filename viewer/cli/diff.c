/* wick diff: loads two sides, compares them and applies the gate. */
#include "cli/commands.h"
#include "cli/diff-output.h"
#include "cli/filter-options.h"
#include "cli/options.h"
#include "cli/output.h"
#include "render/delta-graph.h"

#include <glib/gi18n.h>
#include <math.h>

#define EXIT_GATE_TRIPPED 3

typedef struct
{
  char **paths;
  char *thread;
  char *range;
  double from_s, to_s;
  const char *measure; /* if one file is to hold both sides */
} Side;

typedef struct
{
  Side sides[2];
  char *fail_above;
  char *run_noise;
  char *svg;
  WickComparisonOptions comparison;
  double gate; /* the share of --fail-above, or infinite */
  gboolean json;
  int limit;
} Options;

static void
clear_options (Options *options)
{
  for (int i = 0; i < 2; i++)
    {
      g_strfreev (options->sides[i].paths);
      g_free (options->sides[i].thread);
      g_free (options->sides[i].range);
    }
  g_free (options->fail_above);
  g_free (options->run_noise);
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
parse_percent (const char *text, double *share)
{
  const char *rest = parse_number (text, share);

  *share /= 100;
  return g_strcmp0 (rest, "") == 0 || g_strcmp0 (rest, "%") == 0;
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

static const char *
describe_missing_side (void)
{
  return _ ("Name two profiles, or one with the ranges or threads to compare.");
}

static WickProfile *
choose_measure (WickProfile *profile, const Side *side, GError **error)
{
  if (side->measure == NULL)
    return g_object_ref (profile);
  if (wick_profile_has_sides (profile))
    return wick_profile_with_named_measure (profile, side->measure, error);
  g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, describe_missing_side ());
  return NULL;
}

/* `profiles` has those that are loaded already, by path. */
static GPtrArray *
load_runs (WickCliOptions *common, const Side *side, GHashTable *profiles, GError **error)
{
  g_autoptr (GPtrArray) runs = g_ptr_array_new_with_free_func (g_object_unref);

  for (char **path = side->paths; *path != NULL; path++)
    {
      WickProfile *profile = g_hash_table_lookup (profiles, *path);

      if (profile == NULL)
        {
          profile =
              wick_cli_load (common, (const char *[]){ *path, NULL }, WICK_WARN_OF_READING, error);
          if (profile == NULL)
            return NULL;
          g_hash_table_insert (profiles, *path, profile);
        }

      g_autoptr (WickProfile) chosen = choose_measure (profile, side, error);
      g_autoptr (WickFilter) filter =
          chosen != NULL ? wick_cli_make_filter (common, chosen, error) : NULL;
      if (filter == NULL || !narrow_to_side (filter, chosen, side, error))
        {
          g_prefix_error (error, "%s: ", *path);
          return NULL;
        }
      g_ptr_array_add (runs, wick_analysis_new (chosen, filter, NULL));
    }
  return g_steal_pointer (&runs);
}

static WickComparison *
compare (WickCliOptions *common, const Options *options, GError **error)
{
  g_autoptr (GHashTable) profiles =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_object_unref);
  g_autoptr (GPtrArray) before = load_runs (common, &options->sides[WICK_BEFORE], profiles, error);
  g_autoptr (GPtrArray) after =
      before != NULL ? load_runs (common, &options->sides[WICK_AFTER], profiles, error) : NULL;

  return after != NULL ? wick_comparison_new (before, after, &options->comparison, error) : NULL;
}

static gboolean
save_svg (WickComparison *comparison, const Options *options, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  for (int i = 0; i < 2; i++)
    g_strv_builder_addv (builder, (const char **) options->sides[i].paths);

  g_auto (GStrv) sources = g_strv_builder_end (builder);
  return wick_delta_graph_save_svg (comparison, (const char *const *) sources, options->svg, error);
}

/* Gives each side its files. This and the next return what is wrong, or NULL. */
static const char *
choose_paths (Side *sides, WickCliOptions *common)
{
  const char *const *paths = wick_cli_options_get_paths (common);
  guint n_paths = g_strv_length ((char **) paths);
  gboolean has_parts = FALSE;

  if (sides[WICK_BEFORE].paths != NULL || sides[WICK_AFTER].paths != NULL)
    return sides[WICK_BEFORE].paths == NULL || sides[WICK_AFTER].paths == NULL
                   || wick_cli_options_has_paths (common)
               ? _ ("Give both --before and --after, and repeat them for each file.")
               : NULL;

  for (int i = 0; i < 2; i++)
    has_parts |= sides[i].range != NULL || sides[i].thread != NULL;
  if (n_paths != 2 && !(n_paths == 1 && (has_parts || wick_cli_options_has_paths (common))))
    return describe_missing_side ();
  if (n_paths == 1 && !has_parts)
    {
      sides[WICK_BEFORE].measure = WICK_MEASURE_BEFORE;
      sides[WICK_AFTER].measure = WICK_MEASURE_AFTER;
    }
  sides[WICK_BEFORE].paths = g_strdupv ((char *[]){ (char *) paths[0], NULL });
  sides[WICK_AFTER].paths = g_strdupv ((char *[]){ (char *) paths[n_paths - 1], NULL });
  return NULL;
}

static const char *
check_options (Options *options, WickCliOptions *common)
{
  for (int i = 0; i < 2; i++)
    if (options->sides[i].range != NULL && !parse_range (&options->sides[i]))
      return _ ("A range is FROM:TO in seconds, such as 0.5:2.");
  if (options->fail_above != NULL && !parse_percent (options->fail_above, &options->gate))
    return _ ("--fail-above takes a percentage, such as 2.5.");
  if (options->run_noise != NULL
      && !parse_percent (options->run_noise, &options->comparison.run_noise))
    return _ ("--run-noise takes a percentage, such as 10.");
  if (options->limit < 0)
    return _ ("--limit takes a number of rows, or 0 for all.");
  if (options->json && g_strcmp0 (options->svg, "-") == 0)
    return _ ("The JSON and the SVG cannot both go to standard output.");
  return choose_paths (options->sides, common);
}

int
wick_command_diff (int argc, char **argv)
{
  g_auto (Options) options = { .comparison.run_noise = WICK_DEFAULT_RUN_NOISE,
                               .gate = INFINITY,
                               .limit = 20 };
  const GOptionEntry entries[] = {
    { "before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.sides[0].paths,
      _ ("A run of the side before; may be repeated"), _ ("FILE") },
    { "after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.sides[1].paths,
      _ ("A run of the side after; may be repeated"), _ ("FILE") },
    { "fail-above", 0, 0, G_OPTION_ARG_STRING, &options.fail_above,
      _ ("Exit with 3 if anything got slower or grew by more than this share of the total"),
      _ ("PERCENT") },
    { "run-noise", 0, 0, G_OPTION_ARG_STRING, &options.run_noise,
      _ ("How much slower the machine alone can make a run: 25 by default"), _ ("PERCENT") },
    { "allow-unfinished", 0, 0, G_OPTION_ARG_NONE, &options.comparison.allow_unfinished,
      _ ("Treat runs that were killed or cut short like any other"), NULL },
    { "shares", 0, 0, G_OPTION_ARG_NONE, &options.comparison.as_shares,
      _ ("Compare shares of the total instead of amounts"), NULL },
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
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[BEFORE [AFTER]]"));
  g_autoptr (GError) error = NULL;

  g_option_context_set_summary (context, _ ("Compares the profiles BEFORE and AFTER, two ranges or "
                                            "threads of one, or several runs on each side."));
  g_option_context_add_main_entries (context, entries, NULL);

  g_autoptr (WickCliOptions) common = wick_cli_options_new (context, TRUE);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return wick_cli_misuse ("%s", error->message);

  const char *problem = check_options (&options, common);
  if (problem != NULL)
    return wick_cli_misuse ("%s", problem);

  g_autoptr (WickComparison) comparison = compare (common, &options, &error);
  if (comparison == NULL || (options.svg != NULL && !save_svg (comparison, &options, &error)))
    return wick_cli_fail (error);

  WickDiffPaths paths = { { (const char *const *) options.sides[WICK_BEFORE].paths,
                            (const char *const *) options.sides[WICK_AFTER].paths } };
  if (options.json)
    wick_diff_print_json (comparison, &paths, options.gate);
  else if (g_strcmp0 (options.svg, "-") != 0)
    wick_diff_print_table (comparison, options.limit);
  wick_diff_print_warnings (comparison, &paths, options.gate);
  return wick_diff_trips_gate (comparison, options.gate) ? EXIT_GATE_TRIPPED : WICK_EXIT_OK;
}
