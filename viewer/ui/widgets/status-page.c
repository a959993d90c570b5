#include "ui/widgets/status-page.h"

struct _WickStatusPage
{
  GtkScrolledWindow parent_instance;

  GtkImage *icon;
  GtkLabel *title, *description, *code;
  GtkButton *button;
};

G_DEFINE_FINAL_TYPE (WickStatusPage, wick_status_page, GTK_TYPE_SCROLLED_WINDOW)

static void
set_label (gpointer widget, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text != NULL ? text : "", -1);

  g_object_set (widget, "label", valid, "visible", text != NULL, NULL);
}

void
wick_status_page_set (WickStatusPage *self, const WickStatus *status)
{
  g_object_set (self->icon, "icon-name", status->icon, NULL);
  set_label (self->title, status->title);
  set_label (self->description, status->description);
  set_label (self->code, status->code);
  set_label (self->button, status->button);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->button), NULL);
  /* The target is set before the name, because GTK warns about an action whose target has the wrong
   * type. */
  gtk_actionable_set_action_target_value (GTK_ACTIONABLE (self->button), status->target);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (self->button), status->action);
}

static void
wick_status_page_class_init (WickStatusPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/status-page.ui");
  gtk_widget_class_bind_template_child (widget_class, WickStatusPage, icon);
  gtk_widget_class_bind_template_child (widget_class, WickStatusPage, title);
  gtk_widget_class_bind_template_child (widget_class, WickStatusPage, description);
  gtk_widget_class_bind_template_child (widget_class, WickStatusPage, code);
  gtk_widget_class_bind_template_child (widget_class, WickStatusPage, button);
}

static void
wick_status_page_init (WickStatusPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
