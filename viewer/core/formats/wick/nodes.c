#include "core/formats/wick/nodes.h"

#include "core/util/columns.h"

/* A label goes after the frames that the code which pushed it shares with the code that runs now:
 *
 *   runs now    step ─ collide (inlined) ─ dot (inlined)
 *   pushed in   step ─ collide (inlined)
 *   stack       step ─ collide ─ LABEL ─ dot
 */
typedef struct
{
  guint32 address; /* of the code frame that the node belongs to, or WICK_NONE */
  guint32 n_above; /* how many frames of its chain come before the last label; at least 1 */
} LabelPosition;

typedef struct
{
  GArray *nodes, *frames;
  WickChains *chains;
  WickProfileBuilder *builder;
  gboolean has_python;
} Deferred;

static guint32
insert_label (const WickChains *chains, WickProfileBuilder *builder, guint32 stack,
              LabelPosition *position, const WickNodeFrame *label)
{
  guint32 n_frames;

  if (position->address == WICK_NONE)
    return wick_profile_builder_add_stack (builder, stack, label->frame);

  n_frames = wick_chains_get_length (chains, position->address);
  position->n_above =
      MAX (position->n_above, wick_chains_count_shared (chains, position->address, label->address));
  for (guint32 i = position->n_above; i < n_frames; i++)
    stack = wick_profile_builder_get_stack_parent (builder, stack);
  stack = wick_profile_builder_add_stack (builder, stack, label->frame);
  return wick_chains_push (chains, stack, position->address, position->n_above);
}

static gboolean
is_evaluator (const GArray *nodes, const GArray *frames, guint32 node)
{
  guint32 parent = g_array_index (nodes, WickNode, node).parent;

  return parent != WICK_NONE
         && g_array_index (frames, WickNodeFrame, g_array_index (nodes, WickNode, parent).frame)
                .is_python;
}

/* Only label nodes store their position, so that a profile without labels never touches the memory
 * of `label_positions`. */
static LabelPosition
get_label_position (const GArray *nodes, const GArray *frames, const LabelPosition *label_positions,
                    guint32 node)
{
  const WickNodeFrame *frame;

  if (node == WICK_NONE)
    return (LabelPosition){ WICK_NONE, 1 };
  frame = &g_array_index (frames, WickNodeFrame, g_array_index (nodes, WickNode, node).frame);
  if (frame->is_label)
    return label_positions[node];
  return (LabelPosition){ frame->is_code && !is_evaluator (nodes, frames, node) ? frame->address
                                                                                : WICK_NONE,
                          1 };
}

static guint32 *
expand_nodes (gpointer data, guint32 *n_nodes)
{
  const Deferred *deferred = data;
  const GArray *nodes = deferred->nodes, *frames = deferred->frames;
  const WickChains *chains = deferred->chains;
  WickProfileBuilder *builder = deferred->builder;
  const WickNode *rows = (const WickNode *) nodes->data;
  guint32 *stacks = wick_column_new (guint32, nodes->len);
  g_autofree LabelPosition *label_positions = wick_column_new (LabelPosition, nodes->len);

  for (guint i = 0; i < nodes->len; i++)
    {
      const WickNodeFrame *frame = &g_array_index (frames, WickNodeFrame, rows[i].frame);
      guint32 above = rows[i].parent != WICK_NONE ? stacks[rows[i].parent] : WICK_NONE;
      const WickNode *ahead = &rows[MIN (i + WICK_PREFETCH_ROWS, nodes->len - 1)];

      __builtin_prefetch (&stacks[MIN (ahead->parent, i)]);
      __builtin_prefetch (&g_array_index (frames, WickNodeFrame, ahead->frame));
      ahead = &rows[MIN (i + WICK_PREFETCH_ROWS / 2, nodes->len - 1)];
      __builtin_prefetch (
          &chains->chains[g_array_index (frames, WickNodeFrame, ahead->frame).address]);
      if ((frame->is_code && deferred->has_python && is_evaluator (nodes, frames, i))
          || (frame->is_hidden && above != WICK_NONE))
        stacks[i] = above;
      else if (frame->is_code)
        stacks[i] = wick_chains_push (chains, above, frame->address, 0);
      else if (!frame->is_label)
        stacks[i] = wick_profile_builder_add_stack (builder, above, frame->frame);
      else
        {
          label_positions[i] = get_label_position (nodes, frames, label_positions, rows[i].parent);
          stacks[i] = insert_label (chains, builder, above, &label_positions[i], frame);
        }
    }
  *n_nodes = nodes->len;
  return stacks;
}

static void
free_deferred (gpointer data)
{
  Deferred *deferred = data;

  g_array_unref (deferred->nodes);
  g_array_unref (deferred->frames);
  wick_chains_unref (deferred->chains);
  g_free (deferred);
}

void
wick_defer_nodes (GArray *nodes, GArray *frames, const WickAddresses *addresses,
                  WickProfileBuilder *builder)
{
  Deferred deferred = { g_array_ref (nodes), g_array_ref (frames),
                        g_rc_box_acquire (wick_addresses_get_chains (addresses)), builder, FALSE };

  for (guint i = 0; i < frames->len; i++)
    deferred.has_python |= g_array_index (frames, WickNodeFrame, i).is_python;
  wick_profile_builder_defer_stacks (builder, expand_nodes, g_memdup2 (&deferred, sizeof deferred),
                                     free_deferred);
}
