#include "core/analysis/call-tree.h"

#include "core/analysis/inverted.h"
#include "core/analysis/shape.h"

struct _WickCallTree
{
  GObject parent_instance;

  WickAnalysis *analysis;

  /* Either these three, */
  WickAnalysis *source; /* `analysis`, or for callees one with a further transform */
  const WickShape *shape;
  const WickAmount *sums;

  /* or these. */
  WickInverted *inverted;
  WickAmount first_level_self; /* for callers, whose one function also has time in its callees */
  gboolean is_callers;
};

G_DEFINE_FINAL_TYPE (WickCallTree, wick_call_tree, G_TYPE_OBJECT)

static void
wick_call_tree_finalize (GObject *object)
{
  WickCallTree *self = WICK_CALL_TREE (object);

  g_clear_pointer (&self->inverted, wick_inverted_free);
  g_clear_object (&self->source);
  g_clear_object (&self->analysis);
  G_OBJECT_CLASS (wick_call_tree_parent_class)->finalize (object);
}

static void
wick_call_tree_class_init (WickCallTreeClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_call_tree_finalize;
}

static void
wick_call_tree_init (WickCallTree *self)
{
}

static WickCallTree *
new_forward (WickAnalysis *analysis, WickAnalysis *source)
{
  WickCallTree *tree = g_object_new (WICK_TYPE_CALL_TREE, NULL);

  tree->analysis = g_object_ref (analysis);
  tree->source = g_object_ref (source);
  tree->shape = wick_forest_get_shape (source->forest, source->profile);
  tree->sums = wick_analysis_get_running_sums (source);
  return tree;
}

static WickCallTree *
new_backward (WickAnalysis *analysis, guint32 function)
{
  WickCallTree *tree = g_object_new (WICK_TYPE_CALL_TREE, NULL);

  tree->analysis = g_object_ref (analysis);
  tree->inverted = wick_inverted_new (analysis, function);
  return tree;
}

WickCallTree *
wick_call_tree_new (WickAnalysis *analysis)
{
  return new_forward (analysis, analysis);
}

WickCallTree *
wick_call_tree_new_inverted (WickAnalysis *analysis)
{
  return new_backward (analysis, WICK_NONE);
}

WickCallTree *
wick_call_tree_new_callers (WickAnalysis *analysis, guint32 function)
{
  WickCallTree *tree = new_backward (analysis, function);

  tree->is_callers = TRUE;
  for (guint32 tip = 0; tip < analysis->profile->n_tips; tip++)
    {
      guint32 leaf = analysis->forest->tip_leaf[tip];

      if (leaf != WICK_NONE && analysis->profile->stack_function[leaf] == function)
        wick_amount_add (&tree->first_level_self, analysis->selection->amounts[tip]);
    }
  return tree;
}

WickCallTree *
wick_call_tree_new_callees (WickAnalysis *analysis, guint32 function)
{
  g_autoptr (WickAnalysis) focused = wick_analysis_new_focused (analysis, function);

  return new_forward (analysis, focused);
}

WickAnalysis *
wick_call_tree_get_analysis (WickCallTree *tree)
{
  return tree->analysis;
}

WickProfile *
wick_call_tree_get_profile (WickCallTree *tree)
{
  return tree->analysis->profile;
}

gboolean
wick_call_tree_is_inverted (WickCallTree *tree)
{
  return tree->inverted != NULL;
}

guint32
wick_call_tree_get_function (WickCallTree *tree, guint32 node)
{
  return tree->inverted != NULL ? wick_inverted_get (tree->inverted, node)->function
                                : tree->shape->function[node];
}

guint32
wick_call_tree_get_parent (WickCallTree *tree, guint32 node)
{
  return tree->inverted != NULL ? wick_inverted_get (tree->inverted, node)->parent
                                : tree->shape->parent[node];
}

gboolean
wick_call_tree_is_inlined (WickCallTree *tree, guint32 node)
{
  return tree->inverted != NULL ? wick_inverted_get (tree->inverted, node)->inlined
                                : tree->shape->inlined[node];
}

/* The self time of the nodes from `first` up to `end`. */
static WickAmount
sum_nodes (const WickCallTree *tree, guint32 first, guint32 end)
{
  const guint32 *start = tree->shape->tips.start;

  return wick_amount_subtract (tree->sums[start[end]], tree->sums[start[first]]);
}

WickAmount
wick_call_tree_get_total (WickCallTree *tree, guint32 node)
{
  return tree->inverted != NULL ? wick_inverted_get (tree->inverted, node)->total
                                : sum_nodes (tree, node, tree->shape->end[node]);
}

WickAmount
wick_call_tree_get_self (WickCallTree *tree, guint32 node)
{
  if (tree->inverted == NULL)
    return sum_nodes (tree, node, node + 1);
  if (wick_call_tree_get_parent (tree, node) != WICK_ROOT_NODE)
    return (WickAmount){ 0 };
  return tree->is_callers ? tree->first_level_self : wick_call_tree_get_total (tree, node);
}

/* The first child of `parent` with weight, from `node` on. */
static guint32
skip_weightless (WickCallTree *tree, guint32 parent, guint32 node)
{
  const guint32 *end = tree->shape->end;

  while (node < end[parent] && sum_nodes (tree, node, end[node]).weight == 0)
    node = end[node];
  return node < end[parent] ? node : WICK_NONE;
}

guint32
wick_call_tree_get_first_child (WickCallTree *tree, guint32 node)
{
  const WickInvertedNode *expanded;

  if (tree->inverted == NULL)
    return skip_weightless (tree, node, node + 1);
  expanded = wick_inverted_expand (tree->inverted, node);
  return expanded->n_children > 0 ? expanded->first_child : WICK_NONE;
}

guint32
wick_call_tree_get_next_sibling (WickCallTree *tree, guint32 node)
{
  guint32 parent = wick_call_tree_get_parent (tree, node);
  const WickInvertedNode *above;

  if (parent == WICK_NONE)
    return WICK_NONE;
  if (tree->inverted == NULL)
    return skip_weightless (tree, parent, tree->shape->end[node]);
  above = wick_inverted_get (tree->inverted, parent);
  return node + 1 < above->first_child + above->n_children ? node + 1 : WICK_NONE;
}

guint32
wick_call_tree_step (WickCallTree *tree, guint32 node, int *depth)
{
  guint32 next = wick_call_tree_get_first_child (tree, node);

  for (++*depth; next == WICK_NONE && node != WICK_ROOT_NODE; --*depth)
    {
      next = wick_call_tree_get_next_sibling (tree, node);
      node = wick_call_tree_get_parent (tree, node);
    }
  return next;
}

gboolean
wick_call_tree_has_children (WickCallTree *tree, guint32 node)
{
  return tree->inverted != NULL ? wick_inverted_get (tree->inverted, node)->n_cursors > 0
                                : sum_nodes (tree, node + 1, tree->shape->end[node]).weight > 0;
}

static int
compare_totals (gconstpointer a, gconstpointer b, gpointer tree)
{
  guint64 first = wick_call_tree_get_total (tree, *(const guint32 *) a).weight;
  guint64 second = wick_call_tree_get_total (tree, *(const guint32 *) b).weight;

  return WICK_COMPARE (second, first);
}

void
wick_call_tree_sort_nodes (WickCallTree *tree, GArray *nodes)
{
  g_array_sort_with_data (nodes, compare_totals, tree);
}

GArray *
wick_call_tree_get_heaviest_children (WickCallTree *tree, guint32 node)
{
  GArray *children = g_array_new (FALSE, FALSE, sizeof (guint32));

  for (guint32 child = wick_call_tree_get_first_child (tree, node); child != WICK_NONE;
       child = wick_call_tree_get_next_sibling (tree, child))
    g_array_append_val (children, child);
  wick_call_tree_sort_nodes (tree, children);
  return children;
}

static guint32
find_child (WickCallTree *tree, guint32 node, guint32 function)
{
  guint32 child = wick_call_tree_get_first_child (tree, node);

  while (child != WICK_NONE && wick_call_tree_get_function (tree, child) != function)
    child = wick_call_tree_get_next_sibling (tree, child);
  return child;
}

guint32
wick_call_tree_find_heaviest (WickCallTree *tree, guint32 function)
{
  guint32 best = WICK_NONE;
  guint64 best_weight = 0;

  if (tree->inverted != NULL)
    return find_child (tree, WICK_ROOT_NODE, function);
  for (guint32 node = WICK_ROOT_NODE + 1; node < tree->shape->n_nodes; node++)
    if (tree->shape->function[node] == function
        && wick_call_tree_get_total (tree, node).weight > best_weight)
      {
        best = node;
        best_weight = wick_call_tree_get_total (tree, node).weight;
      }
  return best;
}

GArray *
wick_call_tree_get_path (WickCallTree *tree, guint32 node)
{
  GArray *path = g_array_new (FALSE, FALSE, sizeof (guint32));
  guint depth = 0;

  for (guint32 at = node; at != WICK_ROOT_NODE; at = wick_call_tree_get_parent (tree, at))
    depth++;
  g_array_set_size (path, depth);
  for (; depth > 0; node = wick_call_tree_get_parent (tree, node))
    g_array_index (path, guint32, --depth) = wick_call_tree_get_function (tree, node);
  return path;
}

guint32
wick_call_tree_find_path (WickCallTree *tree, GArray *path, gboolean *exact)
{
  guint32 node = WICK_ROOT_NODE;
  guint depth = 0;

  for (; depth < path->len; depth++)
    {
      guint32 child = find_child (tree, node, g_array_index (path, guint32, depth));

      if (child == WICK_NONE)
        break;
      node = child;
    }
  if (exact != NULL)
    *exact = depth == path->len;
  return node;
}
