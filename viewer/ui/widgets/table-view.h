/* WickTableView is a table or a tree that asks its source only for the rows that are in view. It
 * replaces GtkTreeView, which visits every row when it gets a model and so stalls the window for a
 * second on a million markers. */
#pragma once

#include "core/profile/profile.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

#define WICK_TYPE_TABLE_VIEW (wick_table_view_get_type ())
G_DECLARE_FINAL_TYPE (WickTableView, wick_table_view, WICK, TABLE_VIEW, WickCanvas)

#define WICK_TABLE_MAX_COLUMNS 8

typedef enum
{
  WICK_COLUMN_TEXT = 0,
  WICK_COLUMN_NUMBER = 1 << 0,    /* It is right-aligned, and sorts largest first. */
  WICK_COLUMN_BAR = 1 << 1,       /* The row's bar is drawn behind it. */
  WICK_COLUMN_NAME = 1 << 2,      /* It gets the spare width, the indent and the colour swatch. */
  WICK_COLUMN_OPTIONAL = 1 << 3,  /* It is dimmed, and is hidden if the table is narrow. */
  WICK_COLUMN_ASCENDING = 1 << 4, /* It is a number that sorts smallest first. */
  WICK_COLUMN_GRAPH = 1 << 5,     /* `paint_graph` draws it. Its text is only for screen readers. */
  WICK_COLUMN_WAIT_KIND = 1 << 6, /* It begins with the colour of the row's `wait_kind`. */
} WickColumnFlags;

typedef struct
{
  /* The table translates the title. If the first column has none, the table has no header. */
  const char *title;
  double width; /* The width is in row heights. A column of names or numbers can be wider. */
  WickColumnFlags flags;
} WickColumn;

/* The table passes a zeroed row to `get_row`, which fills it in. */
typedef struct
{
  char *cells[WICK_TABLE_MAX_COLUMNS]; /* The table frees these. */
  double bar;                          /* The length of the bar, from 0 to 1. */
  guint depth;
  gboolean expandable, expanded;
  gboolean has_hue, matched, dimmed, outlier;
  WickHue hue;
  WickWaitKind wait_kind;
  WickTextStyle style; /* The style of the name column. */
} WickRow;

/* Each function gets the `data` of wick_table_view_set_source(), and all except `get_row` may be
 * NULL. `select`, `activate`, `expand` and `sort` report what the user did. */
typedef struct
{
  const WickColumn *columns;
  guint n_columns;
  gboolean is_tree;
  gboolean activates_on_click; /* A single click activates a row instead of selecting it. */
  void (*get_row) (gpointer data, guint index, WickRow *row);
  char *(*get_tooltip) (gpointer data, guint index);
  void (*select) (gpointer data, guint index);
  void (*activate) (gpointer data, guint index);
  void (*expand) (gpointer data, guint index, gboolean expanded, gboolean recursive);
  void (*sort) (gpointer data, guint column, gboolean descending);
  /* Draws a cell of the graph column. `index` is WICK_NONE for its header. */
  void (*paint_graph) (gpointer data, guint index, WickPainter *painter, WickRect rect);
} WickTableSource;

/* `source` and `data` must outlive the table. */
void wick_table_view_set_source (WickTableView *self, const WickTableSource *source, gpointer data);
/* Call this whenever the rows change. `selected` may be WICK_NONE. */
void wick_table_view_set_rows (WickTableView *self, guint n_rows, guint selected);
void wick_table_view_set_sort (WickTableView *self, guint column, gboolean descending);
void wick_table_view_reveal_selected (WickTableView *self);
/* Selects the next (1) or previous (-1) row as the user would, wrapping around. */
void wick_table_view_step (WickTableView *self, int direction);
/* Makes the table ask for the height of its rows, for use outside a GtkScrolledWindow. */
void wick_table_view_request_full_height (WickTableView *self);

G_END_DECLS
