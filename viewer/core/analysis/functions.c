#include "core/analysis/functions.h"

#include "core/analysis/shape.h"
#include "core/util/columns.h"
#include "core/util/interner.h"
#include "core/util/parallel.h"

/* Self and total time by key, where a frame has one key or none. */
typedef struct
{
  WickAmount self;
  WickAmount total;
  guint32 depth; /* how often the key is on the current path */
} Sum;

typedef enum
{
  BY_FUNCTION,
  BY_LINE,    /* a label's time is self time of its code */
  BY_ADDRESS, /* and so is the time of inlined functions */
} Grain;

typedef struct
{
  const WickAnalysis *analysis;
  const guint32 *keys;
  Grain grain;
  guint32 first_tip, end_tip;
  Sum *sums;
} Summation;

/* A key's total is what the running sum gains while the key is anywhere on the path. */
static inline void
enter (Sum *sums, guint32 key, WickAmount running)
{
  if (key != WICK_NONE && sums[key].depth++ == 0)
    sums[key].total = wick_amount_subtract (sums[key].total, running);
}

static inline void
leave (Sum *sums, guint32 key, WickAmount running)
{
  if (key != WICK_NONE && --sums[key].depth == 0)
    wick_amount_add (&sums[key].total, running);
}

/* The key of the innermost frame, or by address that of any frame at the same place. */
static guint32
find_self_key (const WickAnalysis *analysis, guint32 stack, const guint32 *keys, Grain grain)
{
  const WickProfile *profile = analysis->profile;

  for (;; stack = analysis->forest->parent[stack])
    {
      guint32 frame;

      if (grain != BY_FUNCTION)
        stack = wick_analysis_skip_labels (analysis, stack);
      frame = profile->stack_frame[stack];
      if (grain != BY_ADDRESS || keys[frame] != WICK_NONE || !profile->frames[frame].inlined
          || analysis->forest->parent[stack] == WICK_NONE)
        return keys[frame];
    }
}

/* Moves one path from tip to tip. Neighbours share most of theirs, so each stack is entered about
 * once, and a parent's lower index tells which of two stacks to step up from. */
static void
sum_tips (gpointer data)
{
  const Summation job = *(Summation *) data;
  const WickAnalysis *analysis = job.analysis;
  const guint32 *parent = analysis->forest->parent, *frame = analysis->profile->stack_frame,
                *keys = job.keys;
  Sum *sums = job.sums;
  WickAmount running = { 0 };
  guint32 from = WICK_NONE;

  for (guint32 tip = job.first_tip; tip < job.end_tip; tip++)
    {
      guint32 leaf = wick_analysis_get_tip_leaf (analysis, tip), to = leaf, self;

      if (leaf == WICK_NONE)
        continue;
      while (from != to)
        if (from + 1 > to + 1) /* WICK_NONE is above all */
          {
            leave (sums, keys[frame[from]], running);
            from = parent[from];
          }
        else
          {
            enter (sums, keys[frame[to]], running);
            to = parent[to];
          }
      from = leaf;

      wick_amount_add (&running, analysis->selection->amounts[tip]);
      self = find_self_key (analysis, leaf, keys, job.grain);
      if (self != WICK_NONE)
        wick_amount_add (&sums[self].self, analysis->selection->amounts[tip]);
    }
  for (; from != WICK_NONE; from = parent[from])
    leave (sums, keys[frame[from]], running);
}

static void
add_sums (Sum *sums, const Sum *more, guint32 n_keys)
{
  for (guint32 key = 0; key < n_keys; key++)
    {
      wick_amount_add (&sums[key].self, more[key].self);
      wick_amount_add (&sums[key].total, more[key].total);
    }
}

static Sum *
sum_by_key (const WickAnalysis *analysis, const guint32 *keys, guint32 n_keys, Grain grain)
{
  guint32 n_tips = analysis->profile->n_tips;
  Sum *sums = wick_column_new0 (Sum, n_keys);
  g_autofree Sum *rest = wick_column_new0 (Sum, n_keys);

  wick_run_both (n_tips, sum_tips, &(Summation){ analysis, keys, grain, 0, n_tips / 2, sums },
                 sum_tips, &(Summation){ analysis, keys, grain, n_tips / 2, n_tips, rest });
  add_sums (sums, rest, n_keys);
  return sums;
}

static int
compare_function_rows (gconstpointer a, gconstpointer b, gpointer data)
{
  const WickFunctionRow *first = a, *second = b;
  const guint32 *ranks = data;

  if (first->self.weight != second->self.weight)
    return WICK_COMPARE (second->self.weight, first->self.weight);
  if (first->total.weight != second->total.weight)
    return WICK_COMPARE (second->total.weight, first->total.weight);
  return WICK_COMPARE (ranks[first->function], ranks[second->function]);
}

void
wick_sort_function_rows (GArray *rows, WickProfile *profile)
{
  g_array_sort_with_data (rows, compare_function_rows,
                          (gpointer) wick_profile_get_function_ranks (profile));
}

static Sum *
sum_functions_of_stacks (const WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  g_autofree guint32 *keys = wick_column_new (guint32, profile->n_frames);

  for (guint32 i = 0; i < profile->n_frames; i++)
    keys[i] = profile->frames[i].function;
  return sum_by_key (analysis, keys, profile->n_functions, BY_FUNCTION);
}

typedef struct
{
  const WickShape *shape;
  const WickAmount *running;
  guint32 n_functions, first_node, end_node;
  Sum *sums;
} NodeSummation;

static void
sum_nodes (gpointer data)
{
  const NodeSummation job = *(NodeSummation *) data;
  const WickShape shape = *job.shape;
  const guint32 *start = shape.tips.start;
  g_autofree guint32 *counted_until = wick_column_new0 (guint32, job.n_functions);

  if (job.first_node < job.end_node)
    for (guint32 node = shape.parent[job.first_node]; node != 0; node = shape.parent[node])
      counted_until[shape.function[node]] = shape.end[node];
  for (guint32 node = job.first_node; node < job.end_node; node++)
    {
      guint32 function = shape.function[node];
      /* Below an outer call of the same function, the node adds an empty run to the total. */
      guint32 is_outermost = -(guint32) (node >= counted_until[function]);
      guint32 end = node + ((shape.end[node] - node) & is_outermost);
      WickAmount before = job.running[start[node]];

      counted_until[function] = MAX (counted_until[function], end);
      wick_amount_add (&job.sums[function].self,
                       wick_amount_subtract (job.running[start[node + 1]], before));
      wick_amount_add (&job.sums[function].total,
                       wick_amount_subtract (job.running[start[end]], before));
    }
}

/* Several times as fast, but not worth making a call tree for. */
static Sum *
sum_functions_of_nodes (WickAnalysis *analysis, const WickShape *shape)
{
  const WickAmount *running = wick_analysis_get_running_sums (analysis);
  guint32 n_functions = analysis->profile->n_functions, middle = shape->n_nodes / 2 + 1;
  Sum *sums = wick_column_new0 (Sum, n_functions);
  g_autofree Sum *rest = wick_column_new0 (Sum, n_functions);

  wick_run_both (shape->n_nodes, sum_nodes,
                 &(NodeSummation){ shape, running, n_functions, 1, middle, sums }, sum_nodes,
                 &(NodeSummation){ shape, running, n_functions, middle, shape->n_nodes, rest });
  add_sums (sums, rest, n_functions);
  return sums;
}

static GArray *
sum_functions (WickAnalysis *analysis)
{
  WickProfile *profile = analysis->profile;
  const WickShape *shape = g_atomic_pointer_get (&analysis->forest->shape);
  g_autofree Sum *sums =
      shape != NULL ? sum_functions_of_nodes (analysis, shape) : sum_functions_of_stacks (analysis);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickFunctionRow));

  for (guint32 i = 0; i < profile->n_functions; i++)
    if (sums[i].total.weight > 0)
      g_array_append_vals (rows, &(WickFunctionRow){ i, sums[i].self, sums[i].total }, 1);
  wick_sort_function_rows (rows, profile);
  return rows;
}

GArray *
wick_list_functions (WickAnalysis *analysis)
{
  if (g_once_init_enter (&analysis->functions))
    g_once_init_leave (&analysis->functions, sum_functions (analysis));
  return g_array_copy (analysis->functions);
}

WickAmount *
wick_sum_modules (WickAnalysis *analysis)
{
  const WickProfile *profile = analysis->profile;
  g_autofree guint32 *keys = wick_column_new (guint32, profile->n_frames);
  g_autofree Sum *sums = NULL;
  WickAmount *totals = wick_column_new (WickAmount, profile->n_modules);

  for (guint32 i = 0; i < profile->n_frames; i++)
    keys[i] = profile->functions[profile->frames[i].function].module;
  sums = sum_by_key (analysis, keys, profile->n_modules, BY_FUNCTION);
  for (guint32 i = 0; i < profile->n_modules; i++)
    totals[i] = sums[i].total;
  return totals;
}

static int
compare_line_rows (gconstpointer a, gconstpointer b)
{
  const WickLineRow *first = a, *second = b;

  if (first->total.weight != second->total.weight)
    return WICK_COMPARE (second->total.weight, first->total.weight);
  if (first->address != second->address)
    return WICK_COMPARE (first->address, second->address);
  return WICK_COMPARE (first->line, second->line);
}

static GArray *
list_lines (WickAnalysis *analysis, guint32 function, Grain grain)
{
  const WickProfile *profile = analysis->profile;
  g_autofree guint32 *keys = wick_column_new_unset (profile->n_frames);
  g_auto (WickInterner) places = WICK_INTERNER_INIT (2);
  g_autofree Sum *sums = NULL;
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickLineRow));
  guint n_kept = 0;

  for (guint32 i = 0; i < profile->n_frames; i++)
    {
      const WickFrame *frame = &profile->frames[i];
      WickLineRow row = { frame->file, frame->line, .address = 0 };
      guint64 key[] = { (guintptr) frame->file, frame->line };

      if (frame->function != function)
        continue;
      if (grain == BY_ADDRESS)
        key[0] = key[1] = row.address = frame->address;
      keys[i] = wick_interner_add (&places, key);
      if (keys[i] == rows->len)
        g_array_append_val (rows, row);
    }

  sums = sum_by_key (analysis, keys, rows->len, grain);
  for (guint i = 0; i < rows->len; i++)
    if (sums[i].total.weight > 0)
      {
        WickLineRow row = g_array_index (rows, WickLineRow, i);

        row.self = sums[i].self;
        row.total = sums[i].total;
        g_array_index (rows, WickLineRow, n_kept++) = row;
      }
  g_array_sort (g_array_set_size (rows, n_kept), compare_line_rows);
  return rows;
}

GArray *
wick_list_function_lines (WickAnalysis *analysis, guint32 function)
{
  return list_lines (analysis, function, BY_LINE);
}

GArray *
wick_list_addresses (WickAnalysis *analysis, guint32 function)
{
  return list_lines (analysis, function, BY_ADDRESS);
}

static int
compare_thread_rows (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickThreadRow *) b)->total.weight,
                       ((const WickThreadRow *) a)->total.weight);
}

GArray *
wick_list_threads (WickAnalysis *analysis, guint32 function)
{
  const WickProfile *profile = analysis->profile;
  g_autofree WickAmount *by_kind = wick_analysis_sum_kinds (analysis, function);
  g_autofree WickAmount *totals = wick_column_new0 (WickAmount, profile->n_threads);
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickThreadRow));

  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    wick_amount_add (&totals[profile->sample_kinds[i].thread], by_kind[i]);
  for (guint32 i = 0; i < profile->n_threads; i++)
    if (totals[i].weight > 0)
      g_array_append_vals (rows, &(WickThreadRow){ i, totals[i] }, 1);
  g_array_sort (rows, compare_thread_rows);
  return rows;
}
