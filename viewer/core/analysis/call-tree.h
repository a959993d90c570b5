/* Stacks merged by function. All four kinds of tree are walked alike.
 *
 * Inverted trees grow as they are walked, so a tree belongs to one thread at a time. Making one
 * of any kind is work for a worker, and expands all nodes that a whole flame graph would show. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

/* The node above the outermost functions: its total is the whole tree's, its function WICK_NONE. */
#define WICK_ROOT_NODE 0

#define WICK_TYPE_CALL_TREE (wick_call_tree_get_type ())
G_DECLARE_FINAL_TYPE (WickCallTree, wick_call_tree, WICK, CALL_TREE, GObject)

/* An analysis that reused the shape of the one before (wick_filter_same_shape()) keeps its node
 * indexes too, and only has to add up weights. */
WickCallTree *wick_call_tree_new (WickAnalysis *analysis);
/* Innermost functions first, then their callers. Only the first level has self weight. */
WickCallTree *wick_call_tree_new_inverted (WickAnalysis *analysis);
/* The root's one child is `function` with its total, if it has any. Below it are its callers or
 * callees, seen from its outermost call in each stack. */
WickCallTree *wick_call_tree_new_callers (WickAnalysis *analysis, guint32 function);
WickCallTree *wick_call_tree_new_callees (WickAnalysis *analysis, guint32 function);

WickAnalysis *wick_call_tree_get_analysis (WickCallTree *tree);
WickProfile *wick_call_tree_get_profile (WickCallTree *tree);
/* TRUE for inverted trees and callers. */
gboolean wick_call_tree_is_inverted (WickCallTree *tree);

guint32 wick_call_tree_get_function (WickCallTree *tree, guint32 node);
guint32 wick_call_tree_get_parent (WickCallTree *tree, guint32 node);
WickAmount wick_call_tree_get_total (WickCallTree *tree, guint32 node);
WickAmount wick_call_tree_get_self (WickCallTree *tree, guint32 node);
/* Whether every frame merged into the node is inlined. */
gboolean wick_call_tree_is_inlined (WickCallTree *tree, guint32 node);

/* Children in alphabetical order, leaving out those without weight; WICK_NONE at the end. */
guint32 wick_call_tree_get_first_child (WickCallTree *tree, guint32 node);
guint32 wick_call_tree_get_next_sibling (WickCallTree *tree, guint32 node);
/* The next node depth first, or WICK_NONE. Adds the levels gone down, less those gone up, to
 * `depth`. */
guint32 wick_call_tree_step (WickCallTree *tree, guint32 node, int *depth);
/* Does not expand the node. */
gboolean wick_call_tree_has_children (WickCallTree *tree, guint32 node);
/* Sorts an array of guint32, heaviest first. */
void wick_call_tree_sort_nodes (WickCallTree *tree, GArray *nodes);
/* The children, sorted so. */
GArray *wick_call_tree_get_heaviest_children (WickCallTree *tree, guint32 node);

/* The heaviest node of the function, or WICK_NONE. Of an inverted tree only the first level is
 * searched. */
guint32 wick_call_tree_find_heaviest (WickCallTree *tree, guint32 function);

/* The functions, as guint32, from below the root down to the node: how a selection outlives its
 * tree. */
GArray *wick_call_tree_get_path (WickCallTree *tree, guint32 node);
/* The deepest node with weight along the path, which may be the root. `exact` may be NULL. */
guint32 wick_call_tree_find_path (WickCallTree *tree, GArray *path, gboolean *exact);

G_END_DECLS
