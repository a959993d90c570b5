/* A WickPage describes one of the views that the workspace shows as tabs. Each view shows and edits
 * the document, and knows nothing of the other views. The functions below help to lay a view
 * out. */
#pragma once

#include "ui/model/document.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

typedef struct
{
  const char *name;  /* The parameter of the action win.view. */
  const char *title; /* The workspace translates it. */
  gboolean needs_samples, needs_times, needs_markers, needs_waits;
  const char *report_option; /* It makes `wick report` print the same figures. It may be NULL. */
  gboolean can_invert;
  /* Returns the view, and sets `main_canvas` to the canvas that gets the focus and the zoom
   * keys. */
  GtkWidget *(*create) (WickDocument *document, WickCanvas **main_canvas);
  /* Selects the next (1) or previous (-1) search result. If this is NULL, the workspace steps
   * through the matching nodes of the call tree. */
  void (*step_search) (GtkWidget *view, int direction);
} WickPage;

extern const WickPage wick_flame_page;
extern const WickPage wick_call_tree_page;
extern const WickPage wick_functions_page;
extern const WickPage wick_stack_chart_page;
extern const WickPage wick_markers_page;
extern const WickPage wick_processes_page;
extern const WickPage wick_waits_page;

/* Returns a visible scrolled window around `canvas`, and sets the accessible name of `canvas`. */
GtkWidget *wick_page_wrap_in_scrolled_window (gpointer canvas, const char *name);
/* Puts the handle at `percent` of the height when `paned` first gets its size. */
void wick_paned_set_initial_split (GtkPaned *paned, int percent);
/* Makes Tab visit the first child first. By default GTK starts with the smaller child. */
void wick_paned_focus_first_child_first (GtkPaned *paned);

G_END_DECLS
