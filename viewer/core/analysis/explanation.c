#include "config.h"

#include "core/analysis/explanation.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/lookup.h"
#include "core/analysis/marker-stats.h"
#include "core/analysis/noise.h"
#include "core/analysis/sides.h"
#include "core/analysis/summed-spans.h"
#include "core/util/columns.h"
#include "core/util/error.h"
#include "core/util/text.h"

#define MIN_SPANS 3
#define OUTLIER_TIMES_MEDIAN 1.5
/* Smaller causes are not listed. */
#define MIN_SHARE 0.01
#define MIN_SHARE_WITHIN_NOISE 0.05
#define MIN_SHARE_OF_WAIT 0.1
#define MAX_DESCRIBED_WAITS 3
/* A thread that waits more than this for each unit of CPU time is blocked, not just preempted. */
#define MAX_PREEMPTION 20

/* What happened inside some spans. Times are means for one span. */
typedef struct
{
  double duration_ns;
  double sampled_ns;
  WickWaitTimes waits;
  gboolean lacks_states; /* some of the spans are of a process that has none */
} Group;

static gint64
get_duration (gconstpointer marker)
{
  return ((const WickMarker *) marker)->end_ns - ((const WickMarker *) marker)->start_ns;
}

/* One span, or a class of summed ones. In the order of length, the spans have ranks from 0. */
typedef struct
{
  const WickMarker *marker; /* NULL for summed spans */
  gint64 duration_ns;
  guint32 count;
  guint32 first_rank;
} Spans;

static int
compare_durations (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const Spans *) a)->duration_ns, ((const Spans *) b)->duration_ns);
}

/* Returns Spans, shortest first. The last one always has a marker. */
static GArray *
list_spans (WickAnalysis *analysis, guint32 name, guint32 *n_spans)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  const WickFilter *filter = wick_analysis_get_filter (analysis);
  g_autoptr (GArray) markers = wick_list_markers (profile, filter);
  g_autoptr (GArray) summed = wick_list_summed_spans (profile, filter);
  GArray *spans = g_array_new (FALSE, FALSE, sizeof (Spans));
  gint64 longest_ns = -1;

  for (guint i = 0; i < markers->len; i++)
    {
      const WickMarker *marker = &profile->markers[g_array_index (markers, guint32, i)];

      if (marker->name == name && marker->kind == WICK_MARKER_SPAN
          && marker->start_ns >= filter->from_ns && marker->end_ns <= filter->to_ns)
        {
          g_array_append_vals (spans, &(Spans){ marker, get_duration (marker), .count = 1 }, 1);
          longest_ns = MAX (longest_ns, get_duration (marker));
        }
    }
  for (guint i = 0; i < summed->len; i++)
    {
      const WickSpanClass *class = &g_array_index (summed, WickSpanClass, i);
      Spans row = { NULL, wick_span_class_get_mean_ns (class), .count = class->count };

      /* A summed span has no sample, so nothing could explain one that is longer than all others.
       */
      if (class->name == name && row.duration_ns < longest_ns)
        g_array_append_val (spans, row);
    }
  g_array_sort (spans, compare_durations);
  *n_spans = 0;
  for (guint i = 0; i < spans->len; i++)
    {
      g_array_index (spans, Spans, i).first_rank = *n_spans;
      *n_spans += g_array_index (spans, Spans, i).count;
    }
  return spans;
}

static const Spans *
find_rank (const GArray *spans, guint32 rank)
{
  const Spans *low = &g_array_index (spans, Spans, 0);

  for (guint n = spans->len; n > 1; n -= n / 2)
    if (low[n / 2].first_rank <= rank)
      low += n / 2;
  return low;
}

static guint
get_slow_side (const WickSample *sample)
{
  if (sample->state == WICK_SAMPLE_STATE_BLOCKED)
    return WICK_SIDE_SLOW_BLOCKED;
  if (sample->state == WICK_SAMPLE_STATE_QUEUED)
    return WICK_SIDE_SLOW_QUEUED;
  return sample->off_cpu ? WICK_SIDE_SLOW_OFF_CPU : WICK_SIDE_SLOW_ON_CPU;
}

/* Adds to the sums in `group`, and to `by_side`, which has an amount for each side and tip. */
static void
add_span (WickAnalysis *analysis, const WickMarker *span, gboolean is_slow, Group *group,
          WickAmount *by_side)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  const guint32 *tip_leaf = wick_analysis_get_stacks (analysis).tip_leaf;
  guint32 n_samples, end = wick_find_thread_samples_end (profile, span->thread, span->end_ns);
  const guint32 *samples = wick_profile_get_thread_samples (profile, span->thread, &n_samples);

  group->lacks_states |= !profile->processes[profile->threads[span->thread].process].has_states;
  for (guint32 at = wick_find_thread_sample (profile, span->thread, span->start_ns); at < end; at++)
    {
      WickSample sample = wick_profile_get_sample (profile, samples[at]);
      guint64 ns = wick_sample_get_weight_within (&sample, span->start_ns, span->end_ns);
      guint32 tip = profile->sample_tip[samples[at]];
      gsize side = is_slow ? get_slow_side (&sample) : WICK_SIDE_TYPICAL;

      if (ns == 0)
        continue;
      /* A wait is measured, not sampled: it is as sure as that many periods. */
      if (wick_sample_lasts (&sample))
        sample.amount = (WickAmount){ ns, MAX (ns / profile->period_ns, 1) };
      wick_amount_add (&by_side[side * profile->n_tips + tip], sample.amount);
      group->sampled_ns += (double) ns;
      if (tip_leaf[tip] != WICK_NONE && sample.state == WICK_SAMPLE_STATE_BLOCKED)
        group->waits.blocked_ns += (double) ns;
      if (tip_leaf[tip] != WICK_NONE && sample.state == WICK_SAMPLE_STATE_QUEUED)
        group->waits.queued_ns += (double) ns;
    }
}

static Group
add_spans (WickAnalysis *analysis, const GArray *spans, guint32 first_rank, guint32 n_spans,
           gboolean are_slow, WickAmount *by_side, GPtrArray *markers)
{
  Group group = { 0 };
  const Spans *row = find_rank (spans, first_rank);

  for (guint32 rank = first_rank, end = first_rank + n_spans; rank < end; row++)
    {
      guint32 count = MIN (row->first_rank + row->count, end) - rank;

      group.duration_ns += (double) row->duration_ns * count;
      if (row->marker != NULL)
        {
          add_span (analysis, row->marker, are_slow, &group, by_side);
          g_ptr_array_add (markers, (gpointer) row->marker);
        }
      rank += count;
    }
  group.duration_ns /= n_spans;
  group.sampled_ns /= n_spans;
  group.waits.blocked_ns /= n_spans;
  group.waits.queued_ns /= n_spans;
  return group;
}

/* With the CPU clock, the time in a span that no sample covers was spent off the CPU. Each span
 * can gain or lose a stack at its edges. On a busy machine a thread waits in proportion to its
 * work, and that much of the waiting is a consequence of the other causes. */
static void
blame_waiting (WickExplanation *self, const WickProfile *profile, Group typical, Group slow)
{
  WickAmount taken = profile->taken_on_cpu;
  double ns_per_stack = taken.n_taken > 0 ? (double) taken.weight / (double) taken.n_taken
                                          : (double) profile->period_ns;
  double noise_ns = ns_per_stack * sqrt (1.0 / self->n_typical + 1.0 / self->n_slow);
  WickCause cause = { .typical_ns = fmax (typical.duration_ns - typical.sampled_ns, 0),
                      .slow_ns = fmax (slow.duration_ns - slow.sampled_ns, 0) };

  cause.off_cpu_ns = cause.slow_ns;
  if (cause.typical_ns < MAX_PREEMPTION * typical.sampled_ns
      && slow.sampled_ns > typical.sampled_ns)
    cause.in_step_ns = fmin (cause.typical_ns * (slow.sampled_ns / typical.sampled_ns - 1),
                             cause.slow_ns - cause.typical_ns);
  cause.beyond_noise = cause.slow_ns - cause.typical_ns > noise_ns * wick_noise_threshold (1);
  g_array_append_val (self->causes, cause);
}

static double
get_own_extra (const WickCause *cause)
{
  return cause->slow_ns - cause->typical_ns - cause->in_step_ns;
}

static int
compare_causes (gconstpointer a_data, gconstpointer b_data)
{
  const WickCause *a = a_data, *b = b_data;

  if (a->beyond_noise != b->beyond_noise)
    return b->beyond_noise - a->beyond_noise;
  return WICK_COMPARE (get_own_extra (b), get_own_extra (a));
}

static void
rank_causes (WickExplanation *self)
{
  double extra_ns = self->slow_ns - self->typical_ns;

  for (guint i = self->causes->len; i-- > 0;)
    {
      WickCause *cause = &g_array_index (self->causes, WickCause, i);

      /* It would be above 1 if the slow spans also lack something that the typical ones have. */
      cause->share = extra_ns > 0 ? fmin ((cause->slow_ns - cause->typical_ns) / extra_ns, 1) : 0;
      if (cause->share < (cause->beyond_noise ? MIN_SHARE : MIN_SHARE_WITHIN_NOISE))
        g_array_remove_index_fast (self->causes, i);
    }
  g_array_sort (self->causes, compare_causes);
}

/* Takes the longest spans for as long as that makes their mean excess clearer, so that a few long
 * stalls are not diluted by many slight ones. One freak alone does not decide. */
static guint
count_slow_spans (const GArray *spans, guint32 n_spans, guint n_most, double median_ns)
{
  double excess_ns = 0, best = 0;
  guint n_best = 0;

  for (guint n = 1; n <= n_most; n++)
    {
      excess_ns += (double) find_rank (spans, n_spans - n)->duration_ns - median_ns;
      if (n <= MIN_SPANS || excess_ns / sqrt (n) > best)
        {
          best = excess_ns / sqrt (n);
          n_best = n;
        }
    }
  return n_best;
}

/* Slow spans are outliers, at most a tenth of all, or without any the slowest twentieth. Typical is
 * the middle half, without outliers. Returns the first typical span. */
static guint
choose_spans (WickExplanation *self, const GArray *spans, guint32 n)
{
  guint n_ordinary = n;
  const Spans *median = find_rank (spans, (n - 1) / 2);
  double median_ns = (double) median->duration_ns;

  for (const Spans *row = find_rank (spans, n - 1);
       (double) row->duration_ns > OUTLIER_TIMES_MEDIAN * median_ns; row--)
    n_ordinary = row->first_rank;
  self->n_spans = n;
  self->has_outliers = n_ordinary < n;
  self->n_slow = self->has_outliers
                     ? count_slow_spans (spans, n, MIN (n - n_ordinary, (n + 9) / 10), median_ns)
                     : (n + 19) / 20;
  self->n_typical = MIN (MIN (n - n / 4, n_ordinary), n - self->n_slow) - n / 4;
  return n / 4;
}

/* Makes one span the slow side, in place of the slowest ones. */
static Group
add_single_span (WickExplanation *self, WickAnalysis *analysis, guint32 marker, double typical_ns,
                 WickAmount *by_side)
{
  const WickMarker *span = &wick_analysis_get_profile (analysis)->markers[marker];
  Group group = { .duration_ns = (double) get_duration (span) };

  add_span (analysis, span, TRUE, &group, by_side);
  self->n_slow = 1;
  self->is_of_one_span = TRUE;
  self->has_outliers = group.duration_ns > OUTLIER_TIMES_MEDIAN * typical_ns;
  return group;
}

/* The stacks at the edges of a span also stand for time outside it, so by chance the samples can
 * add up to more than the spans lasted. This takes that much from the time on the CPU. */
static void
fit_into_slow_spans (Group *slow, guint n_spans, WickAmount *on_cpu, guint32 n_tips)
{
  double excess_ns = (slow->sampled_ns - slow->duration_ns) * n_spans, on_cpu_ns = 0;

  for (guint32 tip = 0; tip < n_tips; tip++)
    on_cpu_ns += (double) on_cpu[tip].weight;
  if (excess_ns <= 0 || excess_ns >= on_cpu_ns)
    return;
  for (guint32 tip = 0; tip < n_tips; tip++)
    on_cpu[tip].weight = (guint64) ((double) on_cpu[tip].weight * (1 - excess_ns / on_cpu_ns));
  slow->sampled_ns = slow->duration_ns;
}

/* `span` is the marker to explain, or WICK_NONE for the slowest spans. */
static WickExplanation *
explain (WickAnalysis *chosen, guint32 marker_name, guint32 span, GError **error)
{
  g_autoptr (WickAnalysis) analysis =
      wick_analysis_with_measure (chosen, wick_analysis_get_profile (chosen)->default_measure);
  WickProfile *profile = wick_analysis_get_profile (analysis);
  guint32 n_spans;
  g_autoptr (GArray) spans = list_spans (analysis, marker_name, &n_spans);

  if (n_spans < MIN_SPANS)
    {
      g_set_error (
          error, WICK_ERROR, WICK_ERROR_FAILED,
          ngettext ("“%s” has %u finished span here, and telling slow from typical takes %d.",
                    "“%s” has %u finished spans here, and telling slow from typical takes %d.",
                    n_spans),
          profile->marker_names[marker_name], n_spans, MIN_SPANS);
      return NULL;
    }

  WickExplanation *self = g_new0 (WickExplanation, 1);
  g_autofree WickAmount *by_side =
      wick_column_new0 (WickAmount, (gsize) WICK_N_SIDES * profile->n_tips);
  g_autoptr (GPtrArray) typical_markers = g_ptr_array_new ();
  g_autoptr (GPtrArray) slow_markers = g_ptr_array_new ();
  guint first_typical = choose_spans (self, spans, n_spans);
  Group typical =
      add_spans (analysis, spans, first_typical, self->n_typical, FALSE, by_side, typical_markers);
  Group slow = span != WICK_NONE
                   ? add_single_span (self, analysis, span, typical.duration_ns, by_side)
                   : add_spans (analysis, spans, n_spans - self->n_slow, self->n_slow, TRUE,
                                by_side, slow_markers);
  WickSide sides[WICK_N_SIDES];

  fit_into_slow_spans (&slow, self->n_slow,
                       by_side + (gsize) WICK_SIDE_SLOW_ON_CPU * profile->n_tips, profile->n_tips);
  for (gsize i = 0; i < WICK_N_SIDES; i++)
    sides[i] = (WickSide){ analysis, by_side + i * profile->n_tips };
  self->tells_waits_apart =
      profile->clock == WICK_CLOCK_WALL && !typical.lacks_states && !slow.lacks_states;
  self->typical_waits = typical.waits;
  self->slow_waits = slow.waits;
  self->slowest = span != WICK_NONE
                      ? span
                      : (guint32) (find_rank (spans, n_spans - 1)->marker - profile->markers);
  self->typical_ns = typical.duration_ns;
  self->slow_ns = slow.duration_ns;
  self->causes = g_array_new (FALSE, FALSE, sizeof (WickCause));
  if (span != WICK_NONE)
    g_ptr_array_add (slow_markers, (gpointer) &profile->markers[span]);
  self->profile = g_object_ref (profile);
  self->waits =
      wick_list_span_waits (analysis, typical_markers, self->n_typical, slow_markers, self->n_slow,
                            MIN_SHARE_OF_WAIT * (self->slow_ns - self->typical_ns));
  self->joined = wick_sides_join (sides, WICK_N_SIDES, error);
  if (self->joined == NULL)
    {
      wick_explanation_free (self);
      return NULL;
    }
  wick_blame_functions (self->joined, self->n_typical, self->n_slow, self->causes);
  if (profile->clock == WICK_CLOCK_CPU)
    blame_waiting (self, profile, typical, slow);
  rank_causes (self);
  return self;
}

WickExplanation *
wick_explanation_new (WickAnalysis *analysis, guint32 marker_name, GError **error)
{
  return explain (analysis, marker_name, WICK_NONE, error);
}

/* `thread` is WICK_NONE for all threads. */
static WickExplanation *
explain_among (WickAnalysis *analysis, guint32 span, guint32 thread, GError **error)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickFilter) filter = wick_filter_copy (wick_analysis_get_filter (analysis));
  g_autoptr (WickAnalysis) whole_run = NULL;

  filter->from_ns = G_MININT64;
  filter->to_ns = G_MAXINT64;
  g_array_append_vals (g_array_set_size (filter->threads, 0), &thread, thread != WICK_NONE);
  whole_run = wick_analysis_new (profile, filter, analysis);
  return explain (whole_run, profile->markers[span].name, span, error);
}

WickExplanation *
wick_explanation_new_for_span (WickAnalysis *analysis, guint32 span, GError **error)
{
  guint32 thread = wick_analysis_get_profile (analysis)->markers[span].thread;
  WickExplanation *self = explain_among (analysis, span, thread, NULL);

  return self != NULL ? self : explain_among (analysis, span, WICK_NONE, error);
}

void
wick_explanation_free (WickExplanation *self)
{
  g_clear_pointer (&self->causes, g_array_unref);
  g_clear_object (&self->joined);
  g_clear_pointer (&self->waits, g_array_unref);
  g_clear_object (&self->profile);
  g_free (self);
}

/* NULL if there is nothing to say. */
static char *
describe_waits (const WickExplanation *self)
{
  g_autofree char *slow_blocked = wick_format_duration (self->slow_waits.blocked_ns);
  g_autofree char *slow_queued = wick_format_duration (self->slow_waits.queued_ns);
  g_autofree char *typical_blocked = wick_format_duration (self->typical_waits.blocked_ns);
  g_autofree char *typical_queued = wick_format_duration (self->typical_waits.queued_ns);

  if (self->tells_waits_apart)
    return g_strdup_printf (_ ("A slow span is blocked for %s and waits for a CPU for %s; a "
                               "typical one, for %s and %s."),
                            slow_blocked, slow_queued, typical_blocked, typical_queued);
  for (guint i = 0; i < self->causes->len; i++)
    if (g_array_index (self->causes, WickCause, i).function == NULL)
      return g_strdup (
          _ ("Record with --wall to tell time blocked from time spent waiting for a CPU."));
  return NULL;
}

char *
wick_explanation_describe (const WickExplanation *self)
{
  g_autofree char *slow = wick_format_duration (self->slow_ns);
  g_autofree char *typical = wick_format_duration (self->typical_ns);
  g_autofree char *extra = wick_format_duration (self->slow_ns - self->typical_ns);
  g_autofree char *times =
      self->is_of_one_span
          ? g_strdup_printf (_ ("This span takes %s, and a typical one %s."), slow, typical)
          : g_strdup_printf (
              ngettext ("The slowest %u of %u spans takes %s, and a typical one %s: %s extra.",
                        "The slowest %u of %u spans take %s each, and a typical one %s: %s extra.",
                        self->n_slow),
              self->n_slow, self->n_spans, slow, typical, extra);
  gboolean has_cause =
      self->causes->len > 0 && g_array_index (self->causes, WickCause, 0).beyond_noise;
  g_autofree char *waits = describe_waits (self);
  g_autofree char *verdict =
      g_strjoin (" ", times,
                 !self->has_outliers && self->is_of_one_span ? _ ("It does not stand out.")
                 : !self->has_outliers                       ? _ ("None of them stands out.")
                 : !has_cause ? _ ("No cause is beyond noise: record longer or at a higher rate.")
                              : NULL,
                 NULL);
  GString *text = g_string_new (verdict);

  if (waits != NULL)
    g_string_append_printf (text, "\n%s", waits);
  for (guint i = 0; i < MIN (self->waits->len, MAX_DESCRIBED_WAITS); i++)
    {
      g_autofree char *lines =
          wick_span_wait_describe (&g_array_index (self->waits, WickSpanWait, i));

      g_string_append_printf (text, "\n%s", lines);
    }
  return g_string_free (text, FALSE);
}

const char *
wick_cause_get_name (const WickCause *cause)
{
  return cause->function != NULL ? cause->function->short_name : _ ("[off the CPU]");
}

/* `format` takes the share of the cause's time. */
static void
add_wait_share (GPtrArray *parts, const char *format, const WickCause *cause, double wait_ns)
{
  g_autofree char *share = wick_format_share (wait_ns / cause->slow_ns);

  if (wait_ns >= 1)
    g_ptr_array_add (parts, g_strdup_printf (format, share));
}

char *
wick_cause_describe (const WickCause *cause)
{
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func (g_free);

  if (!cause->beyond_noise)
    g_ptr_array_add (parts, g_strdup (_ ("within noise")));
  if (cause->function == NULL)
    g_ptr_array_add (parts,
                     g_strdup (cause->in_step_ns > get_own_extra (cause)
                                   ? _ ("grew in step with the CPU time, as on a busy machine")
                                   : _ ("blocked or preempted; the wall clock shows where")));
  if (cause->caller != NULL)
    g_ptr_array_add (parts, g_strdup_printf (_ ("under %s"), cause->caller->short_name));
  if (cause->hottest != NULL)
    g_ptr_array_add (parts, g_strdup_printf (_ ("mostly in %s"), cause->hottest->short_name));
  if (cause->function != NULL && cause->off_cpu_ns > 0)
    {
      add_wait_share (parts, _ ("%s blocked"), cause, cause->blocked_ns);
      add_wait_share (parts, _ ("%s waiting for a CPU"), cause, cause->queued_ns);
      add_wait_share (parts, _ ("%s off the CPU"), cause,
                      cause->off_cpu_ns - cause->blocked_ns - cause->queued_ns);
    }
  g_ptr_array_add (parts, NULL);
  return g_strjoinv (", ", (char **) parts->pdata);
}
