#include "cli/report-parts.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/report-groups.h"
#include "core/analysis/namesakes.h"
#include "core/analysis/states.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

/* For text. JSON leaves nothing out unless it is asked to. */
#define USUAL_MAX_ROWS 30
#define USUAL_MIN_PERCENT 0.5
#define UNSET G_MININT

typedef struct
{
  gboolean tree, invert, markers, waits, json, full_names;
  int limit;
  double min_percent;
  GArray *functions; /* for --lines */
  const WickGrouping *grouping;
  const WickLoadOptions *load_options;
} Choices;

static void
print_summary (const WickReport *report)
{
  const WickProfile *profile = report->profile;
  g_autofree char *part = wick_describe_part_of_total (profile, report->total.weight);
  g_autofree char *time = wick_measure_describe (profile->measure, report->total.weight);
  WickStateTimes states = wick_sum_states (report->analysis, WICK_NONE);
  g_autofree char *kernel = wick_state_times_describe_cpu (&states);

  fputs (part, stdout);
  if (wick_measure_is_of_heap (profile->measure) && wick_measure_has_margins (profile->measure))
    {
      g_autofree char *margin = wick_format_weight (
          profile, (guint64) wick_measure_get_margin_of_amount (profile->measure, report->total));

      printf (" · ± %s", margin);
    }
  if (wick_measure_is_time (profile->measure) && wick_profile_counts_samples (profile))
    printf (" · %s", time);
  if (kernel != NULL)
    printf (" · %s", kernel);
  putchar ('\n');
}

static void
write_report (WickAnalysis *analysis, const Choices *choices)
{
  WickJsonStream *json = choices->json ? wick_cli_begin_json () : NULL;
  g_autoptr (GPtrArray) namesake_places =
      wick_place_namesakes (wick_analysis_get_profile (analysis));
  WickReport report = {
    .analysis = analysis,
    .profile = wick_analysis_get_profile (analysis),
    .total = wick_analysis_get_total (analysis),
    .json = json,
    .max_rows = choices->limit > 0 ? (guint) choices->limit : G_MAXUINT,
    .min_share = choices->min_percent / 100,
    .full_names = choices->full_names,
    .namesake_places = namesake_places,
    .load_options = choices->load_options,
  };

  if (json != NULL)
    {
      wick_cli_add_totals (json, report.profile, report.total);
      wick_cli_add_states (json, analysis);
    }
  else
    print_summary (&report);

  if (choices->functions != NULL)
    wick_report_lines (&report, choices->functions);
  else if (choices->waits)
    wick_report_waits (&report);
  else if (choices->grouping != NULL)
    wick_report_groups (&report, choices->grouping);
  else if (choices->tree || choices->invert)
    wick_report_tree (&report, choices->invert);
  else if (!choices->markers)
    {
      wick_report_functions (&report);
      if (wick_analysis_get_filter (analysis)->only_my_code)
        wick_report_library_calls (&report);
      if (json == NULL && report.total.weight > 0 && wick_margins_are_lower_bounds (report.profile))
        puts (wick_has_timers_alone (report.profile)
                  ? _ ("± is a lower bound: timers alone sample unfairly what repeats in step with "
                       "the "
                       "kernel’s tick.")
                  : _ ("± is a lower bound: the time of [no stack] may belong to any function."));
      if (json == NULL && report.total.weight > 0 && isatty (STDOUT_FILENO))
        wick_report_suggest_others (&report);
    }
  if (choices->markers)
    wick_report_markers (&report);

  if (json != NULL)
    wick_cli_end_json (json);
}

int
wick_command_report (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[FILE...]"));
  g_autoptr (WickCliOptions) options = NULL;
  g_autoptr (WickAnalysis) analysis = NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) functions = NULL;
  g_autofree char *lines = NULL, *explain = NULL, *by = NULL;
  Choices choices = { .limit = UNSET, .min_percent = UNSET };
  const GOptionEntry entries[] = {
    { "tree", 0, 0, G_OPTION_ARG_NONE, &choices.tree, _ ("Print the call tree"), NULL },
    { "invert", 0, 0, G_OPTION_ARG_NONE, &choices.invert,
      _ ("Print the tree from the innermost functions to their callers"), NULL },
    { "markers", 0, 0, G_OPTION_ARG_NONE, &choices.markers, _ ("Print the markers by name"), NULL },
    { "waits", 0, 0, G_OPTION_ARG_NONE, &choices.waits, _ ("Print what the threads waited for"),
      NULL },
    { "by", 0, 0, G_OPTION_ARG_FILENAME, &by,
      _ ("Print one row for each process, program, thread or module"), _ ("KIND") },
    { "lines", 0, 0, G_OPTION_ARG_FILENAME, &lines,
      _ ("Print a function's source with the time of each line"), _ ("FUNCTION") },
    { "explain", 0, 0, G_OPTION_ARG_FILENAME, &explain,
      _ ("Rank what makes the slowest spans of a marker slow"), _ ("MARKER") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &choices.json, _ ("Print JSON"), NULL },
    { "limit", 'n', 0, G_OPTION_ARG_INT, &choices.limit,
      _ ("Rows in a table: 30 by default, 0 for all"), "N" },
    { "min-percent", 0, 0, G_OPTION_ARG_DOUBLE, &choices.min_percent,
      _ ("The least share of a row in a tree: 0.5 by default"), _ ("PERCENT") },
    { "full-names", 0, 0, G_OPTION_ARG_NONE, &choices.full_names,
      _ ("Do not shorten C++ and Rust names"), NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_summary (context, _ ("Prints the functions that took the most time, or the "
                                            "most of another measure. Several files are merged."));
  g_option_context_add_main_entries (context, entries, NULL);
  options = wick_cli_options_new (context, TRUE);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return wick_cli_misuse ("%s", error->message);

  if (choices.limit == UNSET)
    choices.limit = choices.json ? 0 : USUAL_MAX_ROWS;
  if (choices.min_percent == UNSET)
    choices.min_percent = choices.json ? 0 : USUAL_MIN_PERCENT;
  if (choices.limit < 0)
    return wick_cli_misuse (_ ("--limit cannot be negative."));
  if (!(choices.min_percent >= 0 && choices.min_percent <= 100))
    return wick_cli_misuse (_ ("--min-percent must be from 0 to 100."));
  if (lines != NULL && (choices.tree || choices.invert))
    return wick_cli_misuse (_ ("--lines cannot be combined with --tree or --invert."));
  if (explain != NULL && (choices.tree || choices.invert || choices.markers || lines != NULL))
    return wick_cli_misuse (_ ("--explain cannot be combined with another kind of report."));
  if (choices.waits
      && (choices.tree || choices.invert || choices.markers || lines != NULL || explain != NULL))
    return wick_cli_misuse (_ ("--waits cannot be combined with another kind of report."));
  if (by != NULL && (choices.grouping = wick_find_grouping (by)) == NULL)
    return wick_cli_misuse (_ ("--by takes process, program, thread or module."));
  if (by != NULL
      && (choices.tree || choices.invert || choices.waits || lines != NULL || explain != NULL))
    return wick_cli_misuse (
        _ ("--by cannot be combined with --tree, --invert, --waits, --lines or --explain."));

  analysis = wick_cli_analyze (options,
                               choices.waits || (by != NULL && !g_str_equal (by, "module"))
                                   ? WICK_WARN_OF_TOTALS
                                   : WICK_WARN_OF_ALL,
                               &error);
  if (analysis == NULL || (choices.waits && !wick_report_choose_waits (&analysis, &error)))
    return wick_cli_fail (error);
  if (explain != NULL)
    return wick_report_explain (analysis, explain, choices.json, &error) ? WICK_EXIT_OK
                                                                         : wick_cli_fail (error);

  choices.load_options = wick_cli_options_get_load_options (options);
  if (lines != NULL)
    choices.functions = functions = wick_report_find_functions (analysis, lines);
  if (functions != NULL && functions->len == 0)
    {
      wick_cli_warn (_ ("No sample is in a function called “%s”."), lines);
      return WICK_EXIT_FAILURE;
    }
  write_report (analysis, &choices);
  return WICK_EXIT_OK;
}
