/* Usage: analyze [--open] FILE
 * Times what the viewer asks of the core: opening up to the first call tree, then each change of
 * the filter up to the new one. Each line has a name, then milliseconds on the wall and of CPU
 * time. */
#include "core/analysis/activity.h"
#include "core/analysis/call-tree.h"
#include "core/analysis/functions.h"
#include "core/analysis/marker-stats.h"
#include "core/analysis/search.h"
#include "core/formats/load.h"
#include "core/util/columns.h"

#include <stdio.h>
#include <time.h>

#define N_RUNS 5
#define N_TIMELINE_ROWS 20

#define MEASURE(name, statement)                                                                   \
  G_STMT_START                                                                                     \
  {                                                                                                \
    Clocks least = { G_MAXDOUBLE, G_MAXDOUBLE };                                                   \
                                                                                                   \
    for (int run = 0; run < N_RUNS; run++)                                                         \
      {                                                                                            \
        Clocks start = read_clocks ();                                                             \
                                                                                                   \
        statement;                                                                                 \
        keep_least (&least, start);                                                                \
      }                                                                                            \
    printf ("%s\t%.0f\t%.0f\n", name, least.wall_ms, least.cpu_ms);                                \
  }                                                                                                \
  G_STMT_END

typedef struct
{
  double wall_ms, cpu_ms;
} Clocks;

static Clocks
read_clocks (void)
{
  return (Clocks){ (double) g_get_monotonic_time () / 1e3,
                   (double) clock () * 1e3 / CLOCKS_PER_SEC };
}

static void
keep_least (Clocks *least, Clocks start)
{
  Clocks now = read_clocks ();

  least->wall_ms = MIN (least->wall_ms, now.wall_ms - start.wall_ms);
  least->cpu_ms = MIN (least->cpu_ms, now.cpu_ms - start.cpu_ms);
}

static void
make_tree (WickAnalysis *before, const WickFilter *filter)
{
  g_autoptr (WickAnalysis) analysis =
      wick_analysis_new (wick_analysis_get_profile (before), filter, before);

  g_object_unref (wick_call_tree_new (analysis));
}

/* Measures the filter, and empties it. */
static void
measure_filter (const char *name, WickAnalysis *all, WickFilter **filter)
{
  MEASURE (name, make_tree (all, *filter));
  wick_filter_free (*filter);
  *filter = wick_filter_new ();
}

static void
measure_filters (WickAnalysis *all, guint32 function)
{
  static const char *const names[] = { "focus function",     "merge function", "collapse subtree",
                                       "collapse recursion", "drop function",  "collapse library" };
  WickProfile *profile = wick_analysis_get_profile (all);
  g_autoptr (WickFilter) filter = wick_filter_new ();

  filter->from_ns = profile->duration_ns / 100;
  measure_filter ("range of 99%", all, &filter);
  filter->to_ns = profile->duration_ns / 10;
  measure_filter ("range of 10%", all, &filter);
  g_array_append_vals (filter->threads, &(guint32){ 0 }, 1);
  measure_filter ("one thread", all, &filter);
  filter->during = wick_profile_find_marker_name (profile, "frame");
  measure_filter ("during a marker", all, &filter);
  for (guint kind = 0; kind < G_N_ELEMENTS (names); kind++)
    {
      wick_filter_add_transform (filter, kind,
                                 kind == WICK_TRANSFORM_COLLAPSE_LIBRARY ? 1 : function);
      measure_filter (names[kind], all, &filter);
    }
  filter->only_my_code = TRUE;
  measure_filter ("only my code", all, &filter);
}

/* Of a new analysis, since each keeps its table. */
static void
list_functions (WickAnalysis *before)
{
  g_autoptr (WickAnalysis) analysis =
      wick_analysis_new (wick_analysis_get_profile (before), NULL, before);

  g_array_unref (wick_list_functions (analysis));
}

static void
list_neighbours (WickAnalysis *all, guint32 function)
{
  g_autoptr (GArray) callers = NULL;
  g_autoptr (GArray) callees = NULL;

  wick_list_neighbours (all, function, &callers, &callees);
}

static void
measure_views (WickAnalysis *all, guint32 function)
{
  WickProfile *profile = wick_analysis_get_profile (all);
  guint32 threads[N_TIMELINE_ROWS], n_threads = MIN (N_TIMELINE_ROWS, profile->n_threads);

  for (guint32 i = 0; i < n_threads; i++)
    threads[i] = i;
  MEASURE ("search", wick_search_free (wick_search_new (all, "alloc")));
  MEASURE ("invert", g_object_unref (wick_call_tree_new_inverted (all)));
  MEASURE ("function table", list_functions (all));
  MEASURE ("callers", g_object_unref (wick_call_tree_new_callers (all, function)));
  MEASURE ("callees", g_object_unref (wick_call_tree_new_callees (all, function)));
  MEASURE ("callers and callees, one level", list_neighbours (all, function));
  MEASURE ("hot lines", g_array_unref (wick_list_function_lines (all, function)));
  MEASURE ("threads of a function", g_array_unref (wick_list_threads (all, function)));
  MEASURE ("library calls", g_array_unref (wick_list_library_calls (all)));
  MEASURE ("marker statistics", g_array_unref (wick_list_marker_stats (profile, NULL)));
  MEASURE ("timeline", wick_activity_free (wick_activity_new (
                           all, threads, n_threads, 0, profile->duration_ns, 1000, function)));
}

/* The first function in the table that a tenth of the samples or more go through. */
static guint32
choose_function (WickAnalysis *all)
{
  g_autoptr (GArray) rows = wick_list_functions (all);
  guint i = 0;

  while (i + 1 < rows->len
         && g_array_index (rows, WickFunctionRow, i).total.weight
                < wick_analysis_get_total (all).weight / 10)
    i++;
  return g_array_index (rows, WickFunctionRow, i).function;
}

int
main (int argc, char **argv)
{
  wick_columns_recycle ();

  Clocks start = read_clocks ();
  g_autoptr (GError) error = NULL;
  g_autoptr (WickProfile) profile =
      wick_load ((const char *[]){ argv[argc - 1], NULL }, NULL, NULL, &error);
  g_autoptr (WickAnalysis) all = NULL;

  g_assert_no_error (error);
  all = wick_analysis_new (profile, NULL, NULL);
  g_object_unref (wick_call_tree_new (all));
  printf ("open\t%.0f\t%.0f\n", read_clocks ().wall_ms - start.wall_ms, read_clocks ().cpu_ms);
  if (g_str_equal (argv[1], "--open"))
    return 0;

  g_printerr (
      "%u samples, %u sampled stacks in a tree of %u, %u functions, %u threads, %u markers\n",
      profile->n_samples, profile->n_tips, profile->n_stacks, profile->n_functions,
      profile->n_threads, profile->n_markers);
  measure_filters (all, choose_function (all));
  measure_views (all, choose_function (all));
  return 0;
}
