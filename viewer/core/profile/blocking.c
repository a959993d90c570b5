/* Charges each wait for a lock to what the lock's holder was doing.
 *
 * A wait is cut into slices, about one for each moment at which the collector looked at the lock.
 * The nearest such moment gives a slice its holder. If the holder was blocked then, that stack gets
 * the slice. Otherwise the slice goes to the holder's nearest tick among those that are known to
 * have been taken while it held this lock. A tick outside the lock is never used. */
#include "core/profile/blocking.h"

/* Evidence that is further away in time than this says nothing about a slice. */
#define MAX_DISTANCE_NS (250 * G_GINT64_CONSTANT (1000000))
#define MAX_SLICES 1024
/* How many moments are tried for one at which the holder was not the waiting thread itself. */
#define MAX_TRIED_MOMENTS 16
/* A damaged file could otherwise pair every tick with every lock. */
#define MAX_LOCKS_PER_TICK 16

typedef struct
{
  WickProfileBuilder *builder;
  /* Each is of WickHold. The first two are sorted by lock and time, and the others by lock, thread
   * and time. */
  GArray *contended, *throughout, *blocked, *ticks;
  guint8 *is_moment_used, *is_tick_used;
  guint32 unknown_stack, unsampled_stack;
} Evidence;

static int
compare_locks (const WickHold *a, const WickHold *b)
{
  return a->process != b->process ? WICK_COMPARE (a->process, b->process)
                                  : WICK_COMPARE (a->lock, b->lock);
}

static int
compare_by_time (gconstpointer a_data, gconstpointer b_data)
{
  const WickHold *a = a_data, *b = b_data;
  int order = compare_locks (a, b);

  return order != 0 ? order : WICK_COMPARE (a->start_ns, b->start_ns);
}

static int
compare_by_thread (gconstpointer a_data, gconstpointer b_data)
{
  const WickHold *a = a_data, *b = b_data;

  if (compare_locks (a, b) == 0 && a->thread != b->thread)
    return WICK_COMPARE (a->thread, b->thread);
  return compare_by_time (a, b);
}

/* The number of rows that sort before `key` or equal it. */
static guint
count_up_to (const GArray *rows, const WickHold *key, GCompareFunc compare)
{
  guint low = 0, high = rows->len;

  while (low < high)
    if (compare (&g_array_index (rows, WickHold, low + (high - low) / 2), key) <= 0)
      low += (high - low) / 2 + 1;
    else
      high = low + (high - low) / 2;
  return low;
}

/* The row at `index`, if there is one and it sorts like `key` apart from its time. */
static const WickHold *
get_row (const GArray *rows, guint index, WickHold key, GCompareFunc compare)
{
  const WickHold *row = index < rows->len ? &g_array_index (rows, WickHold, index) : NULL;

  key.start_ns = row != NULL ? row->start_ns : 0;
  return row != NULL && compare (row, &key) == 0 ? row : NULL;
}

static const WickHold *
find_covering (const GArray *rows, const WickHold *key, GCompareFunc compare)
{
  const WickHold *row = get_row (rows, count_up_to (rows, key, compare) - 1, *key, compare);

  return row != NULL && row->end_ns >= key->start_ns ? row : NULL;
}

/* Goes through the rows that sort like `key`, from the nearest in time outwards. */
typedef struct
{
  const GArray *rows;
  GCompareFunc compare;
  WickHold key;
  guint before, after;
} Search;

static Search
begin_search (const GArray *rows, const WickHold *key, GCompareFunc compare)
{
  guint after = count_up_to (rows, key, compare);

  return (Search){ rows, compare, *key, after - 1, after };
}

/* Returns the index of the next row, or WICK_NONE if no other is near enough. */
static guint
continue_search (Search *search)
{
  const WickHold *before = get_row (search->rows, search->before, search->key, search->compare);
  const WickHold *after = get_row (search->rows, search->after, search->key, search->compare);
  gint64 before_ns = before != NULL ? search->key.start_ns - before->start_ns : G_MAXINT64;
  gint64 after_ns = after != NULL ? after->start_ns - search->key.start_ns : G_MAXINT64;

  if (MIN (before_ns, after_ns) > MAX_DISTANCE_NS)
    return WICK_NONE;
  return before_ns <= after_ns ? search->before-- : search->after++;
}

static const WickSampleKind *
get_kind (const WickProfileBuilder *builder, guint32 sample)
{
  return &g_array_index (builder->rows->sample_kinds, WickSampleKind,
                         builder->rows->sample_kind[sample]);
}

/* The ticks of the threads that held some lock, as WickHold of no lock, by thread and time. */
static GArray *
list_ticks_of_holders (const Evidence *evidence)
{
  const WickProfileBuilder *builder = evidence->builder;
  g_autofree guint8 *is_holder = wick_column_new0 (guint8, builder->rows->threads->len);
  GArray *ticks = g_array_new (FALSE, FALSE, sizeof (WickHold));

  for (guint i = 0; i < evidence->throughout->len; i++)
    is_holder[g_array_index (evidence->throughout, WickHold, i).thread] = TRUE;
  for (guint32 i = 0; i < builder->profile->n_samples; i++)
    {
      const WickSampleKind *kind = get_kind (builder, i);
      WickHold tick = { .thread = kind->thread,
                        .stack = builder->rows->sample_stack[i],
                        .start_ns = builder->rows->sample_time_ns[i] };

      if (is_holder[kind->thread]
          && (kind->state == WICK_SAMPLE_STATE_USER || kind->state == WICK_SAMPLE_STATE_KERNEL))
        g_array_append_val (ticks, tick);
    }
  g_array_sort (ticks, compare_by_thread);
  return ticks;
}

static void
find_ticks_in_locks (Evidence *evidence)
{
  g_autoptr (GArray) all = list_ticks_of_holders (evidence);
  gsize limit = MIN ((gsize) all->len * MAX_LOCKS_PER_TICK, WICK_MAX_SAMPLES);

  for (guint i = 0; i < evidence->throughout->len; i++)
    {
      WickHold hold = g_array_index (evidence->throughout, WickHold, i);
      WickHold key = { .thread = hold.thread, .start_ns = hold.start_ns - 1 };
      const WickHold *tick;

      for (guint at = count_up_to (all, &key, compare_by_thread);
           (tick = get_row (all, at, key, compare_by_thread)) != NULL
           && tick->start_ns <= hold.end_ns && evidence->ticks->len < limit;
           at++)
        {
          hold.start_ns = tick->start_ns;
          hold.stack = tick->stack;
          g_array_append_val (evidence->ticks, hold);
        }
    }
  g_array_sort (evidence->ticks, compare_by_thread);
}

/* Several slices can rest on one stack, which must count as one draw in the margin of error. */
static guint64
count_first_use (guint8 *is_used)
{
  guint64 is_first = !*is_used;

  *is_used = TRUE;
  return is_first;
}

/* Sets the thread, the stack and the stacks taken of a slice. `key` has its lock, its middle and
 * the thread that waited. */
static void
charge_slice (Evidence *evidence, const WickHold *key, WickSample *slice)
{
  Search moments = begin_search (evidence->contended, key, compare_by_time), ticks;
  WickHold held = { .thread = key->thread };
  const WickHold *found;
  guint moment = WICK_NONE, tick;

  for (int i = 0; i < MAX_TRIED_MOMENTS && held.thread == key->thread
                  && (moment = continue_search (&moments)) != WICK_NONE;
       i++)
    {
      held = g_array_index (evidence->contended, WickHold, moment);
      if (held.thread == WICK_NONE
          && (found = find_covering (evidence->throughout, &held, compare_by_time)) != NULL)
        held.thread = found->thread;
    }
  slice->thread = key->thread;
  slice->stack = evidence->unknown_stack;
  slice->amount.n_taken =
      moment == WICK_NONE || count_first_use (&evidence->is_moment_used[moment]);
  if (held.thread == WICK_NONE || held.thread == key->thread)
    return;

  slice->thread = held.thread;
  slice->stack = evidence->unsampled_stack;
  if ((found = find_covering (evidence->blocked, &held, compare_by_thread)) != NULL)
    {
      slice->stack = found->stack != WICK_NONE ? found->stack : slice->stack;
      return;
    }
  ticks = begin_search (evidence->ticks, &held, compare_by_thread);
  if ((tick = continue_search (&ticks)) != WICK_NONE)
    {
      slice->stack = g_array_index (evidence->ticks, WickHold, tick).stack;
      slice->amount.n_taken = count_first_use (&evidence->is_tick_used[tick]);
    }
}

static guint
count_moments (const Evidence *evidence, WickHold key, gint64 start_ns, gint64 end_ns)
{
  guint n_earlier;

  key.start_ns = start_ns;
  n_earlier = count_up_to (evidence->contended, &key, compare_by_time);
  key.start_ns = end_ns;
  return count_up_to (evidence->contended, &key, compare_by_time) - n_earlier;
}

static void
charge_wait (Evidence *evidence, guint32 sample)
{
  WickProfileBuilder *builder = evidence->builder;
  guint32 waiter = get_kind (builder, sample)->thread;
  WickWait wait = g_array_index (builder->rows->waits, WickWait, get_kind (builder, sample)->wait);
  /* The key of a kind has its first amount after one word. */
  guint64 weight =
      wick_interner_get (&builder->sample_kinds, builder->rows->sample_kind[sample])[1];
  guint64 period_ns = builder->profile->period_ns, n_periods = weight / period_ns, done = 0;
  gint64 end_ns = builder->rows->sample_time_ns[sample], start_ns = end_ns - (gint64) weight;
  WickHold key = { .process = g_array_index (builder->rows->threads, WickThread, waiter).process,
                   .lock = wait.lock,
                   .thread = waiter };
  guint64 n_slices = count_moments (evidence, key, start_ns, end_ns) + 1;
  WickSample pending = { .off_cpu = TRUE };

  wait.is_blocking = TRUE;
  wait.thread = waiter;
  pending.wait = wick_profile_builder_add_wait (builder, &wait);
  for (n_slices = CLAMP (MIN (n_slices, n_periods), 1, MAX_SLICES); n_slices > 0; n_slices--)
    {
      WickSample slice = pending;
      guint64 left = weight - done;

      slice.amount.weight = n_slices > 1 ? left / period_ns / n_slices * period_ns : left;
      key.start_ns = start_ns + (gint64) (done + slice.amount.weight / 2);
      done += slice.amount.weight;
      slice.time_ns = start_ns + (gint64) done;
      charge_slice (evidence, &key, &slice);
      if (slice.thread == pending.thread && slice.stack == pending.stack)
        wick_amount_add (&slice.amount, pending.amount);
      else
        wick_profile_builder_add_sample (builder, &pending);
      pending = slice;
    }
  wick_profile_builder_add_sample (builder, &pending);
}

static GArray *
sort_holds (const GArray *holds, WickHoldKind kind, GCompareFunc compare)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (WickHold));

  for (guint i = 0; i < holds->len; i++)
    {
      const WickHold *hold = &g_array_index (holds, WickHold, i);

      if (hold->kind == kind && hold->lock != 0
          && (hold->thread != WICK_NONE || kind == WICK_HOLD_CONTENDED))
        g_array_append_vals (rows, hold, 1);
    }
  g_array_sort (rows, compare);
  return rows;
}

void
wick_profile_builder_add_blocking (WickProfileBuilder *builder, const GArray *holds,
                                   guint32 unknown_stack, guint32 unsampled_stack)
{
  g_autoptr (GArray) contended = sort_holds (holds, WICK_HOLD_CONTENDED, compare_by_time);
  g_autoptr (GArray) throughout = sort_holds (holds, WICK_HOLD_THROUGHOUT, compare_by_time);
  g_autoptr (GArray) blocked = sort_holds (holds, WICK_HOLD_BLOCKED, compare_by_thread);
  g_autoptr (GArray) ticks = g_array_new (FALSE, FALSE, sizeof (WickHold));
  g_autofree guint8 *is_moment_used = wick_column_new0 (guint8, contended->len);
  g_autofree guint8 *is_tick_used = NULL;
  Evidence evidence = { builder,        contended, throughout,    blocked,        ticks,
                        is_moment_used, NULL,      unknown_stack, unsampled_stack };
  guint32 n_samples = builder->profile->n_samples;

  if (builder->error != NULL)
    return;
  if (throughout->len > 0)
    find_ticks_in_locks (&evidence);
  is_tick_used = wick_column_new0 (guint8, ticks->len);
  evidence.is_tick_used = is_tick_used;
  for (guint32 i = 0; i < n_samples && builder->error == NULL; i++)
    if (g_array_index (builder->rows->waits, WickWait, get_kind (builder, i)->wait).kind
        == WICK_WAITS_FOR_LOCK)
      charge_wait (&evidence, i);
}
