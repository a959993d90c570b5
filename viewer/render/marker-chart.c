#include "render/marker-chart.h"

#include <math.h>

#include "core/util/text.h"
#include "render/frame-style.h"

#define MIN_OUTLIER_PX 3
#define PICK_SLACK_PX 2
#define BUTTON_GAP_PX 4

guint
wick_marker_group_count_lanes (const WickMarkerGroup *group)
{
  return group->n_lanes + (wick_marker_series_get_length (&group->instants) > 0);
}

static double
diamond_radius (const WickMarkerBand *band)
{
  return floor (MIN (band->lane_px / 2 + 1, 6));
}

static WickRect
marker_rect (const WickMarkerBand *band, guint lane, guint32 index)
{
  const WickMarker *marker = &band->lanes->profile->markers[index];
  WickRect rect = wick_time_axis_get_rect (band->axis, marker->start_ns, marker->end_ns,
                                           band->top_px + lane * band->lane_px, band->lane_px);

  if (marker->kind == WICK_MARKER_INSTANT)
    return wick_rect_inset (rect, -diamond_radius (band), 0);
  rect.width =
      MAX (rect.width, wick_marker_lanes_is_outlier (band->lanes, index) ? MIN_OUTLIER_PX : 1);
  return rect;
}

static void
paint_marker (const WickMarkerBand *band, WickPainter *painter, WickRect rect, guint32 index,
              const WickMatcher *search)
{
  const WickProfile *profile = band->lanes->profile;
  const WickPalette *palette = &painter->palette;
  const WickMarker *marker = &profile->markers[index];
  const char *name = profile->marker_names[marker->name];
  gboolean thin = band->lane_px < painter->row_px - 2;
  WickFrameStyle style = { wick_palette_shade (palette, WICK_HUE_LABEL, name), WICK_TEXT_PLAIN };
  g_autofree char *duration = NULL;

  if (marker->kind == WICK_MARKER_INSTANT || ((thin || rect.width < 8) && palette->dark))
    style.fill = wick_palette_strong (palette, WICK_HUE_LABEL);
  if (wick_marker_lanes_is_outlier (band->lanes, index))
    style.fill = wick_palette_hue (palette, WICK_HUE_OUTLIER);
  if (search != NULL)
    style.fill = wick_matcher_matches (search, name) || wick_matcher_matches (search, marker->text)
                     ? wick_palette_hue (palette, WICK_HUE_SEARCH)
                     : wick_color_mix (style.fill, palette->background, 0.7);

  if (marker->kind == WICK_MARKER_INSTANT)
    {
      wick_painter_diamond (painter, rect.x + rect.width / 2, rect.y + rect.height / 2,
                            diamond_radius (band), style.fill);
      return;
    }
  if (!thin && rect.width >= WICK_FRAME_MIN_TEXT_PX)
    duration = wick_format_duration (marker->end_ns - marker->start_ns);
  if (duration == NULL || rect.width < wick_painter_measure (painter, duration, style.text) + 12)
    wick_frame_paint (painter, rect, style, "", NULL);
  else
    wick_frame_paint (painter, rect, style, duration, marker->text);
}

/* Skips the markers that would add less than a pixel or two to those before them. */
static void
paint_series (const WickMarkerBand *band, WickPainter *painter, const WickMarkerSeries *series,
              guint lane, const WickMatcher *search)
{
  const WickTimeAxis *axis = band->axis;
  guint length = wick_marker_series_get_length (series);

  for (guint at = wick_marker_series_find (series, 0, axis->view.from_ns); at < length;)
    {
      guint32 index = g_array_index (series->markers, guint32, at);
      const WickMarker *marker = &band->lanes->profile->markers[index];
      WickRect rect = marker_rect (band, lane, index);
      double next_x = floor (rect.x + rect.width) + 1;

      if (marker->start_ns > axis->view.to_ns)
        break;
      if (marker->kind == WICK_MARKER_INSTANT)
        next_x = rect.x + rect.width / 2 + 3;
      paint_marker (band, painter, rect, index, search);
      at = wick_marker_series_find (series, at + 1, wick_time_axis_to_ns (axis, next_x));
    }
}

static const WickMarkerSeries *
lane_series (const WickMarkerGroup *group, guint lane)
{
  return lane < group->n_lanes ? &group->lanes[lane].all : &group->instants;
}

static gboolean
series_contains (const WickMarkerSeries *series, guint32 marker)
{
  guint first = 0, end = wick_marker_series_get_length (series);

  while (first < end)
    {
      guint middle = first + (end - first) / 2;
      guint32 found = g_array_index (series->markers, guint32, middle);

      if (found == marker)
        return TRUE;
      if (found < marker)
        first = middle + 1;
      else
        end = middle;
    }
  return FALSE;
}

static void
paint_selection (const WickMarkerBand *band, WickPainter *painter, guint lane, guint32 selected)
{
  const WickMarker *marker = &band->lanes->profile->markers[selected];
  WickRect rect = marker_rect (band, lane, selected);

  if (marker->end_ns < band->axis->view.from_ns || marker->start_ns > band->axis->view.to_ns)
    return;
  rect.height--;
  wick_painter_outline (painter, wick_rect_inset (rect, -2, -2), 2, painter->palette.accent);
}

void
wick_marker_band_paint (const WickMarkerBand *band, WickPainter *painter, guint32 selected,
                        const WickMatcher *search)
{
  guint n_lanes = wick_marker_group_count_lanes (band->group);

  for (guint lane = 0; lane < n_lanes; lane++)
    {
      paint_series (band, painter, lane_series (band->group, lane), lane, search);
      if (lane < band->group->n_lanes)
        paint_series (band, painter, &band->group->lanes[lane].outliers, lane, search);
    }
  for (guint lane = 0; lane < n_lanes; lane++)
    if (series_contains (lane_series (band->group, lane), selected))
      paint_selection (band, painter, lane, selected);
}

static guint32
pick_in_series (const WickMarkerBand *band, const WickMarkerSeries *series, guint lane, double x,
                double slack_px)
{
  guint at = wick_marker_series_find (series, 0, wick_time_axis_to_ns (band->axis, x));
  guint length = wick_marker_series_get_length (series);
  guint32 best = WICK_NONE;

  /* The one that reaches the pointer, or else the nearer of its two neighbours. */
  for (guint i = at - (at > 0); i <= at && i < length; i++)
    {
      guint32 index = g_array_index (series->markers, guint32, i);
      const WickMarker *marker = &band->lanes->profile->markers[index];
      double distance = MAX (wick_time_axis_to_x (band->axis, marker->start_ns) - x,
                             x - wick_time_axis_to_x (band->axis, marker->end_ns));

      if (distance <= slack_px)
        {
          best = index;
          slack_px = distance;
        }
    }
  return best;
}

guint32
wick_marker_band_pick (const WickMarkerBand *band, double x, double y, WickRect *rect)
{
  const WickMarkerGroup *group = band->group;
  double row = (y - band->top_px) / band->lane_px;
  guint32 marker = WICK_NONE;
  guint lane;

  if (row < 0 || row >= wick_marker_group_count_lanes (group) || x < band->axis->left_px)
    return WICK_NONE;
  lane = row;
  if (lane < group->n_lanes)
    marker = pick_in_series (band, &group->lanes[lane].outliers, lane, x, PICK_SLACK_PX);
  if (marker == WICK_NONE)
    marker = pick_in_series (band, lane_series (group, lane), lane, x,
                             lane < group->n_lanes ? PICK_SLACK_PX : diamond_radius (band));
  if (marker != WICK_NONE && rect != NULL)
    *rect = marker_rect (band, lane, marker);
  return marker;
}

WickRect
wick_paint_span_button (WickPainter *painter, const WickTimeAxis *axis, const WickMarker *span,
                        double top_px, const char *text)
{
  WickTextStyle style = WICK_TEXT_SMALL | WICK_TEXT_BOLD | WICK_TEXT_CENTER;
  WickRect bar = wick_time_axis_get_rect (axis, span->start_ns, span->end_ns, top_px, 0);
  WickRect button = { round (bar.x + bar.width) + BUTTON_GAP_PX, top_px,
                      ceil (wick_painter_measure (painter, text, style)) + 4 * BUTTON_GAP_PX,
                      painter->row_px };

  if (span->end_ns < axis->view.from_ns || span->start_ns > axis->view.to_ns)
    return (WickRect){ 0 };
  if (button.x + button.width > axis->left_px + axis->width_px)
    button.x = MAX (round (bar.x) - BUTTON_GAP_PX - button.width, axis->left_px + BUTTON_GAP_PX);
  wick_painter_box (painter, button, painter->palette.accent);
  wick_painter_text (painter, button, text, style, painter->palette.background);
  return button;
}

void
wick_marker_histogram_paint (WickPainter *painter, WickRect rect, const WickMarkerStats *stats,
                             gint64 outlier_ns, gint64 marked_ns)
{
  const WickPalette *palette = &painter->palette;
  WickRect labels = { rect.x, rect.y + rect.height - painter->row_px, rect.width, painter->row_px };
  double bin_ns = (double) (stats->max_ns - stats->min_ns) / WICK_HISTOGRAM_BINS;
  double bin_px = rect.width / WICK_HISTOGRAM_BINS, tallest = 1;
  int marked = bin_ns > 0 ? MIN ((marked_ns - stats->min_ns) / bin_ns, WICK_HISTOGRAM_BINS - 1) : 0;
  g_autofree char *least = wick_format_duration (stats->min_ns);
  g_autofree char *most = wick_format_duration (stats->max_ns);

  for (int i = 0; i < WICK_HISTOGRAM_BINS; i++)
    tallest = MAX (tallest, stats->histogram[i]);
  for (int i = 0; i < WICK_HISTOGRAM_BINS; i++)
    {
      /* A single slow span must show beside a thousand typical ones. */
      double height = MAX (3, (labels.y - rect.y) * stats->histogram[i] / tallest);
      gboolean outlier = stats->min_ns + (i + 0.5) * bin_ns > (double) outlier_ns;
      WickRect bar = { rect.x + i * bin_px, labels.y - height, bin_px - 1, height };

      if (stats->histogram[i] == 0)
        continue;
      wick_painter_fill (
          painter, bar, wick_palette_strong (palette, outlier ? WICK_HUE_OUTLIER : WICK_HUE_LABEL));
      if (i == marked && marked_ns >= stats->min_ns && marked_ns <= stats->max_ns)
        wick_painter_fill (painter, (WickRect){ bar.x, labels.y + 1, bar.width, 2 },
                           palette->accent);
    }
  wick_painter_fill (painter, (WickRect){ rect.x, labels.y, rect.width, 1 },
                     wick_palette_tint (palette, 0.25));
  labels.y += 2;
  wick_painter_text (painter, labels, least, WICK_TEXT_SMALL, wick_palette_dim_text (palette));
  wick_painter_text (painter, labels, most, WICK_TEXT_SMALL | WICK_TEXT_RIGHT,
                     wick_palette_dim_text (palette));
}
