#include "ui/app/welcome-page.h"

#include "ui/app/recent.h"

#define MAX_RECENT_FILES 4

struct _WickWelcomePage
{
  GtkScrolledWindow parent_instance;

  GtkLabel *command;
  GtkWidget *recent_section;
  GtkContainer *recent_box;
};

G_DEFINE_FINAL_TYPE (WickWelcomePage, wick_welcome_page, GTK_TYPE_SCROLLED_WINDOW)

static void
on_map (WickWelcomePage *self)
{
  gtk_widget_set_visible (self->recent_section,
                          wick_recent_fill (self->recent_box, MAX_RECENT_FILES) > 0);
}

static void
on_copy_clicked (WickWelcomePage *self)
{
  gtk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self), GDK_SELECTION_CLIPBOARD),
                          gtk_label_get_text (self->command), -1);
}

static void
wick_welcome_page_class_init (WickWelcomePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/welcome-page.ui");
  gtk_widget_class_bind_template_child (widget_class, WickWelcomePage, command);
  gtk_widget_class_bind_template_child (widget_class, WickWelcomePage, recent_section);
  gtk_widget_class_bind_template_child (widget_class, WickWelcomePage, recent_box);
  gtk_widget_class_bind_template_callback (widget_class, on_map);
  gtk_widget_class_bind_template_callback (widget_class, on_copy_clicked);
}

static void
wick_welcome_page_init (WickWelcomePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
