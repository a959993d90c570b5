#include "config.h"

#include "ui/panels/trust-report.h"

#include <glib/gi18n.h>

#define TEXT_WIDTH_CHARS 52

static GtkWidget *
make_label (const char *text, const char *style_class, gboolean wrap)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0., "valign", GTK_ALIGN_START, "wrap",
                    wrap, "wrap-mode", PANGO_WRAP_WORD_CHAR, "max-width-chars", TEXT_WIDTH_CHARS,
                    "width-chars", wrap ? TEXT_WIDTH_CHARS : -1, NULL);

  if (style_class != NULL)
    gtk_style_context_add_class (gtk_widget_get_style_context (label), style_class);
  return label;
}

void
wick_trust_report_fill (GtkGrid *grid, const WickTrust *trust)
{
  gtk_container_foreach (GTK_CONTAINER (grid), (GtkCallback) (GCallback) gtk_widget_destroy, NULL);
  for (guint i = 0; i < trust->items->len; i++)
    {
      const WickTrustItem *item = &g_array_index (trust->items, WickTrustItem, i);
      GtkContainer *texts = GTK_CONTAINER (gtk_box_new (GTK_ORIENTATION_VERTICAL, 3));
      GtkWidget *icon = gtk_image_new_from_icon_name (
          item->is_problem ? "dialog-warning-symbolic" : "emblem-ok-symbolic", GTK_ICON_SIZE_MENU);

      gtk_widget_set_valign (icon, GTK_ALIGN_START);
      gtk_style_context_add_class (gtk_widget_get_style_context (icon),
                                   item->is_problem ? "problem" : "fine");
      gtk_container_add (texts, make_label (item->finding, NULL, TRUE));
      if (item->advice != NULL)
        gtk_container_add (texts, make_label (item->advice, "secondary", TRUE));
      if (item->module != WICK_NONE)
        gtk_container_add (texts,
                           g_object_new (GTK_TYPE_BUTTON, "label", _ ("Locate…"), "halign",
                                         GTK_ALIGN_START, "action-name", "win.locate", NULL));
      gtk_grid_attach (grid, icon, 0, i, 1, 1);
      gtk_grid_attach (grid, make_label (item->title, "heading", FALSE), 1, i, 1, 1);
      gtk_grid_attach (grid, GTK_WIDGET (texts), 2, i, 1, 1);
    }
  gtk_widget_show_all (GTK_WIDGET (grid));
}

const WickTrustItem *
wick_trust_find_problem (const WickTrust *trust)
{
  for (guint i = 0; i < trust->items->len; i++)
    {
      const WickTrustItem *item = &g_array_index (trust->items, WickTrustItem, i);

      /* The workspace reports a lack of samples in place of the view, so it needs no banner. */
      if (item->is_problem && item->topic != WICK_TRUST_NO_SAMPLES)
        return item;
    }
  return NULL;
}
