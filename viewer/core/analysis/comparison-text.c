#include "config.h"

#include "core/analysis/comparison-text.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/namesakes.h"
#include "core/util/text.h"

static char *
format_side (WickComparison *self, WickComparedSide side, guint64 ns)
{
  guint64 whole_ns = side == WICK_BEFORE ? self->overall.before_weight : self->overall.after_weight;

  return self->as_shares ? wick_format_share ((double) ns / (double) whole_ns)
                         : wick_format_weight (self->profiles[side], ns);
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
  guint64 ns = MAX (change->before_weight, change->after_weight)
               - MIN (change->before_weight, change->after_weight);

  return self->as_shares ? format_growth (change->growth)
                         : take_signed (change->growth, format_side (self, WICK_AFTER, ns));
}

static char *
describe_total (WickComparison *self)
{
  const WickProfile *old = self->profiles[WICK_BEFORE];
  const WickProfile *new = self->profiles[WICK_AFTER];
  g_autofree char *before = wick_format_weight (old, self->overall.before_weight);
  g_autofree char *after = wick_format_weight (new, self->overall.after_weight);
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

char *
wick_comparison_describe (WickComparison *self)
{
  g_autofree char *total = describe_total (self);
  g_autofree char *runs = g_strdup_printf (_ ("Means of the runs: %u before, %u after."),
                                           self->n_runs[WICK_BEFORE], self->n_runs[WICK_AFTER]);

  return g_strjoin (" ", total, self->analyses->len > 2 ? runs : NULL, NULL);
}

char *
wick_comparison_explain_doubt (WickComparison *self)
{
  for (guint i = 0; i < self->n_beyond_noise; i++)
    {
      const WickDelta *change =
          wick_delta_row_get_main (&g_array_index (self->rows, WickDeltaRow, i));

      if (!change->is_clear && !change->is_unknown)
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
