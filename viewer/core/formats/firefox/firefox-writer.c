/* Writes the Firefox Profiler's processed format. The profiler upgrades older versions as it loads
 * them; this version is the first in which threads share their tables and a counter
 * describes how it is drawn. */
#include "core/formats/firefox/firefox-writer.h"

#include "core/formats/common/json-stream.h"
#include "core/formats/common/span.h"
#include "core/util/error.h"

#include <glib/gi18n.h>

#define PROCESSED_VERSION 63
#define GECKO_VERSION 32
#define RESOURCE_LIBRARY 1

enum
{
  PHASE_INSTANT,
  PHASE_INTERVAL,
  PHASE_INTERVAL_START,
};

/* In the order of WickCategory. The profiler requires a grey category named Other. */
static const char categories[] =
    "[{\"name\":\"Own code\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Libraries\",\"color\":\"blue\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
    "{\"name\":\"Labels\",\"color\":\"green\",\"subcategories\":[\"Other\"]}]";

static const char marker_schema[] =
    "[{\"name\":\"Wick\",\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
    "\"chartLabel\":\"{marker.data.text}\",\"tableLabel\":\"{marker.data.text}\","
    "\"fields\":[{\"key\":\"text\",\"label\":\"Text\",\"format\":\"string\"}]}]";

typedef struct
{
  WickProfile *profile;
  WickJsonStream *json;
  GPtrArray *strings, *sources;
  GHashTable *string_indexes, *source_indexes; /* by pointer, since a profile interns strings */
  GPtrArray *pids;                             /* for each process, unique */
} Writer;

/* An array with a value for each `i` below `n`. */
#define PUT_COLUMN(json, key, n, type, value)                                                      \
  G_STMT_START                                                                                     \
  {                                                                                                \
    wick_json_stream_open (json, key, '[');                                                        \
    for (guint32 i = 0; i < (n); i++)                                                              \
      put_##type (json, value);                                                                    \
    wick_json_stream_close (json, ']');                                                            \
  }                                                                                                \
  G_STMT_END

static void
put_raw (WickJsonStream *json, const char *text)
{
  wick_json_stream_raw (json, NULL, text);
}

static void
put_int (WickJsonStream *json, gint64 value)
{
  wick_json_stream_int (json, NULL, value);
}

static void
put_double (WickJsonStream *json, double value)
{
  wick_json_stream_double (json, NULL, value);
}

static void
put_string (WickJsonStream *json, const char *text)
{
  wick_json_stream_string (json, NULL, text);
}

static void
put_time (WickJsonStream *json, gint64 ns)
{
  if (ns >= 0)
    wick_json_stream_millionths (json, NULL, ns);
  else
    put_raw (json, "null");
}

static void
put_index (WickJsonStream *json, guint32 index)
{
  if (index != WICK_NONE)
    put_int (json, index);
  else
    put_raw (json, "null");
}

static void
put_line (WickJsonStream *json, guint32 line)
{
  put_index (json, line != 0 ? line : WICK_NONE);
}

static void
open_table (WickJsonStream *json, const char *key, guint32 length)
{
  wick_json_stream_open (json, key, '{');
  wick_json_stream_int (json, "length", length);
}

static guint32
intern (GPtrArray *list, GHashTable *indexes, const char *text)
{
  gpointer index;

  if (text == NULL)
    return WICK_NONE;
  if (!g_hash_table_lookup_extended (indexes, text, NULL, &index))
    {
      index = GUINT_TO_POINTER (list->len);
      g_hash_table_insert (indexes, (gpointer) text, index);
      g_ptr_array_add (list, (gpointer) text);
    }
  return GPOINTER_TO_UINT (index);
}

static guint32
add_string (Writer *writer, const char *text)
{
  return intern (writer->strings, writer->string_indexes, text);
}

static gboolean
has_cpu_times (const WickProfile *profile)
{
  return profile->has_period && wick_measure_is_sampled_time (profile->measure)
         && wick_profile_find_measure (profile, WICK_MEASURE_CPU) != WICK_NONE;
}

/* The profiler calls every count "samples", so the title says what is really counted. */
static char *
make_title (const WickProfile *profile, const char *name)
{
  if (profile->measure->unit != WICK_UNIT_COUNT || wick_profile_counts_samples (profile))
    return g_strdup (name);
  /* Translators: the name of a program or file, and that of a measure such as “allocations”. */
  return g_strdup_printf (_ ("%s (“samples” are %s)"), name, profile->measure->name);
}

/* The profiler ignores this. It lets Wick read the weights back as what they are. */
static void
put_measure (WickJsonStream *json, const WickMeasure *measure)
{
  wick_json_stream_open (json, "wickMeasure", '{');
  wick_json_stream_string (json, "name", measure->name);
  wick_json_stream_string (json, "unit", wick_unit_get_name (measure->unit));
  wick_json_stream_int (json, "noise", measure->noise);
  wick_json_stream_double (json, "step", measure->noise_step);
  wick_json_stream_close (json, '}');
}

static void
put_meta (Writer *writer, const char *name)
{
  WickProfile *profile = writer->profile;
  g_autofree char *title = make_title (profile, name != NULL ? name : "Wick");
  WickJsonStream *json = writer->json;

  wick_json_stream_open (json, "meta", '{');
  wick_json_stream_int (json, "version", GECKO_VERSION);
  wick_json_stream_int (json, "preprocessedProfileVersion", PROCESSED_VERSION);
  wick_json_stream_string (json, "product", title);
  wick_json_stream_string (json, "importedFrom", "Wick");
  put_measure (json, profile->measure);
  wick_json_stream_millionths (json, "interval", profile->period_ns);
  wick_json_stream_millionths (json, "startTime", profile->start_unix_ns);
  if (profile->has_times)
    {
      wick_json_stream_int (json, "profilingStartTime", 0);
      wick_json_stream_millionths (json, "profilingEndTime", profile->duration_ns);
    }
  wick_json_stream_int (json, "processType", 0);
  wick_json_stream_int (json, "stackwalk", 1);
  /* With these, the profiler asks no symbol server for names. */
  wick_json_stream_boolean (json, "symbolicated", TRUE);
  wick_json_stream_boolean (json, "symbolicationNotSupported", TRUE);
  wick_json_stream_boolean (json, "usesOnlyOneStackType", TRUE);
  wick_json_stream_boolean (json, "sourceCodeIsNotOnSearchfox", TRUE);
  wick_json_stream_raw (json, "categories", categories);
  wick_json_stream_raw (json, "markerSchema", marker_schema);
  if (has_cpu_times (profile))
    wick_json_stream_raw (json, "sampleUnits",
                          "{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}");
  wick_json_stream_close (json, '}');
}

static void
put_libraries (Writer *writer)
{
  WickJsonStream *json = writer->json;

  wick_json_stream_open (json, "libs", '[');
  for (guint32 i = 0; i < writer->profile->n_modules; i++)
    {
      const WickModule *module = &writer->profile->modules[i];

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "name", module->name);
      wick_json_stream_string (json, "debugName", module->name);
      wick_json_stream_string (json, "path", module->path);
      wick_json_stream_string (json, "debugPath", module->path);
      wick_json_stream_string (json, "codeId", module->build_id);
      wick_json_stream_string (json, "breakpadId", "");
      wick_json_stream_string (json, "arch", "");
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

/* The profiler knows three kinds of weight. See make_title for other counts. */
static const char *
get_weight_type (const WickProfile *profile)
{
  if (wick_profile_counts_samples (profile))
    return "samples";
  if (wick_measure_is_time (profile->measure))
    return "tracing-ms";
  return profile->measure->unit == WICK_UNIT_BYTES ? "bytes" : "samples";
}

/* The thread's samples that count in the profile's measure. */
static GArray *
list_samples (WickProfile *profile, guint32 thread)
{
  guint32 n_all;
  const guint32 *all = wick_profile_get_thread_samples (profile, thread, &n_all);
  GArray *samples = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 i = 0; i < n_all; i++)
    if (wick_profile_get_sample (profile, all[i]).amount.weight > 0)
      g_array_append_val (samples, all[i]);
  return samples;
}

static void
put_samples (Writer *writer, guint32 thread)
{
  WickProfile *profile = writer->profile;
  WickJsonStream *json = writer->json;
  const WickMeasure *measure = profile->measure;
  g_autoptr (GArray) rows = list_samples (profile, thread);
  guint32 n = rows->len;
  gboolean is_in_ms = wick_measure_is_time (measure) && !wick_profile_counts_samples (profile);
  double divisor = is_in_ms ? 1e6 : (double) measure->weight_per_count;
  gint64 elapsed_ns = 0;

#define SAMPLE wick_profile_get_sample (profile, g_array_index (rows, guint32, i))
  open_table (json, "samples", n);
  wick_json_stream_string (json, "weightType", get_weight_type (profile));
  PUT_COLUMN (json, "stack", n, int, SAMPLE.stack);
  PUT_COLUMN (json, "weight", n, double, (double) SAMPLE.amount.weight / divisor);
  /* The profiler needs times, so samples that have none are placed one after the other. */
  PUT_COLUMN (json, "time", n, time,
              profile->has_times
                  ? SAMPLE.time_ns
                  : (elapsed_ns += wick_measure_to_duration_ns (measure, SAMPLE.amount.weight)));
  if (has_cpu_times (profile))
    PUT_COLUMN (json, "threadCPUDelta", n, int, SAMPLE.off_cpu ? 0 : SAMPLE.amount.weight);
  wick_json_stream_close (json, '}');
#undef SAMPLE
}

static void
put_marker_data (WickJsonStream *json, const WickMarker *marker)
{
  wick_json_stream_open (json, NULL, '{');
  wick_json_stream_string (json, "type", "Wick");
  wick_json_stream_string (json, "text", marker->text != NULL ? marker->text : "");
  if (marker->stack != WICK_NONE)
    {
      wick_json_stream_open (json, "cause", '{');
      wick_json_stream_millionths (json, "time", marker->start_ns);
      wick_json_stream_int (json, "stack", marker->stack);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, '}');
}

static void
put_markers (Writer *writer, GPtrArray *of_thread)
{
  static const int phases[] = { [WICK_MARKER_INSTANT] = PHASE_INSTANT,
                                [WICK_MARKER_SPAN] = PHASE_INTERVAL,
                                [WICK_MARKER_OPEN_SPAN] = PHASE_INTERVAL_START };
  WickJsonStream *json = writer->json;
  const WickMarker **markers = (const WickMarker **) of_thread->pdata;
  guint32 n = of_thread->len;

  open_table (json, "markers", n);
  PUT_COLUMN (json, "name", n, int,
              add_string (writer, writer->profile->marker_names[markers[i]->name]));
  PUT_COLUMN (json, "startTime", n, time, markers[i]->start_ns);
  PUT_COLUMN (json, "endTime", n, time,
              markers[i]->kind == WICK_MARKER_SPAN ? markers[i]->end_ns : -1);
  PUT_COLUMN (json, "phase", n, int, phases[markers[i]->kind]);
  PUT_COLUMN (json, "category", n, int, WICK_CATEGORY_LABEL);
  PUT_COLUMN (json, "data", n, marker_data, markers[i]);
  wick_json_stream_close (json, '}');
}

/* The profiler tells processes and threads apart by id alone, but ids recur after an exec and in
 * merged files. */
static char *
make_unique_id (GHashTable *uses, guint32 id)
{
  guint n_uses = GPOINTER_TO_UINT (g_hash_table_lookup (uses, GUINT_TO_POINTER (id)));

  g_hash_table_insert (uses, GUINT_TO_POINTER (id), GUINT_TO_POINTER (n_uses + 1));
  return n_uses == 0 ? g_strdup_printf ("%u", id) : g_strdup_printf ("%u.%u", id, n_uses);
}

static void
put_threads (Writer *writer)
{
  WickProfile *profile = writer->profile;
  WickJsonStream *json = writer->json;
  g_autoptr (GHashTable) tids = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) markers =
      g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint32 i = 0; i < profile->n_threads; i++)
    g_ptr_array_add (markers, g_ptr_array_new ());
  for (guint32 i = 0; i < profile->n_markers; i++)
    g_ptr_array_add (markers->pdata[profile->markers[i].thread], (gpointer) &profile->markers[i]);

  wick_json_stream_open (json, "threads", '[');
  for (guint32 index = 0; index < profile->n_threads; index++)
    {
      const WickThread *thread = &profile->threads[index];
      const WickProcess *process = &profile->processes[thread->process];
      g_autofree char *tid = make_unique_id (tids, thread->tid);

      wick_json_stream_open (json, NULL, '{');
      wick_json_stream_string (json, "name", thread->name);
      if (strchr (tid, '.') != NULL)
        wick_json_stream_string (json, "tid", tid);
      else
        wick_json_stream_raw (json, "tid", tid);
      wick_json_stream_boolean (json, "isMainThread", thread->tid == process->pid);
      wick_json_stream_boolean (json, "showMarkersInTimeline", TRUE);
      wick_json_stream_millionths (json, "registerTime", thread->start_ns);
      if (profile->has_times)
        wick_json_stream_millionths (json, "unregisterTime", thread->end_ns);
      else
        wick_json_stream_raw (json, "unregisterTime", "null");
      wick_json_stream_string (json, "pid", writer->pids->pdata[thread->process]);
      wick_json_stream_string (json, "processName", process->name);
      wick_json_stream_string (json, "processType", "default");
      wick_json_stream_millionths (json, "processStartupTime", process->start_ns);
      wick_json_stream_raw (json, "processShutdownTime", "null");
      wick_json_stream_raw (json, "pausedRanges", "[]");
      put_samples (writer, index);
      put_markers (writer, markers->pdata[index]);
      wick_json_stream_close (json, '}');
    }
  wick_json_stream_close (json, ']');
}

/* The profiler stores a counter as differences between values and ignores the first difference, so
 * the column starts with an extra 0. */
static void
put_counter (Writer *writer, const WickCounter *counter, guint32 thread)
{
  WickJsonStream *json = writer->json;
  const WickCounterPoint *points = counter->points;
  guint32 n = counter->n_points + 1;

  wick_json_stream_open (json, NULL, '{');
  wick_json_stream_string (json, "name", counter->name);
  wick_json_stream_string (json, "category", "Wick");
  wick_json_stream_string (json, "description", "");
  wick_json_stream_string (json, "pid", writer->pids->pdata[counter->process]);
  wick_json_stream_int (json, "mainThreadIndex", thread);
  wick_json_stream_open (json, "display", '{');
  wick_json_stream_string (json, "label", counter->name);
  wick_json_stream_string (json, "graphType", "line-accumulated");
  wick_json_stream_string (json, "unit", wick_counter_is_in_bytes (counter) ? "bytes" : "");
  wick_json_stream_string (json, "color", "purple");
  wick_json_stream_raw (json, "markerSchemaLocation", "null");
  wick_json_stream_int (json, "sortWeight", 50);
  wick_json_stream_raw (json, "tooltipRows",
                        "[{\"type\":\"value\",\"source\":\"accumulated\","
                        "\"format\":{\"unit\":\"number\"},\"label\":\"above the lowest value\"}]");
  wick_json_stream_close (json, '}');
  open_table (json, "samples", n);
  PUT_COLUMN (json, "time", n, time, points[i > 0 ? i - 1 : 0].time_ns);
  PUT_COLUMN (json, "count", n, double,
              (i > 0 ? points[i - 1].value : 0) - (i > 1 ? points[i - 2].value : 0));
  wick_json_stream_close (json, '}');
  wick_json_stream_close (json, '}');
}

static void
put_counters (Writer *writer)
{
  WickProfile *profile = writer->profile;
  g_autofree guint32 *first_threads = wick_column_new_unset (profile->n_processes);

  for (guint32 i = profile->n_threads; i-- > 0;)
    first_threads[profile->threads[i].process] = i;
  wick_json_stream_open (writer->json, "counters", '[');
  for (guint32 i = 0; i < profile->n_counters; i++)
    {
      guint32 thread = first_threads[profile->counters[i].process];

      if (thread != WICK_NONE && profile->counters[i].n_points > 0)
        put_counter (writer, &profile->counters[i], thread);
    }
  wick_json_stream_close (writer->json, ']');
}

static void
put_frames (Writer *writer)
{
  WickJsonStream *json = writer->json;
  const WickFrame *frames = writer->profile->frames;
  const WickFunction *functions = writer->profile->functions;
  guint32 n = writer->profile->n_frames;

  open_table (json, "frameTable", n);
  PUT_COLUMN (json, "func", n, int, frames[i].function);
  PUT_COLUMN (json, "category", n, int, functions[frames[i].function].category);
  PUT_COLUMN (json, "inlineDepth", n, int, frames[i].inlined ? 1 : 0);
  /* The profiler looks for a line in the file of its function, so lines of other files are left
   * out. */
  PUT_COLUMN (json, "line", n, line,
              functions[frames[i].function].file == frames[i].file ? frames[i].line : 0);
  PUT_COLUMN (json, "address", n, raw, "-1");
  PUT_COLUMN (json, "subcategory", n, raw, "0");
  PUT_COLUMN (json, "innerWindowID", n, raw, "0");
  PUT_COLUMN (json, "nativeSymbol", n, raw, "null");
  PUT_COLUMN (json, "column", n, raw, "null");
  wick_json_stream_close (json, '}');
}

static void
put_functions (Writer *writer)
{
  WickJsonStream *json = writer->json;
  const WickFunction *functions = writer->profile->functions;
  guint32 n = writer->profile->n_functions;

  open_table (json, "funcTable", n);
  PUT_COLUMN (json, "name", n, int, add_string (writer, functions[i].name));
  PUT_COLUMN (json, "resource", n, int,
              functions[i].module != WICK_NONE ? (gint64) functions[i].module : -1);
  PUT_COLUMN (json, "source", n, index,
              intern (writer->sources, writer->source_indexes, functions[i].file));
  PUT_COLUMN (json, "lineNumber", n, line, functions[i].line);
  PUT_COLUMN (json, "columnNumber", n, raw, "null");
  PUT_COLUMN (json, "isJS", n, raw, "false");
  PUT_COLUMN (json, "relevantForJS", n, raw, "false");
  wick_json_stream_close (json, '}');
}

/* Must be written last, because the other tables add to its strings. */
static void
put_shared_tables (Writer *writer)
{
  WickProfile *profile = writer->profile;
  WickJsonStream *json = writer->json;

  wick_json_stream_open (json, "shared", '{');
  open_table (json, "stackTable", profile->n_stacks);
  PUT_COLUMN (json, "frame", profile->n_stacks, int, profile->stack_frame[i]);
  PUT_COLUMN (json, "prefix", profile->n_stacks, index, profile->stack_parent[i]);
  wick_json_stream_close (json, '}');
  put_frames (writer);
  put_functions (writer);

  guint32 n = profile->n_modules;
  open_table (json, "resourceTable", n);
  PUT_COLUMN (json, "lib", n, int, i);
  PUT_COLUMN (json, "name", n, int, add_string (writer, profile->modules[i].name));
  PUT_COLUMN (json, "type", n, int, RESOURCE_LIBRARY);
  PUT_COLUMN (json, "host", n, raw, "null");
  wick_json_stream_close (json, '}');

  n = writer->sources->len;
  open_table (json, "sources", n);
  PUT_COLUMN (json, "filename", n, int, add_string (writer, writer->sources->pdata[i]));
  PUT_COLUMN (json, "id", n, raw, "null");
  PUT_COLUMN (json, "sourceMapURL", n, raw, "null");
  PUT_COLUMN (json, "startLine", n, raw, "1");
  PUT_COLUMN (json, "startColumn", n, raw, "1");
  wick_json_stream_close (json, '}');

  wick_json_stream_raw (json, "nativeSymbols",
                        "{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
                        "\"functionSize\":[]}");
  PUT_COLUMN (json, "stringArray", writer->strings->len, string, writer->strings->pdata[i]);
  wick_json_stream_close (json, '}');
}

gboolean
wick_write_firefox (const WickExportSource *source, GOutputStream *stream,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (WickProfile) profile = wick_analysis_to_profile (source->analysis);
  g_autoptr (GPtrArray) strings = g_ptr_array_new ();
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GHashTable) string_indexes = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) source_indexes = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) pid_uses = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) pids = g_ptr_array_new_with_free_func (g_free);
  WickJsonStream *json = wick_json_stream_new (stream, cancellable);
  Writer writer = { profile, json, strings, sources, string_indexes, source_indexes, pids };

  for (guint32 i = 0; i < profile->n_processes; i++)
    g_ptr_array_add (pids, make_unique_id (pid_uses, profile->processes[i].pid));
  wick_json_stream_open (json, NULL, '{');
  put_meta (&writer, source->title);
  put_libraries (&writer);
  put_threads (&writer);
  put_counters (&writer);
  put_shared_tables (&writer);
  wick_json_stream_close (json, '}');
  return wick_json_stream_finish (json, error);
}

gboolean
wick_is_firefox_output (GBytes *content, const WickExportSource *source)
{
  return wick_span_of_bytes (content).data[0] == '{'
         && wick_has_near_start (content, "\"importedFrom\":\"Wick\"");
}
