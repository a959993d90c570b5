/* `wick record --keep-last`: holds the recent past and saves it when asked to. */
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/record/program.h"
#include "cli/record/recent-past.h"
#include "cli/record/record.h"
#include "format/protocol.h"

#include <glib/gi18n.h>

#define POLL_MS 100
#define MAX_TRIGGERED_SAVES 20

typedef struct
{
  const WickRecordOptions *options;
  WickRecentPast *past;
  guint number;
  guint n_triggered;
  guint64 quiet_until_ns;
  char *pending_reason;
  char *last_saved;
} Flight;

/* wick.cpuprofile becomes wick.1.cpuprofile, or the next that does not exist. */
static char *
next_name (Flight *flight)
{
  const char *output = flight->options->output;
  const char *dot = strrchr (output, '.');
  char *name = NULL;

  if (dot == NULL || dot == output || dot[-1] == '/' || strchr (dot, '/') != NULL)
    dot = output + strlen (output);
  do
    {
      g_free (name);
      name = g_strdup_printf ("%.*s.%u%s", (int) (dot - output), output, ++flight->number, dot);
    }
  while (g_file_test (name, G_FILE_TEST_EXISTS));
  return name;
}

static WickDestination *
open_next (Flight *flight, GError **error)
{
  g_autofree char *name = next_name (flight);

  return wick_destination_new (name, wick_period_us (flight->options->frequency), error);
}

static gboolean
save (Flight *flight, gboolean is_last)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (WickDestination) destination = open_next (flight, &error);

  if (destination == NULL
      || !wick_check_write (wick_recent_past_write (flight->past, destination->fd),
                            destination->name, &error))
    {
      wick_cli_fail (error);
      return FALSE;
    }
  g_free (flight->last_saved);
  flight->last_saved = g_strdup (destination->name);
  return wick_record_finish (flight->options, destination, is_last,
                             wick_recent_past_has_begun (flight->past));
}

/* Overruns that follow a save closely share the next one, which comes while they are still held. */
static void
follow_triggers (Flight *flight, guint64 now_ns)
{
  g_autofree char *reason = wick_triggers_check (flight->options->triggers, now_ns);

  if (flight->pending_reason == NULL && flight->n_triggered < MAX_TRIGGERED_SAVES)
    flight->pending_reason = g_steal_pointer (&reason);
  if (flight->pending_reason == NULL || now_ns < flight->quiet_until_ns)
    return;
  wick_cli_warn ("%s", flight->pending_reason);
  g_clear_pointer (&flight->pending_reason, g_free);
  save (flight, FALSE);
  flight->quiet_until_ns = now_ns + (guint64) (flight->options->keep_seconds * 1e9 / 2);
  if (++flight->n_triggered == MAX_TRIGGERED_SAVES)
    wick_cli_warn (_ ("the triggers have saved %d profiles and are now off"), MAX_TRIGGERED_SAVES);
}

static gboolean
can_save (Flight *flight, GError **error)
{
  g_autoptr (WickDestination) trial = open_next (flight, error);

  if (trial != NULL)
    wick_destination_withdraw (trial);
  flight->number = 0;
  return trial != NULL;
}

int
wick_record_flight (const WickRecordOptions *options, char **last_saved)
{
  g_autoptr (WickRecentPast) past = wick_recent_past_new ((guint64) (options->keep_seconds * 1e9));
  g_autoptr (WickDestination) spool = NULL;
  g_autoptr (GError) error = NULL;
  Flight flight = { .options = options, .past = past };
  WickWaitResult result;
  int status = 0;
  pid_t pid;

  if (!can_save (&flight, &error)
      || (spool = wick_destination_new (NULL, wick_period_us (options->frequency), &error)) == NULL)
    return wick_cli_fail (error);
  if ((pid = wick_record_start (options, spool)) < 0)
    return WICK_EXIT_FAILURE;

  do
    {
      guint64 now_ns;

      result = wick_program_wait (pid, POLL_MS, &status);
      /* The moment of the signal is in the file once every process has written again. */
      if (result == WICK_WAIT_OWN_SIGNAL)
        g_usleep (POLL_MS * 1000);
      now_ns = g_get_monotonic_time () * 1000;
      wick_recent_past_absorb (past, spool->fd, options->triggers, now_ns);
      if (result == WICK_WAIT_OWN_SIGNAL)
        save (&flight, FALSE);
      if (result != WICK_WAIT_ENDED)
        follow_triggers (&flight, now_ns);
    }
  while (result != WICK_WAIT_ENDED);

  if (!save (&flight, TRUE) && status == 0)
    status = WICK_EXIT_FAILURE;
  g_free (flight.pending_reason);
  *last_saved = flight.last_saved;
  return status;
}
