/* The first level of a function's callers and callees, read off the whole call tree. */
#include "core/analysis/call-tree.h"
#include "core/analysis/functions.h"
#include "core/analysis/shape.h"
#include "core/util/columns.h"

static GArray *
list_rows (WickProfile *profile, const WickAmount *totals)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickFunctionRow));

  for (guint32 i = 0; i < profile->n_functions; i++)
    if (totals[i].weight > 0)
      g_array_append_vals (rows, &(WickFunctionRow){ .function = i, .total = totals[i] }, 1);
  wick_sort_function_rows (rows, profile);
  return rows;
}

void
wick_list_neighbours (WickAnalysis *analysis, guint32 function, GArray **callers, GArray **callees)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickCallTree) tree = wick_call_tree_new (analysis);
  const WickShape *shape = wick_forest_get_shape (analysis->forest, profile);
  g_autofree WickAmount *above = wick_column_new0 (WickAmount, profile->n_functions);
  g_autofree WickAmount *below = wick_column_new0 (WickAmount, profile->n_functions);

  for (guint32 node = WICK_ROOT_NODE + 1; node < shape->n_nodes; node++)
    if (shape->function[node] == function)
      {
        if (shape->parent[node] != WICK_ROOT_NODE)
          wick_amount_add (&above[shape->function[shape->parent[node]]],
                           wick_call_tree_get_total (tree, node));
        for (guint32 child = node + 1; child < shape->end[node]; child = shape->end[child])
          wick_amount_add (&below[shape->function[child]], wick_call_tree_get_total (tree, child));
        /* Only the outermost call counts. */
        node = shape->end[node] - 1;
      }
  *callers = list_rows (profile, above);
  *callees = list_rows (profile, below);
}
