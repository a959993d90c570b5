/* Gives the stacks their final numbers, and the samples their stacks and tips. */
#include "core/profile/builder-state.h"
#include "core/util/parallel.h"

/* A bit for each stack and a count for each word stay in the cache, unlike an index for each. */
typedef struct
{
  WickProfileStorage *rows;
  guint32 first, end; /* samples */
  const guint32 *final_stack;
  guint32 no_stack;
  guint32 *sampled;
  const guint32 *tips_before;
} Half;

/* The place of each stack in a depth-first walk. */
static guint32 *
number_depth_first (const guint32 *parent, guint32 n_stacks)
{
  guint32 *place = wick_column_new0 (guint32, n_stacks);
  g_autofree guint32 *size = wick_column_new0 (guint32, n_stacks);
  guint32 end = 0;

  /* Backwards, each learns the size of its subtree, and how much of its parent's it ends. */
  for (guint32 stack = n_stacks; stack-- > 0;)
    {
      guint32 *siblings = parent[stack] != WICK_NONE ? &size[parent[stack]] : &end;

      *siblings += ++size[stack];
      place[stack] = *siblings;
    }
  for (guint32 stack = 0; stack < n_stacks; stack++)
    place[stack] = (parent[stack] != WICK_NONE ? place[parent[stack]] + size[parent[stack]] : end)
                   - place[stack];
  return place;
}

/* Depth first, the passes over stacks read memory nearly in order. */
void
wick_number_stacks (WickProfileBuilder *builder)
{
  WickProfileStorage *rows = builder->rows;
  guint32 n_stacks = builder->profile->n_stacks;
  guint32 *place = number_depth_first (rows->stack_parent, n_stacks);
  guint32 *parent = wick_column_new (guint32, n_stacks);
  guint32 *frame = rows->stack_parent, *function = rows->stack_frame;

  /* Each column that has been read holds the next one. */
  for (guint32 stack = 0; stack < n_stacks; stack++)
    parent[place[stack]] =
        rows->stack_parent[stack] != WICK_NONE ? place[rows->stack_parent[stack]] : WICK_NONE;
  for (guint32 stack = 0; stack < n_stacks; stack++)
    frame[place[stack]] = rows->stack_frame[stack];
  for (guint32 stack = 0; stack < n_stacks; stack++)
    function[stack] = g_array_index (rows->frames, WickFrame, frame[stack]).function;

  rows->stack_parent = parent;
  rows->stack_frame = frame;
  rows->stack_function = function;

  builder->profile->not_mine_stack = place[builder->profile->not_mine_stack];
  if (builder->no_stack != WICK_NONE)
    builder->no_stack = place[builder->no_stack];
  if (builder->stack_map == NULL)
    builder->stack_map = g_steal_pointer (&place);
  else
    for (guint32 i = 0; i < builder->stack_map_length; i++)
      builder->stack_map[i] = place[builder->stack_map[i]];
  g_free (place);
}

static void
map_samples (gpointer data)
{
  Half half = *(Half *) data;
  guint32 *stacks = half.rows->sample_stack;

  for (guint32 i = half.first; i < half.end; i++)
    {
      guint32 stack = stacks[i] != WICK_NONE ? half.final_stack[stacks[i]] : half.no_stack;

      __builtin_prefetch (half.final_stack
                          + (gint32) stacks[MIN (i + WICK_PREFETCH_ROWS, half.end - 1)]);
      stacks[i] = stack;
      half.sampled[stack / 32] |= 1u << stack % 32;
    }
}

static void
give_tips (gpointer data)
{
  Half half = *(Half *) data;
  const guint32 *stacks = half.rows->sample_stack;
  guint32 *tips = half.rows->sample_tip;

  for (guint32 i = half.first; i < half.end; i++)
    tips[i] = half.tips_before[stacks[i] / 32]
              + __builtin_popcount (half.sampled[stacks[i] / 32] & ((1u << stacks[i] % 32) - 1));
}

void
wick_assign_stacks (WickProfileBuilder *builder)
{
  WickProfile *profile = builder->profile;
  WickProfileStorage *rows = builder->rows;
  guint32 n_words = profile->n_stacks / 32 + 1, n_samples = profile->n_samples;
  g_autofree guint32 *sampled = wick_column_new0 (guint32, 2 * n_words);
  g_autofree guint32 *tips_before = wick_column_new (guint32, n_words);
  Half early = {
    rows, 0, n_samples / 2, builder->stack_map, builder->no_stack, sampled, tips_before
  };
  Half late = early;

  late.first = early.end;
  late.end = n_samples;
  late.sampled += n_words;
  wick_run_both (n_samples, map_samples, &early, map_samples, &late);
  for (guint32 word = 0; word < n_words; word++)
    {
      sampled[word] |= late.sampled[word];
      tips_before[word] = profile->n_tips;
      profile->n_tips += __builtin_popcount (sampled[word]);
    }

  rows->tip_stack = wick_column_new (guint32, profile->n_tips);
  for (guint32 word = 0, tip = 0; word < n_words; word++)
    for (guint32 bits = sampled[word]; bits != 0; bits &= bits - 1)
      rows->tip_stack[tip++] = word * 32 + __builtin_ctz (bits);
  rows->sample_tip = wick_column_new (guint32, n_samples);
  late.sampled = sampled;
  wick_run_both (n_samples, give_tips, &early, give_tips, &late);

  for (guint i = 0; i < rows->markers->len; i++)
    {
      WickMarker *marker = &g_array_index (rows->markers, WickMarker, i);

      if (marker->stack != WICK_NONE)
        marker->stack = builder->stack_map[marker->stack];
    }
}
