#include "config.h"

#include "render/stack-chart.h"

#include <glib/gi18n.h>

#include "core/analysis/lookup.h"
#include "core/util/text.h"
#include "render/describe.h"
#include "render/frame-style.h"

#define COLUMN_PX 2

typedef struct
{
  WickStackChart *chart;
  WickProfile *profile;
  guint32 first_row, end_row;
  GArray *open; /* of WickStackBox by row: the boxes that the next sample may extend */
} Builder;

static void
close_rows (Builder *builder, guint32 from_row)
{
  for (guint32 row = MAX (from_row, builder->first_row);
       row < MIN (builder->open->len, builder->end_row); row++)
    g_array_append_val (builder->chart->boxes, g_array_index (builder->open, WickStackBox, row));
  g_array_set_size (builder->open, MIN (from_row, builder->open->len));
}

/* How many frames after the outermost share its row. */
static guint
count_folded (const WickProfile *profile, GArray *stacks)
{
  guint n = 0;

  for (; n < stacks->len; n++)
    {
      const WickFunction *function =
          &profile->functions[profile->stack_function[g_array_index (stacks, guint32, n)]];

      if (!wick_function_is_startup (function)
          && (n > 0 || function->kind != WICK_FUNCTION_UNNAMED))
        break;
    }
  return MAX (n, 1) - 1;
}

static void
add_sample (Builder *builder, GArray *stacks, WickTimeSpan span, gboolean off_cpu)
{
  const guint32 *function = builder->profile->stack_function;
  guint n_folded = count_folded (builder->profile, stacks), n_rows = stacks->len - n_folded;

  for (guint32 row = 0; row < MIN (n_rows, builder->end_row); row++)
    {
      guint32 stack = g_array_index (stacks, guint32, row > 0 ? row + n_folded : 0);
      WickStackBox box = { span, stack, row, off_cpu };
      WickStackBox *open =
          row < builder->open->len ? &g_array_index (builder->open, WickStackBox, row) : NULL;

      if (open != NULL && open->span.to_ns >= span.from_ns
          && function[open->stack] == function[stack])
        {
          open->span.to_ns = span.to_ns;
          open->off_cpu &= off_cpu;
          continue;
        }
      close_rows (builder, row);
      g_array_append_val (builder->open, box);
    }
  close_rows (builder, n_rows);
  builder->chart->n_rows = MAX (builder->chart->n_rows, n_rows);
}

static gboolean
is_filtered_out (WickAnalysis *analysis, guint32 index, gint64 time_ns)
{
  const WickFilter *filter = wick_analysis_get_filter (analysis);

  return filter->during != WICK_NONE && time_ns >= filter->from_ns && time_ns < filter->to_ns
         && !wick_analysis_has_sample (analysis, index);
}

WickStackChart *
wick_stack_chart_new (WickAnalysis *analysis, guint32 thread, const WickTimeAxis *axis,
                      guint32 first_row, guint32 end_row)
{
  WickStackChart *chart = g_new0 (WickStackChart, 1);
  WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (GArray) open = g_array_new (FALSE, FALSE, sizeof (WickStackBox));
  g_autoptr (GArray) stacks = g_array_new (FALSE, FALSE, sizeof (guint32));
  Builder builder = { chart, profile, first_row, end_row, open };
  gint64 column_ns = wick_time_axis_to_ns (axis, axis->left_px + COLUMN_PX) - axis->view.from_ns;
  gint64 jitter_ns =
      profile->status.flags & WICK_STATUS_PERF_USED ? 2 * (gint64) profile->period_ns : 0;
  gint64 drawn_ns = G_MININT64 / 2;
  guint32 n_samples;
  const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &n_samples);

  chart->analysis = g_object_ref (analysis);
  chart->axis = *axis;
  chart->boxes = g_array_new (FALSE, FALSE, sizeof (WickStackBox));
  for (guint32 at = wick_find_thread_sample (profile, thread, axis->view.from_ns); at < n_samples;)
    {
      WickSample sample = wick_profile_get_sample (profile, samples[at]);
      guint64 weight =
          wick_filter_get_sample_weight (wick_analysis_get_filter (analysis), profile, samples[at]);
      gint64 duration_ns = wick_measure_to_duration_ns (profile->measure, weight);
      WickTimeSpan span = { sample.time_ns - duration_ns, sample.time_ns };

      if (weight == 0)
        {
          at++;
          continue;
        }
      /* Ticks jitter, so a gap that is shorter than the sample is no pause. The perf clock also
       * drops ticks by chance, which can leave a gap of two periods. */
      if (span.from_ns - drawn_ns
          < MAX (sample.is_span ? 0 : MAX (duration_ns, jitter_ns), column_ns))
        span.from_ns = drawn_ns;
      if (span.from_ns >= axis->view.to_ns)
        break;
      span.to_ns = drawn_ns = MAX (span.to_ns, span.from_ns + column_ns);

      if (!is_filtered_out (analysis, samples[at], sample.time_ns))
        {
          wick_unfold_sample (analysis, samples[at], stacks);
          add_sample (&builder, stacks, span, sample.off_cpu);
        }
      if (++at < n_samples && profile->sample_time_ns[samples[at]] <= drawn_ns)
        at = wick_find_thread_sample (profile, thread, drawn_ns + 1);
    }
  close_rows (&builder, 0);
  return chart;
}

void
wick_stack_chart_free (WickStackChart *chart)
{
  g_array_unref (chart->boxes);
  g_object_unref (chart->analysis);
  g_free (chart);
}

WickRect
wick_stack_chart_get_rect (const WickStackChart *chart, const WickStackBox *box, double top_px,
                           double row_px)
{
  return wick_time_axis_get_rect (&chart->axis, box->span.from_ns, box->span.to_ns,
                                  top_px + box->row * row_px, row_px);
}

const WickStackBox *
wick_stack_chart_pick (const WickStackChart *chart, guint32 row, gint64 time_ns)
{
  for (guint i = 0; i < chart->boxes->len; i++)
    {
      const WickStackBox *box = &g_array_index (chart->boxes, WickStackBox, i);

      if (box->row == row && time_ns >= box->span.from_ns && time_ns < box->span.to_ns)
        return box;
    }
  return NULL;
}

static gboolean
is_inlined (const WickProfile *profile, const WickStackBox *box)
{
  return profile->frames[profile->stack_frame[box->stack]].inlined;
}

void
wick_stack_chart_paint (const WickStackChart *chart, WickPainter *painter, double top_px,
                        const guint8 *matches, guint32 selected)
{
  const WickProfile *profile = wick_analysis_get_profile (chart->analysis);

  for (guint i = 0; i < chart->boxes->len; i++)
    {
      const WickStackBox *box = &g_array_index (chart->boxes, WickStackBox, i);
      WickRect rect = wick_stack_chart_get_rect (chart, box, top_px, painter->row_px);
      guint32 function = profile->stack_function[box->stack];
      WickFrameStyle style = wick_frame_style (&painter->palette, profile, function,
                                               is_inlined (profile, box), matches);

      if (rect.width <= 0)
        continue;
      if (box->off_cpu)
        style.fill = wick_color_mix (style.fill, painter->palette.background, 0.55);
      wick_frame_paint (painter, rect, style, profile->functions[function].short_name, NULL);
      if (function == selected)
        wick_frame_paint_selection (painter, rect, FALSE);
    }
}

char *
wick_stack_chart_describe (const WickStackChart *chart, const WickStackBox *box)
{
  const WickProfile *profile = wick_analysis_get_profile (chart->analysis);
  const WickTimeSpan *view = &chart->axis.view;
  GString *tip = wick_tip_new_for_function (profile, profile->stack_function[box->stack],
                                            is_inlined (profile, box));
  gint64 from_ns = MAX (box->span.from_ns, view->from_ns),
         to_ns = MIN (box->span.to_ns, view->to_ns);
  g_autofree char *duration = wick_format_duration (to_ns - from_ns);

  wick_tip_add_line (tip, "");
  wick_tip_take_row (tip, _ ("Seen"), wick_describe_range (from_ns, to_ns));
  wick_tip_take_row (tip, _ ("For"), g_strdup_printf (_ ("about %s"), duration));
  if (box->off_cpu)
    wick_tip_add_line (tip, _ ("Off the CPU"));
  return g_string_free (tip, FALSE);
}
