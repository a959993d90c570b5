#include "core/analysis/shape.h"

#include "core/util/parallel.h"

#define INSERTION_SORT_GROUPS 16

/* Stacks of one function that are waiting to become a child of `parent`. */
typedef struct
{
  guint32 rank;
  guint32 first_stack; /* the others follow through `next` */
  guint32 parent;
} Group;

typedef struct
{
  const guint32 *function;
  const guint32 *frame;
  const guint32 *ranks;
  const guint8 *is_inlined; /* for each frame; unlike the frames, it stays in the cache */
  guint32 *first_child;     /* of each stack; replaced by its node once that exists */
  guint32 *next;            /* its sibling, and later the next stack of its group */
  guint32 *group_of;        /* for each function, its entry in `waiting` if that is still current */
  Group *waiting;           /* a stack: the last one is the next node */
  guint32 n_waiting, capacity;
} Merger;

typedef struct
{
  WickShape *shape;
  const guint32 *tip_leaf;
  guint32 n_tips;
  const guint32 *stack_node;
  guint32 *tip_node;
} TipList;

/* Returns the first of the roots. */
static guint32
link_children (Merger *merger, const guint32 *parent, guint32 n_stacks)
{
  guint32 first_root = WICK_NONE;

  for (guint32 stack = n_stacks; stack-- > 0;)
    if (parent[stack] != WICK_GONE)
      {
        guint32 *first =
            parent[stack] != WICK_NONE ? &merger->first_child[parent[stack]] : &first_root;

        merger->next[stack] = *first;
        *first = stack;
      }
  return first_root;
}

/* Files a list of siblings into the groups from `base` on. */
static inline void
group_siblings (Merger *merger, guint32 stack, guint32 parent, guint32 base)
{
  while (stack != WICK_NONE)
    {
      guint32 sibling = merger->next[stack];
      guint32 function = merger->function[stack], rank = merger->ranks[function];
      guint32 index = merger->group_of[function];

      __builtin_prefetch (&merger->first_child[stack]);
      __builtin_prefetch (&merger->frame[stack]);
      if (index < base || index >= merger->n_waiting || merger->waiting[index].rank != rank)
        {
          if (merger->n_waiting == merger->capacity)
            merger->waiting = g_renew (Group, merger->waiting, merger->capacity *= 2);
          index = merger->group_of[function] = merger->n_waiting++;
          merger->waiting[index] = (Group){ rank, WICK_NONE, parent };
        }
      merger->next[stack] = merger->waiting[index].first_stack;
      merger->waiting[index].first_stack = stack;
      stack = sibling;
    }
}

static int
compare_groups (const void *a, const void *b)
{
  return WICK_COMPARE (((const Group *) b)->rank, ((const Group *) a)->rank);
}

/* Last name first, so that the first comes off the stack first. */
static inline void
sort_groups (Group *groups, guint32 n_groups)
{
  if (n_groups > INSERTION_SORT_GROUPS)
    qsort (groups, n_groups, sizeof *groups, compare_groups);
  else
    for (guint32 i = 1; i < n_groups; i++)
      for (guint32 at = i; at > 0 && groups[at - 1].rank < groups[at].rank; at--)
        {
          Group moved = groups[at];

          groups[at] = groups[at - 1];
          groups[at - 1] = moved;
        }
}

/* Most stacks merge with no other and have at most one child, so they need no grouping. Moves a
 * group of one down to the first stack with several children; FALSE if there is none. */
static inline gboolean
add_chain (WickShape *shape, const Merger *merger, Group *group)
{
  guint32 stack = group->first_stack, parent = group->parent, node = shape->n_nodes;

  while (stack != WICK_NONE)
    {
      guint32 child = merger->first_child[stack];

      if (child != WICK_NONE && merger->next[child] != WICK_NONE)
        break;
      shape->function[node] = merger->function[stack];
      shape->parent[node] = parent;
      shape->inlined[node] = merger->is_inlined[merger->frame[stack]];
      parent = merger->first_child[stack] = node++;
      stack = child;
    }
  shape->n_nodes = node;
  group->first_stack = stack;
  group->parent = parent;
  return stack != WICK_NONE;
}

static void
add_nodes (WickShape *shape, Merger *merger)
{
  while (merger->n_waiting > 0)
    {
      Group group = merger->waiting[--merger->n_waiting];
      guint32 node, base = merger->n_waiting;
      gboolean inlined = TRUE;

      if (merger->next[group.first_stack] == WICK_NONE && !add_chain (shape, merger, &group))
        continue;
      node = shape->n_nodes++;
      shape->function[node] = merger->function[group.first_stack];
      shape->parent[node] = group.parent;
      for (guint32 stack = group.first_stack; stack != WICK_NONE; stack = merger->next[stack])
        {
          inlined &= merger->is_inlined[merger->frame[stack]];
          group_siblings (merger, merger->first_child[stack], node, base);
          merger->first_child[stack] = node;
        }
      shape->inlined[node] = inlined;
      sort_groups (merger->waiting + base, merger->n_waiting - base);
    }
}

static void
find_ends (gpointer data)
{
  WickShape *shape = data;
  const guint32 *parent = shape->parent;
  guint32 *end = shape->end = wick_column_new0 (guint32, shape->n_nodes);

  for (guint32 node = shape->n_nodes - 1; node > 0; node--)
    {
      end[node] = MAX (end[node], node + 1);
      end[parent[node]] = MAX (end[parent[node]], end[node]);
    }
  end[0] = shape->n_nodes;
}

static void
list_tips (gpointer data)
{
  TipList list = *(TipList *) data;

  for (guint32 tip = 0; tip < list.n_tips; tip++)
    list.tip_node[tip] =
        list.tip_leaf[tip] != WICK_NONE ? list.stack_node[list.tip_leaf[tip]] : WICK_NONE;
  wick_groups_init (&list.shape->tips, list.tip_node, list.n_tips, list.shape->n_nodes);
}

WickShape *
wick_shape_new (const WickForest *forest, WickProfile *profile)
{
  guint32 n_stacks = profile->n_stacks;
  g_autofree guint32 *first_child = wick_column_new_unset (n_stacks);
  g_autofree guint32 *next = wick_column_new (guint32, n_stacks);
  g_autofree guint32 *group_of = wick_column_new_unset (profile->n_functions);
  g_autofree guint8 *is_inlined = wick_column_new (guint8, profile->n_frames);
  guint32 *tip_node = next; /* which is done with by then */
  WickShape *shape = g_new0 (WickShape, 1);
  Merger merger = {
    .function = profile->stack_function,
    .frame = profile->stack_frame,
    .is_inlined = is_inlined,
    .ranks = wick_profile_get_function_ranks (profile),
    .first_child = first_child,
    .next = next,
    .group_of = group_of,
    .waiting = g_new (Group, 64),
    .capacity = 64,
  };

  for (guint32 i = 0; i < profile->n_frames; i++)
    is_inlined[i] = profile->frames[i].inlined;

  /* Pages past the last node are never touched, and cost nothing. */
  shape->function = wick_column_new (guint32, n_stacks + 1);
  shape->parent = wick_column_new (guint32, n_stacks + 1);
  shape->inlined = wick_column_new (guint8, n_stacks + 1);
  shape->function[0] = shape->parent[0] = WICK_NONE;
  shape->inlined[0] = FALSE;
  shape->n_nodes = 1;

  group_siblings (&merger, link_children (&merger, forest->parent, n_stacks), 0, 0);
  sort_groups (merger.waiting, merger.n_waiting);
  add_nodes (shape, &merger);
  g_free (merger.waiting);

  wick_run_both (shape->n_nodes, list_tips,
                 &(TipList){ shape, forest->tip_leaf, profile->n_tips, first_child, tip_node },
                 find_ends, shape);
  return shape;
}

void
wick_shape_free (WickShape *shape)
{
  g_free (shape->function);
  g_free (shape->parent);
  g_free (shape->end);
  g_free (shape->inlined);
  wick_groups_clear (&shape->tips);
  g_free (shape);
}
