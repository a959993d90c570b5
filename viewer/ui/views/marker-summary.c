#include "config.h"

#include "ui/views/marker-summary.h"

#include <glib/gi18n.h>

#include "core/util/text.h"
#include "render/marker-chart.h"

#define HEIGHT_ROWS 5.8
#define N_FIGURES 5

struct _WickMarkerSummary
{
  WickCanvas parent_instance;

  WickMarkerStats stats;
  gint64 outlier_ns, marked_ns;
};

G_DEFINE_FINAL_TYPE (WickMarkerSummary, wick_marker_summary, WICK_TYPE_CANVAS)

static const char *const titles[N_FIGURES] = { N_ ("Count"), N_ ("Total"), N_ ("Median"),
                                               N_ ("p95"), N_ ("Max") };

static int
count_figures (WickMarkerSummary *self)
{
  return self->stats.n_spans > 0 ? N_FIGURES : 1;
}

static char *
format_figure (WickMarkerSummary *self, int figure)
{
  const WickMarkerStats *stats = &self->stats;
  const gint64 durations[] = { stats->total_ns, stats->median_ns, stats->p95_ns, stats->max_ns };

  return figure == 0 ? wick_format_count (stats->count)
                     : wick_format_duration (durations[figure - 1]);
}

static void
wick_marker_summary_paint (WickCanvas *canvas, WickPainter *painter, int width, int height)
{
  WickMarkerSummary *self = WICK_MARKER_SUMMARY (canvas);
  double row = painter->row_px;

  for (int i = 0; i < count_figures (self); i++)
    {
      WickRect cell = { i * width / (double) N_FIGURES, 0, width / (double) count_figures (self),
                        row };
      g_autofree char *figure = format_figure (self, i);

      wick_painter_text (painter, cell, _ (titles[i]), WICK_TEXT_SMALL,
                         wick_palette_dim_text (&painter->palette));
      cell.y += row - 3;
      wick_painter_text (painter, cell, figure, WICK_TEXT_PLAIN, painter->palette.text);
    }
  if (self->stats.n_spans > 1)
    wick_marker_histogram_paint (painter, (WickRect){ 0, 2.2 * row, width, height - 2.2 * row },
                                 &self->stats, self->outlier_ns, self->marked_ns);
}

static char *
wick_marker_summary_describe (WickCanvas *canvas)
{
  WickMarkerSummary *self = WICK_MARKER_SUMMARY (canvas);
  GString *text = g_string_new (NULL);

  for (int i = 0; i < count_figures (self); i++)
    {
      g_autofree char *figure = format_figure (self, i);

      g_string_append_printf (text, "%s%s %s", i > 0 ? ", " : "", _ (titles[i]), figure);
    }
  return g_string_free (text, FALSE);
}

void
wick_marker_summary_set (WickMarkerSummary *self, const WickMarkerStats *stats, gint64 outlier_ns,
                         gint64 marked_ns)
{
  self->stats = stats != NULL ? *stats : (WickMarkerStats){ 0 };
  self->outlier_ns = outlier_ns;
  self->marked_ns = marked_ns;
  wick_canvas_invalidate (WICK_CANVAS (self));
}

static void
wick_marker_summary_get_preferred_width (GtkWidget *widget, int *minimum, int *natural)
{
  *minimum = *natural = N_FIGURES * 3.4 * wick_canvas_get_painter (WICK_CANVAS (widget))->row_px;
}

static void
wick_marker_summary_get_preferred_height (GtkWidget *widget, int *minimum, int *natural)
{
  *minimum = *natural = HEIGHT_ROWS * wick_canvas_get_painter (WICK_CANVAS (widget))->row_px;
}

static void
wick_marker_summary_class_init (WickMarkerSummaryClass *klass)
{
  GTK_WIDGET_CLASS (klass)->get_preferred_width = wick_marker_summary_get_preferred_width;
  GTK_WIDGET_CLASS (klass)->get_preferred_height = wick_marker_summary_get_preferred_height;
  WICK_CANVAS_CLASS (klass)->paint = wick_marker_summary_paint;
  WICK_CANVAS_CLASS (klass)->describe_selection = wick_marker_summary_describe;
}

static void
wick_marker_summary_init (WickMarkerSummary *self)
{
}
