#include "cli/record/triggers.h"

#include "core/util/text.h"
#include "format/hash.h"
#include "format/records.h"

#include <glib/gi18n.h>
#include <math.h>

/* A span that is still open this long after its budget ran out counts as hung. The margin allows
 * for the time that an end takes to reach the file. */
#define HANG_MARGIN_NS 1000000000

typedef struct
{
  char *name;
  guint64 budget_ns;
} Trigger;

typedef struct
{
  guint64 key; /* of stream and span */
  guint64 stream;
  guint64 time_ns;
  const Trigger *trigger; /* for a begin */
} SpanEvent;

typedef struct
{
  guint64 key;
  guint32 generation;
  GHashTable *triggers; /* by string id */
} Stream;

struct _WickTriggers
{
  GArray *triggers;
  GHashTable *streams;
  GHashTable *begins;
  GArray *ends;
  guint n_old_ends; /* an end can come one batch before its begin */
};

static gboolean
parse_duration (const char *text, guint64 *duration_ns)
{
  static const struct
  {
    const char *name;
    double ns;
  } units[] = { { "ns", 1 }, { "us", 1e3 }, { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 } };
  char *unit;
  double number = g_ascii_strtod (text, &unit);

  for (size_t i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_str_equal (unit, units[i].name) && number > 0 && number * units[i].ns < 1e15)
      {
        *duration_ns = llround (number * units[i].ns);
        return TRUE;
      }
  return FALSE;
}

static void
clear_trigger (gpointer trigger)
{
  g_free (((Trigger *) trigger)->name);
}

static void
free_stream (gpointer stream)
{
  g_hash_table_unref (((Stream *) stream)->triggers);
  g_free (stream);
}

WickTriggers *
wick_triggers_new (const char *const *specifications, GError **error)
{
  WickTriggers *self = g_new0 (WickTriggers, 1);

  self->triggers = g_array_new (FALSE, FALSE, sizeof (Trigger));
  g_array_set_clear_func (self->triggers, clear_trigger);
  self->streams = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_stream);
  self->begins = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->ends = g_array_new (FALSE, FALSE, sizeof (SpanEvent));
  for (const char *const *text = specifications; text != NULL && *text != NULL; text++)
    {
      const char *colon = strrchr (*text, ':');
      Trigger trigger;

      if (colon == NULL || colon == *text || !parse_duration (colon + 1, &trigger.budget_ns))
        {
          g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                       _ ("--trigger needs a span’s name and budget such as frame:20ms, not “%s”."),
                       *text);
          wick_triggers_free (self);
          return NULL;
        }
      trigger.name = g_strndup (*text, colon - *text);
      g_array_append_val (self->triggers, trigger);
    }
  return self;
}

void
wick_triggers_free (WickTriggers *self)
{
  g_array_unref (self->triggers);
  g_hash_table_unref (self->streams);
  g_hash_table_unref (self->begins);
  g_array_unref (self->ends);
  g_free (self);
}

guint64
wick_triggers_get_budget (const WickTriggers *self, const char *name)
{
  guint64 budget_ns = G_MAXUINT64;

  for (guint i = 0; i < self->triggers->len; i++)
    {
      const Trigger *trigger = &g_array_index (self->triggers, Trigger, i);

      if (g_str_equal (trigger->name, name))
        budget_ns = MIN (budget_ns, trigger->budget_ns);
    }
  return budget_ns;
}

static Stream *
find_stream (WickTriggers *self, WickChunkId id)
{
  Stream *stream = g_hash_table_lookup (self->streams, &id.stream);

  if (stream == NULL)
    {
      stream = g_new (Stream, 1);
      *stream = (Stream){ id.stream, id.generation, g_hash_table_new (NULL, NULL) };
      g_hash_table_insert (self->streams, &stream->key, stream);
    }
  if (stream->generation != id.generation)
    g_hash_table_remove_all (stream->triggers);
  stream->generation = id.generation;
  return stream;
}

static void
read_string (WickTriggers *self, Stream *stream, WickDecoder *body)
{
  WickStringRecord string;

  if (!wick_decode_string (body, &string))
    return;
  for (guint i = 0; i < self->triggers->len; i++)
    {
      Trigger *trigger = &g_array_index (self->triggers, Trigger, i);
      const Trigger *known = g_hash_table_lookup (stream->triggers, GUINT_TO_POINTER (string.id));

      /* Of several budgets for one name, the smallest runs out first. */
      if ((known == NULL || trigger->budget_ns < known->budget_ns)
          && strlen (trigger->name) == string.text.size
          && memcmp (trigger->name, string.text.data, string.text.size) == 0)
        g_hash_table_insert (stream->triggers, GUINT_TO_POINTER (string.id), trigger);
    }
}

static void
read_events (WickTriggers *self, const Stream *stream, WickDecoder *body)
{
  for (WickWireEvent event = { 0 }; wick_decode_next_event (body, &event);)
    {
      SpanEvent span_event = { wick_hash_step (stream->key, event.span), stream->key, event.time_ns,
                               g_hash_table_lookup (stream->triggers,
                                                    GUINT_TO_POINTER (event.name)) };

      if (event.kind == WICK_EVENT_SPAN_END)
        g_array_append_val (self->ends, span_event);
      else if (event.kind == WICK_EVENT_SPAN_BEGIN && span_event.trigger != NULL)
        g_hash_table_add (self->begins, g_memdup2 (&span_event, sizeof span_event));
    }
}

/* A span without an end lasts as long as its process. */
static void
read_end (WickTriggers *self, guint64 stream, WickDecoder *body)
{
  WickEndRecord end;
  GHashTableIter iterator;
  SpanEvent *begin;

  g_hash_table_remove (self->streams, &stream);
  if (!wick_decode_end (body, &end))
    return;
  g_hash_table_iter_init (&iterator, self->begins);
  while (g_hash_table_iter_next (&iterator, (gpointer *) &begin, NULL))
    if (begin->stream == stream)
      g_array_append_vals (self->ends, &(SpanEvent){ begin->key, stream, end.time_ns, NULL }, 1);
}

void
wick_triggers_read (WickTriggers *self, WickCursor *cursor)
{
  while (self->triggers->len > 0 && wick_cursor_next_in_chunk (cursor))
    if (cursor->tag == WICK_TAG_STRING)
      read_string (self, find_stream (self, cursor->chunk.id), &cursor->body);
    else if (cursor->tag == WICK_TAG_EVENTS)
      read_events (self, find_stream (self, cursor->chunk.id), &cursor->body);
    else if (cursor->tag == WICK_TAG_END)
      read_end (self, cursor->chunk.id.stream, &cursor->body);
}

static char *
describe (const char *format, const SpanEvent *begin, guint64 end_ns)
{
  g_autofree char *duration = wick_format_duration (end_ns - begin->time_ns);

  return g_strdup_printf (format, begin->trigger->name, duration);
}

char *
wick_triggers_check (WickTriggers *self, guint64 now_ns)
{
  char *reason = NULL;
  GHashTableIter iterator;
  SpanEvent *begin;

  for (guint i = 0; i < self->ends->len; i++)
    {
      const SpanEvent *end = &g_array_index (self->ends, SpanEvent, i);

      begin = g_hash_table_lookup (self->begins, end);
      if (begin != NULL && reason == NULL
          && end->time_ns > begin->time_ns + begin->trigger->budget_ns)
        reason = describe (_ ("“%s” took %s."), begin, end->time_ns);
      g_hash_table_remove (self->begins, end);
    }
  if (self->n_old_ends > 0)
    g_array_remove_range (self->ends, 0, self->n_old_ends);
  self->n_old_ends = self->ends->len;

  g_hash_table_iter_init (&iterator, self->begins);
  while (g_hash_table_iter_next (&iterator, (gpointer *) &begin, NULL))
    if (now_ns > begin->time_ns + begin->trigger->budget_ns + HANG_MARGIN_NS)
      {
        if (reason == NULL)
          reason = describe (_ ("“%s” has not ended after %s."), begin, now_ns);
        g_hash_table_iter_remove (&iterator);
      }
  return reason;
}
