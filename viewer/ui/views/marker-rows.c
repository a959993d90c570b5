#include "ui/views/marker-rows.h"

#include "core/util/text.h"
#include "render/describe.h"
#include "render/marker-chart.h"
#include "ui/model/navigation.h"

#define PADDING_PX 3

typedef struct
{
  guint32 name, count;
  guint32 first;  /* A click on the name selects this marker. */
  guint top_lane; /* The number of lanes in all the rows above. */
  guint n_lanes;
} Row;

struct _WickMarkerRows
{
  WickTimeCanvas parent_instance;

  GArray *rows;
  WickMatcher *search;
};

G_DEFINE_FINAL_TYPE (WickMarkerRows, wick_marker_rows, WICK_TYPE_TIME_CANVAS)

static const WickMarkerLanes *
get_lanes (WickMarkerRows *self)
{
  return wick_document_get_lanes (wick_time_canvas_get_document (self));
}

static void
list_rows (WickMarkerRows *self)
{
  const WickMarkerLanes *lanes = get_lanes (self);
  guint top_lane = 0;

  g_array_set_size (self->rows, 0);
  for (guint i = 0; lanes != NULL && i < lanes->stats->len; i++)
    {
      guint32 name = g_array_index (lanes->stats, WickMarkerStats, i).name;
      const WickMarkerGroup *group = &lanes->by_name[name];
      const WickMarkerSeries *series = group->n_lanes > 0 ? &group->lanes[0].all : &group->instants;
      Row row = { name, wick_marker_series_get_length (&group->instants), WICK_NONE, top_lane,
                  wick_marker_group_count_lanes (group) };

      if (row.n_lanes == 0)
        continue;
      for (guint lane = 0; lane < group->n_lanes; lane++)
        row.count += wick_marker_series_get_length (&group->lanes[lane].all);
      row.first = g_array_index (series->markers, guint32, 0);
      top_lane += row.n_lanes;
      g_array_append_val (self->rows, row);
    }
}

static int
lane_px (WickMarkerRows *self)
{
  return wick_canvas_get_painter (WICK_CANVAS (self))->row_px;
}

static WickRect
row_rect (WickMarkerRows *self, guint position)
{
  const Row *row = &g_array_index (self->rows, Row, position);

  return (WickRect){ 0,
                     wick_time_canvas_get_top (self) + row->top_lane * lane_px (self)
                         + position * 2 * PADDING_PX,
                     gtk_widget_get_allocated_width (GTK_WIDGET (self)),
                     row->n_lanes * lane_px (self) + 2 * PADDING_PX };
}

static guint
find_name (WickMarkerRows *self, guint32 name)
{
  guint position = 0;

  while (position < self->rows->len && g_array_index (self->rows, Row, position).name != name)
    position++;
  return position;
}

static void
wick_marker_rows_update (WickTimeCanvas *canvas, WickChange changes)
{
  WickMarkerRows *self = WICK_MARKER_ROWS (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  const char *search = wick_document_get_state (document)->search;
  guint position;

  if (changes & WICK_CHANGE_MARKER_LANES)
    list_rows (self);
  if (changes & WICK_CHANGE_STATE)
    {
      g_clear_pointer (&self->search, wick_matcher_free);
      self->search = *search != '\0' ? wick_matcher_new (search) : NULL;
    }
  if (changes & WICK_CHANGE_MARKER
      && (position = find_name (self, wick_navigate_get_marker_name (document))) < self->rows->len)
    {
      double top = row_rect (self, position).y - wick_time_canvas_get_top (self);

      wick_canvas_reveal (WICK_CANVAS (self), top,
                          top + lane_px (self) + row_rect (self, position).height);
    }
}

static double
wick_marker_rows_get_content_height (WickCanvas *canvas, WickPainter *painter)
{
  WickMarkerRows *self = WICK_MARKER_ROWS (canvas);

  if (self->rows->len == 0)
    return 0;

  WickRect last = row_rect (self, self->rows->len - 1);
  return last.y + last.height + wick_canvas_get_scroll (canvas);
}

/* Returns the first row that ends below `y`. */
static guint
find_row (WickMarkerRows *self, double y)
{
  guint first = 0, end = self->rows->len;

  while (first < end)
    {
      guint middle = first + (end - first) / 2;
      WickRect rect = row_rect (self, middle);

      if (rect.y + rect.height <= y)
        first = middle + 1;
      else
        end = middle;
    }
  return first;
}

static WickMarkerBand
get_band (WickMarkerRows *self, guint position, const WickTimeAxis *axis)
{
  const WickMarkerLanes *lanes = get_lanes (self);

  return (WickMarkerBand){ lanes, &lanes->by_name[g_array_index (self->rows, Row, position).name],
                           axis, row_rect (self, position).y + PADDING_PX, lane_px (self) };
}

static void
wick_marker_rows_paint (WickTimeCanvas *canvas, WickPainter *painter, const WickTimeAxis *axis,
                        int height)
{
  WickMarkerRows *self = WICK_MARKER_ROWS (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  guint32 current = wick_navigate_get_marker_name (document);
  const WickPalette *palette = &painter->palette;

  for (guint i = find_row (self, 0); i < self->rows->len && row_rect (self, i).y < height; i++)
    {
      const Row *row = &g_array_index (self->rows, Row, i);
      WickMarkerBand band = get_band (self, i, axis);
      WickRect area = row_rect (self, i);
      WickRect name = wick_time_canvas_get_name_rect (self, band.top_px, band.lane_px);
      g_autofree char *count = wick_format_count (row->count);

      name.width -= 6
                    + wick_painter_text (painter, name, count, WICK_TEXT_SMALL | WICK_TEXT_RIGHT,
                                         wick_palette_dim_text (palette));
      wick_painter_text (painter, name, band.lanes->profile->marker_names[row->name],
                         row->name == current ? WICK_TEXT_BOLD : WICK_TEXT_PLAIN, palette->text);
      wick_painter_fill (painter, (WickRect){ 0, area.y + area.height - 1, area.width, 1 },
                         wick_palette_tint (palette, 0.09));
      wick_marker_band_paint (&band, painter, wick_document_get_state (document)->marker,
                              self->search);
    }
}

static guint32
find_marker_at (WickMarkerRows *self, double x, double y, WickRect *outline)
{
  WickTimeAxis axis = wick_time_canvas_get_axis (self);
  guint position = find_row (self, y);

  if (position == self->rows->len)
    return WICK_NONE;

  WickMarkerBand band = get_band (self, position, &axis);
  return wick_marker_band_pick (&band, x, y, outline);
}

static char *
wick_marker_rows_hover (WickTimeCanvas *canvas, double x, double y, WickRect *outline)
{
  guint32 marker = find_marker_at (WICK_MARKER_ROWS (canvas), x, y, outline);

  return marker != WICK_NONE ? wick_describe_marker (get_lanes (WICK_MARKER_ROWS (canvas)), marker)
                             : NULL;
}

static void
select_name (WickMarkerRows *self, guint position)
{
  if (position < self->rows->len)
    wick_document_select_marker (wick_time_canvas_get_document (self),
                                 g_array_index (self->rows, Row, position).first);
}

static void
wick_marker_rows_click (WickTimeCanvas *canvas, double x, double y, int n_presses,
                        GdkModifierType modifiers)
{
  WickMarkerRows *self = WICK_MARKER_ROWS (canvas);
  WickDocument *document = wick_time_canvas_get_document (self);
  guint32 marker = find_marker_at (self, x, y, NULL);

  if (x < wick_time_canvas_get_axis (self).left_px)
    select_name (self, find_row (self, y));
  else if (marker != WICK_NONE && n_presses == 2)
    wick_navigate_zoom_to_marker (document, marker);
  else
    wick_document_select_marker (document, marker);
}

static gboolean
wick_marker_rows_key_press (GtkWidget *widget, GdkEventKey *event)
{
  WickMarkerRows *self = WICK_MARKER_ROWS (widget);
  int step = (event->keyval == GDK_KEY_Down) - (event->keyval == GDK_KEY_Up);

  if (step == 0)
    return GTK_WIDGET_CLASS (wick_marker_rows_parent_class)->key_press_event (widget, event);
  select_name (
      self, find_name (self, wick_navigate_get_marker_name (wick_time_canvas_get_document (self)))
                + step);
  return GDK_EVENT_STOP;
}

static char *
wick_marker_rows_describe_selection (WickCanvas *canvas)
{
  const WickMarkerLanes *lanes = get_lanes (WICK_MARKER_ROWS (canvas));
  guint32 marker = wick_document_get_state (wick_time_canvas_get_document (canvas))->marker;

  return lanes != NULL && marker != WICK_NONE ? wick_describe_marker (lanes, marker) : NULL;
}

static void
wick_marker_rows_finalize (GObject *object)
{
  g_clear_pointer (&WICK_MARKER_ROWS (object)->search, wick_matcher_free);
  g_array_unref (WICK_MARKER_ROWS (object)->rows);
  G_OBJECT_CLASS (wick_marker_rows_parent_class)->finalize (object);
}

static void
wick_marker_rows_class_init (WickMarkerRowsClass *klass)
{
  WickTimeCanvasClass *time_class = WICK_TIME_CANVAS_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_marker_rows_finalize;
  GTK_WIDGET_CLASS (klass)->key_press_event = wick_marker_rows_key_press;
  WICK_CANVAS_CLASS (klass)->get_content_height = wick_marker_rows_get_content_height;
  WICK_CANVAS_CLASS (klass)->describe_selection = wick_marker_rows_describe_selection;
  time_class->update = wick_marker_rows_update;
  time_class->paint = wick_marker_rows_paint;
  time_class->hover = wick_marker_rows_hover;
  time_class->click = wick_marker_rows_click;
}

static void
wick_marker_rows_init (WickMarkerRows *self)
{
  self->rows = g_array_new (FALSE, FALSE, sizeof (Row));
  wick_canvas_set_menu (WICK_CANVAS (self), "marker-menu");
}
