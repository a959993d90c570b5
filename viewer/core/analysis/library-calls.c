/* Charges the time in other people's code to the line of the user's that called it. */
#include "core/analysis/functions.h"
#include "core/util/columns.h"
#include "core/util/interner.h"

/* The last step of a stack from own code into other code. */
typedef struct
{
  guint32 caller; /* a frame; WICK_NONE before any own code */
  guint32 callee; /* a function; WICK_NONE while in own code */
} Crossing;

static Crossing *
find_crossings (const WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  const guint32 *parent = analysis->forest->parent;
  Crossing *crossings = wick_column_new (Crossing, profile->n_stacks);

  for (guint32 stack = 0; stack < profile->n_stacks; stack++)
    {
      Crossing crossing =
          parent[stack] < stack ? crossings[parent[stack]] : (Crossing){ WICK_NONE, WICK_NONE };
      WickCategory category = profile->functions[profile->stack_function[stack]].category;

      if (category == WICK_CATEGORY_OWN)
        crossing = (Crossing){ profile->stack_frame[stack], WICK_NONE };
      else if (category != WICK_CATEGORY_LABEL && crossing.callee == WICK_NONE)
        crossing.callee = profile->stack_function[stack];
      crossings[stack] = crossing;
    }
  return crossings;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  const WickLibraryCallRow *first = a, *second = b;

  return WICK_COMPARE (second->total.weight, first->total.weight);
}

static WickAnalysis *
with_all_code (WickAnalysis *analysis)
{
  g_autoptr (WickFilter) filter = wick_filter_copy (analysis->filter);

  filter->only_my_code = FALSE;
  return wick_analysis_new (analysis->profile, filter, analysis);
}

GArray *
wick_list_library_calls (WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  g_autoptr (WickAnalysis) whole = with_all_code (analysis);
  g_autofree Crossing *crossings = find_crossings (whole);
  g_auto (WickInterner) calls = WICK_INTERNER_INIT (3);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickLibraryCallRow));

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      guint32 leaf = wick_analysis_get_tip_leaf (whole, tip), index;
      const WickFrame *caller;
      WickLibraryCallRow row;

      if (leaf == WICK_NONE || crossings[leaf].caller == WICK_NONE
          || crossings[leaf].callee == WICK_NONE)
        continue;
      caller = &profile->frames[crossings[leaf].caller];
      row = (WickLibraryCallRow){ caller->function, caller->file, caller->line,
                                  crossings[leaf].callee, .total = { 0 } };
      index = wick_interner_add (&calls, (const guint64[]){ wick_pack (row.caller, row.callee),
                                                            (guintptr) row.file, row.line });
      if (index == rows->len)
        g_array_append_val (rows, row);
      wick_amount_add (&g_array_index (rows, WickLibraryCallRow, index).total,
                       whole->selection->amounts[tip]);
    }
  g_array_sort (rows, compare_rows);
  return rows;
}

char *
wick_library_call_describe (const WickLibraryCallRow *row, const WickProfile *profile)
{
  const char *callee = profile->functions[row->callee].short_name;
  g_autofree char *file = NULL;

  if (row->file == NULL || row->line == 0)
    return g_strdup_printf ("%s → %s", profile->functions[row->caller].short_name, callee);
  file = g_path_get_basename (row->file);
  return g_strdup_printf ("%s:%u → %s", file, row->line, callee);
}
