/* A profile is a tree of nodes, and a list of samples that name a node each. There are three forms:
 *
 *            nodes                   links          times of samples   startTime  first line
 *   old      nested under `head`     the nesting    `timestamps`       seconds    1
 *   new      a list in `nodes`       `children`     `timeDeltas`       µs         0
 *   chunks   a list in each chunk    `parent`       `timeDeltas`       µs         0
 *
 * A profile that was taken without samples has only a `hitCount` in each node. */
#include "core/formats/v8/v8-profile.h"

#include "core/formats/common/scripts.h"
#include "core/formats/v8/call-nodes.h"

typedef struct
{
  gint64 id;
  guint64 count;
} Hits;

typedef struct
{
  WickJsonReader *reader;
  WickCallNodes *nodes;
  GArray *hits;
  GArray *samples; /* of WickTimedSample */
  guint32 idle_function;
  gint64 time_ns; /* of the latest sample */
} Profile;

static Profile
make_profile (WickJsonReader *reader, gint64 start_ns)
{
  return (Profile){ reader,
                    wick_call_nodes_new (reader),
                    g_array_new (FALSE, FALSE, sizeof (Hits)),
                    g_array_new (FALSE, FALSE, sizeof (WickTimedSample)),
                    WICK_NONE,
                    start_ns };
}

static void
clear_profile (Profile *self)
{
  wick_call_nodes_free (self->nodes);
  g_array_unref (self->hits);
  g_array_unref (self->samples);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Profile, clear_profile)

static guint32
to_position (const WickJson *value, int first)
{
  gint64 position = wick_json_scale_or (value, 0, -1) + 1 - first;

  return CLAMP (position, 0, G_MAXUINT32);
}

/* `first` is the number of a script's first line and column. Returns the node's id. */
static gint64
add_node (Profile *self, const WickJson *node, const WickJson *call_frame, int first)
{
  static const char *const keys[] = { "functionName", "url", "lineNumber", "columnNumber", NULL };
  const WickJson *values[G_N_ELEMENTS (keys)], *hit_count = wick_json_get (node, "hitCount");
  const WickJson *id = wick_json_get (node, "id");
  /* The oldest profiles have no ids, and no samples that would need them. */
  Hits hits = { id == NULL && call_frame == node
                    ? -(gint64) (guintptr) node
                    : wick_json_need_scaled (self->reader, id, "id", 0),
                0 };
  g_autofree char *file = NULL;
  guint32 function = WICK_NONE;
  const char *name;

  wick_json_pick (call_frame, keys, values);
  name = wick_json_to_string (values[0]);
  name = name != NULL && *name != '\0' ? name : "(anonymous)";
  file = wick_script_url_to_file (wick_json_to_string (values[1]));
  if (file != NULL || !g_str_equal (name, "(root)"))
    function = wick_add_script_function (self->reader, name, file, to_position (values[2], first),
                                         to_position (values[3], first));
  if (file == NULL && g_str_equal (name, "(idle)"))
    self->idle_function = function;
  wick_call_nodes_add (self->nodes, hits.id, function, file);

  if (!wick_json_is_null (hit_count))
    hits.count = wick_json_need_amount (self->reader, hit_count, "hitCount", 0);
  if (hits.count > 0)
    g_array_append_val (self->hits, hits);
  return hits.id;
}

static void
read_node_list (Profile *self, const WickJson *nodes)
{
  WickJsonReader *reader = self->reader;

  WICK_JSON_FOR_EACH (node, nodes)
    {
      const WickJson *parent = wick_json_get (node, "parent");
      gint64 id =
          add_node (self, node, wick_json_need (reader, node, "callFrame", WICK_JSON_OBJECT), 0);

      if (!wick_json_proceed (reader, node))
        return;
      if (!wick_json_is_null (parent))
        wick_call_nodes_link (self->nodes, wick_json_need_scaled (reader, parent, "parent", 0), id);
      WICK_JSON_FOR_EACH (child, wick_json_get (node, "children"))
        wick_call_nodes_link (self->nodes, id,
                              wick_json_need_scaled (reader, child, "children", 0));
    }
}

static void
read_nested_nodes (Profile *self, const WickJson *head)
{
  typedef struct
  {
    gint64 id;
    const WickJson *next_child;
  } Level;
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (Level));
  Level level = { add_node (self, head, head, 1),
                  wick_json_first (wick_json_get (head, "children")) };

  g_array_append_val (levels, level);
  while (levels->len > 0 && wick_json_proceed (self->reader, level.next_child))
    {
      Level *parent = &g_array_index (levels, Level, levels->len - 1);
      const WickJson *node = parent->next_child;

      if (node == NULL)
        {
          g_array_set_size (levels, levels->len - 1);
          continue;
        }
      parent->next_child = wick_json_next (node);
      level = (Level){ add_node (self, node, node, 1),
                       wick_json_first (wick_json_get (node, "children")) };
      wick_call_nodes_link (self->nodes, parent->id, level.id);
      g_array_append_val (levels, level);
    }
}

static WickTimedSample
make_sample (Profile *self, gint64 id, guint32 line)
{
  return (WickTimedSample){ self->time_ns, wick_call_nodes_get_stack (self->nodes, id, line),
                            self->idle_function != WICK_NONE
                                && wick_call_nodes_get_function (self->nodes, id)
                                       == self->idle_function,
                            0 };
}

/* The samples have either times, or the time since the one before. */
static void
read_samples (Profile *self, const WickJson *samples, const WickJson *times, gboolean are_deltas,
              const WickJson *lines)
{
  const char *key = are_deltas ? "timeDeltas" : "timestamps";
  const WickJson *id = wick_json_first (samples), *time = wick_json_first (times);

  for (const WickJson *line = wick_json_first (lines);
       id != NULL && time != NULL && wick_json_proceed (self->reader, id);
       id = wick_json_next (id), time = wick_json_next (time), line = wick_json_next (line))
    {
      gint64 ns = wick_json_need_scaled (self->reader, time, key, WICK_JSON_US);
      WickTimedSample sample;

      self->time_ns = are_deltas ? wick_add_times (self->time_ns, ns) : ns;
      sample = make_sample (self, wick_json_need_scaled (self->reader, id, "samples", 0),
                            wick_json_to_id (line));
      g_array_append_val (self->samples, sample);
    }
  /* Some writers add a time for the end of the last sample. */
  if (id != NULL || wick_json_next (time) != NULL)
    wick_json_fail_lengths (self->reader, "samples", key);
}

static void
spread_samples (Profile *self, const WickJson *samples, gint64 duration_ns)
{
  gint64 period_ns = duration_ns / wick_json_count (samples);

  for (const WickJson *id = wick_json_first (samples);
       id != NULL && wick_json_proceed (self->reader, id); id = wick_json_next (id))
    {
      WickTimedSample sample =
          make_sample (self, wick_json_need_scaled (self->reader, id, "samples", 0), 0);

      g_array_append_val (self->samples, sample);
      self->time_ns += period_ns;
    }
}

static void
add_hits (Profile *self, WickTimedSamples *timed, guint32 thread, gint64 duration_ns)
{
  double n_hits = 0;

  for (guint i = 0; i < self->hits->len; i++)
    n_hits += (double) g_array_index (self->hits, Hits, i).count;
  for (guint i = 0; i < self->hits->len && wick_json_proceed (self->reader, NULL); i++)
    {
      const Hits *hits = &g_array_index (self->hits, Hits, i);
      WickTimedSample sample = make_sample (self, hits->id, 0);

      wick_timed_samples_add_sum (timed, thread, &sample, hits->count,
                                  (guint64) ((double) duration_ns / n_hits));
    }
}

void
wick_v8_read_profile (WickTimedSamples *timed, guint32 thread, const WickJson *profile)
{
  WickJsonReader *reader = timed->reader;
  const WickJson *head = wick_json_get (profile, "head");
  const WickJson *samples = wick_json_get (profile, "samples");
  const WickJson *deltas = wick_json_get (profile, "timeDeltas");
  const WickJson *times = deltas != NULL ? deltas : wick_json_get (profile, "timestamps");
  int unit = head != NULL ? WICK_JSON_S : WICK_JSON_US;
  gint64 start_ns =
      wick_json_need_scaled (reader, wick_json_get (profile, "startTime"), "startTime", unit);
  gint64 duration_ns = wick_add_times (
      wick_json_scale_or (wick_json_get (profile, "endTime"), unit, start_ns), -start_ns);
  g_auto (Profile) self = make_profile (reader, start_ns);

  if (head != NULL)
    read_nested_nodes (&self, wick_json_need (reader, profile, "head", WICK_JSON_OBJECT));
  else
    read_node_list (&self, wick_json_need (reader, profile, "nodes", WICK_JSON_ARRAY));
  if (!wick_json_is_null (samples))
    wick_json_need (reader, profile, "samples", WICK_JSON_ARRAY);

  if (wick_json_first (samples) != NULL && times != NULL)
    read_samples (&self, samples, times, deltas != NULL, wick_json_get (profile, "lines"));
  else if (duration_ns <= 0 && (wick_json_first (samples) != NULL || self.hits->len > 0))
    wick_json_fail_type (reader, "endTime");
  else if (wick_json_first (samples) != NULL)
    spread_samples (&self, samples, duration_ns);
  else
    add_hits (&self, timed, thread, duration_ns);
  wick_timed_samples_add (timed, thread, self.samples, duration_ns);
}

void
wick_v8_read_chunks (WickTimedSamples *timed, guint32 thread, gint64 start_ns,
                     const GPtrArray *chunks)
{
  g_auto (Profile) self = make_profile (timed->reader, start_ns);

  for (guint i = 0; i < chunks->len; i++)
    read_node_list (&self, wick_json_get (wick_json_get (chunks->pdata[i], "cpuProfile"), "nodes"));
  for (guint i = 0; i < chunks->len; i++)
    {
      const WickJson *chunk = chunks->pdata[i];

      read_samples (&self, wick_json_get (wick_json_get (chunk, "cpuProfile"), "samples"),
                    wick_json_get (chunk, "timeDeltas"), TRUE, wick_json_get (chunk, "lines"));
    }
  wick_timed_samples_add (timed, thread, self.samples, 0);
}
