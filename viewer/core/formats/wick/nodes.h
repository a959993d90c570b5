/* Turns the stack nodes of a recording into the builder's stacks.
 *
 * A node in the file is an address or a label, while a profile has a frame for each function,
 * inlined ones included. The addresses are named only after the whole file is read, so the nodes
 * are kept until then, and each is then expanded into its frames. */
#pragma once

#include "core/formats/common/addresses.h"

/* What a node says about its samples, apart from their stack. */
typedef enum
{
  WICK_NODE_IN_KERNEL = 1 << 0,
  WICK_NODE_QUEUED = 1 << 1,
  WICK_NODE_NO_STACK = 1 << 2,
  WICK_NODE_UNSAMPLED = 1 << 3, /* `[start-up]` or `[not recorded]` */
} WickNodeTraits;

typedef struct
{
  bool is_code;
  bool is_label;
  bool is_python;  /* the code frame that follows it evaluates it, and is not shown */
  bool is_hidden;  /* it is not shown, unless it is a root */
  guint8 traits;   /* the WickNodeTraits of a root node with this frame */
  guint32 address; /* of the code, or where the label was pushed */
  guint32 frame;   /* in the builder, unless it is code */
} WickNodeFrame;

typedef struct
{
  guint32 parent; /* a lower index, or WICK_NONE */
  guint32 frame;  /* index of a WickNodeFrame */
} WickNode;

/* Tells the builder to make a stack of each node when it finishes. Until then its samples and
 * markers hold indexes of nodes in place of stacks. The addresses must be resolved already. */
void wick_defer_nodes (GArray *nodes, GArray *frames, const WickAddresses *addresses,
                       WickProfileBuilder *builder);
