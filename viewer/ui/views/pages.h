/* The five views. Each draws the document's state and edits it; none knows another. */
#pragma once

#include "ui/model/document.h"
#include "ui/widgets/canvas.h"

G_BEGIN_DECLS

typedef struct
{
  const char *name;  /* the target of win.view */
  const char *title; /* untranslated */
  gboolean needs_samples, needs_times, needs_markers;
  /* Returns the view, and in `main` the canvas that gets the focus and the zoom keys. */
  GtkWidget *(*create) (WickDocument *document, WickCanvas **main);
  /* Enter in the search field. NULL steps through the nodes of the call tree. */
  void (*step_search) (GtkWidget *view, int direction);
} WickPage;

extern const WickPage wick_flame_page;
extern const WickPage wick_call_tree_page;
extern const WickPage wick_functions_page;
extern const WickPage wick_stack_chart_page;
extern const WickPage wick_markers_page;

/* A visible scrolled window around `canvas`, which gets the translated accessible `name`. */
GtkWidget *wick_page_scroll (gpointer canvas, const char *name);
/* Puts the handle at that share of the height when `paned` first gets its size. */
void wick_page_split (GtkPaned *paned, int percent);
/* Has Tab visit the first child first. By itself, GTK starts with the smaller one. */
void wick_page_order_focus (GtkPaned *paned);

G_END_DECLS
