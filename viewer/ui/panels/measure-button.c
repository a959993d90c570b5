#include "config.h"

#include "ui/panels/measure-button.h"

#include <glib/gi18n.h>

#include "core/util/text.h"

struct _WickMeasureButton
{
  GtkMenuButton parent_instance;

  GtkLabel *label;
  GStrv names; /* The measures that the menu lists, or NULL. */
};

G_DEFINE_FINAL_TYPE (WickMeasureButton, wick_measure_button, GTK_TYPE_MENU_BUTTON)

static void
append_item (GMenu *menu, const char *name)
{
  g_autofree char *escaped = wick_escape_controls (name);
  g_autoptr (GString) label = g_string_new (escaped);
  g_autoptr (GMenuItem) item = NULL;

  /* A menu would take the underscore of `alloc_space` for a mnemonic. */
  g_string_replace (label, "_", "__", 0);
  item = g_menu_item_new (label->str, NULL);
  g_menu_item_set_action_and_target (item, "win.measure", "s", name);
  g_menu_append_item (menu, item);
}

/* The menu is replaced only if the names differ, so that it stays open while a recording grows. */
static void
update_menu (WickMeasureButton *self, const WickProfile *profile)
{
  g_autofree const char **names = g_new0 (const char *, profile->n_measures + 1);
  g_autoptr (GMenu) menu = NULL;

  for (guint32 i = 0; i < profile->n_measures; i++)
    names[i] = profile->measures[i].name;
  if (self->names != NULL && g_strv_equal (names, (const char *const *) self->names))
    return;
  g_strfreev (self->names);
  self->names = g_strdupv ((GStrv) names);

  menu = g_menu_new ();
  for (guint32 i = 0; i < profile->n_measures; i++)
    append_item (menu, names[i]);
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (self), G_MENU_MODEL (menu));
}

void
wick_measure_button_set_profile (WickMeasureButton *self, const WickProfile *profile)
{
  gtk_widget_set_visible (GTK_WIDGET (self), profile->n_measures > 1);
  if (profile->n_measures <= 1)
    return;

  g_autofree char *name = wick_escape_controls (profile->measure->name);
  /* Translators: what the figures in the window count, as in “Measure: alloc_space”. */
  g_autofree char *text = g_strdup_printf (_ ("Measure: %s"), name);

  gtk_label_set_text (self->label, text);
  atk_object_set_name (gtk_widget_get_accessible (GTK_WIDGET (self)), text);
  update_menu (self, profile);
}

static void
wick_measure_button_finalize (GObject *object)
{
  g_strfreev (WICK_MEASURE_BUTTON (object)->names);
  G_OBJECT_CLASS (wick_measure_button_parent_class)->finalize (object);
}

static void
wick_measure_button_class_init (WickMeasureButtonClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_measure_button_finalize;
  gtk_widget_class_set_template_from_resource (widget_class, "/app/wick/Wick/measure-button.ui");
  gtk_widget_class_bind_template_child (widget_class, WickMeasureButton, label);
}

static void
wick_measure_button_init (WickMeasureButton *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
