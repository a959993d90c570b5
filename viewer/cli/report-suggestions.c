/* The table of functions does not show that a profile also has processes, waits, slow spans or
 * allocations. So on a terminal it ends with the options that would show those. */
#include "cli/report-parts.h"

#include "core/analysis/functions.h"
#include "core/analysis/marker-lanes.h"
#include "core/analysis/waits.h"
#include "core/util/shell.h"

#include <glib/gi18n.h>
#include <stdio.h>

/* A shell that runs one program already gives two rows. */
#define MIN_PROCESSES 3
/* A program that ran for less than this part of the time was mostly waiting. */
#define WAITING_SHARE 0.25

static void
suggest (WickTable *table, const char *options, const char *result)
{
  wick_table_take_row (table, g_strconcat ("  ", options, NULL), g_strdup (result));
}

static void
suggest_measure (WickTable *table, const WickProfile *profile, const char *name, const char *result)
{
  guint32 index = wick_profile_find_measure (profile, name);
  g_autofree char *options = g_strconcat ("--measure ", name, NULL);

  if (index != WICK_NONE && index != wick_profile_get_measure_index (profile)
      && profile->measures[index].total.weight > 0)
    suggest (table, options, result);
}

/* Of the names that have an unusually slow span, it takes the one with the longest. */
static void
suggest_explanation (WickTable *table, WickProfile *profile)
{
  g_autoptr (WickMarkerLanes) lanes = wick_marker_lanes_new (profile, NULL);
  const WickMarkerStats *longest = NULL;
  g_autofree char *options = NULL;

  for (guint i = 0; i < lanes->stats->len; i++)
    {
      const WickMarkerStats *stats = &g_array_index (lanes->stats, WickMarkerStats, i);

      if (stats->slowest != WICK_NONE && wick_marker_lanes_is_outlier (lanes, stats->slowest)
          && (longest == NULL || stats->max_ns > longest->max_ns))
        longest = stats;
    }
  if (longest == NULL)
    return;
  options =
      wick_shell_join ((const char *[]){ "--explain", profile->marker_names[longest->name], NULL });
  suggest (table, options, _ ("why some of these spans are unusually slow"));
}

/* The user's own function that weighs the most, with the libraries that it calls. */
static void
suggest_own_code (WickTable *table, WickAnalysis *analysis)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickFilter) filter = wick_filter_copy (wick_analysis_get_filter (analysis));
  gboolean was_asked_for = filter->only_my_code;
  g_autoptr (WickAnalysis) own = NULL;
  g_autoptr (GArray) rows = NULL;

  filter->only_my_code = TRUE;
  own = wick_analysis_new (profile, filter, analysis);
  rows = wick_list_functions (own);
  for (guint i = 0; i < rows->len; i++)
    {
      const WickFunction *function =
          &profile->functions[g_array_index (rows, WickFunctionRow, i).function];
      g_autofree char *options = NULL;

      if (function->category != WICK_CATEGORY_OWN || function->file == NULL)
        continue;
      if (!was_asked_for)
        suggest (table, "--only-my-code", _ ("your own functions, with the libraries they call"));
      options = wick_shell_join ((const char *[]){ "--lines", function->short_name, NULL });
      suggest (table, options, _ ("the lines of your heaviest function"));
      return;
    }
}

static gboolean
was_mostly_waiting (const WickProfile *profile)
{
  return profile->is_one_cpuprofile && profile->clock == WICK_CLOCK_CPU
         && g_str_equal (profile->measure->name, WICK_MEASURE_CPU)
         && (double) profile->total.weight < WAITING_SHARE * (double) profile->duration_ns;
}

void
wick_report_suggest_others (const WickReport *report)
{
  g_autoptr (WickTable) table = wick_table_new ("ll", _ ("Add"), _ ("To see"));
  WickProfile *profile = report->profile;

  suggest (table, "--tree", _ ("who calls these functions"));
  suggest_own_code (table, report->analysis);
  if (profile->n_processes >= MIN_PROCESSES)
    suggest (table, "--by process", _ ("the share of each process, with its command"));
  if (wick_profile_has_waits (profile))
    suggest (table, "--waits", _ ("the locks, files and sockets that threads waited for"));
  suggest_measure (table, profile, WICK_MEASURE_BLOCKING, _ ("the code that held the locks"));
  suggest_measure (table, profile, WICK_MEASURE_PEAK, _ ("what filled the heap at its largest"));
  suggest_measure (table, profile, WICK_MEASURE_LIVE, _ ("what was never freed"));
  suggest_explanation (table, profile);
  putchar ('\n');
  wick_table_print (table);
  if (was_mostly_waiting (profile))
    puts (_ ("The program was mostly waiting. Record with --wall to see for what."));
}
