#include "config.h"

#include "ui/panels/breadcrumbs.h"

#include <glib/gi18n.h>

#include "render/describe.h"
#include "ui/model/filter-parts.h"
#include "ui/panels/measure-button.h"

#define MAX_CRUMB_CHARS 30

typedef struct
{
  GtkWidget *box, *button, *label;
} Crumb;

struct _WickBreadcrumbs
{
  GtkBox parent_instance;

  GtkContainer *trail;
  GtkLabel *matches, *count;
  WickMeasureButton *measure_button;

  WickDocument *document;
  /* One for each part of the filter. They are reused, because a drag changes the range many times a
   * second. */
  GArray *crumbs;
};

G_DEFINE_FINAL_TYPE (WickBreadcrumbs, wick_breadcrumbs, GTK_TYPE_BOX)

static void
add_crumb (WickBreadcrumbs *self)
{
  GtkContainer *content = GTK_CONTAINER (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 4));
  Crumb crumb = { gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6), gtk_button_new (),
                  g_object_new (GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, "max-width-chars",
                                MAX_CRUMB_CHARS, "single-line-mode", TRUE, NULL) };

  gtk_container_add (content, crumb.label);
  gtk_container_add (content,
                     gtk_image_new_from_icon_name ("window-close-symbolic", GTK_ICON_SIZE_MENU));
  gtk_container_add (GTK_CONTAINER (crumb.button), GTK_WIDGET (content));
  gtk_widget_set_focus_on_click (crumb.button, FALSE);
  gtk_style_context_add_class (gtk_widget_get_style_context (crumb.button), "crumb");
  gtk_actionable_set_action_target (GTK_ACTIONABLE (crumb.button), "u", self->crumbs->len);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (crumb.button), "win.remove-filter");
  gtk_container_add (GTK_CONTAINER (crumb.box), gtk_label_new ("›"));
  gtk_container_add (GTK_CONTAINER (crumb.box), crumb.button);
  gtk_container_add (self->trail, crumb.box);
  gtk_widget_show_all (crumb.box);
  g_array_append_val (self->crumbs, crumb);
}

static void
show_filter_parts (WickBreadcrumbs *self)
{
  const WickFilter *filter = wick_document_get_state (self->document)->filter;
  guint n_parts = wick_filter_count_parts (filter);

  while (self->crumbs->len < n_parts)
    add_crumb (self);
  for (guint part = 0; part < self->crumbs->len; part++)
    {
      const Crumb *crumb = &g_array_index (self->crumbs, Crumb, part);
      g_autofree char *text =
          part < n_parts
              ? wick_filter_describe_part (filter, wick_document_get_profile (self->document), part)
              : NULL;

      gtk_widget_set_visible (crumb->box, text != NULL);
      if (text == NULL)
        continue;

      g_autofree char *tooltip = g_strdup_printf (_ ("Remove “%s”"), text);
      gtk_label_set_text (GTK_LABEL (crumb->label), text);
      gtk_widget_set_tooltip_text (crumb->button, tooltip);
    }
}

static void
show_counts (WickBreadcrumbs *self)
{
  const WickProfile *profile = wick_document_get_profile (self->document);
  WickAmount passed = wick_analysis_get_total (wick_document_get_analysis (self->document));
  const WickSearch *search = wick_document_get_search (self->document);
  g_autofree char *count = wick_describe_part_of_total (profile, passed.weight);

  gtk_label_set_text (self->count, count);
  gtk_widget_set_visible (GTK_WIDGET (self->matches), search != NULL);
  if (search == NULL)
    return;

  g_autofree char *share = wick_describe_share (profile, search->total, passed);
  g_autofree char *matches = g_strdup_printf (_ ("%s match"), share);
  gtk_label_set_text (self->matches,
                      search->total.weight > 0 ? matches : _ ("No function matches"));
}

static void
update (gpointer widget, WickChange changes)
{
  WickBreadcrumbs *self = widget;

  if (changes & WICK_CHANGE_PROFILE)
    wick_measure_button_set_profile (self->measure_button,
                                     wick_document_get_profile (self->document));
  if (changes & WICK_CHANGE_STATE)
    show_filter_parts (self);
  if (changes & WICK_CHANGE_ANALYSIS)
    show_counts (self);
}

void
wick_breadcrumbs_set_document (WickBreadcrumbs *self, WickDocument *document)
{
  self->document = document;
  wick_document_watch (document, self, update);
}

static void
wick_breadcrumbs_finalize (GObject *object)
{
  g_array_unref (WICK_BREADCRUMBS (object)->crumbs);
  G_OBJECT_CLASS (wick_breadcrumbs_parent_class)->finalize (object);
}

static void
wick_breadcrumbs_class_init (WickBreadcrumbsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_breadcrumbs_finalize;
  g_type_ensure (WICK_TYPE_MEASURE_BUTTON);
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/breadcrumbs.ui");
  gtk_widget_class_bind_template_child (widget_class, WickBreadcrumbs, trail);
  gtk_widget_class_bind_template_child (widget_class, WickBreadcrumbs, matches);
  gtk_widget_class_bind_template_child (widget_class, WickBreadcrumbs, count);
  gtk_widget_class_bind_template_child (widget_class, WickBreadcrumbs, measure_button);
}

static void
wick_breadcrumbs_init (WickBreadcrumbs *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->crumbs = g_array_new (FALSE, FALSE, sizeof (Crumb));
}
