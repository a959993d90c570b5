#include "config.h"

#include "ui/app/application.h"

#include <glib/gi18n.h>

#include "core/util/columns.h"
#include "ui/app/edit-actions.h"
#include "ui/app/file-actions.h"
#include "ui/app/finding-actions.h"
#include "ui/app/record-actions.h"

struct _WickApplication
{
  GtkApplication parent_instance;

  char *sysroot;
  GStrv symbol_paths, paths;
  gboolean wants_version;
  GSettings *desktop_settings;
};

G_DEFINE_FINAL_TYPE (WickApplication, wick_application, GTK_TYPE_APPLICATION)

/* Keep this table in step with shortcuts.ui, which shows the keys to the user. */
static const struct
{
  const char *action;
  const char *keys[5];
} shortcuts[] = {
  { "app.new-window", { "<Control>n" } },
  { "app.quit", { "<Control>q" } },
  { "win.close", { "<Control>w" } },
  { "win.open", { "<Control>o" } },
  { "win.record-again", { "<Control>r" } },
  { "win.set-baseline", { "<Control>b" } },
  { "win.compare", { "<Control>d" } },
  { "win.explain", { "w" } },
  { "win.explain-span", { "<Shift>w" } },
  { "win.reload", { "F5" } },
  { "win.save", { "<Control>s" } },
  { "win.copy-command", { "<Control><Shift>r" } },
  { "win.export", { "<Control>e" } },
  { "win.main-menu", { "F10" } },
  { "win.details", { "<Control>i" } },
  { "win.show-help-overlay", { "<Control>question", "question" } },
  { "win.copy", { "<Control>c" } },
  { "win.copy-stack", { "<Control><Shift>c" } },
  { "win.search", { "<Control>f", "slash" } },
  { "win.escape", { "Escape" } },
  { "win.undo", { "<Alt>Left", "<Control>z" } },
  { "win.redo", { "<Alt>Right", "<Control><Shift>z" } },
  { "win.view::flame", { "1" } },
  { "win.view::tree", { "2" } },
  { "win.view::functions", { "3" } },
  { "win.view::stacks", { "4" } },
  { "win.view::markers", { "5" } },
  { "win.view::processes", { "6" } },
  { "win.view::waits", { "7" } },
  { "win.show-sidebar", { "F9" } },
  { "win.next-measure", { "<Shift>m" } },
  { "win.invert", { "i" } },
  { "win.only-my-code", { "h" } },
  { "win.focus-function", { "f" } },
  { "win.focus-subtree", { "<Shift>f" } },
  { "win.merge-function", { "m" } },
  { "win.collapse-subtree", { "c" } },
  { "win.collapse-library", { "<Shift>c" } },
  { "win.collapse-recursion", { "r" } },
  { "win.drop-function", { "d" } },
  { "win.zoom(1)", { "plus", "equal", "KP_Add", "<Control>plus" } },
  { "win.zoom(-1)", { "minus", "KP_Subtract", "<Control>minus" } },
  { "win.zoom(0)", { "0", "KP_0", "<Control>0" } },
  { "win.zoom-to-range", { "z" } },
  { "win.zoom-to-marker", { "<Shift>z" } },
  { "win.step-marker(-1)", { "bracketleft" } },
  { "win.step-marker(1)", { "bracketright" } },
};

WickWindow *
wick_application_create_window (WickApplication *self)
{
  WickWindow *window = wick_window_new (GTK_APPLICATION (self));

  wick_window_add_edit_actions (window);
  wick_window_add_file_actions (window);
  wick_window_add_finding_actions (window);
  wick_window_add_record_actions (window);
  return window;
}

static void
open_window (WickApplication *self, const char *const *paths)
{
  WickWindow *window = wick_application_create_window (self);
  WickLoader *loader = wick_window_get_loader (window);

  wick_loader_set_sysroot (loader, self->sysroot);
  for (GStrv folder = self->symbol_paths; folder != NULL && *folder != NULL; folder++)
    wick_loader_add_symbol_path (loader, *folder);
  if (paths != NULL)
    wick_loader_open (loader, paths, FALSE);
  gtk_window_present (GTK_WINDOW (window));
}

static void
new_window (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  open_window (self, NULL);
}

static void
show_about (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  gtk_show_about_dialog (gtk_application_get_active_window (self), "program-name", "Wick",
                         "version", WICK_VERSION, "comments",
                         _ ("Find where a program spends its time"), "logo-icon-name", WICK_APP_ID,
                         "license-type", GTK_LICENSE_MIT_X11, NULL);
}

static void
quit (GSimpleAction *action, GVariant *parameter, gpointer self)
{
  for (GList *item = gtk_application_get_windows (self); item != NULL; item = item->next)
    gtk_window_close (item->data);
}

static gboolean
prefers_dark (void)
{
  gboolean dark;

  g_object_get (gtk_settings_get_default (), "gtk-application-prefer-dark-theme", &dark, NULL);
  return dark;
}

static void
apply_color_scheme (GSettings *desktop_settings)
{
  g_autofree char *scheme = g_settings_get_string (desktop_settings, "color-scheme");
  gboolean dark = g_str_equal (scheme, "prefer-dark");

  /* Setting this property reloads the whole theme, even if its value does not change. */
  if (dark != prefers_dark ())
    g_object_set (gtk_settings_get_default (), "gtk-application-prefer-dark-theme", dark, NULL);
}

/* GTK 3 does not read GNOME's dark style by itself. */
static void
follow_color_scheme (WickApplication *self)
{
  GSettingsSchemaSource *source = g_settings_schema_source_get_default ();
  g_autoptr (GSettingsSchema) schema =
      source != NULL ? g_settings_schema_source_lookup (source, "org.gnome.desktop.interface", TRUE)
                     : NULL;

  if (prefers_dark () || schema == NULL || !g_settings_schema_has_key (schema, "color-scheme"))
    return;
  self->desktop_settings = g_settings_new_full (schema, NULL, NULL);
  g_signal_connect (self->desktop_settings, "changed::color-scheme",
                    G_CALLBACK (apply_color_scheme), NULL);
  apply_color_scheme (self->desktop_settings);
}

static void
wick_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = {
    { .name = "new-window", .activate = new_window },
    { .name = "about", .activate = show_about },
    { .name = "quit", .activate = quit },
  };
  g_autoptr (GtkCssProvider) style = NULL;

  /* This call makes Pango look for fonts in its own threads while the main thread reads the theme.
   * Icons cannot be loaded early in the same way, because a thread that registers GdkPixbuf
   * deadlocks with GTK's class initializers. */
  pango_cairo_font_map_get_default ();
  /* Those initializers also use the decompressor for their templates. It is registered here so that
   * the loader's thread cannot be the one to register it. */
  g_type_ensure (G_TYPE_ZLIB_DECOMPRESSOR);
  G_APPLICATION_CLASS (wick_application_parent_class)->startup (application);
  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions),
                                   application);
  for (guint i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (GTK_APPLICATION (application), shortcuts[i].action,
                                           shortcuts[i].keys);
  style = gtk_css_provider_new ();
  gtk_css_provider_load_from_resource (style, "/app/wick/Wick/style.css");
  gtk_style_context_add_provider_for_screen (gdk_screen_get_default (), GTK_STYLE_PROVIDER (style),
                                             GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
  g_object_set (gtk_settings_get_default (), "gtk-label-select-on-focus", FALSE, NULL);
  gtk_window_set_default_icon_name (WICK_APP_ID);
  follow_color_scheme (WICK_APPLICATION (application));
}

static void
wick_application_activate (GApplication *application)
{
  WickApplication *self = WICK_APPLICATION (application);

  open_window (self, (const char *const *) self->paths);
}

static void
wick_application_shutdown (GApplication *application)
{
  g_settings_sync ();
  G_APPLICATION_CLASS (wick_application_parent_class)->shutdown (application);
}

static int
wick_application_handle_local_options (GApplication *application, GVariantDict *options)
{
  if (!WICK_APPLICATION (application)->wants_version)
    return -1;
  g_print ("wick-viewer %s\n", WICK_VERSION);
  return EXIT_SUCCESS;
}

static void
wick_application_finalize (GObject *object)
{
  WickApplication *self = WICK_APPLICATION (object);

  g_clear_object (&self->desktop_settings);
  g_strfreev (self->symbol_paths);
  g_strfreev (self->paths);
  g_free (self->sysroot);
  G_OBJECT_CLASS (wick_application_parent_class)->finalize (object);
}

static void
wick_application_class_init (WickApplicationClass *klass)
{
  GApplicationClass *application_class = G_APPLICATION_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = wick_application_finalize;
  application_class->startup = wick_application_startup;
  application_class->activate = wick_application_activate;
  application_class->shutdown = wick_application_shutdown;
  application_class->handle_local_options = wick_application_handle_local_options;
}

static void
wick_application_init (WickApplication *self)
{
  const GOptionEntry options[] = {
    { "sysroot", 0, 0, G_OPTION_ARG_FILENAME, &self->sysroot,
      N_ ("Look for recorded binaries below this folder first"), N_ ("FOLDER") },
    { "symbol-path", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->symbol_paths,
      N_ ("Look for binaries and debug files in this folder too"), N_ ("FOLDER") },
    { "version", 0, 0, G_OPTION_ARG_NONE, &self->wants_version, N_ ("Print the version"), NULL },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &self->paths, NULL, N_ ("[FILE…]") },
    G_OPTION_ENTRY_NULL,
  };

  g_application_add_main_option_entries (G_APPLICATION (self), options);
  g_application_set_option_context_summary (
      G_APPLICATION (self), _ ("Shows a profile. Several files open as one merged profile."));
}

/* The application is not unique, so each launch is a separate process. It then records programs and
 * finds binaries with the working directory and the environment of the shell that started it. */
WickApplication *
wick_application_new (void)
{
  wick_columns_recycle ();
  return g_object_new (WICK_TYPE_APPLICATION, "application-id", WICK_APP_ID, "flags",
                       G_APPLICATION_NON_UNIQUE, NULL);
}
