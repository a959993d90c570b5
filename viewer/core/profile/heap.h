/* Adds the sampled blocks of one process to a builder: the samples of the measures `allocated`,
 * `allocations`, `peak` and `live`, and the counter `heap memory`. */
#pragma once

#include "core/profile/builder.h"

G_BEGIN_DECLS

typedef struct
{
  guint64 serial; /* distinct within a process */
  guint64 size;
  gint64 allocated_ns;
  gint64 freed_ns; /* no earlier than that, or WICK_NEVER_FREED */
  guint32 thread;
  guint32 stack;
  /* It lacks WICK_BLOCK_IN_ALLOCATED if the block is older than the recording. The other two flags
   * are read only for a filtered file. */
  WickBlockMeasures measures;
} WickHeapBlock;

/* `blocks` is of WickHeapBlock, sampled with a mean distance of `interval` bytes. If `is_filtered`
 * they are only a part of the process's blocks, from which neither the size of the heap nor its
 * peak follows. Call this after wick_profile_builder_add_blocking(). */
void wick_profile_builder_add_heap (WickProfileBuilder *builder, guint32 process,
                                    const GArray *blocks, guint32 interval, gboolean is_filtered);

/* Translated sentences that say which allocations of the program are missing, and what to do. NULL
 * if none is. */
char *wick_describe_unsampled_allocator (WickAllocator allocator, const char *program);

G_END_DECLS
