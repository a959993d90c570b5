/* The command `wick record`: checks the options, then records the whole run or starts the flight
 * recorder. */
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/record/flight-recorder.h"
#include "cli/record/memory.h"
#include "cli/record/preload.h"
#include "core/util/locations.h"

#include <glib/gi18n.h>
#include <signal.h>

#define DEFAULT_FREQUENCY 1000
#define MIN_KEEP_SECONDS 0.5
#define MAX_KEEP_SECONDS 86400
#define MAX_SECONDS 10000000

static void
record_whole_run (const WickRecordOptions *options, WickRecordResult *result)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (WickDestination) destination =
      wick_destination_new (options->output, wick_period_us (options->frequency), &error);
  WickSession session;

  if (destination == NULL)
    wick_cli_fail (error);
  if (destination == NULL || !wick_session_start (&session, options, destination))
    return;
  wick_session_wait (&session, 0);
  wick_session_flush_after_exit (&session, destination->device_fd < 0, result);
  /* `wick` exits with the program's status even if saving fails. */
  if (wick_session_save (&session, destination, TRUE))
    result->saved = g_strdup (destination->name);
  else if (options->pids != NULL)
    result->status = WICK_EXIT_FAILURE;
  wick_session_end (&session, result);
}

static void
view (char *path)
{
  g_autofree char *viewer = wick_locate (WICK_LOCATION_VIEWER);
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autoptr (GError) error = NULL;

  if (!g_spawn_sync (NULL, (char *[]){ viewer, absolute, NULL }, NULL, G_SPAWN_DEFAULT, NULL, NULL,
                     NULL, NULL, NULL, &error))
    wick_cli_warn (_ ("The viewer %s cannot be started: %s. “wick report” works without it."),
                   viewer, error->message);
}

/* Takes a name or a number. Returns 0 if there is no such signal, or if `wick` cannot wait for it.
 */
static int
parse_signal (const char *name)
{
  guint64 number = 0;

  if (g_ascii_strncasecmp (name, "SIG", 3) == 0)
    name += 3;
  g_ascii_string_to_unsigned (name, 10, 1, SIGRTMAX, &number, NULL);
  for (int i = 1; number == 0 && i < 32; i++)
    if (sigabbrev_np (i) != NULL && g_ascii_strcasecmp (name, sigabbrev_np (i)) == 0)
      number = i;
  return number == SIGKILL || number == SIGSTOP || number == SIGCHLD ? 0 : (int) number;
}

static int
check_flight_options (WickRecordOptions *options, const char *signal_name, gboolean has_triggers)
{
  if (options->keep_seconds == -G_MAXDOUBLE)
    {
      options->keep_seconds = 0;
      return signal_name != NULL || has_triggers
                 ? wick_cli_misuse (_ ("--trigger and --save-signal need --keep-last."))
                 : WICK_EXIT_OK;
    }
  if (!(options->keep_seconds >= MIN_KEEP_SECONDS && options->keep_seconds <= MAX_KEEP_SECONDS))
    return wick_cli_misuse (_ ("--keep-last must be from %g to %d seconds."), MIN_KEEP_SECONDS,
                            MAX_KEEP_SECONDS);
  options->save_signal = signal_name != NULL ? parse_signal (signal_name) : SIGUSR2;
  if (options->save_signal == 0)
    return wick_cli_misuse (_ ("--save-signal needs a signal such as USR1, not “%s”."),
                            signal_name);
  return WICK_EXIT_OK;
}

static int
check_what_to_record (WickRecordOptions *options)
{
  gboolean has_duration = options->duration_seconds != -G_MAXDOUBLE;

  if (options->arguments[0] == NULL && options->pids == NULL)
    return wick_cli_misuse (_ ("Name the program to record, or a running process with --pid."));
  if (options->arguments[0] != NULL && options->pids != NULL)
    return wick_cli_misuse (_ ("Name a program or use --pid, but not both."));
  if (!(options->delay_seconds >= 0 && options->delay_seconds <= MAX_SECONDS))
    return wick_cli_misuse (_ ("--delay must be from 0 to %d seconds."), MAX_SECONDS);
  if (has_duration && !(options->duration_seconds > 0 && options->duration_seconds <= MAX_SECONDS))
    return wick_cli_misuse (_ ("--duration must be more than 0 and at most %d seconds."),
                            MAX_SECONDS);
  if (options->memory_interval > 0 && (options->pids != NULL || options->is_outside))
    return wick_cli_misuse (_ ("--memory wraps malloc as the program starts, so it cannot be used "
                               "with %s. Let wick start the program, without that option."),
                            options->pids != NULL ? "--pid" : "--outside");
  options->duration_seconds = has_duration ? options->duration_seconds : 0;
  options->is_outside |= options->pids != NULL;
  if (options->is_outside && options->prepares_jits)
    return wick_cli_misuse (
        _ ("--jit loads a library into the program as it starts, so it cannot be used with --pid "
           "or --outside. Leave it out, and start node with --perf-basic-prof, or Java with "
           "-XX:+PreserveFramePointer and then run “jcmd PID Compiler.perfmap”."));
  return WICK_EXIT_OK;
}

static int
run (WickRecordOptions *options)
{
  g_autofree char *warning = NULL;
  g_autoptr (GError) error = NULL;
  WickRecordResult result = { .status = WICK_EXIT_FAILURE };

  if (options->pids == NULL
      && !wick_preload_check (options->arguments[0], &options->is_static, &warning, &error))
    return wick_cli_fail (error);
  /* A program that cannot be preloaded is run anyway, since its children may be recorded. */
  options->has_preload_warning = warning != NULL;
  if (warning != NULL)
    wick_cli_warn ("%s", warning);

  if (options->keep_seconds > 0)
    wick_flight_recorder_run (options, &result);
  else
    record_whole_run (options, &result);
  if (options->opens_viewer && result.saved != NULL)
    view (result.saved);
  g_free (result.saved);
  /* A shell stops its loop after Ctrl-C only if the command was killed by SIGINT. */
  if (result.was_interrupted && signal (SIGINT, SIG_DFL) != SIG_ERR)
    raise (SIGINT);
  return result.status;
}

int
wick_command_record (int argc, char **argv)
{
  WickRecordOptions options = { .frequency = DEFAULT_FREQUENCY,
                                .stores_symbols = TRUE,
                                .marks_loop_turns = TRUE,
                                .duration_seconds = -G_MAXDOUBLE,
                                .keep_seconds = -G_MAXDOUBLE };
  g_autofree char *output = NULL, *signal_name = NULL;
  g_autofree char *memory = NULL;
  g_auto (GStrv) trigger_texts = NULL;
  g_auto (GStrv) pid_texts = NULL;
  g_autoptr (GArray) pids = NULL;
  const GOptionEntry entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
      _ ("Write to FILE instead of wick.cpuprofile; the one before becomes FILE.old"), _ ("FILE") },
    { "pid", 'p', 0, G_OPTION_ARG_STRING_ARRAY, &pid_texts,
      _ ("Record this running process and its children; may be repeated"), _ ("PID") },
    { "outside", 0, 0, G_OPTION_ARG_NONE, &options.is_outside,
      _ ("Load nothing into the program, and record it from outside"), NULL },
    { "delay", 0, 0, G_OPTION_ARG_DOUBLE, &options.delay_seconds,
      _ ("Begin to record after this long"), _ ("SECONDS") },
    { "duration", 0, 0, G_OPTION_ARG_DOUBLE, &options.duration_seconds,
      _ ("Stop recording after this long"), _ ("SECONDS") },
    { "frequency", 'F', 0, G_OPTION_ARG_INT, &options.frequency,
      _ ("Samples a second, up to 10000 (default 1000)"), _ ("HZ") },
    { "wall", 0, 0, G_OPTION_ARG_NONE, &options.is_wall,
      _ ("Sample by the wall clock, so that waiting shows too"), NULL },
    { "memory", 0, 0, G_OPTION_ARG_STRING, &memory,
      _ ("Also sample allocations, on average every BYTES; --memory alone means 262144"),
      _ ("BYTES") },
    { "jit", 0, 0, G_OPTION_ARG_NONE, &options.prepares_jits,
      _ ("Have node and Java announce their code, so that its functions get names"), NULL },
    { "view", 0, 0, G_OPTION_ARG_NONE, &options.opens_viewer, _ ("Open the viewer afterwards"),
      NULL },
    { "no-symbols", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &options.stores_symbols,
      _ ("Do not store names and lines in the file"), NULL },
    { "embed-source", 0, 0, G_OPTION_ARG_NONE, &options.embeds_source,
      _ ("Store the source files of the sampled functions in the file"), NULL },
    { "no-loop-turns", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &options.marks_loop_turns,
      _ ("Do not mark the turns of event loops"), NULL },
    { "no-python", 0, 0, G_OPTION_ARG_NONE, &options.omits_python,
      _ ("Show the Python interpreter’s own frames, not Python functions"), NULL },
    { "keep-last", 0, 0, G_OPTION_ARG_DOUBLE, &options.keep_seconds,
      _ ("Hold only the recent past, and save it as numbered profiles"), _ ("SECONDS") },
    { "trigger", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &trigger_texts,
      _ ("With --keep-last, save when a span exceeds its budget, as in frame:20ms"),
      _ ("SPAN:BUDGET") },
    { "save-signal", 0, 0, G_OPTION_ARG_STRING, &signal_name,
      _ ("With --keep-last, save when wick gets this signal (default USR2)"), _ ("SIGNAL") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[--] PROGRAM [ARGUMENT...]"));
  g_autoptr (WickTriggers) triggers = NULL;
  g_autoptr (GError) error = NULL;
  int status;

  g_option_context_set_summary (
      context, _ ("Records the profile of a program that it runs, or of running processes."));
  g_option_context_add_main_entries (context, entries, NULL);
  /* Options after the program's name belong to the program. */
  g_option_context_set_strict_posix (context, TRUE);
  wick_memory_option_complete (argv);
  if (!g_option_context_parse (context, &argc, &argv, &error)
      || (triggers = wick_triggers_new ((const char *const *) trigger_texts, &error)) == NULL
      || (pid_texts != NULL
          && (pids = wick_attach_parse_pids ((const char *const *) pid_texts, &error)) == NULL))
    return wick_cli_fail (error);

  wick_memory_option_restore (argv);
  if ((status = wick_memory_option_parse (memory, &options.memory_interval)) != WICK_EXIT_OK)
    return status;
  options.arguments = argv + 1 + (argc > 1 && g_str_equal (argv[1], "--"));
  options.output = output != NULL ? output : WICK_DEFAULT_PROFILE;
  options.triggers = triggers;
  options.pids = pids;
  if ((status = check_what_to_record (&options)) != WICK_EXIT_OK)
    return status;
  if (options.frequency < 1 || options.frequency > WICK_MAX_FREQUENCY)
    return wick_cli_misuse (_ ("--frequency must be from 1 to %d."), WICK_MAX_FREQUENCY);
  if (options.embeds_source && !options.stores_symbols)
    return wick_cli_misuse (_ ("--embed-source needs the lines that --no-symbols leaves out."));
  status = check_flight_options (&options, signal_name, trigger_texts != NULL);
  return status == WICK_EXIT_OK ? run (&options) : status;
}
