#pragma once

#include "core/profile/profile.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

/* A table or tree that asks only for the rows in view. GtkTreeView visits every row when it gets
 * a model, which for a million markers stalls the window for a second. */
#define WICK_TYPE_TABLE_VIEW (wick_table_view_get_type ())
G_DECLARE_FINAL_TYPE (WickTableView, wick_table_view, WICK, TABLE_VIEW, WickCanvas)

#define WICK_TABLE_MAX_COLUMNS 8

typedef enum
{
  WICK_COLUMN_TEXT = 0,
  WICK_COLUMN_NUMBER = 1 << 0,   /* right-aligned; sorts largest first */
  WICK_COLUMN_BAR = 1 << 1,      /* has the row's bar behind it */
  WICK_COLUMN_NAME = 1 << 2,     /* takes the spare width, the indent and the swatch */
  WICK_COLUMN_OPTIONAL = 1 << 3, /* dim, and left out of a narrow table, last first */
  WICK_COLUMN_RISING = 1 << 4,   /* a number that sorts smallest first */
} WickColumnFlags;

typedef struct
{
  const char *title; /* untranslated; NULL in the first column for a table without a header */
  double width;      /* in row heights; the least width for the name */
  WickColumnFlags flags;
} WickColumn;

/* Starts as all zero. */
typedef struct
{
  char *cells[WICK_TABLE_MAX_COLUMNS]; /* freed by the table */
  double bar;                          /* 0 to 1 */
  guint depth;
  gboolean expandable, expanded;
  gboolean has_hue, matched, dimmed, outlier;
  WickHue hue;
  WickTextStyle style; /* of the name */
} WickRow;

/* Each gets the data of wick_table_view_set_source (). All but get_row may be NULL. The last four
 * tell of what the user did. */
typedef struct
{
  const WickColumn *columns;
  guint n_columns;
  gboolean is_tree;
  gboolean activates_on_click; /* as a list of links does */
  void (*get_row) (gpointer data, guint index, WickRow *row);
  char *(*get_tooltip) (gpointer data, guint index);
  void (*select) (gpointer data, guint index);
  void (*activate) (gpointer data, guint index);
  void (*expand) (gpointer data, guint index, gboolean expanded, gboolean recursive);
  void (*sort) (gpointer data, guint column, gboolean descending);
} WickTableSource;

/* @source and @data must outlive the table. */
void wick_table_view_set_source (WickTableView *self, const WickTableSource *source, gpointer data);
/* Call whenever the rows change. @selected may be WICK_NONE. */
void wick_table_view_set_rows (WickTableView *self, guint n_rows, guint selected);
void wick_table_view_set_sort (WickTableView *self, guint column, gboolean descending);
void wick_table_view_reveal_selected (WickTableView *self);
/* Selects the next (1) or previous (-1) row as the user would, wrapping around. */
void wick_table_view_step (WickTableView *self, int direction);
/* Makes the table ask for the height of its rows, for use outside a GtkScrolledWindow. */
void wick_table_view_fit_rows (WickTableView *self);

G_END_DECLS
