#include "cli/record/session.h"

#include "cli/output.h"
#include "cli/record/libraries.h"
#include "format/records.h"

#include <sys/wait.h>

/* A profile that the flight recorder saves is longer than asked by up to one generation. */
#define GENERATIONS_KEPT 8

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
    .generation_ns = (guint64) (options->keep_seconds * 1e9 / GENERATIONS_KEPT),
    .slow_turn_ns =
        MIN (wick_triggers_get_budget (options->triggers, WICK_LOOP_TURN_NAME), WICK_SLOW_TURN_NS),
  };
  WickLocation locations[WICK_N_LOCATIONS] = { WICK_LOCATION_RUNTIME };
  guint n_locations = 1;
  g_auto (WickLibraries) libraries = { 0 };
  g_auto (GStrv) environment = NULL;
  pid_t pid;

  if (options->marks_loop_turns)
    locations[n_locations++] = WICK_LOCATION_LOOP_WRAPPERS;
  if (options->is_wall)
    locations[n_locations++] = WICK_LOCATION_LOCK_WRAPPERS;
  if (!wick_libraries_find (&libraries, locations, n_locations, error))
    return FALSE;
  if (libraries.temporary_folder != NULL)
    g_strlcpy (settings.temporary_folder, libraries.temporary_folder,
               sizeof settings.temporary_folder);
  session->collector = wick_collector_start (&settings, destination->path, error);
  if (session->collector == NULL)
    {
      wick_libraries_remove_copies (&libraries);
      return FALSE;
    }
  environment = wick_libraries_make_environment (&libraries, session->collector->address);
  pid = wick_program_start (session->program, options->arguments, environment, error);
  if (pid > 0)
    wick_collector_order (session->collector, (WickOrder){ WICK_ORDER_WATCH, .pid = pid });
  return pid > 0;
}

gboolean
wick_session_start (WickSession *session, const WickRecordOptions *options,
                    WickDestination *destination)
{
  g_autoptr (GError) error = NULL;

  *session = (WickSession){ options,
                            wick_program_new (options->save_signal),
                            NULL,
                            { .runtime_may_be_missing = !options->has_preload_warning } };
  if (start (session, destination, &error))
    return TRUE;
  wick_session_end (session);
  wick_destination_restore_previous (destination);
  wick_cli_fail (error);
  return FALSE;
}

void
wick_session_flush_after_exit (WickSession *session, gboolean can_record_orphans,
                               WickRecordResult *result)
{
  g_autoptr (GArray) orphans = wick_program_list_orphans (session->program);
  int status = wick_program_get_wait_status (session->program);

  for (guint i = 0; i < orphans->len; i++)
    wick_collector_order (
        session->collector,
        (WickOrder){ WICK_ORDER_WATCH, .pid = g_array_index (orphans, pid_t, i) });
  session->facts.n_running = wick_collector_order (
      session->collector,
      (WickOrder){ WICK_ORDER_RECONCILE,
                   .reaped_cpu_ns = wick_program_get_cpu_ns (session->program) });
  session->facts.records_orphans = can_record_orphans && session->facts.n_running > 0;
  session->facts.collector_has_died = session->collector->has_died;
  result->status = WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
  result->was_interrupted = WIFSIGNALED (status) && WTERMSIG (status) == SIGINT;
}

gboolean
wick_session_save (WickSession *session, WickDestination *destination, gboolean is_last)
{
  g_autoptr (GError) error = NULL;
  gboolean is_sealed = wick_destination_seal (destination, &error);

  /* The samples are on disk, and finding names can take long, so let Ctrl+C end `wick` again. */
  if (is_last)
    g_clear_pointer (&session->program, wick_program_free);
  if (!is_sealed
      || (session->options->stores_symbols && !wick_destination_add_symbols (destination, &error))
      || !wick_destination_copy_to_device (destination, &error))
    {
      wick_cli_fail (error);
      return FALSE;
    }
  wick_print_summary (destination, &session->facts);
  return TRUE;
}

void
wick_session_end (WickSession *session)
{
  if (session->collector != NULL)
    wick_collector_disconnect (g_steal_pointer (&session->collector),
                               session->facts.records_orphans);
  g_clear_pointer (&session->program, wick_program_free);
}
