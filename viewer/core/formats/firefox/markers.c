/* A row of the table of markers is an instant, a whole span, or the start or the end of one. An end
 * belongs to the latest open start of its name. Old versions have one time for each row, and keep
 * the rest in the marker's data. */
#include "core/formats/firefox/markers.h"

#include "core/formats/common/marker-text.h"
#include "core/formats/firefox/rows.h"

/* The text of a recorded marker is shorter. */
#define MAX_LONE_BYTES 1024

enum
{
  NAME,
  START,
  END,
  PHASE,
  OLD_TIME,
  DATA,
};

typedef enum
{
  PHASE_INSTANT,
  PHASE_INTERVAL,
  PHASE_START,
  PHASE_END,
  N_PHASES,
} Phase;

/* A start that waits for its end. */
typedef struct
{
  WickMarker marker;
  const WickJson *data;
} OpenSpan;

typedef struct
{
  WickJsonReader *json;
  const WickFirefoxThread *thread;
  GHashTable *indexed_fields; /* `type key` of each field that holds the index of a string */
  GString *text, *field;
  gboolean is_from_wick;
} Reader;

static const char *
join_field (Reader *self, const char *type, const char *key)
{
  g_string_assign (self->field, type != NULL ? type : "");
  return g_string_append (g_string_append_c (self->field, ' '), key)->str;
}

static void
find_indexed_fields (Reader *self, const WickJson *schemas)
{
  static const char *const formats[] = { "unique-string", "flow-id", "terminating-flow-id", NULL };

  WICK_JSON_FOR_EACH (schema, schemas)
    {
      const WickJson *fields = wick_json_get (schema, "fields");
      const char *type = wick_json_get_string (schema, "name");

      WICK_JSON_FOR_EACH (field, fields != NULL ? fields : wick_json_get (schema, "data"))
        {
          const char *key = wick_json_get_string (field, "key");
          const char *format = wick_json_get_string (field, "format");

          if (key != NULL && format != NULL && g_strv_contains (formats, format))
            g_hash_table_add (self->indexed_fields, g_strdup (join_field (self, type, key)));
        }
    }
}

static const WickJson *
get_field_value (Reader *self, const char *type, const WickJson *key)
{
  const GPtrArray *strings = wick_stack_tables_get_strings (self->thread->tables);
  const WickJson *value = wick_json_next (key);
  gint64 index;

  if (wick_json_get_type (value) != WICK_JSON_NUMBER
      || !g_hash_table_contains (self->indexed_fields,
                                 join_field (self, type, wick_json_to_string (key))))
    return value;
  index = wick_json_scale_or (value, 0, -1);
  return index >= 0 && index < strings->len ? strings->pdata[index] : NULL;
}

/* A lone string stands as it is, without its key. */
static const char *
make_text (Reader *self, const WickJson *data)
{
  static const char *const hidden[] = { "type",      "cause",         "stack",
                                        "startTime", "endTime",       "interval",
                                        "category",  "innerWindowID", NULL };
  const char *type = wick_json_get_string (data, "type"), *lone = NULL;
  guint n_shown = 0;

  g_string_truncate (self->text, 0);
  WICK_JSON_FOR_EACH_KEY (key, data)
    if (!g_strv_contains (hidden, wick_json_to_string (key)))
      {
        const WickJson *value = get_field_value (self, type, key);

        wick_marker_text_add (self->text, wick_json_to_string (key), value);
        lone = wick_json_to_string (value);
        n_shown++;
      }
  return n_shown == 1 && lone != NULL && strnlen (lone, MAX_LONE_BYTES) < MAX_LONE_BYTES
             ? lone
             : self->text->str;
}

/* In a Gecko profile, the stack of a marker is a thread with one sample. */
static guint32
find_stack (Reader *self, const WickJson *data)
{
  static const char *const keys[] = { "stack", NULL };
  const WickJson *index = wick_json_get (wick_json_get (data, "cause"), "stack");
  const WickJson *samples = wick_json_get (wick_json_get (data, "stack"), "samples");

  if (wick_json_get (samples, "schema") != NULL)
    {
      WickRows rows = wick_rows_of (self->json, samples, keys);

      index = wick_rows_next (&rows) ? rows.cells[0] : NULL;
    }
  return wick_json_get_type (index) == WICK_JSON_NUMBER
             ? wick_stack_tables_get_stack (self->thread->tables, index)
             : WICK_NONE;
}

static void
add_marker (Reader *self, WickMarker marker, const WickJson *data)
{
  marker.text = make_text (self, data);
  marker.stack = find_stack (self, data);
  wick_profile_builder_add_marker (self->json->builder, &marker);
}

/* Moves the times of an old marker to the cells that newer ones have. */
static Phase
upgrade_row (WickRows *rows)
{
  const WickJson *data = rows->cells[DATA];
  const WickJson *start = wick_json_get (data, "startTime"), *end = wick_json_get (data, "endTime");
  const char *interval = wick_json_get_string (data, "interval");

  rows->cells[START] = rows->cells[END] = rows->cells[OLD_TIME];
  if (g_strcmp0 (interval, "start") == 0)
    return PHASE_START;
  if (g_strcmp0 (interval, "end") == 0)
    return PHASE_END;
  if (wick_json_get_type (start) != WICK_JSON_NUMBER
      || wick_json_get_type (end) != WICK_JSON_NUMBER)
    return PHASE_INSTANT;
  rows->cells[START] = start;
  rows->cells[END] = end;
  return PHASE_INTERVAL;
}

static GArray *
get_open_spans (GHashTable *open, guint32 name)
{
  GArray *spans = g_hash_table_lookup (open, GUINT_TO_POINTER (name));

  if (spans == NULL)
    {
      spans = g_array_new (FALSE, FALSE, sizeof (OpenSpan));
      g_hash_table_insert (open, GUINT_TO_POINTER (name), spans);
    }
  return spans;
}

/* An end without a start began before the profile, at an unknown time, so it becomes an
 * instant. */
static void
end_span (Reader *self, GArray *spans, WickMarker end, const WickJson *data)
{
  OpenSpan span;

  if (spans->len == 0)
    {
      end.start_ns = end.end_ns;
      end.kind = WICK_MARKER_INSTANT;
      add_marker (self, end, data);
      return;
    }
  span = g_array_index (spans, OpenSpan, spans->len - 1);
  g_array_set_size (spans, spans->len - 1);
  span.marker.end_ns = end.end_ns;
  add_marker (self, span.marker, wick_json_is_null (span.data) ? data : span.data);
}

static void
add_open_spans (Reader *self, GHashTable *open, gint64 end_ns)
{
  const WickJson *thread_end = wick_json_get (self->thread->json, "unregisterTime");
  GHashTableIter iter;
  GArray *spans;

  if (!wick_json_is_null (thread_end) && !self->is_from_wick)
    end_ns =
        wick_firefox_need_time (self->json, self->thread->origin_ns, thread_end, "unregisterTime");
  g_hash_table_iter_init (&iter, open);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &spans))
    for (guint i = 0; i < spans->len; i++)
      {
        OpenSpan *span = &g_array_index (spans, OpenSpan, i);

        span->marker.kind = WICK_MARKER_OPEN_SPAN;
        span->marker.end_ns = end_ns;
        add_marker (self, span->marker, span->data);
      }
}

static void
read_thread (Reader *self, gint64 end_ns)
{
  static const char *const keys[] = {
    "name", "startTime", "endTime", "phase", "time", "data", NULL
  };
  const WickFirefoxThread *thread = self->thread;
  WickJsonReader *json = self->json;
  g_autoptr (GHashTable) open =
      g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_array_unref);
  WickRows rows = wick_rows_of (json, wick_json_get (thread->json, "markers"), keys);

  while (wick_rows_next (&rows))
    {
      const char *name =
          wick_rows_need_string (&rows, NAME, wick_stack_tables_get_strings (thread->tables));
      guint32 phase = wick_rows_has_column (&rows, PHASE)
                          ? wick_rows_need_index (&rows, PHASE, N_PHASES)
                          : upgrade_row (&rows);
      WickMarker marker = {
        .name = wick_profile_builder_add_marker_name (json->builder, name),
        .thread = thread->index,
        .kind = phase == PHASE_INSTANT ? WICK_MARKER_INSTANT : WICK_MARKER_SPAN,
      };

      if (phase != PHASE_END)
        marker.start_ns =
            wick_firefox_need_time (json, thread->origin_ns, rows.cells[START], "startTime");
      if (phase == PHASE_END || phase == PHASE_INTERVAL)
        marker.end_ns =
            wick_firefox_need_time (json, thread->origin_ns, rows.cells[END], "endTime");

      if (phase == PHASE_START)
        g_array_append_vals (get_open_spans (open, marker.name),
                             &(OpenSpan){ marker, rows.cells[DATA] }, 1);
      else if (phase == PHASE_END)
        end_span (self, get_open_spans (open, marker.name), marker, rows.cells[DATA]);
      else
        add_marker (self, marker, rows.cells[DATA]);
    }
  add_open_spans (self, open, end_ns);
}

void
wick_firefox_read_markers (WickJsonReader *json, const WickJson *meta, const GArray *threads,
                           gint64 end_ns, gboolean is_from_wick)
{
  g_autoptr (GHashTable) fields = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GString) field = g_string_new (NULL);
  Reader self = { json, NULL, fields, text, field, is_from_wick };

  find_indexed_fields (&self, wick_json_get (meta, "markerSchema"));
  for (guint i = 0; i < threads->len && wick_json_proceed (json, NULL); i++)
    {
      self.thread = &g_array_index (threads, WickFirefoxThread, i);
      read_thread (&self, end_ns);
    }
}

/* Old versions keep the samples in a group, or in a list of one group. */
static const WickJson *
get_counter_samples (const WickJson *counter)
{
  const WickJson *groups = wick_json_get (counter, "sampleGroups");

  if (groups == NULL)
    groups = wick_json_get (counter, "sample_groups");
  if (wick_json_first (groups) != NULL)
    groups = wick_json_first (groups);
  return wick_json_get (groups != NULL ? groups : counter, "samples");
}

static gboolean
is_accumulated (const WickJson *counter)
{
  const char *type = wick_json_get_string (wick_json_get (counter, "display"), "graphType");

  return type != NULL ? g_str_equal (type, "line-accumulated")
                      : g_strcmp0 (wick_json_get_string (counter, "category"), "Memory") == 0;
}

/* A row has the change since the row before, so the first is meaningless, and Wick's export has an
 * extra one in front. As in the Firefox Profiler, the changes of memory are added up, and others
 * are shown as they are. */
void
wick_firefox_read_counter (WickJsonReader *json, const WickJson *counter, guint32 process,
                           gint64 origin_ns, gboolean is_from_wick)
{
  static const char *const keys[] = { "time", "timeDeltas", "count", NULL };
  const char *name = wick_json_get_string (counter, "name");
  guint32 index = wick_profile_builder_add_counter (json->builder, process, name ? name : "");
  WickRows rows = wick_rows_of (json, get_counter_samples (counter), keys);
  gboolean adds_up = is_accumulated (counter);
  gint64 time_ns = origin_ns;
  double value = 0;

  for (gboolean is_first = TRUE; wick_rows_next (&rows); is_first = FALSE)
    {
      double change = 0;

      time_ns = rows.cells[1] != NULL
                    ? wick_firefox_need_time (json, time_ns, rows.cells[1], "timeDeltas")
                    : wick_firefox_need_time (json, origin_ns, rows.cells[0], "time");
      if (!is_first && !wick_json_to_double (rows.cells[2], &change))
        continue;
      value = adds_up ? value + change : change;
      if (!is_first || (adds_up && !is_from_wick))
        wick_profile_builder_add_counter_point (json->builder, index, time_ns, value);
    }
}
