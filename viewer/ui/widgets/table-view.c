#include "config.h"

#include "ui/widgets/table-view.h"

#include <glib/gi18n.h>
#include <math.h>

#define CELL_PADDING_PX 6

struct _WickTableView
{
  WickCanvas parent_instance;

  const WickTableSource *source;
  gpointer data;
  guint n_rows, selected;
  guint sort_column;
  gboolean descending, requests_full_height, reveal_pending;

  /* The widest number that each column has painted since the rows were set. */
  double number_widths_px[WICK_TABLE_MAX_COLUMNS];

  /* These are set by the last paint. */
  double column_edges[WICK_TABLE_MAX_COLUMNS + 1];
  guint hidden_depth; /* This many levels of indent are not drawn. */
};

G_DEFINE_FINAL_TYPE (WickTableView, wick_table_view, WICK_TYPE_CANVAS)

static void
row_clear (WickRow *row)
{
  for (int i = 0; i < WICK_TABLE_MAX_COLUMNS; i++)
    g_free (row->cells[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickRow, row_clear)

static double
row_px (WickTableView *self)
{
  return wick_canvas_get_painter (WICK_CANVAS (self))->row_px + 2;
}

static double
header_px (WickTableView *self)
{
  return self->source != NULL && self->source->columns[0].title != NULL ? row_px (self) + 3 : 0;
}

static double
indent_px (WickTableView *self)
{
  return round (row_px (self) * 0.6);
}

static double
row_top (WickTableView *self, guint index)
{
  return header_px (self) + index * row_px (self) - wick_canvas_get_scroll (WICK_CANVAS (self));
}

static guint
row_at (WickTableView *self, double y)
{
  double index = (y - row_top (self, 0)) / row_px (self);

  return y >= header_px (self) && index < self->n_rows ? (guint) index : WICK_NONE;
}

static guint
name_column (WickTableView *self)
{
  guint column = 0;

  while (!(self->source->columns[column].flags & WICK_COLUMN_NAME))
    column++;
  return column;
}

/* A number that is cut short reads as another number, so its column grows instead. */
static void
make_room_for_numbers (WickTableView *self, WickPainter *painter, const WickRow *row)
{
  for (guint i = 0; i < self->source->n_columns; i++)
    if (self->source->columns[i].flags & WICK_COLUMN_NUMBER && row->cells[i] != NULL)
      {
        double width_px = wick_painter_measure (painter, row->cells[i], WICK_TEXT_RIGHT);

        self->number_widths_px[i] = MAX (self->number_widths_px[i], width_px);
      }
}

static void
lay_out_columns (WickTableView *self, int width)
{
  const WickColumn *columns = self->source->columns;
  double widths[WICK_TABLE_MAX_COLUMNS] = { 0 }, spare_px = width;
  guint n = self->source->n_columns;

  for (guint i = 0; i < n; i++)
    {
      widths[i] = round (columns[i].width * row_px (self));
      widths[i] = MAX (widths[i], ceil (self->number_widths_px[i]) + 2 * CELL_PADDING_PX);
      spare_px -= widths[i];
    }
  for (guint i = n; i-- > 0 && spare_px < 0;)
    if (columns[i].flags & WICK_COLUMN_OPTIONAL)
      {
        spare_px += widths[i];
        widths[i] = 0;
      }
  for (guint i = 0; i < n && spare_px > 0; i++)
    if (columns[i].flags & WICK_COLUMN_GRAPH)
      widths[i] += spare_px = round (spare_px / 2);
  widths[name_column (self)] = MAX (0, widths[name_column (self)] + spare_px);
  for (guint i = 0; i < n; i++)
    self->column_edges[i + 1] = self->column_edges[i] + widths[i];
}

static WickRect
cell_rect (WickTableView *self, guint column, double y, double height)
{
  WickRect rect = { self->column_edges[column], y,
                    self->column_edges[column + 1] - self->column_edges[column], height };

  return wick_rect_inset (rect, CELL_PADDING_PX, 0);
}

static double
expander_left (WickTableView *self, const WickRow *row)
{
  return self->column_edges[name_column (self)] + CELL_PADDING_PX
         + (row->depth - MIN (row->depth, self->hidden_depth)) * indent_px (self);
}

static void
paint_name (WickTableView *self, WickPainter *painter, const WickRow *row, WickRect rect,
            const char *text, WickColor color)
{
  double right = rect.x + rect.width, middle = rect.y + rect.height / 2;
  double swatch = round (rect.height * 0.42);
  WickTextStyle style = row->style | (row->has_hue ? WICK_TEXT_NAME : 0);

  if (self->source->is_tree)
    {
      rect.x = MIN (expander_left (self, row), MAX (rect.x, right - 6 * rect.height));
      if (row->expandable)
        wick_painter_expander (painter, rect.x + indent_px (self) / 2, middle, row->expanded,
                               wick_palette_dim_text (&painter->palette));
      rect.x += indent_px (self) + 3;
    }
  if (row->has_hue)
    {
      wick_painter_fill (painter, (WickRect){ rect.x, middle - swatch / 2, swatch, swatch },
                         wick_palette_mark (&painter->palette, row->hue));
      rect.x += swatch + CELL_PADDING_PX;
    }
  rect.width = right - rect.x;
  if (row->matched)
    {
      double text_px = wick_painter_measure (painter, text, style);
      WickColor fill = wick_palette_hue (&painter->palette, WICK_HUE_SEARCH);

      wick_painter_box (
          painter,
          (WickRect){ rect.x - 3, rect.y + 2, MIN (text_px, rect.width) + 6, rect.height - 4 },
          fill);
      color = wick_color_readable_on (fill, color);
    }
  wick_painter_text (painter, rect, text, style, color);
}

/* Returns the rest of the cell. The colours of waits are pale, so the swatch has an outline. */
static WickRect
paint_wait_swatch (WickPainter *painter, WickRect cell, WickWaitKind kind)
{
  double size = round (cell.height * 0.55), used = size + CELL_PADDING_PX;
  WickRect swatch = { cell.x, cell.y + round ((cell.height - size) / 2), size, size };

  wick_painter_fill (painter, swatch, wick_palette_wait (&painter->palette, kind));
  wick_painter_outline (painter, swatch, 1, wick_palette_tint (&painter->palette, 0.3));
  return (WickRect){ cell.x + used, cell.y, cell.width - used, cell.height };
}

static void
paint_row (WickTableView *self, WickPainter *painter, guint index, const WickRow *row, int width)
{
  const WickPalette *palette = &painter->palette;
  WickRect area = { 0, row_top (self, index), width, row_px (self) };
  WickColor fill = wick_palette_tint (palette, index % 2 && header_px (self) > 0 ? 0.025 : 0);

  if (index == self->selected)
    fill = wick_color_mix (palette->background, palette->accent, 0.2);
  wick_painter_fill (painter, area, fill);
  if (index == self->selected)
    wick_painter_fill (painter, (WickRect){ 0, area.y, 3, area.height }, palette->accent);

  for (guint i = 0; i < self->source->n_columns; i++)
    {
      WickColumnFlags flags = self->source->columns[i].flags;
      WickRect rect = cell_rect (self, i, area.y, area.height);
      WickColor color = row->dimmed || flags & WICK_COLUMN_OPTIONAL
                            ? wick_palette_dim_text (palette)
                            : palette->text;

      if (row->cells[i] == NULL || rect.width <= 0)
        continue;
      if (flags & WICK_COLUMN_BAR && row->bar > 0)
        wick_painter_box (
            painter,
            (WickRect){ rect.x, rect.y + 3, (rect.width + 3) * MIN (row->bar, 1), rect.height - 6 },
            row->outlier ? wick_color_mix (fill, wick_palette_hue (palette, WICK_HUE_OUTLIER), 0.4)
                         : wick_color_mix (fill, wick_palette_hue (palette, row->hue), 0.6));
      if (flags & WICK_COLUMN_WAIT_KIND)
        rect = paint_wait_swatch (painter, rect, row->wait_kind);
      if (flags & WICK_COLUMN_NAME)
        paint_name (self, painter, row, rect, row->cells[i], color);
      else if (flags & WICK_COLUMN_GRAPH)
        self->source->paint_graph (self->data, index, painter, rect);
      else
        wick_painter_text (painter, rect, row->cells[i],
                           flags & WICK_COLUMN_NUMBER ? WICK_TEXT_RIGHT : WICK_TEXT_PLAIN, color);
    }
}

static void
paint_header (WickTableView *self, WickPainter *painter, int width)
{
  const WickPalette *palette = &painter->palette;
  double height = header_px (self);

  wick_painter_fill (painter, (WickRect){ 0, 0, width, height }, palette->background);
  wick_painter_fill (painter, (WickRect){ 0, height - 1, width, 1 },
                     wick_palette_tint (palette, 0.15));
  for (guint i = 0; i < self->source->n_columns; i++)
    {
      const WickColumn *column = &self->source->columns[i];
      gboolean sorted = self->source->sort != NULL && i == self->sort_column;
      g_autofree char *title = g_strconcat (_ (column->title),
                                            !sorted            ? ""
                                            : self->descending ? " ▾"
                                                               : " ▴",
                                            NULL);

      wick_painter_text (painter, cell_rect (self, i, 0, height), title,
                         WICK_TEXT_BOLD | WICK_TEXT_SMALL
                             | (column->flags & WICK_COLUMN_NUMBER ? WICK_TEXT_RIGHT : 0),
                         sorted ? palette->text : wick_palette_dim_text (palette));
      if (column->flags & WICK_COLUMN_GRAPH)
        self->source->paint_graph (self->data, WICK_NONE, painter, cell_rect (self, i, 0, height));
    }
}

static void
wick_table_view_paint (WickCanvas *canvas, WickPainter *painter, int width, int height)
{
  WickTableView *self = WICK_TABLE_VIEW (canvas);
  g_autoptr (GArray) rows = g_array_new (FALSE, TRUE, sizeof (WickRow));
  guint first = wick_canvas_get_scroll (canvas) / row_px (self), deepest = 0;

  if (self->source == NULL)
    return;
  g_array_set_clear_func (rows, (GDestroyNotify) row_clear);
  for (guint i = first; i < self->n_rows && row_top (self, i) < height; i++)
    {
      g_array_set_size (rows, rows->len + 1);
      self->source->get_row (self->data, i, &g_array_index (rows, WickRow, i - first));
      deepest = MAX (deepest, g_array_index (rows, WickRow, i - first).depth);
      make_room_for_numbers (self, painter, &g_array_index (rows, WickRow, i - first));
    }
  lay_out_columns (self, width);

  /* In a deep tree the outer levels of indent are left out, so that the names stay in view. */
  guint levels = MAX (0, cell_rect (self, name_column (self), 0, 0).width) * 0.6 / indent_px (self);
  self->hidden_depth = deepest - MIN (deepest, levels);

  for (guint i = 0; i < rows->len; i++)
    paint_row (self, painter, first + i, &g_array_index (rows, WickRow, i), width);
  if (header_px (self) > 0)
    paint_header (self, painter, width);
}

static double
wick_table_view_get_content_height (WickCanvas *canvas, WickPainter *painter)
{
  return header_px (WICK_TABLE_VIEW (canvas))
         + WICK_TABLE_VIEW (canvas)->n_rows * row_px (WICK_TABLE_VIEW (canvas));
}

static char *
wick_table_view_hover (WickCanvas *canvas, double x, double y, WickRect *outline)
{
  WickTableView *self = WICK_TABLE_VIEW (canvas);
  guint index = row_at (self, y), column;

  if (index == WICK_NONE || self->source->get_tooltip == NULL)
    return NULL;
  if (self->source->activates_on_click)
    {
      *outline = (WickRect){ 0, row_top (self, index), self->column_edges[self->source->n_columns],
                             row_px (self) };
      return self->source->get_tooltip (self->data, index);
    }
  /* There is no tooltip over the numbers, where it would hide the rows that the user is reading. */
  column = name_column (self);
  return x >= self->column_edges[column] ? self->source->get_tooltip (self->data, index) : NULL;
}

void
wick_table_view_reveal_selected (WickTableView *self)
{
  self->reveal_pending = gtk_widget_get_allocated_height (GTK_WIDGET (self)) <= 1;
  if (self->selected != WICK_NONE)
    wick_canvas_reveal (WICK_CANVAS (self), self->selected * row_px (self),
                        header_px (self) + (self->selected + 1) * row_px (self));
}

static void
select_row (WickTableView *self, gint64 index)
{
  if (self->n_rows == 0)
    return;
  self->selected = CLAMP (index, 0, (gint64) self->n_rows - 1);
  wick_table_view_reveal_selected (self);
  wick_canvas_invalidate (WICK_CANVAS (self));
  if (self->source->select != NULL)
    self->source->select (self->data, self->selected);
}

void
wick_table_view_step (WickTableView *self, int direction)
{
  if (self->n_rows > 0)
    select_row (self, self->selected == WICK_NONE
                          ? 0
                          : ((gint64) self->selected + self->n_rows + direction) % self->n_rows);
}

static void
click_header (WickTableView *self, double x)
{
  guint column = 0;

  if (self->source->sort == NULL)
    return;
  while (column + 1 < self->source->n_columns && x >= self->column_edges[column + 1])
    column++;
  wick_table_view_set_sort (
      self, column,
      column == self->sort_column
          ? !self->descending
          : (self->source->columns[column].flags & (WICK_COLUMN_NUMBER | WICK_COLUMN_ASCENDING))
                == WICK_COLUMN_NUMBER);
  self->source->sort (self->data, column, self->descending);
}

static void
wick_table_view_click (WickCanvas *canvas, double x, double y, int n_presses,
                       GdkModifierType modifiers)
{
  WickTableView *self = WICK_TABLE_VIEW (canvas);
  guint index = row_at (self, y);
  g_auto (WickRow) row = { 0 };

  if (y < header_px (self) && !(modifiers & GDK_BUTTON3_MASK))
    click_header (self, x);
  if (index == WICK_NONE)
    return;

  self->source->get_row (self->data, index, &row);
  if (row.expandable
      && fabs (x - expander_left (self, &row) - indent_px (self) / 2) < indent_px (self) * 0.8)
    self->source->expand (self->data, index, !row.expanded, (modifiers & GDK_SHIFT_MASK) != 0);
  else if (n_presses == 1 && !self->source->activates_on_click)
    select_row (self, index);
  else if (self->source->activate != NULL && (n_presses == 1 || !self->source->activates_on_click))
    self->source->activate (self->data, index);
  else if (row.expandable)
    self->source->expand (self->data, index, !row.expanded, FALSE);
}

static void
select_parent (WickTableView *self, guint depth)
{
  for (guint i = self->selected; depth > 0 && i-- > 0;)
    {
      g_auto (WickRow) row = { 0 };

      self->source->get_row (self->data, i, &row);
      if (row.depth < depth)
        {
          select_row (self, i);
          return;
        }
    }
}

static gboolean
handle_tree_key (WickTableView *self, guint key)
{
  g_auto (WickRow) row = { 0 };

  if (!self->source->is_tree || self->selected == WICK_NONE)
    return FALSE;
  self->source->get_row (self->data, self->selected, &row);
  if (key == GDK_KEY_asterisk || key == GDK_KEY_KP_Multiply)
    self->source->expand (self->data, self->selected, TRUE, TRUE);
  else if (key == GDK_KEY_Left && !row.expanded)
    select_parent (self, row.depth);
  else if (key == GDK_KEY_Right && row.expanded)
    select_row (self, self->selected + 1);
  else if (key != GDK_KEY_Left && key != GDK_KEY_Right)
    return FALSE;
  else if (row.expandable)
    self->source->expand (self->data, self->selected, key == GDK_KEY_Right, FALSE);
  return TRUE;
}

static gboolean
wick_table_view_key_press (GtkWidget *widget, GdkEventKey *event)
{
  WickTableView *self = WICK_TABLE_VIEW (widget);
  gint64 current = self->selected == WICK_NONE ? -1 : (gint64) self->selected;
  int page = MAX (1, gtk_widget_get_allocated_height (widget) / row_px (self) - 2);
  guint key = event->state & (GDK_CONTROL_MASK | GDK_MOD1_MASK) ? 0 : event->keyval;

  if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    select_row (self, current + (key == GDK_KEY_Up ? -1 : 1));
  else if (key == GDK_KEY_Page_Up || key == GDK_KEY_Page_Down)
    select_row (self, current + (key == GDK_KEY_Page_Up ? -page : page));
  else if (key == GDK_KEY_Home || key == GDK_KEY_End)
    select_row (self, key == GDK_KEY_Home ? 0 : self->n_rows);
  else if (key == GDK_KEY_s && self->source->sort != NULL)
    click_header (self, self->column_edges[(self->sort_column + 1) % self->source->n_columns]);
  else if (key == GDK_KEY_S && self->source->sort != NULL)
    click_header (self, self->column_edges[self->sort_column]);
  else if ((key == GDK_KEY_Return || key == GDK_KEY_KP_Enter) && current >= 0
           && self->source->activate != NULL)
    self->source->activate (self->data, self->selected);
  else if (!handle_tree_key (self, key))
    return GTK_WIDGET_CLASS (wick_table_view_parent_class)->key_press_event (widget, event);
  return GDK_EVENT_STOP;
}

static char *
wick_table_view_describe_selection (WickCanvas *canvas)
{
  WickTableView *self = WICK_TABLE_VIEW (canvas);
  g_auto (WickRow) row = { 0 };
  GString *text;

  if (self->selected == WICK_NONE)
    return NULL;
  self->source->get_row (self->data, self->selected, &row);
  text = g_string_new (row.cells[name_column (self)]);
  for (guint i = 0; i < self->source->n_columns; i++)
    if (i != name_column (self) && row.cells[i] != NULL && *row.cells[i] != '\0')
      g_string_append_printf (text, "%s%s %s", text->len > 0 ? ", " : "",
                              header_px (self) > 0 ? _ (self->source->columns[i].title) : "",
                              row.cells[i]);
  return g_string_free (text, FALSE);
}

void
wick_table_view_set_source (WickTableView *self, const WickTableSource *source, gpointer data)
{
  g_return_if_fail (source->n_columns <= WICK_TABLE_MAX_COLUMNS);

  self->source = source;
  self->data = data;
}

void
wick_table_view_set_rows (WickTableView *self, guint n_rows, guint selected)
{
  if (self->requests_full_height && n_rows != self->n_rows)
    gtk_widget_queue_resize (GTK_WIDGET (self));
  memset (self->number_widths_px, 0, sizeof self->number_widths_px);
  self->n_rows = n_rows;
  self->selected = selected < n_rows ? selected : WICK_NONE;
  wick_canvas_invalidate (WICK_CANVAS (self));
}

void
wick_table_view_set_sort (WickTableView *self, guint column, gboolean descending)
{
  self->sort_column = column;
  self->descending = descending;
  wick_canvas_invalidate (WICK_CANVAS (self));
}

void
wick_table_view_request_full_height (WickTableView *self)
{
  self->requests_full_height = TRUE;
}

static void
wick_table_view_get_preferred_height (GtkWidget *widget, int *minimum, int *natural)
{
  *minimum = *natural = WICK_TABLE_VIEW (widget)->requests_full_height
                            ? wick_table_view_get_content_height (WICK_CANVAS (widget), NULL)
                            : 0;
}

static void
wick_table_view_size_allocate (GtkWidget *widget, GtkAllocation *allocation)
{
  WickTableView *self = WICK_TABLE_VIEW (widget);
  int height = gtk_widget_get_allocated_height (widget);
  double top = row_top (self, self->selected);
  /* When the table shrinks, as it does when the source pane opens, a visible selection stays
   * visible. */
  gboolean may_hide_selection = allocation->height < height && top > 0 && top < height;

  GTK_WIDGET_CLASS (wick_table_view_parent_class)->size_allocate (widget, allocation);
  if (self->reveal_pending || may_hide_selection)
    wick_table_view_reveal_selected (self);
}

static void
wick_table_view_class_init (WickTableViewClass *klass)
{
  WickCanvasClass *canvas_class = WICK_CANVAS_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->key_press_event = wick_table_view_key_press;
  widget_class->get_preferred_height = wick_table_view_get_preferred_height;
  widget_class->size_allocate = wick_table_view_size_allocate;
  canvas_class->paint = wick_table_view_paint;
  canvas_class->get_content_height = wick_table_view_get_content_height;
  canvas_class->hover = wick_table_view_hover;
  canvas_class->click = wick_table_view_click;
  canvas_class->describe_selection = wick_table_view_describe_selection;
}

static void
wick_table_view_init (WickTableView *self)
{
  self->selected = WICK_NONE;
}
