#include "cli/record/session.h"

#include "cli/output.h"
#include "cli/record/embed-source.h"
#include "cli/record/libraries.h"
#include "cli/record/memory.h"
#include "core/util/error.h"
#include "format/file.h"
#include "format/records.h"

#include <glib/gi18n.h>
#include <sys/wait.h>
#include <unistd.h>

/* A profile that the flight recorder saves is longer than asked by up to one generation. */
#define GENERATIONS_KEPT 8
/* How often `wick` looks whether the attached processes have ended. */
#define ATTACHED_POLL_MS 20

static gboolean
attach (WickSession *session, GError **error)
{
  const WickRecordOptions *options = session->options;

  session->attached = wick_attached_new (session->collector, options->pids, error);
  if (session->attached != NULL && options->duration_seconds == 0)
    wick_cli_warn ("%s", isatty (STDERR_FILENO) ? _ ("Recording. Press Ctrl+C to stop.")
                                                : _ ("Recording."));
  return session->attached != NULL;
}

static gboolean
launch (WickSession *session, char **environment, GError **error)
{
  const WickRecordOptions *options = session->options;
  pid_t pid = wick_program_fork (session->program, options->arguments, environment,
                                 session->collector->pid, error);
  g_autofree char *problem = NULL;

  if (pid < 0)
    return FALSE;
  if (options->is_outside || options->is_static)
    problem = wick_attach_explain (
        pid, wick_collector_attach (session->collector, WICK_ORDER_FOLLOW, pid));
  if (problem != NULL && options->is_outside)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED, problem);
      wick_program_cancel (session->program);
      return FALSE;
    }
  /* A static program is run anyway, since its time is counted and its children may be recorded. */
  if (problem != NULL)
    wick_cli_warn ("%s", problem);
  if (!wick_program_run (session->program, options->arguments[0], error))
    return FALSE;
  wick_collector_order (session->collector, (WickOrder){ WICK_ORDER_WATCH, .pid = pid });
  return TRUE;
}

static WickScope
get_scope (const WickRecordOptions *options)
{
  if (options->pids != NULL)
    return WICK_SCOPE_ATTACHED;
  return options->is_outside ? WICK_SCOPE_OUTSIDE : WICK_SCOPE_PRELOADED;
}

static gboolean
start (WickSession *session, const WickDestination *destination, GError **error)
{
  const WickRecordOptions *options = session->options;
  WickCollectorOptions settings = {
    .version = WICK_PROTOCOL_VERSION,
    .frequency = options->frequency,
    .is_wall = options->is_wall,
    .perf_policy = wick_perf_policy (g_getenv (WICK_VARIABLE_CLOCK)),
    .output_kind = WICK_OUTPUT_SHARED,
    .omits_python = options->omits_python,
    .scope = get_scope (options),
    .is_delayed = options->delay_seconds > 0,
    .heap_interval = options->memory_interval,
    .generation_ns = (guint64) (options->keep_seconds * 1e9 / GENERATIONS_KEPT),
    .slow_turn_ns =
        MIN (wick_triggers_get_budget (options->triggers, WICK_LOOP_TURN_NAME), WICK_SLOW_TURN_NS),
  };
  WickLocation locations[WICK_N_LOCATIONS] = { WICK_LOCATION_RUNTIME };
  guint n_locations = 1;
  g_auto (WickLibraries) libraries = { 0 };
  g_auto (GStrv) environment = NULL;

  if (options->marks_loop_turns)
    locations[n_locations++] = WICK_LOCATION_LOOP_WRAPPERS;
  if (options->memory_interval > 0)
    locations[n_locations++] = WICK_LOCATION_MEMORY_WRAPPERS;
  if (options->is_wall)
    locations[n_locations++] = WICK_LOCATION_LOCK_WRAPPERS;
  if (options->prepares_jits)
    locations[n_locations++] = WICK_LOCATION_JIT_HELPER;
  if (!options->is_outside && !wick_libraries_find (&libraries, locations, n_locations, error))
    return FALSE;
  /* A program that outlives the collector still preloads the libraries into its children. */
  if (options->duration_seconds > 0)
    session->temporary_folder = g_strdup (libraries.temporary_folder);
  else if (libraries.temporary_folder != NULL)
    g_strlcpy (settings.temporary_folder, libraries.temporary_folder,
               sizeof settings.temporary_folder);
  session->collector = wick_collector_start (&settings, destination->path, error);
  if (session->collector == NULL)
    {
      wick_libraries_remove_copies (&libraries);
      return FALSE;
    }
  if (options->pids != NULL)
    return attach (session, error);
  environment = options->is_outside
                    ? g_get_environ ()
                    : wick_libraries_make_environment (&libraries, session->collector->address);
  environment = wick_memory_add_to_environment (environment, options->memory_interval);
  return launch (session, environment, error);
}

static void
set_deadlines (WickSession *session)
{
  const WickRecordOptions *options = session->options;
  gint64 begin_us = g_get_monotonic_time () + (gint64) (options->delay_seconds * G_USEC_PER_SEC);

  if (options->delay_seconds > 0)
    session->delay_end_us = begin_us;
  if (options->duration_seconds > 0)
    session->duration_end_us = begin_us + (gint64) (options->duration_seconds * G_USEC_PER_SEC);
}

static void
free_session (WickSession *session)
{
  if (session->temporary_folder != NULL)
    wick_remove_folder (session->temporary_folder);
  g_clear_pointer (&session->temporary_folder, g_free);
  g_clear_pointer (&session->attached, wick_attached_free);
  if (session->collector != NULL)
    wick_collector_disconnect (g_steal_pointer (&session->collector),
                               session->facts.records_orphans);
  g_clear_pointer (&session->program, wick_program_free);
}

gboolean
wick_session_start (WickSession *session, const WickRecordOptions *options,
                    WickDestination *destination)
{
  g_autoptr (GError) error = NULL;

  *session = (WickSession){
    .options = options,
    .program = wick_program_new (options->save_signal),
    .facts = { .runtime_may_be_missing = wick_record_options_need_runtime (options) },
  };
  if (start (session, destination, &error))
    {
      set_deadlines (session);
      return TRUE;
    }
  free_session (session);
  wick_destination_restore_previous (destination);
  wick_cli_fail (error);
  return FALSE;
}

/* Returns the milliseconds until the first of the times that are not 0, and at least 1. Returns 0
 * if there is none. */
static guint
get_time_left (const gint64 *ends_us, size_t n_ends)
{
  gint64 now_us = g_get_monotonic_time (), left_ms = G_MAXINT64;

  for (size_t i = 0; i < n_ends; i++)
    if (ends_us[i] != 0)
      left_ms = MIN (left_ms, CLAMP ((ends_us[i] - now_us + 999) / 1000, 1, G_MAXINT));
  return left_ms == G_MAXINT64 ? 0 : left_ms;
}

static WickWaitResult
wait_once (WickSession *session, guint timeout_ms)
{
  if (session->attached == NULL)
    return wick_program_wait (session->program, session->collector, timeout_ms);
  if (wick_attached_have_ended (session->attached) || wick_collector_has_ended (session->collector))
    return WICK_WAIT_ENDED;
  return wick_program_wait_for_signal (
      session->program, timeout_ms == 0 ? ATTACHED_POLL_MS : MIN (timeout_ms, ATTACHED_POLL_MS));
}

static gboolean
has_passed (gint64 time_us)
{
  return time_us != 0 && g_get_monotonic_time () >= time_us;
}

WickWaitResult
wick_session_wait (WickSession *session, guint timeout_ms)
{
  gint64 end_us = timeout_ms > 0 ? g_get_monotonic_time () + timeout_ms * 1000L : 0;
  WickWaitResult result;

  do
    {
      const gint64 ends_us[] = { end_us, session->delay_end_us, session->duration_end_us };

      result = wait_once (session, get_time_left (ends_us, G_N_ELEMENTS (ends_us)));
      if (result == WICK_WAIT_TIMED_OUT && has_passed (session->delay_end_us))
        {
          wick_collector_order (session->collector, (WickOrder){ .kind = WICK_ORDER_END_DELAY });
          session->delay_end_us = 0;
        }
      if (result == WICK_WAIT_TIMED_OUT && has_passed (session->duration_end_us))
        {
          session->program_runs_on = session->attached == NULL;
          result = WICK_WAIT_ENDED;
        }
    }
  while (result == WICK_WAIT_TIMED_OUT && !has_passed (end_us));
  return result;
}

static void
take_exit_status (const WickSession *session, WickRecordResult *result)
{
  int status = wick_program_get_wait_status (session->program);

  result->status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  result->was_interrupted = WIFSIGNALED (status) && WTERMSIG (status) == SIGINT;
}

/* Ends the collector while the processes may still run. */
static void
stop_recording (WickSession *session, WickRecordResult *result)
{
  wick_collector_order (session->collector, (WickOrder){ .kind = WICK_ORDER_FLUSH });
  session->facts.collector_has_died = session->collector->has_died;
  session->facts.program_runs_on = session->program_runs_on;
  wick_collector_disconnect (g_steal_pointer (&session->collector), FALSE);
  result->status = 0;
}

void
wick_session_flush_after_exit (WickSession *session, gboolean can_record_orphans,
                               WickRecordResult *result)
{
  g_autoptr (GArray) orphans = NULL;

  session->facts.ended_in_delay = session->delay_end_us != 0;
  if (session->attached != NULL || session->program_runs_on)
    {
      stop_recording (session, result);
      return;
    }
  orphans = wick_program_list_orphans (session->program);
  for (guint i = 0; i < orphans->len; i++)
    wick_collector_order (
        session->collector,
        (WickOrder){ WICK_ORDER_WATCH, .pid = g_array_index (orphans, pid_t, i) });
  session->facts.n_running = wick_collector_order (
      session->collector,
      (WickOrder){ WICK_ORDER_RECONCILE,
                   .reaped_cpu_ns = wick_program_get_cpu_ns (session->program) });
  session->facts.records_orphans = can_record_orphans && session->facts.n_running > 0
                                   && !session->facts.ended_in_delay
                                   && session->duration_end_us == 0;
  session->facts.collector_has_died = session->collector->has_died;
  take_exit_status (session, result);
}

gboolean
wick_session_save (WickSession *session, WickDestination *destination, gboolean is_last)
{
  g_autoptr (GError) error = NULL;
  gboolean is_sealed = wick_destination_seal (destination, &error);

  /* The samples are on disk, and finding names can take long, so let Ctrl+C end `wick` again. */
  if (is_last && !session->program_runs_on)
    g_clear_pointer (&session->program, wick_program_free);
  if (!is_sealed
      || (session->options->stores_symbols && !wick_destination_add_symbols (destination, &error))
      || (session->options->embeds_source && !wick_embed_source (destination->path, &error))
      || !wick_destination_copy_to_device (destination, &error))
    {
      wick_cli_fail (error);
      return FALSE;
    }
  wick_print_summary (destination, &session->facts);
  if (session->options->memory_interval > 0)
    wick_print_memory_summary (destination->fd);
  return TRUE;
}

void
wick_session_end (WickSession *session, WickRecordResult *result)
{
  if (session->program_runs_on)
    {
      while (wick_program_wait (session->program, NULL, 0) != WICK_WAIT_ENDED)
        ;
      take_exit_status (session, result);
    }
  free_session (session);
}
