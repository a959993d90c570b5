#include "ui/app/record-actions.h"

#include "ui/record/record-dialog.h"

#define LAST_RUN_KEY "wick-last-run"

/* The last recording that was made from a window. */
typedef struct
{
  WickRecordRequest *request;
  char *path;
} Run;

static void
free_run (gpointer data)
{
  Run *run = data;

  wick_record_request_free (run->request);
  g_free (run->path);
  g_free (run);
}

static void
open_recording (WickWindow *window, GFile *profile, const WickRecordRequest *request,
                gboolean keep_state)
{
  Run run = { wick_record_request_copy (request), g_file_get_path (profile) };

  g_object_set_data_full (G_OBJECT (window), LAST_RUN_KEY, g_memdup2 (&run, sizeof run), free_run);
  wick_loader_open (wick_window_get_loader (window), (const char *[]){ run.path, NULL },
                    keep_state);
}

static void
on_recorded (WickWindow *window, GFile *profile, const WickRecordRequest *request)
{
  open_recording (window, profile, request, FALSE);
}

static void
on_recorded_again (WickWindow *window, GFile *profile, const WickRecordRequest *request)
{
  g_action_group_activate_action (G_ACTION_GROUP (window), "set-baseline", NULL);
  open_recording (window, profile, request, TRUE);
}

static WickRecordDialog *
show_dialog (WickWindow *window, const WickRecordRequest *request, GCallback recorded)
{
  WickRecordDialog *dialog = wick_record_dialog_new (GTK_WINDOW (window), request);

  g_signal_connect_swapped (dialog, "recorded", recorded, window);
  gtk_window_present (GTK_WINDOW (dialog));
  return dialog;
}

static void
record (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  show_dialog (window, NULL, G_CALLBACK (on_recorded));
}

/* If this window made the recording, the command runs again at once. A command that comes from a
 * file is only shown, and the user must confirm it, because anyone could have written the file. */
static void
record_again (GSimpleAction *action, GVariant *parameter, gpointer window)
{
  WickLoader *loader = wick_window_get_loader (window);
  const Run *run = g_object_get_data (window, LAST_RUN_KEY);

  if (wick_loader_get_status (loader) != WICK_LOADER_READY)
    {
      record (action, parameter, window);
      return;
    }
  if (run != NULL && g_str_equal (run->path, wick_loader_get_paths (loader)[0]))
    {
      wick_record_dialog_start (show_dialog (window, run->request, G_CALLBACK (on_recorded_again)),
                                run->request);
      return;
    }

  const WickProfile *profile = wick_document_get_profile (wick_window_get_document (window));
  const WickProcess *first = NULL;
  for (guint32 i = 0; i < profile->n_processes; i++)
    if (profile->processes[i].argv != NULL
        && (first == NULL || profile->processes[i].start_ns < first->start_ns))
      first = &profile->processes[i];

  WickRecordRequest request = {
    .command = first != NULL ? (char **) first->argv : NULL,
    .directory = first != NULL && first->directory != NULL ? (char *) first->directory : "",
    .environment = (char *[]){ NULL },
    .rate_hz = (1000000000 + profile->period_ns / 2) / profile->period_ns,
    .wall = profile->clock == WICK_CLOCK_WALL,
    .memory = profile->status.heap_interval > 0,
  };
  show_dialog (window, first != NULL ? &request : NULL, G_CALLBACK (on_recorded_again));
}

void
wick_window_add_record_actions (WickWindow *self)
{
  static const GActionEntry entries[] = {
    { .name = "record", .activate = record },
    { .name = "record-again", .activate = record_again },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
}
