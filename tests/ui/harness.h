/* Drives real windows on a private Xvfb with real pointer and key events, as a user would.
 *
 * Every action returns once the window has settled: its events are handled, its workers are done
 * and it is painted. Texts are looked for in all that is on the screen: labels, buttons, entries,
 * menus, dialogs and what canvases have drawn. A text is a glob pattern for a whole label. */
#pragma once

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
/* The wick.cpuprofile in the private HOME. */
WickWindow *ui_open_recording (void);
/* Shell commands that must succeed, in the private HOME. */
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
/* For what comes of loading, which ui_settle() does not wait for. */
void ui_wait_for (gpointer within, const char *text);
#define ui_assert_lacks(within, text) g_assert_false (ui_find (within, text, NULL))
/* Whether one text is drawn above the other. */
#define ui_assert_above(within, upper, lower)                                                      \
  g_assert_cmpint (ui_assert_shows (within, upper).y, <, ui_assert_shows (within, lower).y)
/* The names in a flame graph, depth first, each after the number of its row: `0 All 1 main`. */
void ui_assert_flame (gpointer graph, const char *expected);
/* As 0xRRGGBB. */
guint32 ui_color (GdkPoint point);
/* What ATK says is selected in the widget, or NULL. */
const char *ui_selected (gpointer widget);
void ui_assert_matches (const char *text, const char *pattern);
void ui_assert_clipboard (const char *pattern);
/* The tooltip of a canvas in `window`, or NULL. */
const char *ui_tooltip (WickWindow *window);

/* The middle of a text, and a point of a widget. */
#define ui_at(within, text) ui_middle (ui_assert_shows (within, text))
GdkPoint ui_middle (GdkRectangle area);
GdkPoint ui_point (gpointer widget, int x, int y);
/* On the time axis of the timeline or a chart, level with a text. */
GdkPoint ui_at_time (gpointer canvas, double time_ms, const char *text);

void ui_hover (GdkPoint point);
void ui_click (GdkPoint point);
void ui_double_click (GdkPoint point);
/* Buttons 4 and 5 are the wheel. */
void ui_click_with (GdkPoint point, guint button, GdkModifierType modifiers);
void ui_press (GdkPoint point);
void ui_release (void);
void ui_drag (GdkPoint from, GdkPoint to);
/* As gtk_accelerator_parse() reads it: `<Control>f`, `Return`, `asterisk`. */
void ui_key (const char *accelerator);
void ui_type (const char *text);
/* Gives a window the keys, as a window manager would. */
void ui_focus (gpointer window);
/* Types a path into the file dialog that is open, and accepts it. */
void ui_enter_path (const char *path);
/* The same, and waits until the dialog has closed. */
void ui_choose_file (const char *path);
