#include "cli/record/flight-recorder.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/record/chunk-history.h"

#include <glib/gi18n.h>

#define POLL_MS 100
#define MAX_TRIGGERED_SAVES 20

typedef struct
{
  const WickRecordOptions *options;
  WickSession session;
  WickChunkHistory *history;
  guint number;
  guint n_triggered;
  guint64 next_trigger_ns;
  char *pending_reason;
  char *last_saved;
} Recorder;

/* wick.cpuprofile becomes wick.1.cpuprofile, or the next that does not exist. */
static char *
next_name (Recorder *recorder)
{
  const char *output = recorder->options->output;
  const char *dot = strrchr (output, '.');
  char *name = NULL;

  if (dot == NULL || dot == output || dot[-1] == '/' || strchr (dot, '/') != NULL)
    dot = output + strlen (output);
  do
    {
      g_free (name);
      name = g_strdup_printf ("%.*s.%u%s", (int) (dot - output), output, ++recorder->number, dot);
    }
  while (g_file_test (name, G_FILE_TEST_EXISTS));
  return name;
}

static WickDestination *
open_next (Recorder *recorder, GError **error)
{
  g_autofree char *name = next_name (recorder);

  return wick_destination_new (name, wick_period_us (recorder->options->frequency), error);
}

static gboolean
save (Recorder *recorder, gboolean is_last)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (WickDestination) destination = open_next (recorder, &error);

  if (destination == NULL
      || !wick_check_write (wick_chunk_history_write (recorder->history, destination->fd),
                            destination->name, &error)
      || (!is_last
          && !wick_check_write (
              wick_chunk_history_write_running (recorder->history, destination->fd),
              destination->name, &error)))
    {
      wick_cli_fail (error);
      return FALSE;
    }
  g_free (recorder->last_saved);
  recorder->last_saved = g_strdup (destination->name);
  recorder->session.facts.runtime_may_be_missing =
      is_last && wick_record_options_need_runtime (recorder->options)
      && !wick_chunk_history_has_seen_chunks (recorder->history);
  return wick_session_save (&recorder->session, destination, is_last);
}

/* Triggers save at most once in half of --keep-last. A slow span in between is saved at the end of
 * that pause, when its samples are still in memory. */
static void
save_if_triggered (Recorder *recorder, guint64 now_ns)
{
  g_autofree char *reason = wick_triggers_check (recorder->options->triggers, now_ns);

  if (recorder->pending_reason == NULL && recorder->n_triggered < MAX_TRIGGERED_SAVES)
    recorder->pending_reason = g_steal_pointer (&reason);
  if (recorder->pending_reason == NULL || now_ns < recorder->next_trigger_ns)
    return;
  wick_cli_warn ("%s", recorder->pending_reason);
  g_clear_pointer (&recorder->pending_reason, g_free);
  save (recorder, FALSE);
  recorder->next_trigger_ns = now_ns + (guint64) (recorder->options->keep_seconds * 1e9 / 2);
  if (++recorder->n_triggered == MAX_TRIGGERED_SAVES)
    wick_cli_warn (_ ("The triggers have saved %d profiles and are now off."), MAX_TRIGGERED_SAVES);
}

/* Creates and removes the first file, so that a bad output path fails before the program runs. */
static gboolean
can_save (Recorder *recorder, GError **error)
{
  g_autoptr (WickDestination) trial = open_next (recorder, error);

  if (trial != NULL)
    wick_destination_restore_previous (trial);
  recorder->number = 0;
  return trial != NULL;
}

void
wick_flight_recorder_run (const WickRecordOptions *options, WickRecordResult *result)
{
  g_autoptr (WickChunkHistory) history = wick_chunk_history_new (
      (guint64) (options->keep_seconds * 1e9), options->memory_interval > 0);
  g_autoptr (WickDestination) spool = NULL;
  g_autoptr (GError) error = NULL;
  Recorder recorder = { .options = options, .history = history };
  WickWaitResult event;

  if (!can_save (&recorder, &error)
      || (spool = wick_destination_new (NULL, wick_period_us (options->frequency), &error)) == NULL)
    wick_cli_fail (error);
  if (spool == NULL || !wick_session_start (&recorder.session, options, spool))
    return;

  do
    {
      guint64 now_ns;

      event = wick_session_wait (&recorder.session, POLL_MS);
      if (event == WICK_WAIT_SAVE_SIGNAL)
        wick_collector_order (recorder.session.collector, (WickOrder){ .kind = WICK_ORDER_FLUSH });
      else if (event == WICK_WAIT_ENDED)
        wick_session_flush_after_exit (&recorder.session, FALSE, result);
      now_ns = g_get_monotonic_time () * 1000;
      wick_chunk_history_move_from_file (history, spool->fd, options->triggers, now_ns);
      if (event == WICK_WAIT_SAVE_SIGNAL)
        save (&recorder, FALSE);
      if (event != WICK_WAIT_ENDED)
        save_if_triggered (&recorder, now_ns);
    }
  while (event != WICK_WAIT_ENDED);

  if (!save (&recorder, TRUE) && result->status == 0)
    result->status = WICK_EXIT_FAILURE;
  wick_session_end (&recorder.session, result);
  g_free (recorder.pending_reason);
  result->saved = recorder.last_saved;
}
