/* Implements wick_document_watch(), which spares hidden widgets the work of following a
 * document. */
#include "ui/model/document.h"

typedef struct
{
  WickDocument *document;
  GtkWidget *widget;
  WickUpdateFunc update;
  WickChange pending_changes;
} Watch;

static void
on_changed (Watch *watch, guint changes)
{
  watch->pending_changes |= changes;
  if (watch->pending_changes == 0 || !gtk_widget_get_mapped (watch->widget)
      || wick_document_get_profile (watch->document) == NULL)
    return;
  changes = watch->pending_changes;
  watch->pending_changes = 0;
  watch->update (watch->widget, changes);
}

static void
on_map (Watch *watch)
{
  on_changed (watch, 0);
}

static void
watch_free (gpointer data, GClosure *closure)
{
  Watch *watch = data;

  g_signal_handlers_disconnect_by_data (watch->document, watch);
  g_object_unref (watch->document);
  g_free (watch);
}

void
wick_document_watch (WickDocument *self, gpointer widget, WickUpdateFunc update)
{
  Watch *watch = g_new (Watch, 1);

  *watch = (Watch){ g_object_ref (self), widget, update, WICK_CHANGE_ALL };
  g_signal_connect_swapped (self, "changed", G_CALLBACK (on_changed), watch);
  g_signal_connect_data (widget, "map", G_CALLBACK (on_map), watch, watch_free,
                         G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}
