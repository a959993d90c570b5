#include "cli/record/flight.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/record/recent-past.h"

#include <glib/gi18n.h>

#define POLL_MS 100
#define MAX_TRIGGERED_SAVES 20

typedef struct
{
  const WickRecordOptions *options;
  WickSession session;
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
  flight->session.facts.may_not_have_started =
      is_last && !flight->options->was_warned && !wick_recent_past_has_begun (flight->past);
  return wick_session_save (&flight->session, destination, is_last);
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
    wick_cli_warn (_ ("The triggers have saved %d profiles and are now off."), MAX_TRIGGERED_SAVES);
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

void
wick_record_flight (const WickRecordOptions *options, WickRecordResult *result)
{
  g_autoptr (WickRecentPast) past = wick_recent_past_new ((guint64) (options->keep_seconds * 1e9));
  g_autoptr (WickDestination) spool = NULL;
  g_autoptr (GError) error = NULL;
  Flight flight = { .options = options, .past = past };
  WickWaitResult event;

  if (!can_save (&flight, &error)
      || (spool = wick_destination_new (NULL, wick_period_us (options->frequency), &error)) == NULL)
    wick_cli_fail (error);
  if (spool == NULL || !wick_session_start (&flight.session, options, spool))
    return;

  do
    {
      guint64 now_ns;

      event = wick_program_wait (flight.session.program, POLL_MS);
      if (event == WICK_WAIT_OWN_SIGNAL)
        wick_collector_order (flight.session.collector, (WickOrder){ .kind = WICK_ORDER_FLUSH });
      else if (event == WICK_WAIT_ENDED)
        wick_session_settle (&flight.session, FALSE, result);
      now_ns = g_get_monotonic_time () * 1000;
      wick_recent_past_absorb (past, spool->fd, options->triggers, now_ns);
      if (event == WICK_WAIT_OWN_SIGNAL)
        save (&flight, FALSE);
      if (event != WICK_WAIT_ENDED)
        follow_triggers (&flight, now_ns);
    }
  while (event != WICK_WAIT_ENDED);

  if (!save (&flight, TRUE) && result->status == 0)
    result->status = WICK_EXIT_FAILURE;
  wick_session_end (&flight.session);
  g_free (flight.pending_reason);
  result->saved = flight.last_saved;
}
