#include "core/analysis/inverted.h"

#include "core/util/columns.h"

/* Nodes with at least this part of the total are a pixel wide in a large window. */
#define VISIBLE_PARTS 2000
/* Expanding ahead stops after so many steps along stacks, as deep recursion needs billions. */
#define MAX_STEPS_AHEAD 20000000

/* Weight on its way up a stack. */
typedef struct
{
  guint32 stack; /* the next frame to sort it by */
  guint32 tip;
} Cursor;

/* A cursor that has taken its step, and the function that it passed. */
typedef struct
{
  Cursor cursor; /* whose stack is WICK_NONE at the end */
  guint32 function;
} Step;

struct _WickInverted
{
  WickAnalysis *analysis; /* which the tree holds */
  GArray *nodes;
  Cursor *cursors;   /* each unexpanded node has a run of them, and shares it among its children */
  Step *steps;       /* of the node being expanded */
  guint32 *child_of; /* for each function, while one node is expanded; else WICK_NONE */
};

static WickInvertedNode *
get_node (const WickInverted *inverted, guint32 node)
{
  return &g_array_index (inverted->nodes, WickInvertedNode, node);
}

const WickInvertedNode *
wick_inverted_get (const WickInverted *inverted, guint32 node)
{
  return get_node (inverted, node);
}

static int
compare_nodes (gconstpointer a, gconstpointer b, gpointer data)
{
  const guint32 *ranks = data;

  return WICK_COMPARE (ranks[((const WickInvertedNode *) a)->function],
                       ranks[((const WickInvertedNode *) b)->function]);
}

static void
add_children (WickInverted *inverted, guint32 node, const Cursor *cursors, guint32 n_cursors)
{
  const WickProfile *profile = inverted->analysis->profile;
  const guint32 *parent = inverted->analysis->forest->parent;
  const WickAmount *amounts = inverted->analysis->selection->amounts;

  for (guint32 i = 0; i < n_cursors; i++)
    {
      guint32 stack = cursors[i].stack, function = profile->stack_function[stack];
      const Cursor *ahead = &cursors[MIN (i + WICK_PREFETCH_ROWS, n_cursors - 1)];
      WickInvertedNode *child;

      __builtin_prefetch (&profile->stack_function[ahead->stack]);
      __builtin_prefetch (&parent[ahead->stack]);
      __builtin_prefetch (&amounts[ahead->tip]);
      if (inverted->child_of[function] == WICK_NONE)
        {
          WickInvertedNode added = { .function = function, .parent = node, .inlined = TRUE };

          inverted->child_of[function] = inverted->nodes->len;
          g_array_append_val (inverted->nodes, added);
        }
      child = get_node (inverted, inverted->child_of[function]);
      wick_amount_add (&child->total, amounts[cursors[i].tip]);
      inverted->steps[i] = (Step){ { parent[stack], cursors[i].tip }, function };
      child->n_cursors += parent[stack] != WICK_NONE;
      if (child->inlined)
        child->inlined = profile->frames[profile->stack_frame[stack]].inlined;
    }
}

const WickInvertedNode *
wick_inverted_expand (WickInverted *inverted, guint32 node)
{
  WickProfile *profile = inverted->analysis->profile;
  const Step *steps = inverted->steps;
  WickInvertedNode before = *get_node (inverted, node);
  guint32 first = inverted->nodes->len, end, place = before.first_cursor;

  if (before.n_children > 0 || before.n_cursors == 0)
    return get_node (inverted, node);

  add_children (inverted, node, inverted->cursors + place, before.n_cursors);
  end = inverted->nodes->len;
  g_qsort_with_data (get_node (inverted, first), end - first, sizeof before, compare_nodes,
                     (gpointer) wick_profile_get_function_ranks (profile));

  /* From here `child_of` holds the place for each child's next cursor. */
  for (guint32 i = first; i < end; i++)
    {
      WickInvertedNode *child = get_node (inverted, i);

      inverted->child_of[child->function] = child->first_cursor = place;
      place += child->n_cursors;
    }
  for (guint32 i = 0; i < before.n_cursors; i++)
    if (steps[i].cursor.stack != WICK_NONE)
      inverted->cursors[inverted->child_of[steps[i].function]++] = steps[i].cursor;
  for (guint32 i = first; i < end; i++)
    inverted->child_of[get_node (inverted, i)->function] = WICK_NONE;

  get_node (inverted, node)->first_child = first;
  get_node (inverted, node)->n_children = end - first;
  return get_node (inverted, node);
}

static guint32 *
find_outermost_calls (const WickAnalysis *analysis, guint32 function)
{
  const WickProfile *profile = analysis->profile;
  const guint32 *parent = analysis->forest->parent;
  guint32 *calls = wick_column_new (guint32, profile->n_stacks);

  for (guint32 stack = 0; stack < profile->n_stacks; stack++)
    {
      guint32 outer = parent[stack] < stack ? calls[parent[stack]] : WICK_NONE;

      calls[stack] =
          outer == WICK_NONE && profile->stack_function[stack] == function ? stack : outer;
    }
  return calls;
}

static void
expand_visible_nodes (WickInverted *inverted)
{
  guint64 least_weight = get_node (inverted, 0)->total.weight / VISIBLE_PARTS;
  guint64 n_steps = 0;

  for (guint32 node = 0; node < inverted->nodes->len && n_steps < MAX_STEPS_AHEAD; node++)
    if (get_node (inverted, node)->total.weight >= least_weight)
      n_steps += 16 + wick_inverted_expand (inverted, node)->n_cursors;
}

WickInverted *
wick_inverted_new (WickAnalysis *analysis, guint32 function)
{
  const WickProfile *profile = analysis->profile;
  g_autofree guint32 *calls =
      function != WICK_NONE ? find_outermost_calls (analysis, function) : NULL;
  WickInverted *inverted = g_new0 (WickInverted, 1);
  WickInvertedNode root = { .function = WICK_NONE, .parent = WICK_NONE };

  inverted->analysis = analysis;
  inverted->nodes = g_array_new (FALSE, FALSE, sizeof root);
  inverted->cursors = wick_column_new (Cursor, profile->n_tips);
  inverted->child_of = wick_column_new_unset (profile->n_functions);
  for (guint32 tip = 0; tip < profile->n_tips; tip++)
    {
      guint32 stack = wick_analysis_get_tip_leaf (analysis, tip);

      if (stack != WICK_NONE && calls != NULL)
        stack = calls[stack];
      if (stack == WICK_NONE)
        continue;
      inverted->cursors[root.n_cursors++] = (Cursor){ stack, tip };
      wick_amount_add (&root.total, analysis->selection->amounts[tip]);
    }
  inverted->steps = wick_column_new (Step, root.n_cursors);
  g_array_append_val (inverted->nodes, root);
  expand_visible_nodes (inverted);
  return inverted;
}

void
wick_inverted_free (WickInverted *inverted)
{
  g_array_unref (inverted->nodes);
  g_free (inverted->cursors);
  g_free (inverted->steps);
  g_free (inverted->child_of);
  g_free (inverted);
}
