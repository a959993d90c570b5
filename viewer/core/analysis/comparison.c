#include "config.h"

#include "core/analysis/comparison.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/endings.h"
#include "core/analysis/namesakes.h"
#include "core/analysis/run-markers.h"
#include "core/analysis/run-noise.h"
#include "core/util/columns.h"
#include "core/util/error.h"

G_DEFINE_FINAL_TYPE (WickComparison, wick_comparison, G_TYPE_OBJECT)

static void
wick_comparison_finalize (GObject *object)
{
  WickComparison *self = WICK_COMPARISON (object);

  g_clear_pointer (&self->runs, wick_runs_free);
  g_clear_pointer (&self->namesake_places, g_ptr_array_unref);
  g_ptr_array_unref (self->analyses);
  g_array_unref (self->rows);
  g_array_unref (self->unfinished);
  g_free (self->observations);
  g_free (self->function_nodes);
  G_OBJECT_CLASS (wick_comparison_parent_class)->finalize (object);
}

static void
wick_comparison_class_init (WickComparisonClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_comparison_finalize;
}

static void
clear_unfinished_run (gpointer run)
{
  g_free (((WickUnfinishedRun *) run)->reason);
}

static void
wick_comparison_init (WickComparison *self)
{
  self->analyses = g_ptr_array_new_with_free_func (g_object_unref);
  self->rows = g_array_new (FALSE, FALSE, sizeof (WickDeltaRow));
  self->unfinished = g_array_new (FALSE, FALSE, sizeof (WickUnfinishedRun));
  g_array_set_clear_func (self->unfinished, clear_unfinished_run);
}

/* These three are about the part that was last looked up into `observations`. */
static WickRunObservations
get_observed (WickComparison *self)
{
  return (WickRunObservations){
    { self->observations, self->observations + self->n_runs[WICK_BEFORE] },
    { self->n_runs[WICK_BEFORE], self->n_runs[WICK_AFTER] },
  };
}

static WickDelta
find_change (WickComparison *self, gboolean as_shares)
{
  WickRunObservations sides = get_observed (self);
  double parts[2] = { 0 }, wholes[2] = { 0 };

  for (int side = 0; side < 2; side++)
    {
      for (guint i = 0; i < sides.n_runs[side]; i++)
        {
          parts[side] += (double) sides.runs[side][i].part.weight;
          wholes[side] += (double) sides.runs[side][i].whole.weight;
        }
      parts[side] /= sides.n_runs[side];
      wholes[side] /= sides.n_runs[side];
    }
  return (WickDelta){
    .before_weight = (guint64) ceil (parts[WICK_BEFORE]),
    .after_weight = (guint64) ceil (parts[WICK_AFTER]),
    .growth = as_shares ? parts[WICK_AFTER] / wholes[WICK_AFTER]
                              - parts[WICK_BEFORE] / wholes[WICK_BEFORE]
                        : (parts[WICK_AFTER] - parts[WICK_BEFORE]) / wholes[WICK_BEFORE],
  };
}

static WickDelta
judge_observed (WickComparison *self, gboolean as_shares, double threshold)
{
  WickRunObservations sides = get_observed (self);
  WickDelta change = find_change (self, as_shares);
  double (*score) (const WickRunObservations *, double) =
      self->has_sampling_noise ? as_shares ? wick_score_run_shares : wick_score_run_times
      : as_shares              ? wick_score_exact_shares
                               : wick_score_exact_amounts;
  gboolean has_grown = change.growth > 0;

  change.is_speed = wick_measure_grows_with_time (self->profiles[WICK_AFTER]->measure);
  change.score = score (&sides, 0);
  change.beyond_noise = fabs (change.score) > threshold;
  change.clear_score = change.beyond_noise ? score (&sides, self->run_noise) : 0;
  /* Runs that were all stopped, as those of a server are, can still be compared. */
  change.is_unknown = !as_shares && change.beyond_noise
                      && self->has_unfinished[has_grown ? WICK_BEFORE : WICK_AFTER]
                      && !self->has_unfinished[has_grown ? WICK_AFTER : WICK_BEFORE];
  return change;
}

static gboolean
has_observed_weight (WickComparison *self)
{
  WickDelta change = find_change (self, FALSE);

  return change.before_weight > 0 || change.after_weight > 0;
}

static gsize
count_function_tests (WickComparison *self)
{
  gsize n_tests = 0;

  for (guint32 i = 0; i < wick_call_tree_get_profile (self->tree)->n_functions; i++)
    {
      wick_runs_observe_self (self->runs, i, self->observations);
      n_tests += has_observed_weight (self);
      wick_runs_observe_total (self->runs, i, self->observations);
      n_tests += has_observed_weight (self);
    }
  return n_tests;
}

static void
add_functions (WickComparison *self, double threshold)
{
  const WickProfile *joined = wick_call_tree_get_profile (self->tree);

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
      };

      wick_runs_observe_total (self->runs, i, self->observations);
      if (!has_observed_weight (self))
        continue;
      row.total = judge_observed (self, self->as_shares, threshold);
      wick_runs_observe_self (self->runs, i, self->observations);
      row.self = judge_observed (self, self->as_shares, threshold);
      g_array_append_val (self->rows, row);
    }
}

static void
add_marker (WickComparison *self, const WickRunMarker *marker, double threshold)
{
  WickRunSpans sides = { .total_ratio = 1 + self->overall.growth };
  WickMoments spans[2] = { { 0 } };

  for (int side = 0; side < 2; side++)
    {
      sides.runs[side] = &g_array_index (marker->runs[side], WickMoments, 0);
      sides.n_runs[side] = marker->runs[side]->len;
      sides.period_ns[side] = self->profiles[side]->period_ns;
      for (guint i = 0; i < sides.n_runs[side]; i++)
        wick_moments_merge (&spans[side], &sides.runs[side][i]);
    }

  const WickMoments *before = &spans[WICK_BEFORE], *after = &spans[WICK_AFTER];
  double n_in_run = before->n / self->n_runs[WICK_BEFORE];
  /* Spans that mostly wait can outlast all the CPU time of a profile. */
  double whole_ns = fmax ((double) self->overall.before_weight, before->mean * n_in_run);
  WickDeltaRow row = {
    .kind = WICK_DELTA_MARKER,
    .name = marker->name,
    .short_name = marker->name,
    .function = WICK_NONE,
    .total = { .before_weight = (guint64) round (before->mean),
               .after_weight = (guint64) round (after->mean),
               .growth = (after->mean - before->mean) * n_in_run / whole_ns,
               .score = wick_score_run_spans (&sides, 0),
               .is_speed = TRUE },
    .n_before = (guint32) before->n,
    .n_after = (guint32) after->n,
  };

  row.total.beyond_noise = fabs (row.total.score) > threshold;
  if (row.total.beyond_noise)
    row.total.clear_score = wick_score_run_spans (&sides, self->run_noise);
  g_array_append_val (self->rows, row);
}

const WickDelta *
wick_delta_row_get_main (const WickDeltaRow *row)
{
  return row->self.beyond_noise && (row->self.is_clear || !row->total.is_clear) ? &row->self
                                                                                : &row->total;
}

/* Where the time went comes before the callers that merely pass it on. Among those, the clearest
 * change is in the narrowest caller. */
static int
rank_row (const WickDeltaRow *row, double *weight)
{
  const WickDelta *change = wick_delta_row_get_main (row);
  int direction = change->growth > 0 ? 0 : 1;

  *weight = fabs (change->growth);
  if (change == &row->self)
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
judge_clearness (WickComparison *self, WickDelta *change)
{
  change->is_clear = fabs (change->clear_score) > self->clear_threshold;
}

/* Only the changes beyond noise are tested against the allowance, so only they share the level. */
static void
judge_rows (WickComparison *self)
{
  WickDeltaRow *rows = (WickDeltaRow *) (gpointer) self->rows->data;
  gsize n_tests = self->overall.beyond_noise;

  for (guint i = 0; i < self->rows->len; i++)
    n_tests += rows[i].self.beyond_noise + rows[i].total.beyond_noise;
  self->clear_threshold = wick_noise_threshold (n_tests);
  judge_clearness (self, &self->overall);
  for (guint i = 0; i < self->rows->len; i++)
    {
      judge_clearness (self, &rows[i].self);
      judge_clearness (self, &rows[i].total);
      self->n_beyond_noise += wick_delta_row_get_main (&rows[i])->beyond_noise;
    }
}

/* The lengths of spans belong beside the recorded time, but not beside a part of it or bytes. */
static gboolean
compares_markers (WickComparison *self)
{
  for (int side = 0; side < 2; side++)
    {
      const WickProfile *profile = self->profiles[side];

      if (!wick_measure_is_time (profile->measure)
          || wick_profile_get_measure_index (profile) != profile->default_measure)
        return FALSE;
    }
  return !self->as_shares;
}

static void
add_rows (WickComparison *self)
{
  g_autoptr (GPtrArray) markers =
      !compares_markers (self) ? g_ptr_array_new ()
                               : wick_list_run_markers (self->analyses, self->n_runs[WICK_BEFORE]);
  double threshold = wick_noise_threshold (1 + count_function_tests (self) + markers->len);

  wick_runs_observe_node (self->runs, WICK_ROOT_NODE, self->observations);
  self->overall = judge_observed (self, FALSE, threshold);
  add_functions (self, threshold);
  for (guint i = 0; i < markers->len; i++)
    add_marker (self, markers->pdata[i], threshold);
  judge_rows (self);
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

      wick_runs_observe_node (self->runs, node, self->observations);

      double size = fabs (find_change (self, self->as_shares).growth);
      if (self->function_nodes[function] == WICK_ROOT_NODE || size > largest[function])
        {
          self->function_nodes[function] = node;
          largest[function] = size;
        }
    }
}

/* The two sides of a differential file are two runs. */
static gboolean
is_one_profile (WickComparison *self)
{
  if (wick_profile_has_sides (self->profiles[WICK_BEFORE]))
    return FALSE;
  for (guint i = 0; i < self->analyses->len; i++)
    if (!wick_profile_has_same_rows (wick_analysis_get_profile (self->analyses->pdata[i]),
                                     self->profiles[WICK_BEFORE]))
      return FALSE;
  return TRUE;
}

/* The end of a profile cuts two of its parts unequally only if just one of them reaches it. */
static gboolean
loses_more_of_profile (WickAnalysis *part, WickAnalysis *other)
{
  gint64 to_ns = wick_analysis_get_filter (part)->to_ns;

  return to_ns > wick_analysis_get_profile (part)->duration_ns
         && to_ns > wick_analysis_get_filter (other)->to_ns;
}

static void
find_unfinished_runs (WickComparison *self, WickComparedSide side, GPtrArray *runs,
                      GPtrArray *others)
{
  for (guint i = 0; i < runs->len; i++)
    {
      WickUnfinishedRun run = { side, i, NULL };

      if (!is_one_profile (self) || loses_more_of_profile (runs->pdata[i], others->pdata[0]))
        run.reason = wick_explain_unfinished_run (runs->pdata[i], others);
      if (run.reason == NULL)
        continue;
      g_array_append_val (self->unfinished, run);
      self->has_unfinished[side] = TRUE;
    }
}

gboolean
wick_comparison_check_alike (WickAnalysis *run, WickAnalysis *other, GError **error)
{
  const WickMeasure *a = wick_analysis_get_profile (run)->measure;
  const WickMeasure *b = wick_analysis_get_profile (other)->measure;

  if (wick_measure_equal (a, b))
    return TRUE;
  g_set_error (
      error, WICK_ERROR, WICK_ERROR_FAILED,
      _ ("The runs of one side must all measure the same, but one has “%s” and another “%s”."),
      a->name, b->name);
  return FALSE;
}

/* Two kinds of time can be compared, and so can time with a count of samples. */
static gboolean
check_comparable (const WickMeasure *before, const WickMeasure *after, GError **error)
{
  if (wick_measure_equal (before, after)
      || (wick_measure_grows_with_time (before) && wick_measure_grows_with_time (after)))
    return TRUE;
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
               _ ("“%s” before cannot be compared with “%s” after. Choose a measure that both "
                  "sides have."),
               before->name, after->name);
  return FALSE;
}

static gboolean
add_side (WickComparison *self, WickComparedSide side, GPtrArray *runs, gboolean as_shares,
          GError **error)
{
  gboolean has_samples = FALSE;

  self->profiles[side] = wick_analysis_get_profile (runs->pdata[0]);
  self->n_runs[side] = runs->len;
  for (guint i = 0; i < runs->len; i++)
    {
      if (!wick_comparison_check_alike (runs->pdata[0], runs->pdata[i], error))
        return FALSE;
      self->has_sampling_noise |=
          wick_measure_has_margins (wick_analysis_get_profile (runs->pdata[i])->measure);
      has_samples |= wick_analysis_get_total (runs->pdata[i]).weight > 0
                     || (!as_shares && wick_run_may_be_empty (runs->pdata[i]));
      g_ptr_array_add (self->analyses, g_object_ref (runs->pdata[i]));
    }
  if (!has_samples)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_EMPTY,
                         side == WICK_BEFORE ? _ ("The side before has no samples to compare.")
                                             : _ ("The side after has no samples to compare."));
  return has_samples;
}

WickComparison *
wick_comparison_new (GPtrArray *before, GPtrArray *after, const WickComparisonOptions *options,
                     GError **error)
{
  g_return_val_if_fail (before->len > 0 && after->len > 0, NULL);

  g_autoptr (WickComparison) self = g_object_new (WICK_TYPE_COMPARISON, NULL);
  if (!add_side (self, WICK_BEFORE, before, options->as_shares, error)
      || !add_side (self, WICK_AFTER, after, options->as_shares, error))
    return NULL;
  if (!check_comparable (self->profiles[WICK_BEFORE]->measure, self->profiles[WICK_AFTER]->measure,
                         error))
    return NULL;
  self->runs = wick_runs_new (self->analyses, error);
  if (self->runs == NULL)
    return NULL;

  self->tree = wick_runs_get_tree (self->runs);
  self->observations = g_new (WickObservation, self->analyses->len);
  self->as_shares =
      options->as_shares
      || self->profiles[WICK_BEFORE]->measure->unit != self->profiles[WICK_AFTER]->measure->unit;
  if (!is_one_profile (self) && wick_measure_grows_with_time (self->profiles[WICK_AFTER]->measure))
    self->run_noise = options->run_noise;
  self->node_threshold = wick_noise_threshold (wick_call_tree_get_profile (self->tree)->n_stacks);
  if (!options->allow_unfinished)
    {
      find_unfinished_runs (self, WICK_BEFORE, before, after);
      find_unfinished_runs (self, WICK_AFTER, after, before);
    }
  add_rows (self);
  choose_nodes (self);
  return g_steal_pointer (&self);
}

WickDelta
wick_comparison_get_node (WickComparison *self, guint32 node)
{
  wick_runs_observe_node (self->runs, node, self->observations);

  WickDelta change = judge_observed (self, self->as_shares, self->node_threshold);
  judge_clearness (self, &change);
  return change;
}

guint32
wick_comparison_find_node (WickComparison *self, guint32 function)
{
  return function != WICK_NONE ? self->function_nodes[function] : WICK_NONE;
}

const WickDelta *
wick_delta_row_find_excess (const WickDeltaRow *row, double share)
{
  if (row->self.is_clear && row->self.growth > share)
    return &row->self;
  return row->total.is_clear && row->total.growth > share ? &row->total : NULL;
}
