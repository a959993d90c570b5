/* One thread's stacks in time order. Where several samples share a column, the first stands for
 * them all. */
#pragma once

#include "core/analysis/analysis.h"
#include "render/time-axis.h"

G_BEGIN_DECLS

typedef struct
{
  WickTimeSpan span;
  guint32 stack; /* a transformed stack, whose frame is the box's */
  guint32 row;
  gboolean off_cpu; /* throughout */
} WickStackBox;

typedef struct
{
  WickAnalysis *analysis;
  WickTimeAxis axis;
  GArray *boxes; /* of WickStackBox; within a row, by time */
  guint32 n_rows;
} WickStackChart;

/* Follows the transforms and the marker of `analysis`, but not its range, except for the weights of
 * `live`. Only boxes in the rows from `first_row` to before `end_row` are kept. Start-up frames
 * share one row. */
WickStackChart *wick_stack_chart_new (WickAnalysis *analysis, guint32 thread,
                                      const WickTimeAxis *axis, guint32 first_row, guint32 end_row);
void wick_stack_chart_free (WickStackChart *chart);

/* `top_px` is where row 0 begins. */
WickRect wick_stack_chart_get_rect (const WickStackChart *chart, const WickStackBox *box,
                                    double top_px, double row_px);
const WickStackBox *wick_stack_chart_pick (const WickStackChart *chart, guint32 row,
                                           gint64 time_ns);
/* `matches` is that of a search or NULL, and `selected` a function or WICK_NONE. */
void wick_stack_chart_paint (const WickStackChart *chart, WickPainter *painter, double top_px,
                             const guint8 *matches, guint32 selected);
char *wick_stack_chart_describe (const WickStackChart *chart, const WickStackBox *box);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickStackChart, wick_stack_chart_free)

G_END_DECLS
