/* A trace is a list of events in any order. The phase of an event, `ph`, says what it is:
 *
 *   X, or B and E       a slice of a thread's time: a marker, and a frame of the thread's stacks
 *   b and e, S and F    a span that need not nest: a marker
 *   i, I, R, n          an instant: a marker
 *   C                   values of counters
 *   M                   the name of a thread or process
 *
 * Other phases are ignored. A first pass finds the names, and whether the trace holds samples,
 * which decides the measures. A second pass sorts the events out by thread. */
#include "core/formats/trace/trace-reader.h"

#include "core/formats/common/imported-names.h"
#include "core/formats/common/marker-text.h"
#include "core/formats/trace/slices.h"
#include "core/formats/trace/trace-samples.h"
#include "core/formats/v8/timed-samples.h"

#include <glib/gi18n.h>

/* The measure of slices in a trace that also has samples. Not translated. */
#define EVENTS_MEASURE "events"
#define MAX_CACHED_FRAMES 100000

enum
{
  PHASE,
  TIME,
  PID,
  TID,
  N_FIELDS,
};

typedef struct
{
  WickJsonReader *json;
  WickTraceTracks *tracks;
  guint32 measure; /* of slices */
  gboolean is_from_llvm;
  gint64 end_ns;
  GHashTable *frames;       /* a cache: by name, plus one */
  GHashTable *async_groups; /* by category and id, plus one */
  GArray *async_edges;
  GString *text;
  gulong n_bad, first_bad; /* events that cannot be read; the number counts from 1 */
  gulong n_lone_ends, n_open;
} Reader;

static const WickJson *
get_events (const WickJson *root)
{
  return wick_json_get_type (root) == WICK_JSON_ARRAY ? root : wick_json_get (root, "traceEvents");
}

static const char *
or_empty (const char *text)
{
  return text != NULL ? text : "";
}

static char
to_phase (const WickJson *value)
{
  const char *text = wick_json_to_string (value);

  return text != NULL && text[0] != '\0' && text[1] == '\0' ? text[0] : '\0';
}

static const char *
get_name (const WickJson *event)
{
  const char *name = wick_json_get_string (event, "name");

  return name != NULL && *name != '\0' ? name : "(unnamed)";
}

/* What an event of LLVM works on: a header, a template or a pass. */
static const char *
get_detail (Reader *self, const WickJson *event)
{
  const char *detail =
      self->is_from_llvm ? wick_json_get_string (wick_json_get (event, "args"), "detail") : NULL;

  return detail != NULL && *detail != '\0' ? detail : NULL;
}

static void
add_marker (Reader *self, WickTraceTrack *track, const WickSlice *slice, WickMarkerKind kind)
{
  WickProfileBuilder *builder = self->json->builder;
  WickMarker marker = {
    .start_ns = slice->start_ns,
    .end_ns = MIN (slice->end_ns, self->end_ns),
    .text = get_detail (self, slice->event),
    .name = wick_profile_builder_add_marker_name (builder, get_name (slice->event)),
    .thread = wick_trace_tracks_get_thread (self->tracks, track),
    .stack = WICK_NONE,
    .kind = slice->end_ns == WICK_SLICE_OPEN ? WICK_MARKER_OPEN_SPAN : kind,
  };

  if (marker.text != NULL)
    {
      wick_profile_builder_add_marker_sharing_text (builder, &marker);
      return;
    }
  g_string_truncate (self->text, 0);
  WICK_JSON_FOR_EACH_KEY (key, wick_json_get (slice->event, "args"))
    wick_marker_text_add (self->text, wick_json_to_string (key), wick_json_next (key));
  marker.text = self->text->str;
  wick_profile_builder_add_marker (builder, &marker);
}

static void
append_row (GArray **array, gconstpointer row, guint size)
{
  if (*array == NULL)
    *array = g_array_new (FALSE, FALSE, size);
  g_array_append_vals (*array, row, 1);
}

/* LLVM ends a trace with the sum for each name, disguised as events on threads of their own. */
static gboolean
is_llvm_total (const WickJson *event)
{
  return g_str_has_prefix (get_name (event), "Total ")
         && wick_json_get (wick_json_get (event, "args"), "avg ms") != NULL;
}

/* Chrome leaves the duration out, or gives -1, if the trace ended first. */
static gboolean
read_whole_slice (Reader *self, WickTraceTrack *track, const WickJson *event, gint64 time_ns)
{
  const WickJson *duration = wick_json_get (event, "dur");
  WickSlice slice = { time_ns, WICK_SLICE_OPEN, event };
  gint64 duration_ns = -1000;

  if (wick_json_is_null (duration))
    duration = wick_json_get (event, "tdur");
  if (!wick_json_is_null (duration) && !wick_json_to_scaled (duration, WICK_JSON_US, &duration_ns))
    return FALSE;
  if (duration_ns < 0 && duration_ns != -1000)
    return FALSE;
  if (is_llvm_total (event))
    return TRUE;
  if (duration_ns >= 0)
    slice.end_ns = wick_add_times (time_ns, duration_ns);
  self->end_ns = MAX (self->end_ns, duration_ns >= 0 ? slice.end_ns : time_ns);
  append_row (&track->slices, &slice, sizeof slice);
  return TRUE;
}

/* Since version 19, LLVM writes the slice of a header as a `b` that is directly followed by its
 * `e`. */
static void
read_llvm_edge (WickTraceTrack *track, const WickJson *event, gint64 time_ns, gboolean is_end)
{
  WickSlice *last = track->slices != NULL
                        ? &g_array_index (track->slices, WickSlice, track->slices->len - 1)
                        : NULL;

  if (!is_end)
    append_row (&track->slices, &(WickSlice){ time_ns, WICK_SLICE_OPEN, event }, sizeof *last);
  else if (last != NULL && last->end_ns == WICK_SLICE_OPEN)
    last->end_ns = MAX (time_ns, last->start_ns);
}

/* Spans that need not nest are told apart by category, scope and id. An id holds within its
 * process, unless it is marked as global. */
static guint32
find_async_group (Reader *self, const WickJson *event, const WickJson *pid)
{
  const WickJson *scoped = wick_json_get (event, "id2");
  const WickJson *global = wick_json_get (scoped, "global");
  const WickJson *id = global != NULL   ? global
                       : scoped != NULL ? wick_json_get (scoped, "local")
                                        : wick_json_get (event, "id");
  guint32 group;

  g_string_printf (self->text, "%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s %s %s",
                   global != NULL ? 0 : wick_json_to_key (pid), wick_json_to_key (id),
                   or_empty (wick_json_to_string (id)),
                   or_empty (wick_json_get_string (event, "cat")),
                   or_empty (wick_json_get_string (event, "scope")));
  group = GPOINTER_TO_UINT (g_hash_table_lookup (self->async_groups, self->text->str));
  if (group == 0)
    {
      group = g_hash_table_size (self->async_groups) + 1;
      g_hash_table_insert (self->async_groups, g_strdup (self->text->str),
                           GUINT_TO_POINTER (group));
    }
  return group;
}

static void
read_counters (Reader *self, WickTraceTrack *track, const WickJson *event, gint64 time_ns)
{
  WickProfileBuilder *builder = self->json->builder;
  const WickJson *id = wick_json_get (event, "id");
  gint64 number;

  WICK_JSON_FOR_EACH_KEY (key, wick_json_get (event, "args"))
    {
      const char *series = wick_json_to_string (key);
      double value;

      if (!wick_json_to_double (wick_json_next (key), &value))
        continue;
      g_string_assign (self->text, get_name (event));
      if (wick_json_to_string (id) != NULL)
        g_string_append_printf (self->text, " %s", wick_json_to_string (id));
      else if (wick_json_to_scaled (id, 0, &number))
        g_string_append_printf (self->text, " %" G_GINT64_FORMAT, number);
      if (!g_str_equal (series, "value") && !g_str_equal (series, get_name (event)))
        g_string_append_printf (self->text, " %s", series);
      wick_profile_builder_add_counter_point (
          builder,
          wick_profile_builder_add_counter (
              builder, wick_trace_tracks_get_process (self->tracks, track), self->text->str),
          time_ns, value);
    }
}

/* FALSE if the event is damaged. */
static gboolean
read_event (Reader *self, const WickJson *event)
{
  static const char *const keys[] = { "ph", "ts", "pid", "tid", NULL };
  const WickJson *fields[N_FIELDS];
  WickEdge edge = { .event = event };
  WickTraceTrack *track;
  char phase;

  wick_json_pick (event, keys, fields);
  phase = to_phase (fields[PHASE]);
  /* Writers that put a comma after each event end the list with an empty one. */
  if (phase == '\0')
    return wick_json_get_type (event) == WICK_JSON_OBJECT && wick_json_first_key (event) == NULL;
  if (strchr ("XBEbeSFiIRnC", phase) == NULL || (phase == 'I' && wick_is_v8_event (event)))
    return TRUE;
  if (!wick_json_to_scaled (fields[TIME], WICK_JSON_US, &edge.time_ns))
    return FALSE;

  track = wick_trace_tracks_find (self->tracks, fields[PID], fields[TID]);
  if (phase == 'X')
    return read_whole_slice (self, track, event, edge.time_ns);
  self->end_ns = MAX (self->end_ns, edge.time_ns);
  edge.is_end = strchr ("EeF", phase) != NULL;
  if (phase == 'B' || phase == 'E')
    append_row (&track->edges, &edge, sizeof edge);
  else if (self->is_from_llvm && (phase == 'b' || phase == 'e'))
    read_llvm_edge (track, event, edge.time_ns, edge.is_end);
  else if (strchr ("beSF", phase) != NULL)
    {
      edge.group = find_async_group (self, event, fields[PID]);
      g_array_append_val (self->async_edges, edge);
    }
  else if (phase == 'C')
    read_counters (self, track, event, edge.time_ns);
  else
    add_marker (self, track, &(WickSlice){ edge.time_ns, edge.time_ns, event },
                WICK_MARKER_INSTANT);
  return TRUE;
}

/* Paths of headers are long and start alike, so the short name is that of the file. */
static guint32
add_header (WickProfileBuilder *builder, const char *path)
{
  g_autofree char *base = g_path_get_basename (path);

  return wick_profile_builder_add_function (
      builder,
      &(WickFunction){ .name = path, .short_name = base, .file = path, .module = WICK_NONE });
}

static guint32
find_frame (Reader *self, const char *name, gboolean is_header)
{
  WickProfileBuilder *builder = self->json->builder;
  guint32 frame = GPOINTER_TO_UINT (g_hash_table_lookup (self->frames, name)) - 1;

  if (frame == WICK_NONE)
    {
      WickFunction function = { .name = name, .module = WICK_NONE };
      WickFrame row = { .function = is_header ? add_header (builder, name)
                                              : wick_add_foreign_function (builder, &function) };

      frame = wick_profile_builder_add_frame (builder, &row);
      if (g_hash_table_size (self->frames) == MAX_CACHED_FRAMES)
        g_hash_table_remove_all (self->frames);
      g_hash_table_insert (self->frames, (gpointer) name, GUINT_TO_POINTER (frame + 1));
    }
  return frame;
}

static void
add_slices (Reader *self, WickTraceTrack *track, const GArray *slices)
{
  WickSliceStack stack = { .reader = self->json,
                           .thread = wick_trace_tracks_get_thread (self->tracks, track),
                           .measure = self->measure };

  for (guint i = 0; i < slices->len && wick_json_proceed (self->json, NULL); i++)
    {
      const WickSlice *slice = &g_array_index (slices, WickSlice, i);
      const char *name = get_name (slice->event), *detail = get_detail (self, slice->event);
      gint64 end_ns = MIN (slice->end_ns, self->end_ns);

      self->n_open += slice->end_ns == WICK_SLICE_OPEN;
      add_marker (self, track, slice, WICK_MARKER_SPAN);
      if (end_ns <= slice->start_ns)
        continue;
      wick_slice_stack_push (&stack, slice->start_ns, end_ns, find_frame (self, name, FALSE));
      if (detail != NULL)
        wick_slice_stack_push (&stack, slice->start_ns, end_ns,
                               find_frame (self, detail, g_str_equal (name, "Source")));
    }
  wick_slice_stack_finish (&stack);
}

static void
finish_track (Reader *self, WickTraceTrack *track)
{
  g_autoptr (GArray) slices = track->slices != NULL
                                  ? g_steal_pointer (&track->slices)
                                  : g_array_new (FALSE, FALSE, sizeof (WickSlice));
  gboolean by_end = track->edges == NULL && (self->is_from_llvm || wick_slices_are_by_end (slices));

  if (track->edges != NULL)
    self->n_lone_ends += wick_pair_edges (track->edges, slices);
  g_clear_pointer (&track->edges, g_array_unref);
  wick_sort_slices (slices, by_end);
  if (slices->len > 0)
    add_slices (self, track, slices);
}

/* It is usual for these spans to have begun before the trace, so lone ends get no notice. */
static void
finish_async_spans (Reader *self)
{
  g_autoptr (GArray) spans = g_array_new (FALSE, FALSE, sizeof (WickSlice));

  wick_pair_edges (self->async_edges, spans);
  for (guint i = 0; i < spans->len && wick_json_proceed (self->json, NULL); i++)
    {
      const WickSlice *span = &g_array_index (spans, WickSlice, i);

      add_marker (self, wick_trace_tracks_find_for_event (self->tracks, span->event), span,
                  WICK_MARKER_SPAN);
    }
}

static void
read_names_and_samples (Reader *self, const WickJson *root)
{
  WickJsonReader *json = self->json;
  g_autoptr (GPtrArray) v8_events = g_ptr_array_new ();
  WickMeasure measure = { .name = WICK_MEASURE_WALL, WICK_UNIT_NS, WICK_NOISE_NONE };

  for (const WickJson *event = wick_json_first (get_events (root));
       event != NULL && !wick_json_is_cut (event) && wick_json_proceed (json, NULL);
       event = wick_json_next (event))
    {
      char phase = to_phase (wick_json_get (event, "ph"));

      if (phase == 'M')
        wick_trace_tracks_read_name (self->tracks, event);
      else if ((phase == 'P' || phase == 'I') && wick_is_v8_event (event))
        g_ptr_array_add (v8_events, (gpointer) event);
      else if (phase == 'X' && !self->is_from_llvm)
        self->is_from_llvm = is_llvm_total (event);
    }

  wick_profile_builder_set_clock (json->builder, WICK_CLOCK_WALL, 0);
  wick_profile_builder_add_time_range (json->builder, G_MAXINT64, 0, 0);
  if (!wick_trace_has_samples (root, v8_events))
    {
      self->measure = wick_profile_builder_add_measure (json->builder, &measure);
      return;
    }
  measure.name = EVENTS_MEASURE;
  self->measure = WICK_TIMED_OTHER;
  wick_trace_read_samples (json, self->tracks, root, v8_events, &measure);
}

static void
add_notices (Reader *self, const WickJson *root)
{
  WickProfileBuilder *builder = self->json->builder;
  const WickJsonDocument *document = self->json->document;
  const char *name = self->json->input->name;

  /* The format allows a plain list of events to end without its bracket. */
  if (document->is_cut && !(document->is_cut_between_values && get_events (root) == root))
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_CUT_OFF, WICK_NONE,
        _ ("%s: The file is cut off at byte %zu; whatever is whole before that is shown."), name,
        document->text_size);
  if (self->n_bad > 0)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_DAMAGED, WICK_NONE,
        ngettext ("%1$s: Skipped %2$lu event without a valid phase, time or duration, event %3$lu.",
                  "%1$s: Skipped %2$lu events without a valid phase, time or duration, first event "
                  "%3$lu.",
                  self->n_bad),
        name, self->n_bad, self->first_bad);
  if (self->n_lone_ends > 0)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_OTHER, WICK_NONE,
        ngettext ("%s: %lu event ends but never began, and is left out.",
                  "%s: %lu events end but never began, and are left out.", self->n_lone_ends),
        name, self->n_lone_ends);
  if (self->n_open > 0)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_OTHER, WICK_NONE,
        ngettext ("%s: %lu event never ends, and counts until the end of the trace.",
                  "%s: %lu events never end, and count until the end of the trace.", self->n_open),
        name, self->n_open);
}

static void
read_trace (WickJsonReader *json, const WickJson *root)
{
  g_autoptr (WickTraceTracks) tracks = wick_trace_tracks_new (json);
  g_autoptr (GHashTable) frames = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) groups = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GArray) async_edges = g_array_new (FALSE, FALSE, sizeof (WickEdge));
  g_autoptr (GString) text = g_string_new (NULL);
  Reader self = { json, tracks, .end_ns = G_MININT64, frames, groups, async_edges, text };
  const WickJson *event = wick_json_first (get_events (root));

  if (wick_json_is_cut (root) && (event == NULL || wick_json_is_cut (event)))
    wick_json_fail (json, WICK_ERROR_CORRUPT, _ ("The JSON is cut off at byte %zu."),
                    json->document->text_size);
  if (wick_json_get_type (get_events (root)) != WICK_JSON_ARRAY)
    wick_json_fail_type (json, "traceEvents");
  self.is_from_llvm = wick_json_get (root, "beginningOfTime") != NULL;
  read_names_and_samples (&self, root);

  for (gulong number = 1;
       event != NULL && !wick_json_is_cut (event) && wick_json_proceed (json, event);
       event = wick_json_next (event), number++)
    if (!read_event (&self, event) && self.n_bad++ == 0)
      self.first_bad = number;
  for (guint i = 0; i < wick_trace_tracks_get_all (tracks)->len && wick_json_proceed (json, NULL);
       i++)
    finish_track (&self, wick_trace_tracks_get_all (tracks)->pdata[i]);
  finish_async_spans (&self);
  add_notices (&self, root);
}

static gboolean
recognize (const WickJson *root)
{
  const WickJson *first = wick_json_first (root);

  /* Writers that put a comma before each event start the list with an empty one. */
  if (wick_json_first_key (first) == NULL)
    first = wick_json_next (first);
  return wick_json_get (root, "traceEvents") != NULL || wick_json_get (first, "ph") != NULL;
}

const WickJsonFormat wick_trace_format = { N_ ("Trace events"), TRUE, recognize, read_trace };
