#include "core/analysis/selection.h"

#include "core/util/columns.h"
#include "core/util/parallel.h"

#define SAMPLES_PER_TIP_TO_SPLIT 3

/* Samples for one thread to add up. They start at a word of `passes`, so that none is shared. */
typedef struct
{
  const WickSelection *selection;
  WickProfile *profile;
  guint32 during;
  guint32 first, end;
  WickAmount *amounts;
} Part;

/* Nonzero for each of `n_rows` that is listed, or for all if the list is NULL or empty. */
static guint8 *
choose_rows (guint32 n_rows, const GArray *listed)
{
  guint8 *chosen = wick_column_new0 (guint8, n_rows);

  if (listed == NULL || listed->len == 0)
    return memset (chosen, TRUE, n_rows);
  for (guint i = 0; i < listed->len; i++)
    chosen[g_array_index (listed, guint32, i)] = TRUE;
  return chosen;
}

guint8 *
wick_choose_threads (const WickProfile *profile, const WickFilter *filter)
{
  guint8 *chosen = choose_rows (profile->n_threads, filter != NULL ? filter->threads : NULL);
  g_autofree guint8 *processes = NULL;

  if (filter == NULL || filter->processes->len == 0)
    return chosen;
  processes = choose_rows (profile->n_processes, filter->processes);
  for (guint32 i = 0; i < profile->n_threads; i++)
    chosen[i] &= processes[profile->threads[i].process];
  return chosen;
}

guint8 *
wick_choose_processes (const WickProfile *profile, const WickFilter *filter)
{
  g_autofree guint8 *threads = NULL;
  guint8 *chosen;

  if (filter->threads->len == 0)
    return choose_rows (profile->n_processes, filter->processes);
  threads = wick_choose_threads (profile, filter);
  chosen = wick_column_new0 (guint8, profile->n_processes);
  for (guint32 i = 0; i < profile->n_threads; i++)
    chosen[profile->threads[i].process] |= threads[i];
  return chosen;
}

/* Sweeps samples and spans together, keeping for each thread the time until which it is open. */
static void
find_passing_samples (const Part *part)
{
  const WickSelection *selection = part->selection;
  WickProfile *profile = part->profile;
  g_autofree gint64 *open_until = wick_column_new0 (gint64, profile->n_threads);
  const guint32 *markers = NULL;
  guint32 n_markers = 0, next = 0;
  gint64 next_start_ns = 0; /* no later than that marker's */

  if (part->during != WICK_NONE)
    markers = wick_profile_get_named_markers (profile, part->during, &n_markers);
  else
    for (guint32 thread = 0; thread < profile->n_threads; thread++)
      open_until[thread] = selection->threads[thread] ? G_MAXINT64 : 0;

  for (guint32 first = part->first; first < part->end; first += 64)
    {
      guint32 n_bits = MIN (64, part->end - first);
      guint64 word = 0;

      for (guint32 bit = 0; bit < n_bits; bit++)
        {
          gint64 time_ns = profile->sample_time_ns[first + bit];
          guint32 thread = profile->sample_kinds[profile->sample_kind[first + bit]].thread;

          for (; next < n_markers && next_start_ns <= time_ns; next++)
            {
              const WickMarker *marker = &profile->markers[markers[next]];

              __builtin_prefetch (&profile->markers[markers[MIN (next + 8, n_markers - 1)]]);
              next_start_ns = marker->start_ns;
              if (next_start_ns > time_ns)
                break;
              if (selection->threads[marker->thread])
                open_until[marker->thread] = MAX (open_until[marker->thread], marker->end_ns);
            }
          word |= (guint64) (time_ns < open_until[thread]) << bit;
        }
      selection->passes[(first - selection->first) / 64] = word;
    }
}

static inline void
add_sample (WickAmount *amounts, const WickProfile *profile, guint32 sample)
{
  wick_amount_add (&amounts[profile->sample_tip[sample]],
                   profile->sample_kinds[profile->sample_kind[sample]].amount);
}

static void
add_samples (gpointer data)
{
  const Part *part = data;
  const WickProfile *profile = part->profile;
  const WickSelection *selection = part->selection;
  guint32 first = part->first, end = part->end;
  WickAmount *amounts = part->amounts;

  if (selection->passes == NULL)
    {
      for (guint32 i = first; i < end; i++)
        {
          __builtin_prefetch (&amounts[profile->sample_tip[MIN (i + WICK_PREFETCH_ROWS, end - 1)]],
                              1);
          add_sample (amounts, profile, i);
        }
      return;
    }
  find_passing_samples (part);
  for (guint32 i = first; i < end; i += 64)
    for (guint64 bits = selection->passes[(i - selection->first) / 64]; bits != 0; bits &= bits - 1)
      add_sample (amounts, profile, i + __builtin_ctzll (bits));
}

/* A second thread needs sums of its own, which pays only with several samples to a tip. */
static void
add_in_halves (Part early)
{
  guint32 n_samples = early.end - early.first, n_tips = early.profile->n_tips;
  g_autofree WickAmount *late_amounts = NULL;
  Part late = early;

  if (n_samples / SAMPLES_PER_TIP_TO_SPLIT < n_tips)
    {
      add_samples (&early);
      return;
    }
  late.first = early.end = early.first + n_samples / 128 * 64;
  late.amounts = late_amounts = wick_column_new0 (WickAmount, n_tips);
  wick_run_both (n_samples, add_samples, &early, add_samples, &late);
  for (guint32 tip = 0; tip < n_tips; tip++)
    wick_amount_add (&early.amounts[tip], late_amounts[tip]);
}

/* Adds the samples from `from` up to `to`, or takes away those from `to` up to `from`. */
static void
move_end (WickAmount *amounts, const WickProfile *profile, guint32 from, guint32 to)
{
  guint64 sign = to > from ? 1 : G_MAXUINT64;

  for (guint32 i = MIN (from, to); i < MAX (from, to); i++)
    {
      WickAmount amount = profile->sample_kinds[profile->sample_kind[i]].amount;

      wick_amount_add (&amounts[profile->sample_tip[i]],
                       (WickAmount){ amount.weight * sign, amount.n_taken * sign });
    }
}

/* What to add to a sum of whole samples for one wait part. It may wrap around, to take away. */
static WickAmount
get_correction (const WickSelection *selection, const WickProfile *profile, guint index)
{
  const WickWaitPart *part = &g_array_index (selection->wait_parts, WickWaitPart, index);
  WickAmount whole = profile->sample_kinds[profile->sample_kind[part->sample]].amount;

  if ((index > 0 && part[-1].sample == part->sample)
      || !wick_selection_has_time_of (selection, part->sample))
    return part->amount;
  return (WickAmount){ part->amount.weight - whole.weight, part->amount.n_taken - whole.n_taken };
}

/* With a `sign` of -1 it puts the whole samples back. */
static void
apply_wait_parts (WickAmount *amounts, const WickProfile *profile, const WickSelection *selection,
                  int sign)
{
  for (guint i = 0; i < selection->wait_parts->len; i++)
    {
      guint32 sample = g_array_index (selection->wait_parts, WickWaitPart, i).sample;
      WickAmount amount = get_correction (selection, profile, i);

      wick_amount_add (&amounts[profile->sample_tip[sample]],
                       (WickAmount){ amount.weight * sign, amount.n_taken * sign });
    }
}

/* A drag moves the range by little, and then only the samples at its ends need a look. */
static gboolean
adjust_range (WickSelection *selection, const WickProfile *profile, const WickSelection *previous)
{
  if (previous == NULL || previous->passes != NULL || selection->passes != NULL
      || ABS ((gint64) selection->first - previous->first)
                 + ABS ((gint64) selection->end - previous->end)
             >= (selection->end - selection->first) / 2)
    return FALSE;
  selection->amounts = memcpy (wick_column_new (WickAmount, profile->n_tips), previous->amounts,
                               profile->n_tips * sizeof (WickAmount));
  apply_wait_parts (selection->amounts, profile, previous, -1);
  move_end (selection->amounts, profile, previous->end, selection->end);
  move_end (selection->amounts, profile, selection->first, previous->first);
  return TRUE;
}

/* The samples of blocks that were freed after the range weigh nothing in `live`, so each gets a
 * part that counts instead. */
static void
add_blocks_freed_later (WickSelection *selection, const WickProfile *profile,
                        const WickFilter *filter)
{
  if (!wick_profile_measures_live_blocks (profile))
    return;
  for (guint32 i = selection->first; i < selection->end; i++)
    {
      WickWaitPart part = { i,
                            profile->sample_time_ns[i],
                            { wick_filter_get_sample_weight (filter, profile, i), 1 } };

      if (part.amount.weight != profile->sample_kinds[profile->sample_kind[i]].amount.weight
          && wick_selection_has_time_of (selection, i))
        g_array_append_val (selection->wait_parts, part);
    }
}

WickSelection *
wick_selection_new (WickProfile *profile, const WickFilter *filter, const WickSelection *previous)
{
  WickSelection *selection = g_atomic_rc_box_new0 (WickSelection);

  selection->threads = wick_choose_threads (profile, filter);
  selection->first = wick_profile_find_sample (profile, filter->from_ns);
  selection->end = wick_profile_find_sample (profile, MAX (filter->from_ns, filter->to_ns));
  if (wick_filter_limits_threads (filter) || filter->during != WICK_NONE)
    selection->passes = wick_column_new0 (guint64, (selection->end - selection->first) / 64 + 1);
  if (!adjust_range (selection, profile, previous))
    {
      selection->amounts = wick_column_new0 (WickAmount, profile->n_tips);
      add_in_halves ((Part){ selection, profile, filter->during, selection->first, selection->end,
                             selection->amounts });
    }
  selection->wait_parts = wick_cut_waits (profile, filter, selection->threads);
  add_blocks_freed_later (selection, profile, filter);
  apply_wait_parts (selection->amounts, profile, selection, 1);
  return selection;
}

WickAmount *
wick_selection_sum_kinds (const WickSelection *selection, const WickProfile *profile,
                          const guint8 *tips)
{
  const WickSelection local = *selection; /* so that the loop need not read it again */
  g_autofree guint32 *uses = wick_column_new0 (guint32, profile->n_sample_kinds);
  WickAmount *sums = wick_column_new (WickAmount, profile->n_sample_kinds);

  for (guint32 i = local.first; i < local.end; i++)
    uses[profile->sample_kind[i]] +=
        (tips[profile->sample_tip[i]] != 0) & wick_selection_has_time_of (&local, i);
  for (guint32 i = 0; i < profile->n_sample_kinds; i++)
    sums[i] = wick_amount_multiply (profile->sample_kinds[i].amount, uses[i]);
  for (guint i = 0; i < selection->wait_parts->len; i++)
    {
      guint32 sample = g_array_index (selection->wait_parts, WickWaitPart, i).sample;

      if (tips[profile->sample_tip[sample]])
        wick_amount_add (&sums[profile->sample_kind[sample]],
                         get_correction (selection, profile, i));
    }
  return sums;
}

static void
clear_selection (gpointer data)
{
  WickSelection *selection = data;

  g_free (selection->threads);
  g_free (selection->passes);
  g_array_unref (selection->wait_parts);
  g_free (selection->amounts);
}

void
wick_selection_unref (WickSelection *selection)
{
  g_atomic_rc_box_release_full (selection, clear_selection);
}
