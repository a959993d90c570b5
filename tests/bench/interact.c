/* Usage: interact FILE
 *        interact --processes
 *
 * Sends pointer and key events to a real window that shows FILE, and prints what each kind of
 * action costs: the longest iteration of the main loop, the time until the view is repainted, and
 * the time until everything else, such as the sidebar, is repainted too. The columns "worst" and
 * "first" are single runs, and the others are medians. With --processes, the window shows a
 * made-up build of 10,001 processes. */
#include "core/util/columns.h"
#include "support/build.h"
#include "ui/harness.h"

#include <stdio.h>
#include <time.h>

#define N_REPEATS 5
#define N_BUILT_FILES 5000
#define FRAME_TARGET_MS 16
#define PICTURE_TARGET_MS 100
#define TRANSFORM_TARGET_MS 150

typedef struct
{
  double turn_ms; /* CPU time of the main thread */
  double view_ms, all_ms;
  double view_cpu_ms; /* The CPU time of all threads. Other programs disturb it less. */
} Cost;

static WickWindow *window;
static GtkWidget *view;
static Cost cost;
static gboolean missed;
static double turn_began_ms, event_ms, event_cpu_ms;

static double
now_ms (clockid_t clock)
{
  struct timespec time;

  clock_gettime (clock, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static int
poll_and_time (GPollFD *fds, guint n_fds, int timeout)
{
  cost.turn_ms = MAX (cost.turn_ms, now_ms (CLOCK_THREAD_CPUTIME_ID) - turn_began_ms);

  int result = g_poll (fds, n_fds, timeout);

  turn_began_ms = now_ms (CLOCK_THREAD_CPUTIME_ID);
  return result;
}

static void
on_event (GdkEvent *event, gpointer data)
{
  if (event_ms == 0)
    {
      event_ms = now_ms (CLOCK_MONOTONIC);
      event_cpu_ms = now_ms (CLOCK_PROCESS_CPUTIME_ID);
    }
  gtk_main_do_event (event);
}

static gboolean
on_window_drawn (void)
{
  cost.all_ms = now_ms (CLOCK_MONOTONIC) - event_ms;
  return GDK_EVENT_PROPAGATE;
}

/* A redraw of the timeline or the sidebar can overlap the edge of the view, so only a redraw of its
 * whole height counts. */
static gboolean
on_view_drawn (GtkWidget *widget, cairo_t *cr)
{
  GdkRectangle clip;

  if (widget == view && gdk_cairo_get_clip_rectangle (cr, &clip)
      && clip.height == gtk_widget_get_allocated_height (widget))
    {
      cost.view_ms = now_ms (CLOCK_MONOTONIC) - event_ms;
      cost.view_cpu_ms = now_ms (CLOCK_PROCESS_CPUTIME_ID) - event_cpu_ms;
    }
  return GDK_EVENT_PROPAGATE;
}

static int
compare_doubles (const void *a, const void *b)
{
  return WICK_COMPARE (*(const double *) a, *(const double *) b);
}

/* `undo` may be NULL, and is not measured. */
static void
time_action (const char *name, gboolean is_frame, void (*act) (int), const char *undo)
{
  double turns[N_REPEATS], views[N_REPEATS], alls[N_REPEATS], cpus[N_REPEATS];
  const int middle = N_REPEATS / 2;

  for (int i = 0; i < N_REPEATS; i++)
    {
      cost = (Cost){ 0 };
      event_ms = 0;
      turn_began_ms = now_ms (CLOCK_THREAD_CPUTIME_ID);
      act (i);
      turns[i] = cost.turn_ms;
      views[i] = cost.view_ms;
      alls[i] = cost.all_ms;
      cpus[i] = cost.view_cpu_ms;
      if (undo != NULL)
        ui_key (undo);
    }

  double first_ms = views[0];

  qsort (turns, N_REPEATS, sizeof (double), compare_doubles);
  qsort (views, N_REPEATS, sizeof (double), compare_doubles);
  qsort (cpus, N_REPEATS, sizeof (double), compare_doubles);
  qsort (alls, N_REPEATS, sizeof (double), compare_doubles);

  /* Only transforms are undone between the repeats. */
  double target_ms = undo != NULL ? TRANSFORM_TARGET_MS : PICTURE_TARGET_MS;
  gboolean met =
      is_frame ? turns[middle] <= FRAME_TARGET_MS : MAX (views[middle], turns[middle]) <= target_ms;

  missed |= !met;
  printf ("%-12s %-10s %8.1f %8.1f", atk_object_get_name (gtk_widget_get_accessible (view)), name,
          turns[middle], turns[N_REPEATS - 1]);
  if (is_frame)
    printf (" %35s  %s\n", "", met ? "ok" : "MISS");
  else
    printf (" %8.0f %8.0f %8.0f %8.0f  %s\n", first_ms, views[middle], cpus[middle], alls[middle],
            met ? "ok" : "MISS");
}

static GdkPoint
in_view (int step)
{
  return ui_point (view, 300 + 70 * step, 35 + 8 * step);
}

static void
hover (int step)
{
  ui_hover (in_view (step));
}

static void
zoom (int step)
{
  ui_click_with (in_view (3), 4, GDK_CONTROL_MASK);
}

static void
pan (int step)
{
  ui_click_with (in_view (3), 5, GDK_SHIFT_MASK);
}

static void
scroll (int step)
{
  ui_click_with (in_view (3), step % 2 ? 4 : 5, 0);
}

static void
drag (int step)
{
  ui_hover (ui_point (ui_widget ("Timeline"), 700 + 60 * step, 10));
}

static void
search (int step)
{
  ui_type ((char[]){ "read_"[step], '\0' });
}

static void
invert (int step)
{
  ui_key ("i");
}

static void
focus (int step)
{
  ui_key ("f");
}

static void
merge (int step)
{
  ui_key ("m");
}

static void
only_my_code (int step)
{
  ui_key ("h");
}

static void
next_measure (int step)
{
  ui_key ("<Shift>m");
}

static void
sort (int step)
{
  ui_key ("s");
}

static void
search_file (int step)
{
  ui_type ((char[]){ "file7"[step], '\0' });
}

static void
choose_row (int step)
{
  ui_key ("Return");
}

static void
time_frames (const char *name, gboolean zooms)
{
  view = ui_widget (name);
  g_signal_connect_after (view, "draw", G_CALLBACK (on_view_drawn), NULL);
  time_action ("hover", TRUE, hover, NULL);
  time_action ("scroll", TRUE, scroll, NULL);
  if (!zooms)
    return;
  time_action ("zoom", TRUE, zoom, NULL);
  time_action ("pan", TRUE, pan, NULL);
  gtk_widget_grab_focus (view);
  ui_key ("0");
}

static void
time_filters (gboolean with_transforms)
{
  WickDocument *document = wick_window_get_document (window);
  WickCallTree *tree = wick_document_get_tree (document);
  guint32 node = WICK_ROOT_NODE;

  for (int depth = 0; depth < 4; depth++)
    {
      g_autoptr (GArray) children = wick_call_tree_get_heaviest_children (tree, node);

      node = children->len > 0 ? g_array_index (children, guint32, 0) : node;
    }

  guint32 function = wick_call_tree_get_function (tree, node);

  ui_press (ui_point (ui_widget ("Timeline"), 260, 10));
  time_action ("range drag", FALSE, drag, NULL);
  ui_release ();
  ui_key ("Escape");
  ui_key ("slash");
  time_action ("search", FALSE, search, NULL);
  ui_key ("Escape");
  if (!with_transforms)
    return;
  time_action ("invert", FALSE, invert, "i");
  time_action ("my code", FALSE, only_my_code, "h");
  if (wick_document_get_profile (document)->n_measures > 1)
    time_action ("measure", FALSE, next_measure, "<Alt>Left");
  wick_document_select_function (document, function, NULL);
  ui_settle ();
  time_action ("focus", FALSE, focus, "<Alt>Left");
  time_action ("merge", FALSE, merge, "<Alt>Left");
  ui_key ("Escape");
}

static WickWindow *
open_build (void)
{
  g_autoptr (GBytes) bytes = fixture_build (N_BUILT_FILES, N_BUILT_FILES / 2);

  return ui_open_bytes (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

static void
time_processes (void)
{
  ui_key ("6");
  time_frames ("Processes", FALSE);
  time_filters (FALSE);
  gtk_widget_grab_focus (view);
  ui_key ("Home");
  ui_key ("Left");
  time_action ("choose all", FALSE, choose_row, "<Alt>Left");
  time_action ("sort", FALSE, sort, NULL);
  ui_key ("slash");
  time_action ("find file", FALSE, search_file, NULL);
  ui_key ("Escape");
}

int
main (int argc, char **argv)
{
  ui_init (&argc, &argv);
  setlinebuf (stdout);
  window = g_str_equal (argv[1], "--processes") ? open_build () : ui_open_file (argv[1]);
  g_signal_connect_after (window, "draw", G_CALLBACK (on_window_drawn), NULL);
  g_main_context_set_poll_func (NULL, poll_and_time);
  gdk_event_handler_set (on_event, NULL, NULL);

  printf ("%-23s %17s %35s\n", "", "longest turn, ms", "new picture, ms");
  printf ("%-23s %8s %8s %8s %8s %8s %8s\n", "", "median", "worst", "first", "view", "its CPU",
          "all");
  time_frames ("Timeline", TRUE);
  time_frames ("Flame Graph", TRUE);
  time_filters (TRUE);
  ui_key ("2");
  time_frames ("Call Tree", FALSE);
  time_filters (FALSE);
  ui_key ("3");
  time_frames ("Functions", FALSE);
  time_filters (FALSE);
  ui_key ("4");
  time_frames ("Stack Chart", TRUE);
  time_filters (FALSE);
  if (wick_document_get_profile (wick_window_get_document (window))->n_markers > 0)
    {
      ui_key ("5");
      time_frames ("Marker Chart", TRUE);
      time_frames ("Markers", FALSE);
      time_filters (FALSE);
    }
  if (g_str_equal (argv[1], "--processes"))
    time_processes ();
  ui_finish ();
  return missed ? EXIT_FAILURE : EXIT_SUCCESS;
}
