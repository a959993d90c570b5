#include "core/analysis/shape.h"

#include "core/util/parallel.h"

#define INSERTION_SORT_GROUPS 16
/* Subtrees are handed to the threads once they are no more than this part of all. */
#define SHARED_PARTS 64
#define MIN_COPIED_NODES 8
#define PLACED G_MAXINT32

typedef struct
{
  guint32 n_below : 31;   /* stacks in its subtree, without itself; PLACED once it has a node */
  guint32 is_changed : 1; /* a transform has given one of those another parent */
  guint32 first_child;    /* if it has one; its node once it is placed */
} Link;

/* Stacks of one function that are waiting to become a child of `parent`. */
typedef struct
{
  guint32 rank;
  guint32 first_stack; /* the others follow through `next` */
  guint32 size;        /* those, and all below them */
  guint32 parent;
  guint32 node;
} Group;

/* Each subtree has its own stacks and nodes, so threads share this without a lock. */
typedef struct
{
  WickShape shape;
  const WickShape *base; /* or NULL */
  guint32 *copied_to;    /* for the nodes of `base` that were copied */
  const guint32 *function;
  const guint32 *frame;
  const guint32 *ranks;
  const guint8 *is_inlined; /* for each frame; unlike the frames, it stays in the cache */
  guint32 n_functions;
  Link *links;
  guint32 *next;    /* for each stack its sibling, and later the next of its group */
  GArray *subtrees; /* of Group */
  int n_taken;      /* of those; atomic */
} Job;

/* The groups that one thread has yet to add. The last is the next. */
typedef struct
{
  Group *groups;
  guint32 n_groups, capacity;
  guint32 *group_of; /* for each function, its place there if that is still current */
} Waiting;

/* Returns the link of what is above the roots. */
static Link
link_children (Link *links, guint32 *next, const guint32 *parent, const WickProfile *profile)
{
  const guint32 *old_parent = profile->stack_parent;
  Link top = { 0 };

  for (guint32 stack = profile->n_stacks; stack-- > 0;)
    if (parent[stack] != WICK_GONE)
      {
        Link *above = parent[stack] != WICK_NONE ? &links[parent[stack]] : &top;
        Link sum = *above, own = links[stack];

        next[stack] = sum.first_child | -(guint32) (sum.n_below == 0);
        *above = (Link){ .n_below = sum.n_below + own.n_below + 1,
                         .is_changed =
                             sum.is_changed | own.is_changed | (parent[stack] != old_parent[stack]),
                         .first_child = stack };
      }
  return top;
}

static Waiting
new_waiting (const Job *job)
{
  return (Waiting){ g_new (Group, 64), 0, 64, wick_column_new_unset (job->n_functions) };
}

static void
clear_waiting (Waiting *waiting)
{
  g_free (waiting->groups);
  g_free (waiting->group_of);
}

/* Files the children of a stack into the groups from `first` on. */
static inline void
group_children (const Job *job, Waiting *waiting, Link above, guint32 parent, guint32 first)
{
  for (guint32 stack = above.n_below > 0 ? above.first_child : WICK_NONE; stack != WICK_NONE;)
    {
      guint32 function = job->function[stack], rank = job->ranks[function];
      guint32 index = waiting->group_of[function], sibling = job->next[stack];

      __builtin_prefetch (&job->frame[stack]);
      if (index < first || index >= waiting->n_groups || waiting->groups[index].rank != rank)
        {
          if (waiting->n_groups == waiting->capacity)
            waiting->groups = g_renew (Group, waiting->groups, waiting->capacity *= 2);
          index = waiting->group_of[function] = waiting->n_groups++;
          waiting->groups[index] = (Group){ rank, WICK_NONE, .parent = parent };
        }
      job->next[stack] = waiting->groups[index].first_stack;
      waiting->groups[index].first_stack = stack;
      waiting->groups[index].size += job->links[stack].n_below + 1;
      stack = sibling;
    }
}

static int
compare_groups (const void *a, const void *b)
{
  return WICK_COMPARE (((const Group *) b)->rank, ((const Group *) a)->rank);
}

/* Sorts the groups from `first` on, last name first, and gives them their nodes from `end` down.
 * Returns the lowest of those. */
static inline guint32
place_groups (Waiting *waiting, guint32 first, guint32 end)
{
  Group *groups = waiting->groups + first;
  guint32 n_groups = waiting->n_groups - first;

  if (n_groups > INSERTION_SORT_GROUPS)
    qsort (groups, n_groups, sizeof *groups, compare_groups);
  else
    for (guint32 i = 1; i < n_groups; i++)
      {
        Group moved = groups[i];
        guint32 at = i;

        for (; at > 0 && groups[at - 1].rank < moved.rank; at--)
          groups[at] = groups[at - 1];
        groups[at] = moved;
      }
  for (guint32 i = 0; i < n_groups; i++)
    groups[i].node = end -= groups[i].size;
  return end;
}

static inline void
set_node (const WickShape *shape, guint32 node, guint32 function, guint32 parent, guint32 end,
          gboolean inlined)
{
  shape->function[node] = function;
  shape->parent[node] = parent;
  shape->end[node] = end;
  shape->inlined[node] = inlined;
}

static inline void
place_stack (Link *link, guint32 node)
{
  *link = (Link){ PLACED, .first_child = node };
}

/* Most transforms leave most subtrees alone. Unchanged stacks of one node of the base, and as many
 * as it has, are all of it. Returns whether the group is such a subtree, and has been copied. */
static inline gboolean
copy_subtree (const Job *job, const Group *group)
{
  const WickShape *base = job->base, *shape = &job->shape;
  guint32 from, node = group->node, size = group->size;

  if (base == NULL || size < MIN_COPIED_NODES || job->links[group->first_stack].is_changed)
    return FALSE;
  from = base->stack_node[group->first_stack];
  if (base->end[from] - from != size)
    return FALSE;
  for (guint32 stack = group->first_stack; stack != WICK_NONE; stack = job->next[stack])
    if (job->links[stack].is_changed || base->stack_node[stack] != from)
      return FALSE;

  memcpy (shape->function + node, base->function + from, size * sizeof *base->function);
  memcpy (shape->inlined + node, base->inlined + from, size * sizeof *base->inlined);
  for (guint32 i = 0; i < size; i++)
    {
      shape->parent[node + i] = base->parent[from + i] - from + node;
      shape->end[node + i] = base->end[from + i] - from + node;
      job->copied_to[from + i] = node + i;
    }
  shape->parent[node] = group->parent;
  return TRUE;
}

/* Makes the node of a group, and leaves its children waiting. */
static inline void
add_node (const Job *job, Waiting *waiting, const Group *group)
{
  guint32 stack = group->first_stack, parent = group->parent;
  guint32 node = group->node, end = node + group->size;
  guint32 first = waiting->n_groups, function, first_child;
  Link *links = job->links;
  gboolean inlined = TRUE;

  /* Most stacks merge with no other and have at most one child, so they need no grouping. */
  if (job->next[stack] == WICK_NONE)
    while (end - node <= 2 || job->next[links[stack].first_child] == WICK_NONE)
      {
        guint32 child = links[stack].first_child;

        set_node (&job->shape, node, job->function[stack], parent, end,
                  job->is_inlined[job->frame[stack]]);
        place_stack (&links[stack], node);
        parent = node++;
        stack = child;
        if (node == end)
          return;
      }

  function = job->function[stack];
  for (; stack != WICK_NONE; stack = job->next[stack])
    {
      inlined &= job->is_inlined[job->frame[stack]];
      group_children (job, waiting, links[stack], node, first);
      place_stack (&links[stack], node);
    }
  first_child = place_groups (waiting, first, end);
  set_node (&job->shape, node, function, parent, end, inlined);
  for (guint32 spare = node + 1; spare < first_child; spare++)
    set_node (&job->shape, spare, function, node, first_child, FALSE);
}

/* Adds all that is waiting, but leaves groups of at most `limit` stacks to the threads. */
static void
add_nodes (const Job *job, Waiting *waiting, guint32 limit)
{
  while (waiting->n_groups > 0)
    {
      Group group = waiting->groups[--waiting->n_groups];

      if (group.size <= limit)
        g_array_append_val (job->subtrees, group);
      else if (!copy_subtree (job, &group))
        add_node (job, waiting, &group);
    }
}

static void
add_top (const Job *job, Link top)
{
  Waiting waiting = new_waiting (job);

  set_node (&job->shape, 0, WICK_NONE, WICK_NONE, job->shape.n_nodes, FALSE);
  group_children (job, &waiting, top, 0, 0);
  place_groups (&waiting, 0, job->shape.n_nodes);
  add_nodes (job, &waiting, top.n_below / SHARED_PARTS);
  clear_waiting (&waiting);
}

static void
add_subtrees (gpointer data)
{
  Job *job = data;
  Waiting waiting = new_waiting (job);

  for (guint i; (i = g_atomic_int_add (&job->n_taken, 1)) < job->subtrees->len;)
    {
      waiting.groups[waiting.n_groups++] = g_array_index (job->subtrees, Group, i);
      add_nodes (job, &waiting, 0);
    }
  clear_waiting (&waiting);
}

static inline guint32
find_node (const Job *job, guint32 stack)
{
  return job->links[stack].n_below == PLACED ? job->links[stack].first_child
                                             : job->copied_to[job->base->stack_node[stack]];
}

static void
list_tips (Job *job, const guint32 *tip_leaf, guint32 n_tips)
{
  g_autofree guint32 *tip_node = wick_column_new (guint32, n_tips);

  for (guint32 tip = 0; tip < n_tips; tip++)
    tip_node[tip] = tip_leaf[tip] != WICK_NONE ? find_node (job, tip_leaf[tip]) : WICK_NONE;
  wick_groups_init (&job->shape.tips, tip_node, n_tips, job->shape.n_nodes);
}

WickShape *
wick_shape_new (WickStackMap stacks, gboolean is_transformed, WickProfile *profile,
                const WickShape *base)
{
  g_autofree Link *links = wick_column_new0 (Link, profile->n_stacks);
  g_autofree guint32 *next = wick_column_new (guint32, profile->n_stacks);
  g_autofree guint32 *copied_to = base != NULL ? wick_column_new (guint32, base->n_nodes) : NULL;
  g_autofree guint8 *is_inlined = wick_column_new (guint8, profile->n_frames);
  g_autoptr (GArray) subtrees = g_array_new (FALSE, FALSE, sizeof (Group));
  Link top = link_children (links, next, stacks.parent, profile);
  guint32 n_nodes = top.n_below + 1;
  Job job = {
    .shape = { .n_nodes = n_nodes,
               .function = wick_column_new (guint32, n_nodes),
               .parent = wick_column_new (guint32, n_nodes),
               .end = wick_column_new (guint32, n_nodes),
               .inlined = wick_column_new (guint8, n_nodes) },
    .base = base,
    .copied_to = copied_to,
    .function = profile->stack_function,
    .frame = profile->stack_frame,
    .ranks = wick_profile_get_function_ranks (profile),
    .is_inlined = is_inlined,
    .n_functions = profile->n_functions,
    .links = links,
    .next = next,
    .subtrees = subtrees,
  };

  for (guint32 i = 0; i < profile->n_frames; i++)
    is_inlined[i] = profile->frames[i].inlined;
  add_top (&job, top);
  wick_run_both (n_nodes, add_subtrees, &job, add_subtrees, &job);
  list_tips (&job, stacks.tip_leaf, profile->n_tips);
  if (!is_transformed)
    {
      job.shape.stack_node = wick_column_new (guint32, profile->n_stacks);
      for (guint32 stack = 0; stack < profile->n_stacks; stack++)
        job.shape.stack_node[stack] = links[stack].first_child;
    }
  return g_memdup2 (&job.shape, sizeof job.shape);
}

void
wick_shape_free (WickShape *shape)
{
  g_free (shape->function);
  g_free (shape->parent);
  g_free (shape->end);
  g_free (shape->inlined);
  g_free (shape->stack_node);
  wick_groups_clear (&shape->tips);
  g_free (shape);
}
