#include "ui/harness.h"

#include <sys/prctl.h>

#include "support/fixture.h"
#include "ui/app/application.h"
#include "ui/model/settings.h"
#include "ui/model/worker.h"

#define WAIT_LIMIT_US (120 * G_USEC_PER_SEC)
#define MAX_SETTLING_ROUNDS 250
#define FRAME_MS 34 /* Two frames, because GDK may skip one. */

static GSubprocess *server;
static WickApplication *application;
static char *home;

static void
die_with_parent (gpointer data)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
}

static void
start_server (void)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autoptr (GDataInputStream) output = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *number = NULL, *display = NULL;

  g_subprocess_launcher_set_child_setup (launcher, die_with_parent, NULL, NULL);
  server = g_subprocess_launcher_spawn (launcher, &error, "Xvfb", "-displayfd", "1", "-screen", "0",
                                        "1600x1000x24", "-dpi", "96", "-nolisten", "tcp",
                                        "-noreset", "-r", NULL);
  g_assert_no_error (error);
  output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (server));
  number = g_data_input_stream_read_line (output, NULL, NULL, &error);
  g_assert_nonnull (number);
  display = g_strconcat (":", number, NULL);
  g_setenv ("DISPLAY", display, TRUE);
}

void
ui_init (int *argc, char ***argv)
{
  static const char *const folders[] = { "HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                         "XDG_CACHE_HOME", "XDG_RUNTIME_DIR" };
  static const char *const settings[][2] = {
    { "GSETTINGS_BACKEND", "memory" },
    { "GDK_BACKEND", "x11" },
    { "NO_AT_BRIDGE", "1" },
    { "GIO_USE_VFS", "local" },
    { "GIO_USE_VOLUME_MONITOR", "unix" },
    { "DBUS_SESSION_BUS_ADDRESS", "disabled:" },
    { "GDK_SCALE", "1" },
    { "GTK_IM_MODULE", "gtk-im-context-simple" },
  };
  g_autofree char *schemas = g_build_filename (WICK_BUILD_ROOT, "data", NULL);

  home = g_dir_make_tmp ("wick-ui-XXXXXX", NULL);
  for (guint i = 0; i < G_N_ELEMENTS (folders); i++)
    g_setenv (folders[i], home, TRUE);
  for (guint i = 0; i < G_N_ELEMENTS (settings); i++)
    g_setenv (settings[i][0], settings[i][1], TRUE);
  g_setenv ("GSETTINGS_SCHEMA_DIR", schemas, TRUE);
  g_unsetenv ("GTK_THEME");
  g_test_init (argc, argv, NULL);
  /* GLib's default handler hides GTK's debug messages, which the test framework's handler
   * prints. */
  g_log_set_default_handler (g_log_default_handler, NULL);
  /* The application sets up how threads allocate memory, so it is created before any thread
   * starts. */
  application = wick_application_new ();
  start_server ();

  g_type_class_ref (GDK_TYPE_FRAME_CLOCK);
  g_assert_true (g_application_register (G_APPLICATION (application), NULL, NULL));
  g_object_set (gtk_settings_get_default (), "gtk-enable-animations", FALSE, "gtk-cursor-blink",
                FALSE, "gtk-font-name", "Cantarell 11", NULL);
}

void
ui_finish (void)
{
  g_spawn_sync (NULL, (char *[]){ "rm", "-rf", home, NULL }, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                NULL, NULL, NULL, NULL);
}

char *
ui_path (const char *name)
{
  return g_build_filename (home, name, NULL);
}

char *
ui_write_file (const char *name, const char *text)
{
  char *path = ui_path (name);

  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  return path;
}

void
ui_assert_file (const char *name, const char *pattern)
{
  g_autofree char *path = ui_path (name), *contents = NULL;

  g_assert_true (g_file_get_contents (path, &contents, NULL, NULL));
  ui_assert_matches (contents, pattern);
}

static void
run_test (gconstpointer test)
{
  g_autoptr (GSettingsSchema) schema = NULL;
  g_auto (GStrv) keys = NULL;
  GList *windows;

  ((GTestFunc) test) ();
  while ((windows = gtk_application_get_windows (GTK_APPLICATION (application))) != NULL)
    gtk_widget_destroy (windows->data);
  ui_settle ();

  g_object_get (wick_get_settings (), "settings-schema", &schema, NULL);
  keys = g_settings_schema_list_keys (schema);
  for (GStrv key = keys; *key != NULL; key++)
    g_settings_reset (wick_get_settings (), *key);
}

void
ui_add_test (const char *path, GTestFunc test)
{
  g_test_add_data_func (path, test, run_test);
}

static gboolean
clear_timer_id (gpointer id)
{
  *(guint *) id = 0;
  return G_SOURCE_REMOVE;
}

void
ui_keep_waiting (gint64 since_us, const char *condition, const char *place)
{
  guint id = g_timeout_add (20, clear_timer_id, &id);

  if (g_get_monotonic_time () - since_us > WAIT_LIMIT_US)
    g_error ("%s: gave up waiting for %s; the screen shows:\n%s", place, condition, ui_read (NULL));
  g_main_context_iteration (NULL, TRUE);
  g_clear_handle_id (&id, g_source_remove);
}

static void
handle_pending (void)
{
  gdk_display_sync (gdk_display_get_default ());
  while (g_main_context_iteration (NULL, FALSE))
    continue;
  gdk_display_sync (gdk_display_get_default ());
}

/* A window with something to paint has a timer running that is at most a frame away. */
static gboolean
frame_is_due (void)
{
  GMainContext *context = g_main_context_default ();
  int priority, timeout_ms;

  g_assert_true (g_main_context_acquire (context));
  g_main_context_prepare (context, &priority);
  g_main_context_query (context, priority, &timeout_ms, NULL, 0);
  g_main_context_release (context);
  return timeout_ms >= 0 && timeout_ms <= FRAME_MS;
}

/* The number of rounds is limited, because a window with an animation never settles. */
void
ui_settle (void)
{
  for (int round = 0; round < MAX_SETTLING_ROUNDS; round++)
    {
      handle_pending ();
      if (wick_workers_are_busy ())
        ui_wait_until (!wick_workers_are_busy ());
      else if (frame_is_due ())
        g_usleep (2000);
      else
        return;
    }
}

static void
show (WickWindow *window)
{
  gtk_window_present (GTK_WINDOW (window));
  ui_wait_until (gdk_window_is_viewable (gtk_widget_get_window (GTK_WIDGET (window))));
  ui_settle ();
  /* Without a window manager, keys go to the window under the pointer. */
  ui_hover (ui_point (window, 400, 20));
  ui_wait_until (gtk_window_is_active (GTK_WINDOW (window)));
  ui_wait_until (wick_loader_get_status (wick_window_get_loader (window)) != WICK_LOADER_LOADING);
  ui_settle ();
}

WickWindow *
ui_open_file (const char *path)
{
  WickWindow *window = wick_application_create_window (application);

  if (path != NULL)
    wick_loader_open (wick_window_get_loader (window), (const char *[]){ path, NULL }, FALSE);
  show (window);
  return window;
}

WickWindow *
ui_open_fixture (const char *text)
{
  WickWindow *window = wick_application_create_window (application);
  g_autoptr (WickProfile) profile = fixture_profile (text);
  g_autofree char *path = ui_path ("fixture.cpuprofile");

  wick_loader_show (wick_window_get_loader (window), profile, path);
  show (window);
  return window;
}

WickWindow *
ui_open_bytes (const void *bytes, gssize length)
{
  g_autofree char *path = ui_path ("given");

  g_assert_true (g_file_set_contents (path, bytes, length, NULL));
  return ui_open_file (path);
}

WickWindow *
ui_open_fixture_recording (FixtureRecording *recording)
{
  g_autoptr (GBytes) bytes = fixture_recording_finish (recording, TRUE);

  fixture_recording_free (recording);
  return ui_open_bytes (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

WickWindow *
ui_open_recording (void)
{
  g_autofree char *path = ui_path ("wick.cpuprofile");

  return ui_open_file (path);
}

void
ui_run (const char *commands)
{
  const char *argv[] = { "/bin/sh", "-ec", commands, NULL };
  g_autofree char *messages = NULL;
  int status;

  g_assert_true (g_spawn_sync (g_get_home_dir (), (char **) argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL,
                               NULL, NULL, NULL, &messages, &status, NULL));
  if (status != 0)
    g_error ("%s failed: %s", commands, messages);
}
