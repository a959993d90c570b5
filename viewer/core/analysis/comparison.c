#include "config.h"

#include "core/analysis/comparison.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/functions.h"
#include "core/analysis/marker-stats.h"
#include "core/analysis/namesakes.h"
#include "core/analysis/noise.h"
#include "core/analysis/sides.h"
#include "core/util/columns.h"
#include "core/util/error.h"
#include "core/util/text.h"

G_DEFINE_FINAL_TYPE (WickComparison, wick_comparison, G_TYPE_OBJECT)

static void
wick_comparison_finalize (GObject *object)
{
  WickComparison *self = WICK_COMPARISON (object);

  g_clear_object (&self->before);
  g_clear_object (&self->after);
  g_clear_object (&self->tree);
  g_clear_object (&self->before_tree);
  g_clear_object (&self->after_tree);
  g_array_unref (self->rows);
  g_clear_pointer (&self->namesake_places, g_ptr_array_unref);
  g_free (self->function_nodes);
  G_OBJECT_CLASS (wick_comparison_parent_class)->finalize (object);
}

static void
wick_comparison_class_init (WickComparisonClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_comparison_finalize;
}

static void
wick_comparison_init (WickComparison *self)
{
  self->rows = g_array_new (FALSE, FALSE, sizeof (WickDeltaRow));
}

static WickDelta
measure (WickComparison *self, gboolean as_shares, WickAmount before_part, WickAmount after_part)
{
  WickObservation before = { before_part, wick_analysis_get_total (self->before) };
  WickObservation after = { after_part, wick_analysis_get_total (self->after) };

  return (WickDelta){
    .before_ns = before.part.ns,
    .after_ns = after.part.ns,
    .growth = as_shares
                  ? wick_amount_share (after.part, after.whole)
                        - wick_amount_share (before.part, before.whole)
                  : ((double) after.part.ns - (double) before.part.ns) / (double) before.whole.ns,
    .score = as_shares ? wick_noise_score_share (before, after)
                       : wick_noise_score_time (before, 1, after, 1),
  };
}

static WickFunctionRow *
index_functions (WickCallTree *tree)
{
  g_autoptr (GArray) list = wick_list_functions (wick_call_tree_get_analysis (tree));
  WickFunctionRow *rows =
      wick_column_new0 (WickFunctionRow, wick_call_tree_get_profile (tree)->n_functions);

  for (guint i = 0; i < list->len; i++)
    rows[g_array_index (list, WickFunctionRow, i).function] =
        g_array_index (list, WickFunctionRow, i);
  return rows;
}

static void
add_functions (WickComparison *self)
{
  const WickProfile *joined = wick_call_tree_get_profile (self->tree);
  g_autofree WickFunctionRow *before = index_functions (self->before_tree);
  g_autofree WickFunctionRow *after = index_functions (self->after_tree);

  self->namesake_places = wick_place_namesakes (joined);
  for (guint32 i = 0; i < joined->n_functions; i++)
    {
      const WickFunction *function = &joined->functions[i];
      WickDeltaRow row = {
        .kind = function->kind == WICK_FUNCTION_LABEL ? WICK_DELTA_LABEL : WICK_DELTA_FUNCTION,
        .name = function->name,
        .short_name = function->short_name,
        .namesake_place = self->namesake_places->pdata[i],
        .module = wick_function_get_module_name (joined, function),
        .function = i,
        .self = measure (self, self->as_shares, before[i].self, after[i].self),
        .total = measure (self, self->as_shares, before[i].total, after[i].total),
      };

      if (row.total.before_ns > 0 || row.total.after_ns > 0)
        g_array_append_val (self->rows, row);
    }
}

/* The durations of the spans of each marker name. */
static WickMoments *
sum_up_spans (WickAnalysis *analysis)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (GArray) markers = wick_list_markers (profile, wick_analysis_get_filter (analysis));
  WickMoments *names = wick_column_new0 (WickMoments, profile->n_marker_names);

  for (guint i = 0; i < markers->len; i++)
    {
      const WickMarker *marker = &profile->markers[g_array_index (markers, guint32, i)];

      if (marker->kind == WICK_MARKER_SPAN)
        wick_moments_add (&names[marker->name], (double) (marker->end_ns - marker->start_ns));
    }
  return names;
}

/* A lone span tells nothing of its spread, so it gets the noise of a function that long. */
static WickObservation
observe_lone_span (WickAnalysis *analysis, double ns)
{
  guint64 period_ns = wick_analysis_get_profile (analysis)->period_ns;
  WickAmount amount = { (guint64) ns + 1, (guint64) ns / period_ns + 1 };

  return (WickObservation){ amount, amount };
}

static WickDelta
measure_spans (WickComparison *self, const WickMoments *before, const WickMoments *after)
{
  /* Spans that mostly wait can outlast all the CPU time of a profile. */
  double whole_ns =
      fmax ((double) wick_analysis_get_total (self->before).ns, before->mean * before->n);

  return (WickDelta){
    .before_ns = (guint64) round (before->mean),
    .after_ns = (guint64) round (after->mean),
    .growth = (after->mean - before->mean) * before->n / whole_ns,
    .score = before->n > 1 || after->n > 1
                 ? wick_noise_score_means (before, after)
                 : wick_noise_score_time (observe_lone_span (self->before, before->mean), 1,
                                          observe_lone_span (self->after, after->mean), 1),
  };
}

static void
add_markers (WickComparison *self)
{
  const WickProfile *old = wick_analysis_get_profile (self->before);
  const WickProfile *new = wick_analysis_get_profile (self->after);
  g_autofree WickMoments *before = sum_up_spans (self->before);
  g_autofree WickMoments *after = sum_up_spans (self->after);
  g_autoptr (GHashTable) before_by_name = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint32 i = 0; i < old->n_marker_names; i++)
    if (before[i].n > 0)
      g_hash_table_insert (before_by_name, (gpointer) old->marker_names[i], &before[i]);
  for (guint32 i = 0; i < new->n_marker_names; i++)
    {
      const char *name = new->marker_names[i];
      const WickMoments *earlier = g_hash_table_lookup (before_by_name, name);

      if (earlier == NULL || after[i].n == 0)
        continue;

      WickDeltaRow row = { .kind = WICK_DELTA_MARKER,
                           .name = name,
                           .short_name = name,
                           .function = WICK_NONE,
                           .total = measure_spans (self, earlier, &after[i]),
                           .n_before = (guint32) earlier->n,
                           .n_after = (guint32) after[i].n };
      g_array_append_val (self->rows, row);
    }
}

const WickDelta *
wick_delta_row_get_main (const WickDeltaRow *row)
{
  return row->self.beyond_noise ? &row->self : &row->total;
}

/* Where the time went comes before the callers that merely pass it on. Among those, the clearest
 * change is in the narrowest caller. */
static int
rank_row (const WickDeltaRow *row, double *weight)
{
  const WickDelta *change = wick_delta_row_get_main (row);
  int direction = change->growth > 0 ? 0 : 1;

  *weight = fabs (change->growth);
  if (row->self.beyond_noise)
    return direction;
  if (!row->total.beyond_noise)
    {
      *weight = fabs (row->kind == WICK_DELTA_MARKER ? change->growth : row->self.growth);
      return 6;
    }
  if (row->kind == WICK_DELTA_MARKER)
    return 2 + direction;
  *weight = fabs (change->score);
  return 4 + direction;
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  double a_weight, b_weight;
  int order = rank_row (a, &a_weight) - rank_row (b, &b_weight);

  if (order == 0)
    order = WICK_COMPARE (b_weight, a_weight);
  if (order != 0)
    return order;

  /* Functions are numbered as met from the root, so this puts callees before their callers. */
  const WickDeltaRow *a_row = a, *b_row = b;
  return WICK_COMPARE (b_row->function, a_row->function);
}

static void
judge_rows (WickComparison *self)
{
  WickDeltaRow *rows = (WickDeltaRow *) (gpointer) self->rows->data;
  gsize n_tests = 1;

  for (guint i = 0; i < self->rows->len; i++)
    n_tests += 1 + (rows[i].self.before_ns > 0 || rows[i].self.after_ns > 0);

  double threshold = wick_noise_threshold (n_tests);
  self->overall.beyond_noise = fabs (self->overall.score) > threshold;
  for (guint i = 0; i < self->rows->len; i++)
    {
      rows[i].self.beyond_noise = fabs (rows[i].self.score) > threshold;
      rows[i].total.beyond_noise = fabs (rows[i].total.score) > threshold;
      self->n_beyond_noise += wick_delta_row_get_main (&rows[i])->beyond_noise;
    }
  g_array_sort (self->rows, compare_rows);
}

static void
choose_nodes (WickComparison *self)
{
  guint32 n_functions = wick_call_tree_get_profile (self->tree)->n_functions;
  g_autofree double *largest = wick_column_new0 (double, n_functions);
  int depth = 0;

  self->function_nodes = g_new0 (guint32, n_functions);
  for (guint32 node = WICK_ROOT_NODE;
       (node = wick_call_tree_step (self->tree, node, &depth)) != WICK_NONE;)
    {
      guint32 function = wick_call_tree_get_function (self->tree, node);
      double size = fabs (wick_comparison_get_node (self, node).growth);

      if (self->function_nodes[function] == WICK_ROOT_NODE || size > largest[function])
        {
          self->function_nodes[function] = node;
          largest[function] = size;
        }
    }
}

WickComparison *
wick_comparison_new (WickAnalysis *before, WickAnalysis *after, gboolean as_shares, GError **error)
{
  WickAmount before_total = wick_analysis_get_total (before);
  WickAmount after_total = wick_analysis_get_total (after);

  if (before_total.ns == 0 || after_total.ns == 0)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_EMPTY,
                           before_total.ns == 0 ? _ ("The side before has no samples to compare.")
                                                : _ ("The side after has no samples to compare."));
      return NULL;
    }

  WickSide sides[] = { { before, wick_analysis_get_tip_amounts (before) },
                       { after, wick_analysis_get_tip_amounts (after) } };
  g_autoptr (WickProfile) joined = wick_sides_join (sides, 2, error);
  if (joined == NULL)
    return NULL;

  g_autoptr (WickAnalysis) both = wick_analysis_new (joined, NULL, NULL);
  g_autoptr (WickAnalysis) first = wick_sides_view (joined, 0, 0, both);
  g_autoptr (WickAnalysis) second = wick_sides_view (joined, 1, 1, both);
  WickComparison *self = g_object_new (WICK_TYPE_COMPARISON, NULL);

  self->before = g_object_ref (before);
  self->after = g_object_ref (after);
  self->as_shares = as_shares
                    || wick_analysis_get_profile (before)->has_period
                           != wick_analysis_get_profile (after)->has_period;
  self->tree = wick_call_tree_new (both);
  self->before_tree = wick_call_tree_new (first);
  self->after_tree = wick_call_tree_new (second);
  self->node_threshold = wick_noise_threshold (joined->n_stacks);
  self->overall = measure (self, FALSE, before_total, after_total);
  add_functions (self);
  if (!self->as_shares)
    add_markers (self);
  judge_rows (self);
  choose_nodes (self);
  return self;
}

WickDelta
wick_comparison_get_node (WickComparison *self, guint32 node)
{
  WickDelta change =
      measure (self, self->as_shares, wick_call_tree_get_total (self->before_tree, node),
               wick_call_tree_get_total (self->after_tree, node));

  change.beyond_noise = fabs (change.score) > self->node_threshold;
  return change;
}

guint32
wick_comparison_find_node (WickComparison *self, guint32 function)
{
  return function != WICK_NONE ? self->function_nodes[function] : WICK_NONE;
}

gboolean
wick_delta_row_exceeds (const WickDeltaRow *row, double share)
{
  return (row->self.beyond_noise && row->self.growth > share)
         || (row->total.beyond_noise && row->total.growth > share);
}

static char *
format_side (WickComparison *self, WickAnalysis *side, guint64 ns)
{
  return self->as_shares
             ? wick_format_share ((double) ns / (double) wick_analysis_get_total (side).ns)
             : wick_format_weight (wick_analysis_get_profile (side), ns);
}

char *
wick_comparison_format_before (WickComparison *self, const WickDelta *change)
{
  return format_side (self, self->before, change->before_ns);
}

char *
wick_comparison_format_after (WickComparison *self, const WickDelta *change)
{
  return format_side (self, self->after, change->after_ns);
}

static char *
take_signed (double sign, char *size)
{
  g_autofree char *text = size;

  return g_strconcat (sign > 0 ? "+" : sign < 0 ? "−" : "", text, NULL);
}

static char *
format_growth (double growth)
{
  return take_signed (growth, wick_format_share (fabs (growth)));
}

char *
wick_comparison_format_change (WickComparison *self, const WickDelta *change)
{
  guint64 ns =
      MAX (change->before_ns, change->after_ns) - MIN (change->before_ns, change->after_ns);

  return self->as_shares ? format_growth (change->growth)
                         : take_signed (change->growth, format_side (self, self->after, ns));
}

char *
wick_comparison_describe (WickComparison *self)
{
  const WickProfile *old = wick_analysis_get_profile (self->before);
  const WickProfile *new = wick_analysis_get_profile (self->after);
  g_autofree char *before = wick_format_weight (old, self->overall.before_ns);
  g_autofree char *after = wick_format_weight (new, self->overall.after_ns);
  g_autofree char *growth = format_growth (self->overall.growth);

  if (old->has_period != new->has_period)
    return g_strdup_printf (_ ("Total: %s → %s. Only one side is in time, so shares are compared."),
                            before, after);
  if (old->clock != new->clock)
    return g_strdup_printf (
        _ ("Total: %s → %s. One side is CPU time and the other wall-clock time."), before, after);
  return g_strdup_printf (self->overall.beyond_noise ? _ ("Total: %s → %s (%s).")
                                                     : _ ("Total: %s → %s (%s, within noise)."),
                          before, after, growth);
}

const char *
wick_delta_describe (const WickDelta *change)
{
  return !change->beyond_noise ? _ ("noise") : change->growth > 0 ? _ ("slower") : _ ("faster");
}

char *
wick_delta_row_format_name (const WickDeltaRow *row)
{
  return wick_format_placed_name (row->short_name, row->namesake_place);
}

const char *
wick_delta_row_get_place (const WickDeltaRow *row)
{
  if (row->kind == WICK_DELTA_FUNCTION)
    return row->module != NULL ? row->module : "";
  return row->kind == WICK_DELTA_LABEL ? _ ("(label)") : _ ("(marker, mean)");
}
