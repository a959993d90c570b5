/* Drives real windows on a private Xvfb with real pointer and key events, as a user would.
 *
 * Every action returns once the window has settled: its events are handled, its workers are done
 * and it is painted. For anything else, such as loading or a child process, a test waits for a
 * condition. No test waits for a fixed time, because that would fail on a busy machine.
 *
 * A text is a glob pattern for a whole label. It is looked for in everything on the screen: labels,
 * buttons, entries, menus, dialogs and the text that canvases have drawn. */
#pragma once

#include "support/recording.h"
#include "ui/app/window.h"

/* Call first in main(), instead of g_test_init(). */
void ui_init (int *argc, char ***argv);
/* Removes the private HOME. */
void ui_finish (void);
/* Afterwards the test's windows are closed and the settings reset. */
void ui_add_test (const char *path, GTestFunc test);

/* Each opens a 1280 × 800 window. `path` may be NULL for none. */
WickWindow *ui_open_file (const char *path);
/* `text` is as in support/fixture.h. */
WickWindow *ui_open_fixture (const char *text);
/* Finishes and frees the recording, and opens it from a file. */
WickWindow *ui_open_fixture_recording (FixtureRecording *recording);
/* Opens a file named `given` that holds these bytes. `length` is -1 for a string. */
WickWindow *ui_open_bytes (const void *bytes, gssize length);
/* Opens wick.cpuprofile in the private HOME. */
WickWindow *ui_open_recording (void);
/* Runs shell commands in the private HOME. They must succeed. */
void ui_run (const char *commands);
#define UI_WICK WICK_BUILD_ROOT "/viewer/cli/wick"
/* A path in the test's private HOME. */
char *ui_path (const char *name);
/* Writes a file there, and returns its path. */
char *ui_write_file (const char *name, const char *text);

void ui_settle (void);
/* Runs the main loop until the condition holds, or fails the test after a long while. */
#define ui_wait_until(condition)                                                                   \
  for (gint64 ui_since_us = g_get_monotonic_time (); !(condition);)                                \
  ui_keep_waiting (ui_since_us, #condition, G_STRLOC)
void ui_keep_waiting (gint64 since_us, const char *condition, const char *place);

/* The widget with that accessible name, which must be on the screen. */
GtkWidget *ui_widget (const char *name);
/* `within` is a widget, or NULL for the whole screen. `area` is on the screen, and may be NULL. */
gboolean ui_find (gpointer within, const char *text, GdkRectangle *area);
/* All the texts, one a line. */
char *ui_read (gpointer within);
/* Fails, listing what is shown, if the text is not. */
GdkRectangle ui_locate (gpointer within, const char *text, const char *place);
#define ui_assert_shows(within, text) ui_locate (within, text, G_STRLOC)
/* Waits until the text is shown. Use it after a load, which ui_settle() does not wait for. */
void ui_wait_for (gpointer within, const char *text);
#define ui_assert_lacks(within, text) g_assert_false (ui_find (within, text, NULL))
/* Whether one text is drawn above the other. */
#define ui_assert_above(within, upper, lower)                                                      \
  g_assert_cmpint (ui_assert_shows (within, upper).y, <, ui_assert_shows (within, lower).y)
/* `expected` lists the names in the flame graph depth first, each after the number of its row: `0
 * All 1 main`. */
void ui_assert_flame (gpointer graph, const char *expected);
/* Returns the colour of a pixel as 0xRRGGBB. */
guint32 ui_color (GdkPoint point);
/* What ATK says is selected in the widget, or NULL. */
const char *ui_selected (gpointer widget);
void ui_assert_matches (const char *text, const char *pattern);
void ui_assert_clipboard (const char *pattern);
/* The tooltip of a canvas in `window`, or NULL. */
const char *ui_tooltip (WickWindow *window);
/* Waits for one of GTK's own tooltips. They appear after a delay, so no other function sees them.
 */
void ui_wait_for_gtk_tooltip (const char *text);

/* These return screen positions: the middle of a text or an area, and a point of a widget. */
#define ui_at(within, text) ui_middle (ui_assert_shows (within, text))
GdkPoint ui_middle (GdkRectangle area);
GdkPoint ui_point (gpointer widget, int x, int y);
/* Returns the point on the time axis of the timeline or a chart that is level with a text. */
GdkPoint ui_at_time (gpointer canvas, double time_ms, const char *text);

void ui_hover (GdkPoint point);
void ui_click (GdkPoint point);
void ui_double_click (GdkPoint point);
/* Buttons 4 and 5 are the wheel. */
void ui_click_with (GdkPoint point, guint button, GdkModifierType modifiers);
void ui_press (GdkPoint point);
void ui_release (void);
void ui_drag (GdkPoint from, GdkPoint to);
/* `accelerator` is in the form of gtk_accelerator_parse(): `<Control>f`, `Return`, `asterisk`. */
void ui_key (const char *accelerator);
void ui_type (const char *text);
/* Gives a window the keyboard focus, as a window manager would. */
void ui_focus (gpointer window);
/* Returns the window that is open over `parent`, or NULL. */
GtkWidget *ui_find_dialog (gpointer parent);
/* Waits for such a window, gives it the focus and returns it. */
GtkWidget *ui_enter_dialog (gpointer parent);
/* Types a path into the file dialog that is open, and accepts it. */
void ui_enter_path (const char *path);
/* Does the same, and waits until the dialog has closed. */
void ui_choose_file (const char *path);
/* Opens the Export dialog, chooses a format and accepts `name` in the private HOME. */
void ui_start_export (WickWindow *window, const char *format, const char *name);
/* Does the same, waits until the file is saved, and returns its path. */
char *ui_export (WickWindow *window, const char *format, const char *name);
/* Fails unless the text of a file in the private HOME matches the pattern. */
void ui_assert_file (const char *name, const char *pattern);
