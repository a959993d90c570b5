#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "core/analysis/functions.h"
#include "core/analysis/process-tree.h"
#include "core/analysis/states.h"
#include "core/analysis/trust.h"
#include "core/profile/attachments.h"
#include "core/util/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

#define MAX_THREADS_SHOWN 20

static void
add_sources (WickJsonStream *json, const WickProfile *profile)
{
  g_autoptr (GPtrArray) sources = wick_profile_list_sources (profile);

  wick_json_stream_open (json, "sources", '[');
  for (guint i = 0; i < sources->len; i++)
    wick_json_stream_string (json, NULL, ((const WickStoredSource *) sources->pdata[i])->file);
  wick_json_stream_close (json, ']');
}

static void
add_source_rows (WickTable *table, const WickProfile *profile)
{
  g_autoptr (GPtrArray) sources = wick_profile_list_sources (profile);

  for (guint i = 0; i < sources->len; i++)
    wick_table_take_row (table, i == 0 ? g_strdup (_ ("Embedded")) : NULL,
                         g_strdup (((const WickStoredSource *) sources->pdata[i])->file));
}

static void
add_measures (WickJsonStream *json, const WickProfile *profile)
{
  wick_json_stream_open (json, "measures", '[');
  for (guint32 i = 0; i < profile->n_measures; i++)
    {
      const WickMeasure *measure = &profile->measures[i];

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "name", measure->name);
      wick_json_stream_string (json, "unit", wick_unit_get_name (measure->unit));
      wick_json_stream_int (json, "total", wick_measure_to_unit (measure, measure->total.weight));
      if (measure->noise == WICK_NOISE_STEPS)
        wick_json_stream_int (json, "margin",
                              (gint64) wick_measure_get_margin_of_amount (measure, measure->total));
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

static void
add_threads (WickJsonStream *json, const WickProfile *profile)
{
  wick_json_stream_open (json, "threads", '[');
  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      const WickThread *thread = &profile->threads[i];

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_int (json, "pid", profile->processes[thread->process].pid);
      wick_json_stream_int (json, "tid", thread->tid);
      wick_json_stream_string (json, "name", thread->name);
      wick_json_stream_int (json, "samples", wick_profile_to_count (profile, thread->total.weight));
      wick_json_stream_int (json, "off_cpu_samples",
                            wick_profile_to_count (profile, thread->off_cpu_ns));
      wick_json_stream_int (json, "stacks_taken", thread->total.n_taken);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

static void
add_processes (WickJsonStream *json, const WickProfile *profile)
{
  wick_json_stream_open (json, "processes", '[');
  for (guint32 i = 0; i < profile->n_processes; i++)
    {
      const WickProcess *process = &profile->processes[i];

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_int (json, "pid", process->pid);
      wick_json_stream_int (json, "parent_pid", process->parent_pid);
      wick_json_stream_string (json, "name", process->name);
      wick_json_stream_open (json, "command", '[');
      for (guint word = 0; process->argv != NULL && process->argv[word] != NULL; word++)
        wick_json_stream_string (json, NULL, process->argv[word]);
      wick_json_stream_close (json, ']');
      wick_json_stream_string (json, "directory", process->directory);
      wick_json_stream_boolean (json, "ended", process->ended);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

static void
add_modules_and_counters (WickJsonStream *json, const WickProfile *profile)
{
  wick_json_stream_open (json, "modules", '[');
  for (guint32 i = 0; i < profile->n_modules; i++)
    {
      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "path", profile->modules[i].path);
      wick_json_stream_string (json, "build_id", profile->modules[i].build_id);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');

  wick_json_stream_open (json, "counters", '[');
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      const WickCounter *counter = &profile->counters[i];

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "name", counter->name);
      wick_json_stream_int (json, "pid", profile->processes[counter->process].pid);
      wick_json_stream_int (json, "values", counter->n_points);
      wick_json_stream_double (json, "min", counter->min);
      wick_json_stream_double (json, "max", counter->max);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
  add_sources (json, profile);
}

/* By name only, since JSON does not change with the language. */
static void
add_problems (WickJsonStream *json, const WickProfile *profile, const WickTrust *trust)
{
  static const char *const topics[] = {
    [WICK_TRUST_NO_SAMPLES] = "no-samples",
    [WICK_TRUST_FILE] = "file",
    [WICK_TRUST_BINARY] = "binary",
    [WICK_TRUST_UNENDED] = "no-exit",
    [WICK_TRUST_COVERAGE] = "cpu-time",
    [WICK_TRUST_NOT_RECORDED] = "not-recorded",
    [WICK_TRUST_RATE] = "rate",
    [WICK_TRUST_LOST] = "lost",
    [WICK_TRUST_HEAP] = "heap",
    [WICK_TRUST_TRUNCATED] = "truncated",
    [WICK_TRUST_UNNAMED] = "unnamed",
    [WICK_TRUST_PRECISION] = "precision",
  };

  wick_json_stream_open (json, "problems", '[');
  for (guint i = 0; i < trust->items->len; i++)
    {
      const WickTrustItem *item = &g_array_index (trust->items, WickTrustItem, i);

      if (!item->is_problem)
        continue;
      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "topic", topics[item->topic]);
      wick_json_stream_string (
          json, "module", item->module != WICK_NONE ? profile->modules[item->module].path : NULL);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

static void
print_json (WickAnalysis *analysis, const WickTrust *trust)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  WickJsonStream *json = wick_cli_begin_json ();

  wick_cli_add_totals (json, profile, profile->total);
  wick_cli_add_states (json, analysis);
  wick_json_stream_int (json, "not_recorded_samples",
                        wick_profile_to_count (profile, trust->not_recorded_ns));
  wick_json_stream_int (json, "off_cpu_samples",
                        wick_profile_to_count (profile, profile->off_cpu_ns));
  wick_json_stream_int (json, "truncated_samples",
                        wick_profile_to_count (profile, trust->truncated.weight));
  wick_json_stream_int (json, "unnamed_samples",
                        wick_profile_to_count (profile, trust->unnamed.weight));
  wick_json_stream_int (json, "lost", profile->status.lost_samples);
  wick_json_stream_int (json, "lost_markers", profile->status.lost_events);
  wick_json_stream_int (json, "markers", profile->n_markers);
  wick_json_stream_boolean (json, "complete", profile->complete);
  wick_json_stream_int (json, "duration_ns", profile->duration_ns);
  wick_json_stream_int (json, "sampled_cpu_ns", trust->sampled_cpu_ns);
  wick_json_stream_int (json, "accounted_cpu_ns", profile->status.cpu_ns);
  wick_json_stream_int (json, "real_rate_hz", (gint64) (trust->real_rate_hz + 0.5));
  wick_json_stream_boolean (json, "perf_clock", profile->status.flags & WICK_STATUS_PERF_USED);
  add_measures (json, profile);
  add_threads (json, profile);
  add_processes (json, profile);
  add_modules_and_counters (json, profile);
  add_problems (json, profile, trust);
  wick_cli_end_json (json);
}

static void
add_measure_rows (WickTable *table, const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_measures; i++)
    {
      const WickMeasure *measure = &profile->measures[i];
      g_autofree char *total = wick_measure_format (measure, measure->total.weight);
      gboolean is_marked = profile->n_measures > 1 && i == profile->default_measure;

      wick_table_take_row (table, i == 0 ? g_strdup (_ ("Measures")) : NULL,
                           /* Translators: the name of a measure, and its total. */
                           g_strdup_printf (is_marked ? _ ("%s: %s (default)") : _ ("%s: %s"),
                                            measure->name, total));
    }
}

static void
add_kernel_row (WickTable *table, WickAnalysis *analysis)
{
  WickStateTimes times = wick_sum_states (analysis, WICK_NONE);
  WickAmount kernel = times.amounts[WICK_SAMPLE_STATE_KERNEL];
  WickAmount known = times.amounts[WICK_SAMPLE_STATE_USER];
  g_autofree char *text = wick_state_times_describe_cpu (&times);
  g_autofree char *share = NULL;

  if (text == NULL)
    return;
  wick_amount_add (&known, kernel);
  share = wick_format_share (wick_amount_share (kernel, known));
  wick_table_take_row (table, g_strdup (_ ("Kernel")), g_strdup_printf ("%s (%s)", share, text));
}

static void
print_overview (WickAnalysis *analysis, const WickTrust *trust)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (WickTable) table = wick_table_new ("ll", "", "");
  g_autoptr (GDateTime) start =
      g_date_time_new_from_unix_local (profile->start_unix_ns / 1000000000);
  double rate_hz = 1e9 / (double) profile->period_ns;

  if (profile->n_processes > 0 && wick_find_first_process (profile)->argv != NULL)
    wick_table_take_row (table, g_strdup (_ ("Command")),
                         g_strjoinv (" ", (char **) wick_find_first_process (profile)->argv));
  if (profile->start_unix_ns != 0 && start != NULL)
    wick_table_take_row (table, g_strdup (_ ("Recorded")), g_date_time_format (start, "%F %T"));
  if (profile->has_times)
    wick_table_take_row (table, g_strdup (_ ("Duration")),
                         wick_format_duration (profile->duration_ns));
  if (profile->has_period)
    wick_table_take_row (table, g_strdup (_ ("Clock")),
                         g_strdup_printf (profile->clock == WICK_CLOCK_WALL
                                              ? _ ("Wall-clock time, %.0f Hz")
                                              : _ ("CPU time, %.0f Hz"),
                                          rate_hz));
  if (wick_profile_counts_samples (profile))
    wick_table_take_row (table, g_strdup (_ ("Samples")),
                         wick_format_samples (profile, profile->total.weight));
  add_measure_rows (table, profile);
  add_kernel_row (table, analysis);
  wick_table_take_row (table, g_strdup (_ ("Processes")), wick_format_count (profile->n_processes));
  wick_table_take_row (table, g_strdup (_ ("Threads")), wick_format_count (profile->n_threads));
  wick_table_take_row (table, g_strdup (_ ("Markers")), wick_format_count (profile->n_markers));
  wick_table_take_row (table, g_strdup (_ ("Counters")), wick_format_count (profile->n_counters));
  add_source_rows (table, profile);

  for (guint i = 0; i < trust->items->len; i++)
    {
      const WickTrustItem *item = &g_array_index (trust->items, WickTrustItem, i);

      wick_table_take_row (table, g_strconcat (item->title, item->is_problem ? " (!)" : "", NULL),
                           g_strdup (item->finding));
      if (item->advice != NULL)
        wick_table_take_row (table, NULL, g_strdup (item->advice));
    }
  wick_table_print (table);
}

static void
print_threads (WickAnalysis *analysis)
{
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  g_autoptr (GArray) rows = wick_list_threads (analysis, WICK_NONE);
  g_autoptr (WickTable) table = wick_table_new ("rrrrll", _ ("Share"), _ ("Total"), _ ("PID"),
                                                _ ("TID"), _ ("Thread"), _ ("Process"));

  if (rows->len == 0 || (rows->len == 1 && profile->threads[0].tid == 0))
    return;
  for (guint i = 0; i < MIN (rows->len, MAX_THREADS_SHOWN); i++)
    {
      const WickThread *thread = &profile->threads[g_array_index (rows, WickThreadRow, i).thread];
      const WickProcess *process = &profile->processes[thread->process];

      wick_table_take_row (
          table, wick_format_share (wick_amount_share (thread->total, profile->total)),
          wick_format_weight (profile, thread->total.weight), g_strdup_printf ("%u", process->pid),
          g_strdup_printf ("%u", thread->tid), g_strdup (thread->name), g_strdup (process->name));
    }
  putchar ('\n');
  wick_table_print (table);
  if (rows->len > MAX_THREADS_SHOWN)
    printf (ngettext ("%u more thread; --json lists all.\n", "%u more threads; --json lists all.\n",
                      rows->len - MAX_THREADS_SHOWN),
            rows->len - MAX_THREADS_SHOWN);
}

int
wick_command_info (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new (_ ("[FILE...]"));
  g_autoptr (WickCliOptions) options = NULL;
  g_autoptr (WickProfile) profile = NULL;
  g_autoptr (WickAnalysis) analysis = NULL;
  g_autoptr (WickTrust) trust = NULL;
  g_autoptr (GError) error = NULL;
  gboolean as_json = FALSE;
  const GOptionEntry entries[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, _ ("Print JSON"), NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_option_context_set_summary (context,
                                _ ("Prints what a profile holds and how far it can be trusted."));
  g_option_context_add_main_entries (context, entries, NULL);
  options = wick_cli_options_new (context, FALSE);
  if (!g_option_context_parse (context, &argc, &argv, &error))
    return wick_cli_misuse ("%s", error->message);
  /* The text holds the notices itself. */
  profile = wick_cli_load (options, wick_cli_options_get_paths (options),
                           as_json ? WICK_WARN_OF_READING : WICK_WARN_OF_NOTHING, &error);
  if (profile == NULL)
    return wick_cli_fail (error);

  trust = wick_trust_new (profile);
  analysis = wick_analysis_new (profile, NULL, NULL);
  if (as_json)
    print_json (analysis, trust);
  else
    {
      print_overview (analysis, trust);
      print_threads (analysis);
    }
  return WICK_EXIT_OK;
}
