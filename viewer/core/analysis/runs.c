/* Time on the CPU is sampled, so its error grows with its length. A wait is seen from its start to
 * its end, so only those two moments are uncertain, however long it lasts and however few samples
 * hold it. Each run is therefore kept as two parts: its sampled time, and its waits, for which
 * `n_taken` counts the separate waits. */
#include "core/analysis/runs.h"

#include "core/analysis/functions.h"
#include "core/analysis/sides.h"
#include "core/util/columns.h"

#include <math.h>

/* A wait's first sample shows how often the recorder looked. A heavier one holds several looks. */
#define MAX_LOOK_INTERVAL_NS 20e6
/* Keeps the sums over runs far from overflow. */
#define MAX_EQUIVALENT_STACKS 1e12

typedef struct
{
  WickCallTree *tree; /* NULL for the waits of a run without any */
  WickFunctionRow *functions;
} Part;

typedef struct
{
  Part sampled, waits;
  double noise_step; /* of the measure; 0 unless it has WICK_NOISE_STEPS */
  gboolean samples_blocks;
  double wait_variance; /* of the length of one wait, in ns² */
  WickAmount whole;
} Run;

struct _WickRuns
{
  WickCallTree *tree;
  guint n_runs;
  Run *runs;
};

/* Moves the waits from `sampled` to `waits`, which have an amount for each tip. Returns the mean
 * variance of a wait's length. */
static double
separate_waits (WickAnalysis *analysis, WickAmount *sampled, WickAmount *waits)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autofree guint32 *waiting_tips = wick_column_new_unset (profile->n_threads);
  double period_ns = (double) profile->period_ns;
  WickMoments variances = { 0 };

  for (guint32 i = 0; i < profile->n_samples; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, i);
      /* A range may hold only a part of the sample. */
      WickAmount part =
          sample.off_cpu ? wick_analysis_get_sample_amount (analysis, i) : (WickAmount){ 0 };
      guint32 tip = part.weight > 0 ? profile->sample_tip[i] : WICK_NONE;
      gboolean is_new_wait = tip != waiting_tips[sample.thread];

      if (tip != WICK_NONE
          || !(wick_profile_sample_is_blocking (profile, i)
               || wick_profile_sample_is_allocation (profile, i)))
        waiting_tips[sample.thread] = tip;
      if (tip == WICK_NONE)
        continue;

      sampled[tip].weight -= part.weight;
      sampled[tip].n_taken -= part.n_taken;
      wick_amount_add (&waits[tip], (WickAmount){ part.weight, is_new_wait });
      if (is_new_wait)
        wick_moments_add (
            &variances,
            pow (fmax (fmin ((double) sample.amount.weight, MAX_LOOK_INTERVAL_NS), period_ns), 2));
    }
  return variances.mean;
}

static WickAmount
combine (const Run *run, WickAmount sampled, WickAmount waits)
{
  if (run->noise_step > 0 && sampled.weight > 0)
    sampled.n_taken = (guint64) fmin (fmax (round ((double) sampled.weight / run->noise_step), 1),
                                      MAX_EQUIVALENT_STACKS);
  if (waits.weight == 0)
    return sampled;

  double variance = pow ((double) sampled.weight, 2) / (double) MAX (sampled.n_taken, 1)
                    + (double) MAX (waits.n_taken, 1) * run->wait_variance;
  guint64 ns = sampled.weight + waits.weight;
  return (WickAmount){ ns, (guint64) fmin (fmax (pow ((double) ns, 2) / variance, 1),
                                           MAX_EQUIVALENT_STACKS) };
}

static WickAmount
get_node (const Part *part, guint32 node)
{
  return part->tree != NULL ? wick_call_tree_get_total (part->tree, node) : (WickAmount){ 0 };
}

static WickFunctionRow
get_function (const Part *part, guint32 function)
{
  return part->tree != NULL ? part->functions[function] : (WickFunctionRow){ 0 };
}

static Part
view_part (WickAnalysis *all, guint32 side)
{
  WickProfile *joined = wick_analysis_get_profile (all);
  g_autoptr (WickAnalysis) view = wick_sides_view (joined, side, side, all);
  g_autoptr (GArray) list = wick_list_functions (view);
  Part part = { wick_call_tree_new (view),
                wick_column_new0 (WickFunctionRow, joined->n_functions) };

  for (guint i = 0; i < list->len; i++)
    part.functions[g_array_index (list, WickFunctionRow, i).function] =
        g_array_index (list, WickFunctionRow, i);
  return part;
}

/* Without times, nothing shows which samples belong to one wait. */
static gboolean
has_waits (WickAnalysis *analysis)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);

  return profile->off_cpu_ns > 0 && profile->has_times;
}

/* Joins the sampled part of each run, followed by its waits if it has any. */
static WickProfile *
join_parts (WickRuns *self, GPtrArray *analyses, GError **error)
{
  g_autoptr (GArray) sides = g_array_new (FALSE, FALSE, sizeof (WickSide));
  g_autoptr (GPtrArray) columns = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < analyses->len; i++)
    {
      WickAnalysis *analysis = analyses->pdata[i];
      const WickAmount *amounts = wick_analysis_get_tip_amounts (analysis);
      guint32 n_tips = wick_analysis_get_profile (analysis)->n_tips;

      if (!has_waits (analysis))
        {
          g_array_append_vals (sides, &(WickSide){ analysis, amounts }, 1);
          continue;
        }

      WickAmount *sampled = g_memdup2 (amounts, n_tips * sizeof *amounts);
      WickAmount *waits = wick_column_new0 (WickAmount, n_tips);
      g_ptr_array_add (columns, sampled);
      g_ptr_array_add (columns, waits);
      self->runs[i].wait_variance = separate_waits (analysis, sampled, waits);
      g_array_append_vals (sides, (WickSide[]){ { analysis, sampled }, { analysis, waits } }, 2);
    }
  return wick_sides_join (&g_array_index (sides, WickSide, 0), sides->len, error);
}

gboolean
wick_run_may_be_empty (WickAnalysis *run)
{
  const WickProfile *profile = wick_analysis_get_profile (run);

  return wick_profile_measures_live_blocks (profile) && profile->measure->noise_step >= 1
         && wick_analysis_get_filter (run)->from_ns < profile->duration_ns;
}

WickRuns *
wick_runs_new (GPtrArray *analyses, GError **error)
{
  WickRuns *self = g_new0 (WickRuns, 1);

  self->n_runs = analyses->len;
  self->runs = g_new0 (Run, self->n_runs);

  g_autoptr (WickProfile) joined = join_parts (self, analyses, error);
  if (joined == NULL)
    {
      wick_runs_free (self);
      return NULL;
    }

  g_autoptr (WickAnalysis) all = wick_analysis_new (joined, NULL, NULL);
  self->tree = wick_call_tree_new (all);
  for (guint i = 0, side = 0; i < self->n_runs; i++)
    {
      Run *run = &self->runs[i];
      const WickMeasure *measure = wick_analysis_get_profile (analyses->pdata[i])->measure;

      run->noise_step = measure->noise == WICK_NOISE_STEPS ? measure->noise_step : 0;
      run->samples_blocks = wick_measure_samples_blocks (measure);
      run->sampled = view_part (all, side++);
      if (has_waits (analyses->pdata[i]))
        run->waits = view_part (all, side++);
      run->whole = combine (run, get_node (&run->sampled, WICK_ROOT_NODE),
                            get_node (&run->waits, WICK_ROOT_NODE));
      if (run->whole.weight == 0 && wick_run_may_be_empty (analyses->pdata[i]))
        run->whole = (WickAmount){ (guint64) fmin (measure->noise_step, G_MAXUINT32), 1 };
    }
  return self;
}

static void
clear_part (Part *part)
{
  g_clear_object (&part->tree);
  g_free (part->functions);
}

void
wick_runs_free (WickRuns *self)
{
  for (guint i = 0; i < self->n_runs; i++)
    {
      clear_part (&self->runs[i].sampled);
      clear_part (&self->runs[i].waits);
    }
  g_clear_object (&self->tree);
  g_free (self->runs);
  g_free (self);
}

WickCallTree *
wick_runs_get_tree (WickRuns *self)
{
  return self->tree;
}

static WickObservation
observe (const Run *run, WickAmount sampled, WickAmount waits)
{
  return (WickObservation){ combine (run, sampled, waits), run->whole,
                            run->samples_blocks ? run->noise_step : 0, sampled.n_taken };
}

void
wick_runs_observe_self (WickRuns *self, guint32 function, WickObservation *observations)
{
  for (const Run *run = self->runs; run < self->runs + self->n_runs; run++)
    *observations++ = observe (run, get_function (&run->sampled, function).self,
                               get_function (&run->waits, function).self);
}

void
wick_runs_observe_total (WickRuns *self, guint32 function, WickObservation *observations)
{
  for (const Run *run = self->runs; run < self->runs + self->n_runs; run++)
    *observations++ = observe (run, get_function (&run->sampled, function).total,
                               get_function (&run->waits, function).total);
}

void
wick_runs_observe_node (WickRuns *self, guint32 node, WickObservation *observations)
{
  for (const Run *run = self->runs; run < self->runs + self->n_runs; run++)
    *observations++ = observe (run, get_node (&run->sampled, node), get_node (&run->waits, node));
}
