#include "config.h"

#include "render/describe.h"

#include <glib/gi18n.h>
#include <math.h>
#include <string.h>

#include "core/analysis/lookup.h"
#include "core/analysis/waits.h"
#include "core/util/columns.h"
#include "core/util/text.h"

#define N_TOP_FUNCTIONS 3
#define N_STACK_FRAMES 6
#define MAX_SAMPLES_INSIDE 50000 /* what a hover has the time to sum */

void
wick_tip_add_line (GString *tip, const char *text)
{
  g_autofree char *escaped = wick_escape_controls (text);

  if (tip->len > 0)
    g_string_append_c (tip, '\n');
  g_string_append (tip, escaped);
}

void
wick_tip_take_row (GString *tip, const char *key, char *value)
{
  g_autofree char *escaped = wick_escape_controls (value);

  wick_tip_add_line (tip, key);
  g_string_append_printf (tip, "\t%s", escaped);
  g_free (value);
}

char *
wick_describe_place (const char *file, guint32 line)
{
  const char *slash = file != NULL ? strrchr (file, '/') : NULL;
  const char *name = slash != NULL ? slash + 1 : file;

  return file != NULL && line > 0 ? g_strdup_printf ("%s:%u", name, line) : g_strdup (name);
}

char *
wick_describe_whereabouts (const WickProfile *profile, guint32 function, gboolean inlined)
{
  const WickFunction *row = &profile->functions[function];
  g_autofree char *place = wick_describe_place (row->file, row->line);
  const char *parts[] = { row->kind == WICK_FUNCTION_LABEL ? _ ("Label") : NULL,
                          wick_function_get_module_name (profile, row), place,
                          inlined ? _ ("inlined") : NULL };
  GString *where = g_string_new (NULL);

  for (guint i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i] != NULL)
      g_string_append_printf (where, "%s%s", where->len > 0 ? " · " : "", parts[i]);
  return g_string_free (where, FALSE);
}

GString *
wick_tip_new_for_function (const WickProfile *profile, guint32 function, gboolean inlined)
{
  g_autofree char *where = wick_describe_whereabouts (profile, function, inlined);
  GString *tip = g_string_new (NULL);

  wick_tip_add_line (tip, profile->functions[function].name);
  if (*where != '\0')
    wick_tip_add_line (tip, where);
  return tip;
}

char *
wick_describe_share (const WickProfile *profile, WickAmount part, WickAmount whole)
{
  g_autofree char *share = wick_format_share (wick_amount_share (part, whole));

  if (!wick_measure_has_margins (profile->measure))
    return g_steal_pointer (&share);
  return g_strdup_printf ("%s ± %s%.1f", share, wick_margins_are_lower_bounds (profile) ? "≥" : "",
                          100 * wick_measure_get_margin (profile->measure, part, whole));
}

char *
wick_describe_amount (const WickProfile *profile, WickAmount part, WickAmount whole)
{
  g_autofree char *weight = wick_format_weight (profile, part.weight);
  g_autofree char *share = wick_format_share (wick_amount_share (part, whole));
  double margin = 100 * wick_measure_get_margin (profile->measure, part, whole);

  if (!wick_measure_has_margins (profile->measure))
    return g_strdup_printf ("%s · %s", weight, share);
  if (wick_margins_are_lower_bounds (profile))
    /* Translators: a time, its share, and the least that the margin of error can be. */
    return g_strdup_printf (_ ("%s · %s ± %.1f or more"), weight, share, margin);
  return g_strdup_printf ("%s · %s ± %.1f", weight, share, margin);
}

void
wick_tip_add_samples (GString *tip, const WickProfile *profile, WickAmount amount)
{
  if (wick_profile_counts_samples (profile))
    wick_tip_take_row (tip, _ ("Samples"), wick_format_samples (profile, amount.weight));
}

static int
count_decimals (double step_ns)
{
  return CLAMP (ceil (8.999 - log10 (MAX (step_ns, 1))), 0, 9);
}

char *
wick_describe_time (double time_ns, double step_ns)
{
  /* Translators: a moment, in seconds. */
  return g_strdup_printf (_ ("%.*f s"), count_decimals (step_ns), time_ns / 1e9);
}

char *
wick_describe_range (gint64 from_ns, gint64 to_ns)
{
  int decimals = count_decimals ((double) (to_ns - from_ns) / 10);

  /* Translators: a range of time, in seconds. */
  return g_strdup_printf (_ ("%.*f–%.*f s"), decimals, from_ns / 1e9, decimals, to_ns / 1e9);
}

char *
wick_describe_thread (const WickProfile *profile, guint32 thread)
{
  const WickThread *row = &profile->threads[thread];

  if (row->name == NULL || *row->name == '\0')
    return g_strdup_printf ("%u", row->tid);
  /* Threads inherit their creator's name, and those of a pool often share one. */
  for (guint32 other = 0; other < profile->n_threads; other++)
    if (other != thread && g_strcmp0 (profile->threads[other].name, row->name) == 0)
      return g_strdup_printf ("%s %u", row->name, row->tid);
  return g_strdup (row->name);
}

char *
wick_describe_function (WickAnalysis *analysis, guint32 function, gboolean inlined,
                        WickAmount total, WickAmount self)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  WickAmount whole = wick_analysis_get_total (analysis);
  GString *tip = function != WICK_NONE ? wick_tip_new_for_function (profile, function, inlined)
                                       : g_string_new (_ ("All"));

  wick_tip_add_line (tip, "");
  wick_tip_take_row (tip, _ ("Total"),
                     function != WICK_NONE ? wick_describe_amount (profile, total, whole)
                                           : wick_format_weight (profile, total.weight));
  if (function != WICK_NONE)
    wick_tip_take_row (tip, _ ("Self"), wick_describe_amount (profile, self, whole));
  wick_tip_add_samples (tip, profile, total);
  return g_string_free (tip, FALSE);
}

char *
wick_describe_node (WickCallTree *tree, guint32 node)
{
  return wick_describe_function (
      wick_call_tree_get_analysis (tree), wick_call_tree_get_function (tree, node),
      node != WICK_ROOT_NODE && wick_call_tree_is_inlined (tree, node),
      wick_call_tree_get_total (tree, node), wick_call_tree_get_self (tree, node));
}

static void
add_top_functions (GString *tip, WickProfile *profile, const WickMarker *marker)
{
  guint32 n_samples, first, end, n_inside = 0;
  const guint32 *samples = wick_profile_get_thread_samples (profile, marker->thread, &n_samples);
  guint64 total = 0;

  first = wick_find_thread_sample (profile, marker->thread, marker->start_ns);
  end = wick_find_thread_samples_end (profile, marker->thread, marker->end_ns);
  if (first == end || end - first > MAX_SAMPLES_INSIDE)
    return;

  g_autofree guint64 *self = wick_column_new0 (guint64, profile->n_functions);
  for (guint32 i = first; i < end; i++)
    {
      WickSample sample = wick_profile_get_sample (profile, samples[i]);
      guint64 weight = wick_sample_get_weight_within (&sample, marker->start_ns, marker->end_ns);

      self[profile->stack_function[sample.stack]] += weight;
      total += weight;
      n_inside += weight > 0;
    }
  if (n_inside == 0)
    return;

  g_autofree char *heading = g_strdup_printf (
      ngettext ("Inside, from %u sample:", "Inside, from %u samples:", n_inside), n_inside);
  wick_tip_add_line (tip, "");
  wick_tip_add_line (tip, heading);
  for (int rank = 0; rank < N_TOP_FUNCTIONS; rank++)
    {
      guint32 top = 0;

      for (guint32 function = 1; function < profile->n_functions; function++)
        if (self[function] > self[top])
          top = function;
      if (self[top] == 0)
        break;

      g_autofree char *share = wick_format_share ((double) self[top] / total);
      wick_tip_take_row (tip, share, g_strdup (profile->functions[top].short_name));
      self[top] = 0;
    }
}

static void
add_stack (GString *tip, const WickProfile *profile, const guint32 *parents, guint32 stack)
{
  wick_tip_add_line (tip, "");
  for (int i = 0; i < N_STACK_FRAMES && stack != WICK_NONE; i++)
    {
      wick_tip_take_row (tip, i == 0 ? _ ("Stack") : " ",
                         g_strdup (profile->functions[profile->stack_function[stack]].short_name));
      stack = parents[stack];
    }
}

char *
wick_describe_marker (const WickMarkerLanes *lanes, guint32 marker)
{
  WickProfile *profile = lanes->profile;
  const WickMarker *row = &profile->markers[marker];
  gint64 duration_ns = row->end_ns - row->start_ns, median_ns = lanes->median_ns[row->name];
  g_autofree char *duration = wick_format_duration (duration_ns);
  GString *tip = g_string_new (NULL);

  wick_tip_add_line (tip, profile->marker_names[row->name]);
  if (row->text != NULL && *row->text != '\0')
    wick_tip_add_line (tip, row->text);
  wick_tip_add_line (tip, "");
  if (row->kind == WICK_MARKER_OPEN_SPAN)
    wick_tip_take_row (tip, _ ("Duration"), g_strdup_printf (_ ("%s, never ended"), duration));
  else if (row->kind == WICK_MARKER_SPAN && median_ns > 0)
    wick_tip_take_row (
        tip, _ ("Duration"),
        g_strdup_printf (_ ("%s · %.1f× its median"), duration, (double) duration_ns / median_ns));
  else if (row->kind == WICK_MARKER_SPAN)
    wick_tip_take_row (tip, _ ("Duration"), g_strdup (duration));
  wick_tip_take_row (tip, _ ("Start"), wick_describe_time (row->start_ns, 1e5));
  wick_tip_take_row (tip, _ ("Thread"), wick_describe_thread (profile, row->thread));
  if (row->stack != WICK_NONE)
    add_stack (tip, profile, profile->stack_parent, row->stack);
  add_top_functions (tip, profile, row);
  return g_string_free (tip, FALSE);
}

void
wick_tip_add_thread (GString *tip, const WickProfile *profile, guint32 thread)
{
  const WickThread *row = &profile->threads[thread];
  const WickProcess *process = &profile->processes[row->process];
  g_autofree char *where =
      g_strdup_printf (_ ("Thread %u of %s, process %u"), row->tid, process->name, process->pid);

  wick_tip_add_line (tip, where);
  wick_tip_add_line (tip, "");
  wick_tip_take_row (tip, _ ("Total"), wick_describe_amount (profile, row->total, profile->total));
  if (row->off_cpu_ns > 0)
    wick_tip_take_row (tip, _ ("Off the CPU"), wick_format_weight (profile, row->off_cpu_ns));
  wick_tip_add_samples (tip, profile, row->total);
}

void
wick_tip_add_stack (GString *tip, WickAnalysis *analysis, guint32 stack)
{
  add_stack (tip, wick_analysis_get_profile (analysis), wick_analysis_get_stacks (analysis).parent,
             stack);
}

static char *
describe_wait (const WickProfile *profile, const WickSampleKind *kind)
{
  WickWaitTarget target = wick_get_wait_target (profile, kind);
  g_autofree char *text = wick_wait_target_describe (target);

  if (profile->waits[kind->wait].is_blocking)
    return g_strdup_printf (_ ("Time lost to: %s"), text);
  if (target.kind == WICK_WAITS_FOR_OTHER && target.object[0] == '\0')
    return g_strdup (_ ("Off the CPU"));
  return g_strdup_printf (_ ("Waiting for: %s"), text);
}

char *
wick_describe_moment (WickAnalysis *analysis, guint32 sample, gint64 time_ns)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  const WickSampleKind *kind = &profile->sample_kinds[profile->sample_kind[sample]];
  g_autofree char *time = wick_describe_time (time_ns, 1e6);
  g_autofree char *wait = kind->off_cpu ? describe_wait (profile, kind) : NULL;
  GString *tip = g_string_new (time);

  if (wait != NULL)
    wick_tip_add_line (tip, wait);
  wick_tip_add_stack (tip, analysis,
                      wick_analysis_get_stacks (analysis).tip_leaf[profile->sample_tip[sample]]);
  return g_string_free (tip, FALSE);
}

char *
wick_describe_counter_value (const WickCounter *counter, double value)
{
  if (wick_counter_is_in_bytes (counter) && value >= 0 && value < 0x1p63)
    return wick_format_bytes ((guint64) value);
  return g_strdup_printf ("%'.15g", value);
}

char *
wick_describe_counter (const WickCounter *counter, gint64 time_ns)
{
  guint32 n_points = wick_count_counter_points (counter, time_ns);
  GString *tip;

  if (n_points == 0)
    return NULL;
  tip = g_string_new (NULL);
  wick_tip_add_line (tip, counter->name);
  wick_tip_add_line (tip, "");
  wick_tip_take_row (tip, _ ("Value"),
                     wick_describe_counter_value (counter, counter->points[n_points - 1].value));
  wick_tip_take_row (tip, _ ("Since"),
                     wick_describe_time (counter->points[n_points - 1].time_ns, 1e5));
  wick_tip_take_row (tip, _ ("Lowest"), wick_describe_counter_value (counter, counter->min));
  wick_tip_take_row (tip, _ ("Highest"), wick_describe_counter_value (counter, counter->max));
  return g_string_free (tip, FALSE);
}
