/* Adds samples to a builder.
 *
 * There can be millions of samples, but few combinations of thread, state and amounts. Each
 * combination is stored once, as a kind, and a sample holds only its time, its stack and its kind.
 * A thread's next sample is usually of the same kind as its last, so that one is tried first. */
#include "core/profile/builder-limits.h"
#include "core/profile/builder.h"

/* A wait, a state and two flags share 32 bits of a kind's key. */
G_STATIC_ASSERT (WICK_MAX_WAITS <= 1 << 27 && WICK_N_SAMPLE_STATES <= 8);
/* So do a thread and what is known of a block. */
G_STATIC_ASSERT (WICK_MAX_THREADS <= 1 << 24);

static gboolean
grow_samples (WickProfileBuilder *builder)
{
  gsize capacity = MIN (MAX (1024, builder->sample_capacity / 2 * 3), WICK_MAX_SAMPLES);

  if (!wick_builder_has_room (builder, builder->sample_capacity, WICK_MAX_SAMPLES,
                              N_ ("The profile is past the limit of %s samples."))
      || !wick_builder_resize (builder, &builder->rows->sample_time_ns, capacity * sizeof (gint64))
      || !wick_builder_resize (builder, &builder->rows->sample_stack, capacity * sizeof (guint32))
      || !wick_builder_resize (builder, &builder->rows->sample_kind, capacity * sizeof (guint32))
      || (builder->rows->sample_allocation != NULL
          && !wick_builder_resize (builder, &builder->rows->sample_allocation,
                                   capacity * sizeof (WickAllocation))))
    return FALSE;
  builder->sample_capacity = capacity;
  return TRUE;
}

static G_GNUC_NO_INLINE guint32
intern_sample_kind (WickProfileBuilder *builder, const WickSample *sample, guint64 first_word,
                    const WickAmount *amounts)
{
  WickSampleKind row = { .thread = sample->thread,
                         .wait = sample->wait,
                         .off_cpu = sample->off_cpu != FALSE,
                         .state = sample->state,
                         .is_span = sample->is_span != FALSE,
                         .is_allocation = sample->allocation.lifetime_ns != 0,
                         .block_measures = sample->block_measures };
  guint64 key[1 + 2 * WICK_MAX_MEASURES];
  guint32 kind;

  key[0] = first_word;
  memcpy (key + 1, amounts, builder->n_amounts * sizeof *amounts);
  kind = wick_interner_add (&builder->sample_kinds, key);
  if (kind == builder->rows->sample_kinds->len)
    g_array_append_val (builder->rows->sample_kinds, row);
  return kind;
}

static inline guint32
find_sample_kind (WickProfileBuilder *builder, const WickSample *sample, const WickAmount *amounts,
                  guint32 n_amounts)
{
  guint32 block = sample->block_measures << 1 | (sample->allocation.lifetime_ns != 0);
  guint64 first_word =
      wick_pack (block << 24 | sample->thread, sample->wait << 5 | sample->state << 2
                                                   | (sample->is_span != FALSE) << 1
                                                   | (sample->off_cpu != FALSE));
  guint32 *recent = &builder->recent_kinds[sample->thread % WICK_RECENT_KINDS];
  const guint64 *known =
      builder->sample_kinds.n_keys > 0 ? wick_interner_get (&builder->sample_kinds, *recent) : NULL;

  if (known == NULL || known[0] != first_word
      || memcmp (known + 1, amounts, n_amounts * sizeof *amounts) != 0)
    *recent = intern_sample_kind (builder, sample, first_word, amounts);
  return *recent;
}

static G_GNUC_NO_INLINE gboolean
fail_past_total (WickProfileBuilder *builder, guint32 measure)
{
  GArray *measures = builder->rows->measures;

  if (measures->len == 0 || g_array_index (measures, WickMeasure, measure).unit == WICK_UNIT_NS)
    return wick_builder_require (
        builder, FALSE, N_ ("The samples add up to more than the limit of %s years."), 146);
  return wick_builder_require (builder, FALSE,
                               N_ ("The samples add up to more than Wick can count."), 0);
}

/* FALSE if all the amounts are empty, or if a total would pass the limit. */
static inline gboolean
add_to_totals (WickProfileBuilder *builder, const WickAmount *amounts, guint32 n_amounts)
{
  guint64 any_weight = 0;

  for (guint32 i = 0; i < n_amounts; i++)
    {
      WickAmount *total = &builder->totals[i];

      if (amounts[i].weight == 0)
        continue;
      if (G_UNLIKELY (amounts[i].weight > WICK_MAX_NS - total->weight
                      || amounts[i].n_taken > WICK_MAX_NS - total->n_taken))
        return fail_past_total (builder, i);
      wick_amount_add (total, amounts[i]);
      any_weight |= amounts[i].weight;
    }
  return any_weight != 0;
}

/* Most profiles have no blocks, so the column is made when the first one comes. */
static G_GNUC_NO_INLINE void
set_allocation (WickProfileBuilder *builder, guint32 row, WickAllocation allocation)
{
  if (builder->rows->sample_allocation == NULL)
    builder->rows->sample_allocation = wick_column_new0 (WickAllocation, builder->sample_capacity);
  builder->rows->sample_allocation[row] = allocation;
}

/* Always inlined, so that the loops vanish for the usual single amount. */
G_ALWAYS_INLINE static inline void
add_sample (WickProfileBuilder *builder, const WickSample *sample, const WickAmount *amounts,
            guint32 n_amounts)
{
  guint32 row = builder->profile->n_samples;
  gboolean is_allocation = sample->allocation.lifetime_ns != 0;

  /* A block that counts in no measure can still be alive at the end of a range. */
  if ((!add_to_totals (builder, amounts, n_amounts) && !is_allocation)
      || !wick_builder_cover_time (builder, sample->time_ns)
      || (row == builder->sample_capacity && !grow_samples (builder)))
    return;

  builder->has_sample_without_stack |= sample->stack == WICK_NONE;
  builder->rows->sample_time_ns[row] = sample->time_ns;
  builder->rows->sample_stack[row] = sample->stack;
  builder->rows->sample_kind[row] = find_sample_kind (builder, sample, amounts, n_amounts);
  if (G_UNLIKELY (is_allocation || builder->rows->sample_allocation != NULL))
    set_allocation (builder, row, sample->allocation);
  builder->profile->n_samples++;
}

void
wick_profile_builder_add_sample (WickProfileBuilder *builder, const WickSample *sample)
{
  g_return_if_fail (builder->n_amounts == 1);

  add_sample (builder, sample, &sample->amount, 1);
}

void
wick_profile_builder_add_measured_sample (WickProfileBuilder *builder, const WickSample *sample,
                                          const WickAmount *amounts)
{
  add_sample (builder, sample, amounts, builder->n_amounts);
}

void
wick_profile_builder_change_stacks_of_blocks (WickProfileBuilder *builder,
                                              guint32 (*change) (guint32, gpointer), gpointer data)
{
  WickProfileStorage *rows = builder->rows;

  for (guint32 i = 0; i < builder->profile->n_samples && rows->sample_allocation != NULL; i++)
    if (rows->sample_allocation[i].lifetime_ns != 0 && rows->sample_stack[i] != WICK_NONE)
      rows->sample_stack[i] = change (rows->sample_stack[i], data);
}

void
wick_profile_builder_change_stacks (WickProfileBuilder *builder,
                                    guint32 (*change) (guint32, gint64, gpointer), gpointer data)
{
  WickProfileStorage *rows = builder->rows;

  for (guint32 i = 0; i < builder->profile->n_samples && builder->error == NULL; i++)
    if (rows->sample_stack[i] != WICK_NONE)
      {
        rows->sample_stack[i] = change (rows->sample_stack[i], rows->sample_time_ns[i], data);
        builder->has_sample_without_stack |= rows->sample_stack[i] == WICK_NONE;
      }
  for (guint i = 0; i < rows->markers->len && builder->error == NULL; i++)
    {
      WickMarker *marker = &g_array_index (rows->markers, WickMarker, i);

      if (marker->stack != WICK_NONE)
        marker->stack = change (marker->stack, marker->start_ns, data);
    }
}
