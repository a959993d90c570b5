#include "render/tracks.h"

#include "core/util/columns.h"

#define QUIET_SHARE 0.01
#define MIN_QUIET_THREADS 2 /* folding fewer would save no room */

static const double heights[] = {
  [WICK_TRACK_PROCESS] = 1.1,
  [WICK_TRACK_THREAD] = 1.5,
  [WICK_TRACK_COUNTER] = 1.3,
  [WICK_TRACK_QUIET] = 1.1,
};
#define MARKED_THREAD_HEIGHT 2.6
#define HEAP_HEIGHT 2.0 /* also of the resident memory beside it */
/* A thread is never quiet if it has a loop turn this long, or such a wait for a lock or a file. */
#define NOTABLE_NS 17000000

typedef struct
{
  const WickProfile *profile;
  guint64 *process_weights;
} Order;

/* Waits do not count, so that the threads that compute come first, unless the measure holds nothing
 * else. */
static guint64
get_weight (const WickProfile *profile, const WickThread *thread)
{
  return profile->off_cpu_ns == profile->total.weight ? thread->total.weight
                                                      : wick_thread_get_running_weight (thread);
}

static int
compare_threads (gconstpointer a, gconstpointer b, gpointer data)
{
  const Order *order = data;
  const WickThread *left = &order->profile->threads[*(const guint32 *) a];
  const WickThread *right = &order->profile->threads[*(const guint32 *) b];
  guint64 left_weight = get_weight (order->profile, left),
          right_weight = get_weight (order->profile, right);

  if (left->process != right->process)
    {
      left_weight = order->process_weights[left->process];
      right_weight = order->process_weights[right->process];
      if (left_weight == right_weight)
        return left->process < right->process ? -1 : 1;
    }
  return WICK_COMPARE (right_weight, left_weight);
}

double
wick_tracks_get_height (GArray *tracks)
{
  const WickTrack *last =
      tracks->len > 0 ? &g_array_index (tracks, WickTrack, tracks->len - 1) : NULL;

  return last != NULL ? last->top + last->height : 0;
}

static void
add_track (GArray *tracks, WickTrackKind kind, guint32 index, gboolean has_markers)
{
  WickTrack track = { kind, index, wick_tracks_get_height (tracks),
                      .height = has_markers ? MARKED_THREAD_HEIGHT : heights[kind] };

  g_array_append_val (tracks, track);
}

guint8 *
wick_classify_thread_markers (const WickProfile *profile)
{
  guint32 turn = wick_profile_find_marker_name (profile, WICK_LOOP_TURN_NAME);
  guint8 *classes = g_new0 (guint8, profile->n_threads);

  for (guint32 i = 0; i < profile->n_markers; i++)
    {
      const WickMarker *marker = &profile->markers[i];

      if (marker->name != turn || marker->end_ns - marker->start_ns >= NOTABLE_NS)
        classes[marker->thread] = WICK_THREAD_HAS_NOTABLE_MARKERS;
      else if (classes[marker->thread] == WICK_THREAD_HAS_NO_MARKERS)
        classes[marker->thread] = WICK_THREAD_HAS_QUICK_TURNS;
    }
  return classes;
}

typedef struct
{
  guint32 heap, resident; /* counters, or WICK_NONE */
} MemoryCounters;

/* Returns those of each process. Among several processes, a brief one has only the resident memory
 * from its start, which says nothing and is left out. */
static MemoryCounters *
find_memory_counters (const WickProfile *profile)
{
  MemoryCounters *counters = (MemoryCounters *) wick_column_new_unset (2 * profile->n_processes);

  for (guint32 i = 0; i < profile->n_counters; i++)
    if (wick_counter_is_heap_memory (&profile->counters[i]))
      counters[profile->counters[i].process].heap = i;
    else if (wick_counter_is_resident_memory (&profile->counters[i])
             && (profile->counters[i].n_points > 1 || profile->n_processes == 1))
      counters[profile->counters[i].process].resident = i;
  return counters;
}

/* The heap and the resident memory have one scale, so that the eye can compare them. */
static void
add_memory_tracks (GArray *tracks, const WickProfile *profile, const MemoryCounters *all,
                   guint32 process)
{
  MemoryCounters own =
      process != WICK_NONE ? all[process] : (MemoryCounters){ WICK_NONE, WICK_NONE };
  const guint32 counters[] = { own.heap, own.resident };
  guint first = tracks->len;
  double max_value = 0;

  for (guint i = 0; i < G_N_ELEMENTS (counters); i++)
    if (counters[i] != WICK_NONE)
      {
        add_track (tracks, WICK_TRACK_COUNTER, counters[i], FALSE);
        if (own.heap != WICK_NONE)
          g_array_index (tracks, WickTrack, tracks->len - 1).height = HEAP_HEIGHT;
        max_value = MAX (max_value, profile->counters[counters[i]].max);
      }
  for (guint i = first; i < tracks->len; i++)
    g_array_index (tracks, WickTrack, i).max_value = max_value;
}

/* Returns a flag for each thread that is shown however little it ran. */
static guint8 *
find_notable_threads (const WickProfile *profile, const guint8 *thread_markers)
{
  guint8 *is_notable = wick_column_new (guint8, profile->n_threads);

  for (guint32 i = 0; i < profile->n_threads; i++)
    is_notable[i] = thread_markers[i] == WICK_THREAD_HAS_NOTABLE_MARKERS;
  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    {
      const WickSampleKind *kind = &profile->sample_kinds[i];
      WickWaitKind wait = profile->waits[kind->wait].kind;

      if (kind->off_cpu && kind->amount.weight >= NOTABLE_NS
          && (wait == WICK_WAITS_FOR_LOCK || wait == WICK_WAITS_FOR_FILE))
        is_notable[kind->thread] = TRUE;
    }
  return is_notable;
}

static gboolean
is_quiet (const WickProfile *profile, const guint8 *is_notable, guint32 thread, double quiet_weight)
{
  return !is_notable[thread]
         && (double) get_weight (profile, &profile->threads[thread]) < quiet_weight;
}

GArray *
wick_list_tracks (const WickProfile *profile, const guint8 *thread_markers, gboolean show_quiet)
{
  GArray *tracks = g_array_new (FALSE, FALSE, sizeof (WickTrack));
  g_autofree guint64 *process_weights = g_new0 (guint64, profile->n_processes);
  g_autofree guint32 *threads = g_new (guint32, profile->n_threads);
  g_autofree MemoryCounters *memory_counters = find_memory_counters (profile);
  g_autofree guint8 *is_notable = find_notable_threads (profile, thread_markers);
  Order order = { profile, process_weights };
  guint32 n_quiet = 0, process = WICK_NONE;
  double quiet_weight = 0;

  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      threads[i] = i;
      process_weights[profile->threads[i].process] += get_weight (profile, &profile->threads[i]);
      quiet_weight = MAX (quiet_weight, get_weight (profile, &profile->threads[i]) * QUIET_SHARE);
    }
  for (guint32 i = 0; i < profile->n_threads; i++)
    n_quiet += is_quiet (profile, is_notable, i, quiet_weight);
  if (show_quiet || n_quiet < MIN_QUIET_THREADS)
    quiet_weight = 0;
  g_qsort_with_data (threads, profile->n_threads, sizeof (guint32), compare_threads, &order);

  for (guint32 i = 0; i < profile->n_threads; i++)
    {
      const WickThread *thread = &profile->threads[threads[i]];
      /* Among processes of one thread each, such as a build's, headings would only repeat names. */
      gboolean headed = profile->n_processes > 1 && profile->n_threads > profile->n_processes;

      if (is_quiet (profile, is_notable, threads[i], quiet_weight))
        continue;
      if (thread->process != process)
        add_memory_tracks (tracks, profile, memory_counters, process);
      if (headed && thread->process != process)
        add_track (tracks, WICK_TRACK_PROCESS, thread->process, FALSE);
      process = thread->process;
      add_track (tracks, WICK_TRACK_THREAD, threads[i],
                 thread_markers[threads[i]] != WICK_THREAD_HAS_NO_MARKERS);
    }
  add_memory_tracks (tracks, profile, memory_counters, process);
  for (guint32 i = 0; i < profile->n_counters; i++)
    if (!wick_counter_is_in_bytes (&profile->counters[i]))
      add_track (tracks, WICK_TRACK_COUNTER, i, FALSE);
  if (n_quiet >= MIN_QUIET_THREADS)
    add_track (tracks, WICK_TRACK_QUIET, n_quiet, FALSE);
  return tracks;
}

guint
wick_tracks_find (GArray *tracks, double y)
{
  guint first = 0, end = tracks->len;

  while (first < end)
    {
      guint middle = first + (end - first) / 2;
      const WickTrack *track = &g_array_index (tracks, WickTrack, middle);

      if (track->top + track->height <= y)
        first = middle + 1;
      else
        end = middle;
    }
  return first;
}
