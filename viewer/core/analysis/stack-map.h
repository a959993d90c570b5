/* Stacks after the transforms, with the profile's indexes, frames and functions:
 *
 *   for (s = tip_leaf[profile->sample_tip[sample]]; s != WICK_NONE; s = parent[s])
 *     visit (profile->stack_frame[s]);
 */
#pragma once

#include "core/profile/rows.h"

/* The parent of a stack that is no longer part of any other. */
#define WICK_GONE (WICK_NONE - 1)

typedef struct
{
  const guint32 *tip_leaf; /* WICK_NONE if a transform drops that tip */
  const guint32 *parent;   /* a lower index, or WICK_NONE */
} WickStackMap;
