#include "config.h"

#include "core/analysis/comparison-text.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/namesakes.h"
#include "core/util/text.h"

static char *
format_side (WickComparison *self, WickComparedSide side, guint64 weight)
{
  guint64 whole = side == WICK_BEFORE ? self->overall.before_weight : self->overall.after_weight;

  return self->as_shares ? wick_format_share ((double) weight / (double) whole)
                         : wick_format_weight (self->profiles[side], weight);
}

char *
wick_comparison_format_before (WickComparison *self, const WickDelta *change)
{
  return format_side (self, WICK_BEFORE, change->before_weight);
}

char *
wick_comparison_format_after (WickComparison *self, const WickDelta *change)
{
  return format_side (self, WICK_AFTER, change->after_weight);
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
  guint64 weight = MAX (change->before_weight, change->after_weight)
                   - MIN (change->before_weight, change->after_weight);

  return self->as_shares ? format_growth (change->growth)
                         : take_signed (change->growth, format_side (self, WICK_AFTER, weight));
}

static gboolean
is_cpu_and_wall (const WickMeasure *a, const WickMeasure *b)
{
  return g_str_equal (a->name, WICK_MEASURE_CPU) && g_str_equal (b->name, WICK_MEASURE_WALL);
}

static char *
describe_total (WickComparison *self)
{
  const WickProfile *old = self->profiles[WICK_BEFORE];
  const WickProfile *new = self->profiles[WICK_AFTER];
  g_autofree char *before = wick_format_weight (old, self->overall.before_weight);
  g_autofree char *after = wick_format_weight (new, self->overall.after_weight);
  g_autofree char *growth = format_growth (self->overall.growth);

  if (old->measure->unit != new->measure->unit)
    return g_strdup_printf (_ ("Total: %s → %s. Only one side is in time, so shares are compared."),
                            before, after);
  if (is_cpu_and_wall (old->measure, new->measure) || is_cpu_and_wall (new->measure, old->measure))
    return g_strdup_printf (
        _ ("Total: %s → %s. One side is CPU time and the other wall-clock time."), before, after);
  if (!wick_measure_equal (old->measure, new->measure)
      && !(wick_profile_has_sides (old) && wick_profile_has_sides (new)))
    return g_strdup_printf (_ ("Total: %s → %s. One side measures “%s” and the other “%s”."),
                            before, after, old->measure->name, new->measure->name);
  if (self->overall.before_weight == 0)
    return g_strdup_printf (self->overall.beyond_noise ? _ ("Total: %s → %s.")
                                                       : _ ("Total: %s → %s (within noise)."),
                            before, after);
  return g_strdup_printf (self->overall.beyond_noise ? _ ("Total: %s → %s (%s).")
                                                     : _ ("Total: %s → %s (%s, within noise)."),
                          before, after, growth);
}

char *
wick_comparison_describe (WickComparison *self)
{
  g_autofree char *total = describe_total (self);
  g_autofree char *runs = g_strdup_printf (_ ("Means of the runs: %u before, %u after."),
                                           self->n_runs[WICK_BEFORE], self->n_runs[WICK_AFTER]);
  const WickProfile *after = self->profiles[WICK_AFTER];
  GString *text = g_string_new (total);

  if (self->analyses->len > 2)
    g_string_append_printf (text, " %s", runs);
  if ((!self->overall.is_speed || wick_profile_get_measure_index (after) != after->default_measure)
      && wick_measure_equal (self->profiles[WICK_BEFORE]->measure, after->measure))
    g_string_append_printf (g_string_append_c (text, ' '), _ ("The measure is “%s”."),
                            after->measure->name);
  if (after->measure->noise == WICK_NOISE_UNKNOWN
      || self->profiles[WICK_BEFORE]->measure->noise == WICK_NOISE_UNKNOWN)
    g_string_append_printf (
        text, " %s", _ ("A file does not say how it was sampled, so a change may be noise."));

  g_autofree char *unescaped = g_string_free (text, FALSE);
  return wick_escape_controls (unescaped);
}

char *
wick_comparison_explain_doubt (WickComparison *self)
{
  for (guint i = 0; i < self->n_beyond_noise; i++)
    {
      const WickDelta *change =
          wick_delta_row_get_main (&g_array_index (self->rows, WickDeltaRow, i));

      if (!change->is_clear && !change->is_unknown && change->is_speed)
        return g_strdup (_ ("A change with “?” is small enough to come from a busy machine."));
    }
  return NULL;
}

const char *
wick_delta_describe (const WickDelta *change)
{
  if (!change->beyond_noise)
    return _ ("noise");
  if (change->is_unknown)
    return _ ("unknown");
  if (!change->is_speed)
    return change->growth > 0 ? _ ("more") : _ ("less");
  if (change->growth > 0)
    return change->is_clear ? _ ("slower") : _ ("slower?");
  return change->is_clear ? _ ("faster") : _ ("faster?");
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
