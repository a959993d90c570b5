/* `wick report --explain`: what makes the slowest spans of a marker slow. */
#include "cli/filter-options.h"
#include "cli/report-parts.h"
#include "core/analysis/explanation.h"
#include "core/util/text.h"

#include <glib/gi18n.h>

static void
print_table (const WickExplanation *explanation)
{
  g_autofree char *summary = wick_explanation_describe (explanation);
  g_autoptr (WickTable) table = wick_table_new ("rrrrll", _ ("Share"), _ ("Extra"), _ ("Typical"),
                                                _ ("Slow"), _ ("Cause"), _ ("Where"));

  g_print ("%s\n", summary);
  if (explanation->causes->len == 0)
    return;
  for (guint i = 0; i < explanation->causes->len; i++)
    {
      const WickCause *cause = &g_array_index (explanation->causes, WickCause, i);

      wick_table_take_row (table, wick_format_share (cause->share),
                           wick_format_duration (cause->slow_ns - cause->typical_ns),
                           wick_format_duration (cause->typical_ns),
                           wick_format_duration (cause->slow_ns),
                           g_strdup (wick_cause_get_name (cause)), wick_cause_describe (cause));
    }
  g_print ("\n");
  wick_table_print (table);
}

static const char *
get_name (const WickFunction *function)
{
  return function != NULL ? function->name : NULL;
}

static void
add_times (WickJsonStream *json, double typical_ns, double slow_ns)
{
  wick_json_stream_double (json, "typical_ms", typical_ns / 1e6);
  wick_json_stream_double (json, "slow_ms", slow_ns / 1e6);
}

static void
add_slow_waits (WickJsonStream *json, double blocked_ns, double queued_ns)
{
  wick_json_stream_double (json, "slow_blocked_ms", blocked_ns / 1e6);
  wick_json_stream_double (json, "slow_queued_ms", queued_ns / 1e6);
}

static void
add_waits (WickJsonStream *json, const WickExplanation *explanation)
{
  wick_json_stream_boolean (json, "tells_waits_apart", explanation->tells_waits_apart);
  if (!explanation->tells_waits_apart)
    return;
  wick_json_stream_double (json, "typical_blocked_ms", explanation->typical_waits.blocked_ns / 1e6);
  wick_json_stream_double (json, "typical_queued_ms", explanation->typical_waits.queued_ns / 1e6);
  add_slow_waits (json, explanation->slow_waits.blocked_ns, explanation->slow_waits.queued_ns);
}

static void
add_awaited_thread (WickJsonStream *json, const WickAwaitedThread *awaited)
{
  wick_json_stream_open (json, NULL, '{');
  wick_json_stream_string (json, "name", awaited->name);
  wick_json_stream_int (json, "tid", awaited->tid);
  wick_json_stream_double (json, "slow_ms", awaited->slow_ns / 1e6);
  wick_json_stream_string (json, "function", get_name (wick_awaited_thread_get_function (awaited)));
  wick_json_stream_open (json, "stack", '[');
  for (guint i = 0; i < awaited->functions->len; i++)
    wick_json_stream_string (json, NULL, get_name (awaited->functions->pdata[i]));
  wick_json_stream_close (json, ']');
  wick_json_stream_close (json, '}');
}

static void
add_objects_of_waits (WickJsonStream *json, const GArray *waits)
{
  wick_json_stream_open (json, "waits", '[');
  for (guint i = 0; i < waits->len; i++)
    {
      const WickSpanWait *wait = &g_array_index (waits, WickSpanWait, i);

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "kind", wick_wait_kind_get_name (wait->target.kind));
      wick_json_stream_string (json, "object", wait->target.object);
      add_times (json, wait->typical_ns, wait->slow_ns);
      wick_json_stream_open (json, "threads", '[');
      for (guint t = 0; t < wait->threads->len; t++)
        add_awaited_thread (json, &g_array_index (wait->threads, WickAwaitedThread, t));
      wick_json_stream_close (json, ']');
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

static void
print_json (const WickExplanation *explanation, const char *marker)
{
  WickJsonStream *json = wick_cli_begin_json ();

  wick_json_stream_string (json, "marker", marker);
  wick_json_stream_int (json, "spans", explanation->n_spans);
  wick_json_stream_int (json, "typical_spans", explanation->n_typical);
  wick_json_stream_int (json, "slow_spans", explanation->n_slow);
  add_times (json, explanation->typical_ns, explanation->slow_ns);
  add_waits (json, explanation);
  wick_json_stream_open (json, "causes", '[');
  for (guint i = 0; i < explanation->causes->len; i++)
    {
      const WickCause *cause = &g_array_index (explanation->causes, WickCause, i);

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "name",
                               cause->function != NULL ? cause->function->name : "[off the CPU]");
      wick_json_stream_string (json, "under", get_name (cause->caller));
      wick_json_stream_string (json, "mostly_in", get_name (cause->hottest));
      add_times (json, cause->typical_ns, cause->slow_ns);
      wick_json_stream_double (json, "slow_off_cpu_ms", cause->off_cpu_ns / 1e6);
      if (explanation->tells_waits_apart)
        add_slow_waits (json, cause->blocked_ns, cause->queued_ns);
      wick_json_stream_double (json, "in_step_ms", cause->in_step_ns / 1e6);
      wick_json_stream_double (json, "percent", 100 * cause->share);
      wick_json_stream_boolean (json, "beyond_noise", cause->beyond_noise);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
  add_objects_of_waits (json, explanation->waits);
  wick_cli_end_json (json);
}

gboolean
wick_report_explain (WickAnalysis *analysis, const char *marker, gboolean as_json, GError **error)
{
  g_autoptr (WickExplanation) explanation = NULL;
  const WickProfile *profile = wick_analysis_get_profile (analysis);
  guint32 name;

  if (wick_profile_get_measure_index (profile) != profile->default_measure)
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("--explain accounts for the whole length of a span, so it works only in the "
                      "measure “%s”."),
                   profile->measures[profile->default_measure].name);
      return FALSE;
    }
  if (wick_find_named_marker (profile, marker, &name, error))
    explanation = wick_explanation_new (analysis, name, error);
  if (explanation == NULL)
    return FALSE;
  if (as_json)
    print_json (explanation, marker);
  else
    print_table (explanation);
  return TRUE;
}
