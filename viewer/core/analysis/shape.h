/* Stacks merged by function: a call tree without weights. Private to this folder.
 *
 * Nodes are numbered depth first and tips are listed in the order of their nodes, so the tips of a
 * subtree are one run of that list, and its total is the difference of two running sums.
 *
 *   node          0 root   1 main   2 draw   3 step
 *   end           4        4        3        4
 *   tips.start    0        0        1        3        4
 *   tips.rows              t0       t1 t3    t2
 *
 * There is a node for each stack, so the place of a subtree is known before it is built, and
 * threads can build it in parts. Where stacks merge, the nodes left over follow the merged one, as
 * children with its function and no tips. Like any node without weight, they are never shown.
 */
#pragma once

#include "core/analysis/stack-map.h"
#include "core/profile/profile.h"
#include "core/util/columns.h"

typedef struct
{
  guint32 n_nodes;
  guint32 *function;
  guint32 *parent;
  guint32 *end; /* the first node after its subtree */
  guint8 *inlined;
  WickGroups tips;     /* by node */
  guint32 *stack_node; /* only if the stacks are not transformed */
} WickShape;

/* `base` is the shape without transforms, which saves most of the work, or NULL. */
WickShape *wick_shape_new (WickStackMap stacks, gboolean is_transformed, WickProfile *profile,
                           const WickShape *base);
void wick_shape_free (WickShape *shape);
