#include "config.h"

#include "render/delta-graph.h"

#include <glib/gi18n.h>
#include <math.h>

#include "core/analysis/comparison-text.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "render/picture.h"

/* The more of a box's own time has changed, the deeper its colour, so that the cause stands out
 * from the callers that only pass it on. */
static WickColor
get_color (WickCallTree *tree, guint32 node, const WickPalette *palette, gpointer comparison)
{
  WickDelta change = wick_comparison_get_node (comparison, node);

  if (!change.beyond_noise || change.is_unknown)
    return wick_palette_tint (palette, 0.12);

  WickColor full = change.growth > 0 ? wick_color_from_rgb (palette->dark ? 0xb8333b : 0xf0626a)
                                     : wick_color_from_rgb (palette->dark ? 0x2468b8 : 0x5a9fee);
  double share = wick_amount_share (wick_call_tree_get_total (tree, node),
                                    wick_call_tree_get_total (tree, WICK_ROOT_NODE));
  return wick_color_mix (palette->background, full,
                         0.35 + 0.65 * fmin (fabs (change.growth) / (2 * share), 1));
}

static void
add_change (GString *tip, const char *key, WickComparison *comparison, const WickDelta *change)
{
  g_autofree char *before = wick_comparison_format_before (comparison, change);
  g_autofree char *after = wick_comparison_format_after (comparison, change);
  g_autofree char *difference = wick_comparison_format_change (comparison, change);

  wick_tip_take_row (tip, key,
                     g_strdup_printf ("%s → %s · %s · %s", before, after, difference,
                                      wick_delta_describe (change)));
}

static char *
get_tooltip (WickCallTree *tree, guint32 node, gpointer comparison)
{
  WickDelta change = wick_comparison_get_node (comparison, node);

  if (node == WICK_ROOT_NODE)
    return wick_comparison_describe (comparison);

  GString *tip = wick_tip_new_for_function (wick_call_tree_get_profile (tree),
                                            wick_call_tree_get_function (tree, node),
                                            wick_call_tree_is_inlined (tree, node));
  add_change (tip, _ ("Total"), comparison, &change);
  return g_string_free (tip, FALSE);
}

static char *
get_figure (WickCallTree *tree, guint32 node, gpointer comparison)
{
  WickDelta change = wick_comparison_get_node (comparison, node);

  return change.beyond_noise ? wick_comparison_format_change (comparison, &change) : NULL;
}

WickFlameOptions
wick_delta_graph_get_options (WickComparison *comparison)
{
  return (WickFlameOptions){
    .get_color = get_color,
    .get_tooltip = get_tooltip,
    .get_figure = get_figure,
    .data = comparison,
  };
}

char *
wick_delta_row_describe (WickComparison *comparison, const WickDeltaRow *row)
{
  GString *tip;

  if (row->kind == WICK_DELTA_MARKER)
    {
      tip = g_string_new (NULL);
      wick_tip_add_line (tip, row->name);
      wick_tip_take_row (tip, _ ("Spans"),
                         g_strdup_printf ("%u → %u", row->n_before, row->n_after));
      add_change (tip, _ ("Mean"), comparison, &row->total);
    }
  else
    {
      tip = wick_tip_new_for_function (wick_call_tree_get_profile (comparison->tree), row->function,
                                       FALSE);
      add_change (tip, _ ("Self"), comparison, &row->self);
      add_change (tip, _ ("Total"), comparison, &row->total);
    }
  return g_string_free (tip, FALSE);
}

static void
append_side (GString *title, WickComparison *comparison, WickComparedSide side, guint64 weight)
{
  guint64 whole =
      side == WICK_BEFORE ? comparison->overall.before_weight : comparison->overall.after_weight;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (comparison->as_shares)
    g_string_append_printf (
        title, "%s%%",
        g_ascii_formatd (digits, sizeof digits, "%.1f", 100 * (double) weight / (double) whole));
  else if (comparison->profiles[side]->measure->unit != WICK_UNIT_COUNT)
    {
      g_autofree char *text =
          wick_measure_format_plain (comparison->profiles[side]->measure, weight);

      g_string_append (title, text);
    }
  else
    g_string_append_printf (title, "%" G_GUINT64_FORMAT,
                            wick_profile_to_count (comparison->profiles[side], weight));
}

static char *
get_svg_title (WickCallTree *tree, guint32 node, gpointer data)
{
  WickComparison *comparison = data;
  WickDelta change = wick_comparison_get_node (comparison, node);
  guint32 function = wick_call_tree_get_function (tree, node);
  g_autofree char *name = wick_escape_controls (
      function != WICK_NONE ? wick_call_tree_get_profile (tree)->functions[function].name : "all");
  GString *title = g_string_new (name);

  append_side (g_string_append (title, " ("), comparison, WICK_BEFORE, change.before_weight);
  append_side (g_string_append (title, " → "), comparison, WICK_AFTER, change.after_weight);
  if (!change.beyond_noise || change.is_unknown)
    g_string_append (title, change.is_unknown ? ", unknown)" : ", noise)");
  else if (!change.is_speed)
    g_string_append (title, change.growth > 0 ? ", more)" : ", less)");
  else
    g_string_append_printf (title, ", %s%s)", change.growth > 0 ? "slower" : "faster",
                            change.is_clear ? "" : "?");
  return g_string_free (title, FALSE);
}

typedef struct
{
  WickExportSource source;
  WickComparison *comparison;
} Source;

static gboolean
write_svg (const WickExportSource *source, GOutputStream *stream, GCancellable *cancellable,
           GError **error)
{
  WickComparison *comparison = ((const Source *) source)->comparison;
  WickFlameOptions options = wick_delta_graph_get_options (comparison);

  options.get_tooltip = get_svg_title;
  return wick_picture_write_svg (comparison->tree, &options, source->title, stream, cancellable,
                                 error);
}

gboolean
wick_delta_graph_save_svg (WickComparison *comparison, const char *const *sources, const char *path,
                           GError **error)
{
  static const WickExportFormat format = {
    .name = "svg", .extension = "svg", .write = write_svg, .recognize = wick_picture_is_svg
  };
  Source source = {
    { .analysis = wick_call_tree_get_analysis (comparison->tree),
      .title = comparison->overall.is_speed
                   ? "Red is slower, blue is faster, grey is within noise. Widths add both sides."
                   : "Red is more, blue is less, grey is within noise. Widths add both sides.",
      .paths = sources },
    comparison,
  };

  return wick_export (&format, &source.source, path, NULL, error);
}
