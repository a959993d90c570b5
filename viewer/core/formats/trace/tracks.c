#include "core/formats/trace/tracks.h"

#include "core/util/interner.h"
#include "core/util/text.h"

#include <glib/gi18n.h>

typedef struct
{
  guint32 index; /* in the builder, or WICK_NONE */
  guint32 pid;
  const char *name;
} Process;

struct _WickTracks
{
  WickJsonReader *reader;
  GHashTable *texts; /* a number for each id that is text */
  WickInterner process_keys, track_keys;
  GArray *processes;
  GPtrArray *tracks;
};

static void
free_track (gpointer data)
{
  WickTraceTrack *track = data;

  g_clear_pointer (&track->slices, g_array_unref);
  g_clear_pointer (&track->edges, g_array_unref);
  g_free (track);
}

WickTraceTracks *
wick_trace_tracks_new (WickJsonReader *reader)
{
  WickTraceTracks self = { reader,
                           g_hash_table_new (g_str_hash, g_str_equal),
                           WICK_INTERNER_INIT (1),
                           WICK_INTERNER_INIT (2),
                           g_array_new (FALSE, FALSE, sizeof (Process)),
                           g_ptr_array_new_with_free_func (free_track) };

  return g_memdup2 (&self, sizeof self);
}

void
wick_trace_tracks_free (WickTraceTracks *self)
{
  g_hash_table_unref (self->texts);
  wick_interner_clear (&self->process_keys);
  wick_interner_clear (&self->track_keys);
  g_array_unref (self->processes);
  g_ptr_array_unref (self->tracks);
  g_free (self);
}

/* An id that is text is also the first name of its thread or process. */
static const char *
get_id_text (const WickJson *id)
{
  gint64 number;

  return wick_json_to_scaled (id, 0, &number) ? NULL : wick_json_to_string (id);
}

/* Texts get keys above those of all numbers. */
static guint64
get_id_key (WickTraceTracks *self, const WickJson *id)
{
  const char *text = wick_json_to_string (id) != NULL ? get_id_text (id) : NULL;
  gpointer number;

  if (text == NULL)
    return wick_json_to_key (id);
  if (!g_hash_table_lookup_extended (self->texts, text, NULL, &number))
    {
      number = GUINT_TO_POINTER (g_hash_table_size (self->texts));
      g_hash_table_insert (self->texts, (gpointer) text, number);
    }
  return WICK_MAX_NS + GPOINTER_TO_UINT (number);
}

static guint32
find_process (WickTraceTracks *self, const WickJson *pid, guint64 key)
{
  guint32 index = wick_interner_add (&self->process_keys, &key);

  if (index == self->processes->len)
    g_array_append_vals (self->processes,
                         &(Process){ WICK_NONE, wick_json_to_id (pid), get_id_text (pid) }, 1);
  return index;
}

WickTraceTrack *
wick_trace_tracks_find (WickTraceTracks *self, const WickJson *pid, const WickJson *tid)
{
  const guint64 key[] = { get_id_key (self, pid), get_id_key (self, tid) };
  guint32 index = wick_interner_add (&self->track_keys, key);

  if (index == self->tracks->len)
    {
      WickTraceTrack track = { .process = find_process (self, pid, key[0]),
                               .thread = WICK_NONE,
                               .tid = wick_json_to_id (tid),
                               .name = get_id_text (tid) };

      g_ptr_array_add (self->tracks, g_memdup2 (&track, sizeof track));
    }
  if (index == WICK_MAX_THREADS)
    {
      g_autofree char *limit = wick_format_count (WICK_MAX_THREADS);

      wick_json_fail (self->reader, WICK_ERROR_LIMIT,
                      _ ("The profile is past the limit of %s threads, modules or counters."),
                      limit);
    }
  return self->tracks->pdata[index];
}

WickTraceTrack *
wick_trace_tracks_find_for_event (WickTraceTracks *self, const WickJson *event)
{
  return wick_trace_tracks_find (self, wick_json_get (event, "pid"), wick_json_get (event, "tid"));
}

GPtrArray *
wick_trace_tracks_get_all (WickTraceTracks *self)
{
  return self->tracks;
}

static Process *
get_process (WickTraceTracks *self, const WickTraceTrack *track)
{
  return &g_array_index (self->processes, Process, track->process);
}

void
wick_trace_tracks_read_name (WickTraceTracks *self, const WickJson *event)
{
  const char *kind = wick_json_get_string (event, "name");
  const char *name = wick_json_get_string (wick_json_get (event, "args"), "name");

  if (name != NULL && g_strcmp0 (kind, "thread_name") == 0)
    wick_trace_tracks_find_for_event (self, event)->name = name;
  else if (name != NULL && g_strcmp0 (kind, "process_name") == 0)
    get_process (self, wick_trace_tracks_find_for_event (self, event))->name = name;
}

guint32
wick_trace_tracks_get_process (WickTraceTracks *self, WickTraceTrack *track)
{
  Process *process = get_process (self, track);

  if (process->index == WICK_NONE)
    process->index = wick_profile_builder_add_process (
        self->reader->builder,
        &(WickProcess){
            .pid = process->pid, .name = process->name, .start_ns = G_MININT64, .ended = TRUE });
  return process->index;
}

guint32
wick_trace_tracks_get_thread (WickTraceTracks *self, WickTraceTrack *track)
{
  if (track->thread == WICK_NONE)
    track->thread = wick_profile_builder_add_thread (
        self->reader->builder,
        &(WickThread){ .process = wick_trace_tracks_get_process (self, track),
                       .tid = track->tid,
                       .name = track->name,
                       .start_ns = G_MININT64 });
  return track->thread;
}
