/* V8 stores a profile either whole, in a `CpuProfile` event, or in pieces. Then a `Profile` event
 * on the sampled thread gives the start, and `ProfileChunk` events with the same id follow on the
 * sampler's own thread. The start is the time of that event. Its `startTime` is on V8's own clock,
 * which need not be that of the trace.
 *
 * The format's own samples are in `samples` beside `traceEvents`, and refer to `stackFrames`. */
#include "core/formats/trace/trace-samples.h"

#include "core/formats/common/imported-names.h"
#include "core/formats/v8/call-nodes.h"
#include "core/formats/v8/v8-profile.h"
#include "core/util/columns.h"

#include <glib/gi18n.h>

typedef struct
{
  const WickJson *event;
  GPtrArray *chunks;
} Profile;

static const WickJson *
get_data (const WickJson *event)
{
  return wick_json_get (wick_json_get (event, "args"), "data");
}

static gboolean
has_name (const WickJson *event, const char *name)
{
  return g_strcmp0 (wick_json_get_string (event, "name"), name) == 0;
}

gboolean
wick_is_v8_event (const WickJson *event)
{
  if (has_name (event, "CpuProfile"))
    return wick_json_get (get_data (event), "cpuProfile") != NULL;
  return (has_name (event, "Profile") || has_name (event, "ProfileChunk"))
         && (get_data (event) != NULL || g_strcmp0 (wick_json_get_string (event, "ph"), "P") == 0);
}

gboolean
wick_trace_has_samples (const WickJson *root, const GPtrArray *v8_events)
{
  for (guint i = 0; i < v8_events->len; i++)
    {
      const WickJson *profile = wick_json_get (get_data (v8_events->pdata[i]), "cpuProfile");

      if (wick_json_first (wick_json_get (profile, "samples")) != NULL)
        return TRUE;
    }
  return !wick_json_is_cut (root) && wick_json_first (wick_json_get (root, "samples")) != NULL;
}

static gint64
get_time_ns (const WickJson *event)
{
  return wick_json_scale_or (wick_json_get (event, "ts"), WICK_JSON_US, 0);
}

static int
compare_events (gconstpointer a, gconstpointer b)
{
  gint64 x = get_time_ns (*(const WickJson *const *) a);
  gint64 y = get_time_ns (*(const WickJson *const *) b);

  return WICK_COMPARE (x, y);
}

static char *
make_profile_key (const WickJson *event)
{
  const WickJson *id = wick_json_get (event, "id");

  return g_strdup_printf ("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
                          wick_json_to_key (wick_json_get (event, "pid")), wick_json_to_key (id),
                          wick_json_to_string (id) != NULL ? wick_json_to_string (id) : "");
}

static void
free_profile (gpointer data)
{
  g_ptr_array_unref (((Profile *) data)->chunks);
  g_free (data);
}

/* Returns the profiles in the order of their starts. */
static GPtrArray *
collect_profiles (GPtrArray *events, gboolean *lacks_start)
{
  g_autoptr (GHashTable) latest = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *profiles = g_ptr_array_new_with_free_func (free_profile);

  g_ptr_array_sort (events, compare_events);
  for (guint i = 0; i < events->len; i++)
    {
      const WickJson *event = events->pdata[i];
      g_autofree char *key = make_profile_key (event);
      Profile *profile = g_hash_table_lookup (latest, key);

      if (!has_name (event, "ProfileChunk"))
        {
          profile = g_memdup2 (&(Profile){ event, g_ptr_array_new () }, sizeof (Profile));
          g_ptr_array_add (profiles, profile);
          g_hash_table_insert (latest, g_steal_pointer (&key), profile);
        }
      else if (profile != NULL)
        g_ptr_array_add (profile->chunks, (gpointer) get_data (event));
      else
        *lacks_start = TRUE;
    }
  return profiles;
}

static void
read_v8_profiles (WickTimedSamples *timed, WickTraceTracks *tracks, GPtrArray *events)
{
  WickJsonReader *reader = timed->reader;
  gboolean lacks_start = FALSE;
  g_autoptr (GPtrArray) profiles = collect_profiles (events, &lacks_start);

  for (guint i = 0; i < profiles->len && wick_json_proceed (reader, NULL); i++)
    {
      const Profile *profile = profiles->pdata[i];
      const WickJson *data = get_data (profile->event);
      guint32 thread = wick_trace_tracks_get_thread (
          tracks, wick_trace_tracks_find_for_event (tracks, profile->event));

      if (has_name (profile->event, "CpuProfile"))
        wick_v8_read_profile (timed, thread, wick_json_get (data, "cpuProfile"));
      else
        wick_v8_read_chunks (timed, thread, get_time_ns (profile->event), profile->chunks);
    }
  if (lacks_start)
    wick_profile_builder_add_notice (
        reader->builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: The trace lacks the start of a CPU profile, so that one is left out."),
        reader->input->name);
}

/* The id of a stack frame is a number or any string. `ids` numbers the strings, downwards from -1.
 */
static gint64
read_frame_id (WickJsonReader *reader, GHashTable *ids, const WickJson *value, const char *key)
{
  const char *text = wick_json_to_string (value);
  gint64 id;

  if (text == NULL || wick_json_to_scaled (value, 0, &id))
    return wick_json_need_scaled (reader, value, key, 0);
  if (!g_hash_table_contains (ids, text))
    g_hash_table_insert (ids, (gpointer) text, GUINT_TO_POINTER (g_hash_table_size (ids) + 1));
  return -(gint64) GPOINTER_TO_UINT (g_hash_table_lookup (ids, text));
}

static void
read_stack_frames (WickJsonReader *reader, WickCallNodes *nodes, GHashTable *ids,
                   const WickJson *frames)
{
  WICK_JSON_FOR_EACH_KEY (key, frames)
    {
      const WickJson *frame = wick_json_next (key), *parent = wick_json_get (frame, "parent");
      gint64 id = read_frame_id (reader, ids, key, "stackFrames");
      WickFunction function = {
        .name = wick_json_to_string (wick_json_need (reader, frame, "name", WICK_JSON_STRING)),
        .module = WICK_NONE,
      };

      if (!wick_json_proceed (reader, NULL))
        return;
      wick_call_nodes_add (nodes, id, wick_add_foreign_function (reader->builder, &function), NULL);
      if (!wick_json_is_null (parent))
        wick_call_nodes_link (nodes, read_frame_id (reader, ids, parent, "parent"), id);
    }
}

static void
read_own_samples (WickTimedSamples *timed, WickTraceTracks *tracks, const WickJson *root)
{
  WickJsonReader *reader = timed->reader;
  g_autoptr (WickCallNodes) nodes = wick_call_nodes_new (reader);
  g_autoptr (GPtrArray) by_thread = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GHashTable) ids = g_hash_table_new (g_str_hash, g_str_equal);

  read_stack_frames (reader, nodes, ids,
                     wick_json_need (reader, root, "stackFrames", WICK_JSON_OBJECT));
  for (const WickJson *item = wick_json_first (wick_json_get (root, "samples"));
       item != NULL && wick_json_proceed (reader, NULL); item = wick_json_next (item))
    {
      guint32 thread =
          wick_trace_tracks_get_thread (tracks, wick_trace_tracks_find_for_event (tracks, item));
      gint64 id = read_frame_id (reader, ids, wick_json_get (item, "sf"), "sf");
      gint64 weight = wick_json_scale_or (wick_json_get (item, "weight"), 0, 1);
      WickTimedSample sample = {
        wick_json_need_scaled (reader, wick_json_get (item, "ts"), "ts", WICK_JSON_US),
        wick_call_nodes_get_stack (nodes, id, 0), FALSE, MAX (weight, 1) - 1
      };

      if (weight > 1)
        wick_profile_builder_set_default_measure (reader->builder, WICK_TIMED_SAMPLES);
      while (by_thread->len <= thread)
        g_ptr_array_add (by_thread, g_array_new (FALSE, FALSE, sizeof sample));
      g_array_append_val (by_thread->pdata[thread], sample);
    }
  for (guint32 thread = 0; thread < by_thread->len; thread++)
    wick_timed_samples_add (timed, thread, by_thread->pdata[thread], 0);
}

void
wick_trace_read_samples (WickJsonReader *reader, WickTraceTracks *tracks, const WickJson *root,
                         GPtrArray *v8_events, const WickMeasure *other)
{
  WickTimedSamples timed = wick_timed_samples_begin (reader);

  wick_profile_builder_add_measure (reader->builder, other);
  read_v8_profiles (&timed, tracks, v8_events);
  if (!wick_json_is_cut (root) && wick_json_first (wick_json_get (root, "samples")) != NULL)
    read_own_samples (&timed, tracks, root);
  wick_timed_samples_end (&timed);
}
