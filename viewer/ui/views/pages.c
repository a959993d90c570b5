#include "ui/views/pages.h"

GtkWidget *
wick_page_wrap_in_scrolled_window (gpointer canvas, const char *name)
{
  GtkWidget *scrolled =
      g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, NULL);

  atk_object_set_name (gtk_widget_get_accessible (canvas), name);
  gtk_container_add (GTK_CONTAINER (scrolled), canvas);
  gtk_widget_show_all (scrolled);
  return scrolled;
}

static void
on_first_allocation (GtkPaned *paned, GtkAllocation *allocation, gpointer percent)
{
  g_signal_handlers_disconnect_by_func (paned, on_first_allocation, percent);
  gtk_paned_set_position (paned, allocation->height * GPOINTER_TO_INT (percent) / 100);
  GTK_WIDGET_GET_CLASS (paned)->size_allocate (GTK_WIDGET (paned), allocation);
}

void
wick_paned_focus_first_child_first (GtkPaned *paned)
{
  g_autoptr (GList) children = gtk_container_get_children (GTK_CONTAINER (paned));

  G_GNUC_BEGIN_IGNORE_DEPRECATIONS
  gtk_container_set_focus_chain (GTK_CONTAINER (paned), children);
  G_GNUC_END_IGNORE_DEPRECATIONS
}

void
wick_paned_set_initial_split (GtkPaned *paned, int percent)
{
  wick_paned_focus_first_child_first (paned);
  g_signal_connect (paned, "size-allocate", G_CALLBACK (on_first_allocation),
                    GINT_TO_POINTER (percent));
}
