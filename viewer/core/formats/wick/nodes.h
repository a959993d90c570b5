/* The stack nodes of a recording, which are addresses and labels, and their expansion into the
 * builder's stacks of functions. */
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
  guint8 traits;   /* the WickNodeTraits that it gives to a root */
  guint32 address; /* of the code, or where the label was pushed */
  guint32 frame;   /* in the builder, unless it is code */
} WickNodeFrame;

typedef struct
{
  guint32 parent; /* a lower index, or WICK_NONE */
  guint32 frame;  /* index of a WickNodeFrame */
} WickNode;

/* Has the builder make a stack of each node when it finishes. Its samples and markers hold indexes
 * of nodes until then. The addresses must be resolved. */
void wick_defer_nodes (GArray *nodes, GArray *frames, const WickAddresses *addresses,
                       WickProfileBuilder *builder);
