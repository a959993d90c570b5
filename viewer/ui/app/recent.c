#include "ui/app/recent.h"

#define APPLICATION_NAME "wick-viewer"

void
wick_recent_add (const char *path)
{
  g_autofree char *uri = g_filename_to_uri (path, NULL, NULL);
  g_autofree char *type = g_content_type_guess (path, NULL, 0, NULL);
  GtkRecentData data = { .mime_type = type,
                         .app_name = APPLICATION_NAME,
                         .app_exec = APPLICATION_NAME " %f" };

  if (uri != NULL)
    gtk_recent_manager_add_full (gtk_recent_manager_get_default (), uri, &data);
}

static int
compare_newest_first (gconstpointer a, gconstpointer b)
{
  return gtk_recent_info_get_modified ((GtkRecentInfo *) b)
         - gtk_recent_info_get_modified ((GtkRecentInfo *) a);
}

static void
close_popover (GtkWidget *button)
{
  GtkWidget *popover = gtk_widget_get_ancestor (button, GTK_TYPE_POPOVER);

  if (popover != NULL)
    gtk_widget_hide (popover);
}

static GtkWidget *
make_button (GtkRecentInfo *info)
{
  g_autofree char *path = gtk_recent_info_get_uri_display (info);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *markup =
      g_markup_printf_escaped ("%s  <span alpha='70%%' size='small'>%s</span>",
                               gtk_recent_info_get_display_name (info), folder);
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "relief", GTK_RELIEF_NONE, NULL);

  gtk_container_add (GTK_CONTAINER (button),
                     g_object_new (GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign",
                                   0., "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars", 48,
                                   NULL));
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "s", gtk_recent_info_get_uri (info));
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "win.open-uri");
  g_signal_connect (button, "clicked", G_CALLBACK (close_popover), NULL);
  gtk_widget_show_all (button);
  return button;
}

guint
wick_recent_fill (GtkContainer *box, guint max_files)
{
  GList *items = g_list_sort (gtk_recent_manager_get_items (gtk_recent_manager_get_default ()),
                              compare_newest_first);
  guint n = 0;

  gtk_container_foreach (box, (GtkCallback) (GCallback) gtk_widget_destroy, NULL);
  for (GList *item = items; item != NULL && n < max_files; item = item->next)
    if (gtk_recent_info_has_application (item->data, APPLICATION_NAME)
        && gtk_recent_info_exists (item->data))
      {
        gtk_container_add (box, make_button (item->data));
        n++;
      }
  g_list_free_full (items, (GDestroyNotify) gtk_recent_info_unref);
  return n;
}
