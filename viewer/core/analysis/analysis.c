#include "core/analysis/analysis.h"

#include "core/profile/copy.h"

/* A thread gets the perf clock only once it has run for a while. With fewer stacks than this, a
 * recording without that clock was merely short. */
#define MANY_TIMER_STACKS 30
/* Ticks that miss more than this part of the CPU time have not missed it by chance. */
#define MAX_MISSED_SHARE 0.1

G_DEFINE_FINAL_TYPE (WickAnalysis, wick_analysis, G_TYPE_OBJECT)

static void
wick_analysis_finalize (GObject *object)
{
  WickAnalysis *self = WICK_ANALYSIS (object);

  wick_forest_unref (self->forest);
  wick_selection_unref (self->selection);
  wick_filter_free (self->filter);
  g_object_unref (self->profile);
  g_free (self->running_sums);
  g_clear_pointer (&self->functions, g_array_unref);
  G_OBJECT_CLASS (wick_analysis_parent_class)->finalize (object);
}

static void
wick_analysis_class_init (WickAnalysisClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_analysis_finalize;
}

static void
wick_analysis_init (WickAnalysis *self)
{
}

/* Takes all but the profile. */
static WickAnalysis *
assemble (WickProfile *profile, WickFilter *filter, WickSelection *selection, WickForest *forest)
{
  WickAnalysis *self = g_object_new (WICK_TYPE_ANALYSIS, NULL);
  WickAmount total = { 0 };

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    if (forest->tip_leaf[tip] != WICK_NONE)
      wick_amount_add (&total, selection->amounts[tip]);
  self->profile = g_object_ref (profile);
  self->filter = filter;
  self->selection = selection;
  self->forest = forest;
  self->total = total;
  return self;
}

WickAnalysis *
wick_analysis_new (WickProfile *profile, const WickFilter *filter, WickAnalysis *previous)
{
  WickFilter *own = filter != NULL ? wick_filter_copy (filter) : wick_filter_new ();
  gboolean has_same_rows =
      previous != NULL && wick_profile_has_same_rows (previous->profile, profile);
  gboolean has_same_amounts = has_same_rows && previous->profile->measure == profile->measure;

  return assemble (
      profile, own,
      has_same_amounts && wick_filter_same_samples (own, previous->filter)
          ? g_atomic_rc_box_acquire (previous->selection)
          : wick_selection_new (profile, own, has_same_amounts ? previous->selection : NULL),
      has_same_rows && wick_filter_same_shape (own, previous->filter)
          ? g_atomic_rc_box_acquire (previous->forest)
          : wick_forest_new (profile, own, has_same_rows ? previous->forest : NULL));
}

WickAnalysis *
wick_analysis_with_measure (WickAnalysis *analysis, guint32 measure)
{
  g_autoptr (WickProfile) profile = wick_profile_with_measure (analysis->profile, measure);

  return profile == analysis->profile ? g_object_ref (analysis)
                                      : wick_analysis_new (profile, analysis->filter, analysis);
}

WickAnalysis *
wick_analysis_new_focused (WickAnalysis *analysis, guint32 function)
{
  return assemble (analysis->profile, wick_filter_copy (analysis->filter),
                   g_atomic_rc_box_acquire (analysis->selection),
                   wick_forest_new_focused (analysis->forest, analysis->profile, function));
}

WickProfile *
wick_analysis_get_profile (WickAnalysis *analysis)
{
  return analysis->profile;
}

const WickFilter *
wick_analysis_get_filter (WickAnalysis *analysis)
{
  return analysis->filter;
}

WickAmount
wick_analysis_get_total (WickAnalysis *analysis)
{
  return analysis->total;
}

WickAmount
wick_analysis_get_sample_amount (WickAnalysis *analysis, guint32 sample)
{
  const WickProfile *profile = analysis->profile;
  guint n_parts;
  const WickWaitPart *parts =
      wick_find_wait_parts (analysis->selection->wait_parts, sample, &n_parts);
  WickAmount sum = { 0 };

  if (n_parts == 0 && wick_selection_has_time_of (analysis->selection, sample))
    sum = profile->sample_kinds[profile->sample_kind[sample]].amount;
  for (guint i = 0; i < n_parts; i++)
    wick_amount_add (&sum, parts[i].amount);
  return sum.weight > 0 && analysis->forest->tip_leaf[profile->sample_tip[sample]] != WICK_NONE
             ? sum
             : (WickAmount){ 0 };
}

gboolean
wick_analysis_has_sample (WickAnalysis *analysis, guint32 sample)
{
  return wick_analysis_get_sample_amount (analysis, sample).weight > 0;
}

gboolean
wick_analysis_passes_sample (WickAnalysis *analysis, guint32 sample)
{
  return wick_selection_has_time_of (analysis->selection, sample)
         && analysis->forest->tip_leaf[analysis->profile->sample_tip[sample]] != WICK_NONE;
}

void
wick_analysis_list_sample_parts (WickAnalysis *analysis, guint32 sample, GArray *parts)
{
  const WickWaitPart *cut;
  WickSample row;
  guint n_cut;

  g_array_set_size (parts, 0);
  if (!wick_analysis_has_sample (analysis, sample))
    return;
  row = wick_profile_get_sample (analysis->profile, sample);
  cut = wick_find_wait_parts (analysis->selection->wait_parts, sample, &n_cut);
  if (n_cut == 0)
    g_array_append_val (parts, row);
  for (guint i = 0; i < n_cut; i++)
    {
      row.time_ns = cut[i].end_ns;
      row.amount = cut[i].amount;
      if (row.amount.weight > 0)
        g_array_append_val (parts, row);
    }
}

WickAmount *
wick_analysis_sum_kinds (WickAnalysis *analysis, guint32 function)
{
  const WickProfile *profile = analysis->profile;
  g_autofree guint8 *marked = function != WICK_NONE
                                  ? wick_forest_mark_function (analysis->forest, profile, function)
                                  : NULL;
  g_autofree guint8 *tips = wick_column_new (guint8, profile->n_tips);

  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      guint32 leaf = analysis->forest->tip_leaf[tip];

      tips[tip] = leaf != WICK_NONE && (marked == NULL || marked[leaf]);
    }
  return wick_selection_sum_kinds (analysis->selection, profile, tips);
}

WickStackMap
wick_analysis_get_stacks (WickAnalysis *analysis)
{
  return (WickStackMap){ analysis->forest->tip_leaf, analysis->forest->parent };
}

const WickAmount *
wick_analysis_get_tip_amounts (WickAnalysis *analysis)
{
  return analysis->selection->amounts;
}

const WickAmount *
wick_analysis_get_running_sums (WickAnalysis *analysis)
{
  if (g_once_init_enter (&analysis->running_sums))
    {
      const WickShape *shape = wick_forest_get_shape (analysis->forest, analysis->profile);
      guint32 n_tips = shape->tips.start[shape->n_nodes];
      WickAmount *sums = wick_column_new (WickAmount, n_tips + 1);
      WickAmount sum = sums[0] = (WickAmount){ 0 };

      for (guint32 i = 0; i < n_tips; i++)
        {
          wick_amount_add (&sum, analysis->selection->amounts[shape->tips.rows[i]]);
          sums[i + 1] = sum;
        }
      g_once_init_leave (&analysis->running_sums, sums);
    }
  return analysis->running_sums;
}

WickAmount
wick_analysis_sum_with (WickAnalysis *analysis, const guint8 *functions)
{
  g_autofree guint8 *marked = wick_forest_mark (analysis->forest, analysis->profile, functions);
  const guint32 *tip_leaf = analysis->forest->tip_leaf;
  WickAmount sum = { 0 };

  for (guint32 tip = 0; tip < analysis->profile->n_tips; tip++)
    if (tip_leaf[tip] != WICK_NONE && marked[tip_leaf[tip]])
      wick_amount_add (&sum, analysis->selection->amounts[tip]);
  return sum;
}

static void
list_parts (gpointer analyses, guint32 measure, guint32 sample, GArray *parts)
{
  wick_analysis_list_sample_parts (((GPtrArray *) analyses)->pdata[measure], sample, parts);
}

WickProfile *
wick_analysis_to_profile (WickAnalysis *analysis)
{
  g_autoptr (GPtrArray) analyses = g_ptr_array_new_with_free_func (g_object_unref);
  WickSubset subset = {
    .list_parts = list_parts,
    .data = analyses,
    .threads = analysis->selection->threads,
    .from_ns = analysis->filter->from_ns,
    .to_ns = analysis->filter->to_ns,
    .leaf = analysis->forest->leaf,
    .parent = analysis->forest->parent,
  };

  if (wick_filter_is_empty (analysis->filter))
    return g_object_ref (analysis->profile);
  for (guint32 i = 0; i < analysis->profile->n_measures; i++)
    g_ptr_array_add (analyses, wick_analysis_with_measure (analysis, i));
  return wick_profile_copy_subset (analysis->profile, &subset);
}

gboolean
wick_has_timers_alone (const WickProfile *profile)
{
  return profile->status.n_timer_stacks >= MANY_TIMER_STACKS
         && profile->measure->noise == WICK_NOISE_STACKS
         && (profile->taken_on_cpu.weight > 0
             || g_str_equal (profile->measure->name, WICK_MEASURE_BLOCKING));
}

gboolean
wick_margins_are_lower_bounds (const WickProfile *profile)
{
  return wick_has_timers_alone (profile)
         || (double) profile->measure->missed > MAX_MISSED_SHARE * (double) profile->total.weight;
}
