#include "render/graphs.h"

#include <math.h>

#include "core/analysis/lookup.h"

#define MAX_POINTS_PER_COLUMN 4096
#define PEAK_RADIUS_PX 4
/* A bucket's layers are the categories of code, and above them the kinds of wait. */
#define N_LAYERS (WICK_N_CATEGORIES + WICK_N_WAIT_KINDS)

static void
paint_bucket (WickPainter *painter, WickRect column, const WickActivityBucket *bucket,
              const WickColor *colors)
{
  double busy = bucket->off_cpu, bottom = column.y + column.height, level = 0, scale;

  for (int i = 0; i < WICK_N_CATEGORIES; i++)
    busy += bucket->on_cpu[i];
  scale = column.height / MAX (busy, 1);
  for (int i = 0; i < N_LAYERS; i++)
    {
      double share =
          i < WICK_N_CATEGORIES ? bucket->on_cpu[i] : bucket->waits[i - WICK_N_CATEGORIES];

      if (share > 0 && (share * scale >= 0.5 || level == 0))
        wick_painter_fill (painter,
                           (WickRect){ column.x, bottom - MAX (level + share * scale, 1),
                                       column.width, share * scale },
                           colors[i]);
      level += share * scale;
    }
  if (bucket->highlighted > 0)
    {
      double height = MAX (bucket->highlighted * scale, 1);

      wick_painter_fill (painter, (WickRect){ column.x, bottom - height, column.width, height },
                         painter->palette.accent);
    }
}

/* With its neighbours mixed in. A bucket holds few samples, and a loop with about its period would
 * show as spikes that are not there. */
static WickActivityBucket
smooth (const WickActivityBucket *row, gint64 n_buckets, gint64 at)
{
  static const float weights[] = { 1 / 9.f, 2 / 9.f, 3 / 9.f, 2 / 9.f, 1 / 9.f };
  WickActivityBucket sum = { 0 };

  for (int i = 0; i < (int) G_N_ELEMENTS (weights); i++)
    {
      const WickActivityBucket *bucket = &row[CLAMP (at + i - 2, 0, n_buckets - 1)];

      for (int category = 0; category < WICK_N_CATEGORIES; category++)
        sum.on_cpu[category] += weights[i] * bucket->on_cpu[category];
      for (int kind = 0; kind < WICK_N_WAIT_KINDS && bucket->off_cpu > 0; kind++)
        sum.waits[kind] += weights[i] * bucket->waits[kind];
      sum.off_cpu += weights[i] * bucket->off_cpu;
      sum.highlighted += weights[i] * bucket->highlighted;
    }
  return sum;
}

void
wick_paint_activity (WickPainter *painter, const WickTimeAxis *axis, double top_px,
                     double height_px, const WickActivity *activity, guint position,
                     gboolean has_highlight)
{
  const WickPalette *palette = &painter->palette;
  double left = wick_time_axis_to_x (axis, activity->from_ns);
  double bucket_px = (wick_time_axis_to_x (axis, activity->to_ns) - left) / activity->n_buckets;
  WickColor colors[N_LAYERS];

  for (int i = 0; i < WICK_N_CATEGORIES; i++)
    {
      colors[i] = wick_palette_mark (palette, i);
      if (has_highlight)
        colors[i] = wick_color_mix (colors[i], palette->background, 0.45);
    }
  for (int i = 0; i < WICK_N_WAIT_KINDS; i++)
    colors[WICK_N_CATEGORIES + i] = wick_palette_wait (palette, i);

  for (guint32 i = 0; i < activity->n_buckets; i++)
    {
      double from = MAX (left + i * bucket_px, axis->left_px);
      double to = MIN (left + (i + 1) * bucket_px, axis->left_px + axis->width_px);
      WickActivityBucket bucket = smooth (
          activity->buckets + (gsize) position * activity->n_buckets, activity->n_buckets, i);

      if (from < to)
        paint_bucket (painter, (WickRect){ from, top_px, to - from, height_px }, &bucket, colors);
    }
}

static void
paint_peak (WickPainter *painter, const WickTimeAxis *axis, const WickCounter *counter, double y,
            double bottom)
{
  double x = wick_time_axis_to_x (axis, counter->max_ns);

  if (x < axis->left_px || x > axis->left_px + axis->width_px)
    return;
  wick_painter_fill (painter, (WickRect){ floor (x), y, 1, bottom + 1 - y }, painter->palette.text);
  wick_painter_diamond (painter, floor (x) + 0.5, y + 1, PEAK_RADIUS_PX, painter->palette.text);
}

void
wick_paint_counter (WickPainter *painter, const WickTimeAxis *axis, double top_px, double height_px,
                    const WickCounter *counter, double max_value, gint64 end_ns)
{
  WickColor line = wick_palette_strong (&painter->palette, WICK_HUE_LIBRARY);
  WickColor area = wick_color_mix (painter->palette.background, line, 0.2);
  /* Halves, so that the difference of two finite values is finite. */
  double floor_value = MIN (counter->min, 0) / 2;
  double range = (max_value > 0 ? MAX (counter->max, max_value) : counter->max) / 2 - floor_value;
  double scale = range > 0 ? (height_px - 1) / range : 0, bottom = top_px + height_px - 1;
  double end_x = wick_time_axis_to_x (axis, end_ns);
  guint32 first = wick_count_counter_points (counter, axis->view.from_ns);

  /* A value holds until the next. Each column shows the span of all that it covers. */
  for (int column = 0; column < axis->width_px && axis->left_px + column <= end_x; column++)
    {
      double x = axis->left_px + column, low = INFINITY, high = -INFINITY;
      guint32 end = wick_count_counter_points (counter, wick_time_axis_to_ns (axis, x + 1));
      guint32 stride = (end - first) / MAX_POINTS_PER_COLUMN + 1;

      for (guint32 i = first - (first > 0); i < end; i += stride)
        {
          double level = (counter->points[i].value / 2 - floor_value) * scale;

          low = MIN (low, level);
          high = MAX (high, level);
        }
      first = end;
      if (end == 0)
        continue;
      wick_painter_fill (painter, (WickRect){ x, bottom - low, 1, low + 1 }, area);
      wick_painter_fill (painter, (WickRect){ x, bottom - high, 1, high - low + 1 }, line);
    }
  if (wick_counter_is_heap_memory (counter))
    paint_peak (painter, axis, counter, bottom - (counter->max / 2 - floor_value) * scale, bottom);
}
