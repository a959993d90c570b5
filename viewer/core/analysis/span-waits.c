/* Follows the waits inside slow spans to other threads.
 *
 * Each sample of the measure `blocking` names the thread that waited, so those that overlap a span
 * give the holders of its locks and their stacks. For a join, the joined thread's own samples
 * during the wait give its stacks. */
#include "core/analysis/span-waits.h"

#include "core/analysis/lookup.h"
#include "core/util/interner.h"
#include "core/util/text.h"

#include <glib/gi18n.h>

#define MAX_DESCRIBED_THREADS 3
#define MAX_DESCRIBED_FUNCTIONS 3
/* A thread with less than this part of a wait gets no sentence. */
#define MIN_DESCRIBED_SHARE 0.1

/* The time of one stack of one awaited thread. */
typedef struct
{
  guint32 wait;             /* in `waits` */
  const WickThread *thread; /* NULL if unknown */
  guint32 stack;            /* WICK_NONE for the length of a join */
  double ns;
} Part;

typedef struct
{
  WickProfile *profile;
  WickProfile *blocking; /* or NULL */
  const guint32 *tip_leaf;
  WickGroups by_waiter; /* the samples of `blocking` */
  WickInterner targets, part_keys;
  GArray *waits, *parts;
} Sums;

static guint32
get_wait (Sums *sums, WickWaitTarget target)
{
  guint32 index = wick_interner_add (&sums->targets,
                                     (const guint64[]){ target.kind, (guintptr) target.object });

  if (index == sums->waits->len)
    g_array_append_vals (sums->waits, &(WickSpanWait){ .target = target }, 1);
  return index;
}

static void
add_part (Sums *sums, guint32 wait, guint32 thread, guint32 stack, guint64 ns)
{
  guint32 index;

  if (ns == 0)
    return;
  index =
      wick_interner_add (&sums->part_keys, (const guint64[]){ wick_pack (wait, thread), stack });
  if (index == sums->parts->len)
    g_array_append_vals (
        sums->parts,
        &(Part){ wait, thread != WICK_NONE ? &sums->profile->threads[thread] : NULL, stack, 0 }, 1);
  g_array_index (sums->parts, Part, index).ns += (double) ns;
}

static void
add_joined_thread (Sums *sums, guint32 wait, guint32 thread, gint64 from_ns, gint64 to_ns)
{
  WickProfile *profile = sums->profile;
  guint32 n_samples, end = wick_find_thread_samples_end (profile, thread, to_ns);
  const guint32 *samples = wick_profile_get_thread_samples (profile, thread, &n_samples);

  add_part (sums, wait, thread, WICK_NONE, to_ns - from_ns);
  for (guint32 at = wick_find_thread_sample (profile, thread, from_ns); at < end; at++)
    {
      WickSample sample = wick_profile_get_sample (profile, samples[at]);

      add_part (sums, wait, thread, sample.stack,
                wick_sample_get_weight_within (&sample, from_ns, to_ns));
    }
}

/* Adds the holders during one wait of `waiter` for a lock. */
static void
add_holders (Sums *sums, guint32 wait, guint32 waiter, gint64 from_ns, gint64 to_ns)
{
  const WickProfile *blocking = sums->blocking;
  const guint32 *samples = sums->by_waiter.rows;
  guint32 at = sums->by_waiter.start[waiter], end = sums->by_waiter.start[waiter + 1];

  for (guint32 high = end; at < high;)
    if (blocking->sample_time_ns[samples[at + (high - at) / 2]] <= from_ns)
      at += (high - at) / 2 + 1;
    else
      high = at + (high - at) / 2;
  for (; at < end; at++)
    {
      WickSample sample = wick_profile_get_sample (blocking, samples[at]);

      if (sample.time_ns - (gint64) sample.amount.weight >= to_ns)
        break;
      if (blocking->waits[sample.wait].object
          == g_array_index (sums->waits, WickSpanWait, wait).target.object)
        add_part (sums, wait, sample.thread != waiter ? sample.thread : WICK_NONE, sample.stack,
                  wick_sample_get_weight_within (&sample, from_ns, to_ns));
    }
}

static void
add_span (Sums *sums, const WickMarker *span, gboolean is_slow)
{
  WickProfile *profile = sums->profile;
  guint32 n_samples, end = wick_find_thread_samples_end (profile, span->thread, span->end_ns);
  const guint32 *samples = wick_profile_get_thread_samples (profile, span->thread, &n_samples);

  for (guint32 at = wick_find_thread_sample (profile, span->thread, span->start_ns); at < end; at++)
    {
      WickSample sample = wick_profile_get_sample (profile, samples[at]);
      const WickWait *row = &profile->waits[sample.wait];
      guint64 ns = wick_sample_get_weight_within (&sample, span->start_ns, span->end_ns);
      gint64 to_ns = MIN (sample.time_ns, span->end_ns);
      WickSpanWait *sum;
      guint32 wait;

      if (ns == 0 || row->object[0] == '\0'
          || sums->tip_leaf[profile->sample_tip[samples[at]]] == WICK_NONE)
        continue;
      wait = get_wait (sums, (WickWaitTarget){ row->kind, row->object });
      sum = &g_array_index (sums->waits, WickSpanWait, wait);
      *(is_slow ? &sum->slow_ns : &sum->typical_ns) += (double) ns;
      if (is_slow && row->kind == WICK_WAITS_FOR_LOCK && sums->blocking != NULL)
        add_holders (sums, wait, span->thread, to_ns - (gint64) ns, to_ns);
      else if (is_slow && row->kind == WICK_WAITS_FOR_THREAD && row->thread != WICK_NONE)
        add_joined_thread (sums, wait, row->thread, to_ns - (gint64) ns, to_ns);
    }
}

static void
group_by_waiter (Sums *sums)
{
  const WickProfile *blocking = sums->blocking;
  g_autofree guint32 *waiters = wick_column_new (guint32, blocking->n_samples);

  for (guint32 i = 0; i < blocking->n_samples; i++)
    {
      const WickWait *wait =
          &blocking->waits[blocking->sample_kinds[blocking->sample_kind[i]].wait];

      waiters[i] = wait->is_blocking ? wait->thread : WICK_NONE;
    }
  wick_groups_init (&sums->by_waiter, waiters, blocking->n_samples, blocking->n_threads);
}

/* Builds the tree of the parts' functions, and returns the path to its deepest node that has at
 * least half of their time. */
static GPtrArray *
find_main_path (const WickProfile *profile, const Part *parts, guint n_parts)
{
  g_auto (WickInterner) nodes = WICK_INTERNER_INIT (1);
  g_autoptr (GArray) times = g_array_new (FALSE, TRUE, sizeof (double));
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  GPtrArray *functions = g_ptr_array_new ();
  guint32 node = WICK_NONE;
  double total_ns = 0;

  for (const Part *part = parts; part < parts + n_parts; part++)
    {
      guint32 above = WICK_NONE;

      g_array_set_size (path, 0);
      for (guint32 stack = part->stack; stack != WICK_NONE; stack = profile->stack_parent[stack])
        g_array_append_val (path, profile->stack_function[stack]);
      for (guint i = path->len; i-- > 0;)
        {
          above = wick_interner_add (
              &nodes, (const guint64[]){ wick_pack (above, g_array_index (path, guint32, i)) });
          g_array_set_size (times, nodes.n_keys);
          g_array_index (times, double, above) += part->ns;
        }
      total_ns += path->len > 0 ? part->ns : 0;
    }
  /* A node's number is higher than that of its parent. */
  for (guint32 i = 0; i < nodes.n_keys; i++)
    if (*wick_interner_get (&nodes, i) >> 32 == node
        && g_array_index (times, double, i) >= total_ns / 2)
      {
        g_ptr_array_add (functions,
                         (gpointer) &profile->functions[(guint32) *wick_interner_get (&nodes, i)]);
        node = i;
      }
  return functions;
}

static const char *
get_thread_name (const Part *part)
{
  return part->thread != NULL ? part->thread->name : NULL;
}

static int
compare_parts (gconstpointer a_data, gconstpointer b_data)
{
  const Part *a = a_data, *b = b_data;

  return a->wait != b->wait ? WICK_COMPARE (a->wait, b->wait)
                            : g_strcmp0 (get_thread_name (a), get_thread_name (b));
}

static void
add_awaited_threads (Sums *sums, guint n_slow)
{
  g_array_sort (sums->parts, compare_parts);
  for (guint first = 0, end; first < sums->parts->len; first = end)
    {
      const Part *parts = &g_array_index (sums->parts, Part, 0);
      WickSpanWait *wait = &g_array_index (sums->waits, WickSpanWait, parts[first].wait);
      WickAwaitedThread awaited = { .name = get_thread_name (&parts[first]) };
      gboolean is_one_thread = awaited.name != NULL;

      for (end = first; end < sums->parts->len && compare_parts (&parts[first], &parts[end]) == 0;
           end++)
        {
          is_one_thread &= parts[end].thread == parts[first].thread;
          if (wait->target.kind == WICK_WAITS_FOR_LOCK || parts[end].stack == WICK_NONE)
            awaited.slow_ns += parts[end].ns / n_slow;
        }
      awaited.tid = is_one_thread ? parts[first].thread->tid : 0;
      awaited.functions =
          find_main_path (sums->profile, parts + first, awaited.name != NULL ? end - first : 0);
      g_array_append_val (wait->threads, awaited);
    }
}

static void
clear_awaited_thread (gpointer awaited)
{
  g_ptr_array_unref (((WickAwaitedThread *) awaited)->functions);
}

static void
clear_span_wait (gpointer wait)
{
  g_array_unref (((WickSpanWait *) wait)->threads);
}

static int
compare_awaited_threads (gconstpointer a, gconstpointer b)
{
  return WICK_COMPARE (((const WickAwaitedThread *) b)->slow_ns,
                       ((const WickAwaitedThread *) a)->slow_ns);
}

static int
compare_span_waits (gconstpointer a_data, gconstpointer b_data)
{
  const WickSpanWait *a = a_data, *b = b_data;

  return WICK_COMPARE (b->slow_ns - b->typical_ns, a->slow_ns - a->typical_ns);
}

GArray *
wick_list_span_waits (WickAnalysis *analysis, const GPtrArray *typical, guint n_typical,
                      const GPtrArray *slow, guint n_slow, double min_extra_ns)
{
  WickProfile *profile = wick_analysis_get_profile (analysis);
  guint32 measure = wick_profile_find_measure (profile, WICK_MEASURE_BLOCKING);
  g_autoptr (WickProfile) blocking =
      measure != WICK_NONE ? wick_profile_with_measure (profile, measure) : NULL;
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (Part));
  GArray *waits = g_array_new (FALSE, FALSE, sizeof (WickSpanWait));
  Sums sums = { .profile = profile,
                .blocking = blocking,
                .tip_leaf = wick_analysis_get_stacks (analysis).tip_leaf,
                .targets = WICK_INTERNER_INIT (2),
                .part_keys = WICK_INTERNER_INIT (2),
                .waits = waits,
                .parts = parts };

  if (profile->n_waits == 1)
    return waits;
  if (blocking != NULL)
    group_by_waiter (&sums);
  for (guint i = 0; i < typical->len; i++)
    add_span (&sums, typical->pdata[i], FALSE);
  for (guint i = 0; i < slow->len; i++)
    add_span (&sums, slow->pdata[i], TRUE);
  for (guint i = 0; i < waits->len; i++)
    {
      WickSpanWait *wait = &g_array_index (waits, WickSpanWait, i);

      wait->typical_ns /= n_typical;
      wait->slow_ns /= n_slow;
      wait->threads = g_array_new (FALSE, FALSE, sizeof (WickAwaitedThread));
      g_array_set_clear_func (wait->threads, clear_awaited_thread);
    }
  add_awaited_threads (&sums, n_slow);
  wick_groups_clear (&sums.by_waiter);
  wick_interner_clear (&sums.targets);
  wick_interner_clear (&sums.part_keys);

  g_array_set_clear_func (waits, clear_span_wait);
  g_array_sort (waits, compare_span_waits);
  for (guint i = 0; i < waits->len; i++)
    {
      const WickSpanWait *wait = &g_array_index (waits, WickSpanWait, i);

      g_array_sort (wait->threads, compare_awaited_threads);
      if (wait->slow_ns - wait->typical_ns <= MAX (min_extra_ns, 0))
        g_array_set_size (waits, i);
    }
  return waits;
}

/* The index after the function that wick_awaited_thread_get_function() returns. */
static guint
count_outer_functions (const WickAwaitedThread *awaited)
{
  for (guint end = awaited->functions->len; end > 0; end--)
    {
      const WickFunction *function = awaited->functions->pdata[end - 1];

      if (function->category == WICK_CATEGORY_OWN && function->kind == WICK_FUNCTION_CODE)
        return end;
    }
  return awaited->functions->len;
}

const WickFunction *
wick_awaited_thread_get_function (const WickAwaitedThread *awaited)
{
  guint end = count_outer_functions (awaited);

  return end > 0 ? awaited->functions->pdata[end - 1] : NULL;
}

/* `audit`, or `checksum ← audit ← worker`: the function, and its callers without system code. */
static char *
describe_functions (const WickAwaitedThread *awaited)
{
  guint end = count_outer_functions (awaited);
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint n = 0; n < MIN (end, MAX_DESCRIBED_FUNCTIONS); n++)
    {
      const WickFunction *innermost = awaited->functions->pdata[end - 1];
      const WickFunction *function = awaited->functions->pdata[end - 1 - n];

      if (innermost->category == WICK_CATEGORY_OWN && function->category == WICK_CATEGORY_SYSTEM)
        break;
      g_string_append_printf (text, "%s%s", n > 0 ? " ← " : "", function->short_name);
    }
  return wick_escape_controls (text->str);
}

static char *
describe_thread (const WickSpanWait *wait, const char *object, const WickAwaitedThread *awaited)
{
  gboolean has_place =
      awaited->functions->len > 0
      && wick_awaited_thread_get_function (awaited)->kind != WICK_FUNCTION_UNSAMPLED;
  g_autofree char *time = wick_format_duration (awaited->slow_ns);
  g_autofree char *place = describe_functions (awaited);
  g_autofree char *plain_name = NULL, *name = NULL;

  if (awaited->name == NULL)
    return g_strdup_printf (_ ("A slow span waited %s for %s, whose holder is unknown."), time,
                            object);
  plain_name = wick_escape_controls (awaited->name);
  name = awaited->tid != 0 ? g_strdup_printf ("%s (%u)", plain_name, awaited->tid)
                           : g_strdup (plain_name);
  if (wait->target.kind == WICK_WAITS_FOR_THREAD && has_place)
    return g_strdup_printf (_ ("A slow span waited %s for thread %s to end, which was in %s."),
                            time, name, place);
  if (wait->target.kind == WICK_WAITS_FOR_THREAD)
    return g_strdup_printf (_ ("A slow span waited %s for thread %s to end."), time, name);
  if (has_place)
    return g_strdup_printf (_ ("A slow span waited %s for %s, held by thread %s, which was in %s."),
                            time, object, name, place);
  return g_strdup_printf (_ ("A slow span waited %s for %s, held by thread %s."), time, object,
                          name);
}

char *
wick_span_wait_describe (const WickSpanWait *wait)
{
  g_autoptr (GPtrArray) lines = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  g_autofree char *object = wick_escape_controls (wait->target.object);
  g_autofree char *time = wick_format_duration (wait->slow_ns);
  double described_ns = 0;

  for (guint i = 0; i < MIN (wait->threads->len, MAX_DESCRIBED_THREADS); i++)
    {
      const WickAwaitedThread *awaited = &g_array_index (wait->threads, WickAwaitedThread, i);

      if (i > 0 && awaited->slow_ns < MIN_DESCRIBED_SHARE * wait->slow_ns)
        break;
      g_ptr_array_add (lines, describe_thread (wait, object, awaited));
      described_ns += awaited->slow_ns;
    }
  if (described_ns < (1 - MIN_DESCRIBED_SHARE) * wait->slow_ns)
    g_ptr_array_insert (lines, 0,
                        /* Translators: the last is a kind of wait, such as “file”. */
                        g_strdup_printf (_ ("A slow span waited %s in all for %s (%s)."), time,
                                         object, wick_wait_kind_get_title (wait->target.kind)));
  return g_strjoinv ("\n", (char **) lines->pdata);
}
