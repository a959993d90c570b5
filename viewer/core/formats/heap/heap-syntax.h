/* The lines of a text heap profile. gperftools has one for each stack:
 *
 *   heap profile:   3:  4096 [  7:  9000] @ heap_v2/524288
 *        2:  1024 [  6:  5928] @ 0x4011a6 0x401230
 *
 * jemalloc has the stack, a line for all threads, and then one for each thread:
 *
 *   heap_v2/524288
 *     t*: 3: 4096 [7: 9000]
 *     t0: 3: 4096 [7: 9000] name
 *   @ 0x4011a6 0x401230
 *     t*: 2: 1024 [6: 5928]
 *     t0: 2: 1024 [6: 5928]
 *
 * The first pair of numbers is the blocks and bytes in use, and the second all that were allocated.
 */
#pragma once

#include "core/formats/common/span.h"

enum
{
  WICK_HEAP_IN_USE,
  WICK_HEAP_ALLOCATED,
  WICK_HEAP_N_PAIRS,
};

typedef struct
{
  guint64 blocks, bytes;
} WickHeapPair;

typedef struct
{
  WickHeapPair pairs[WICK_HEAP_N_PAIRS];
} WickHeapCounts;

typedef struct
{
  gboolean is_jemalloc;
  gboolean is_growth;    /* it counts memory that the allocator took, not blocks of the program */
  guint64 period_bytes;  /* the mean between two sampled blocks; 1 if all were counted */
  WickHeapCounts totals; /* only in gperftools' header */
} WickHeapHeader;

gboolean wick_heap_starts_like_header (WickBytes line);
gboolean wick_heap_parse_header (WickBytes line, WickHeapHeader *header);
/* These two remove what they parse from the start of the trimmed text. A thread's number is
 * G_MAXUINT64 for `t*`. */
gboolean wick_heap_take_counts (WickBytes *text, WickHeapCounts *counts);
gboolean wick_heap_take_thread (WickBytes *text, guint64 *number);
/* Parses `@` and addresses into an array of guint64, innermost first. */
gboolean wick_heap_parse_stack (WickBytes text, GArray *runtime_pcs);
gboolean wick_heap_is_map_heading (WickBytes line);

/* What one sampled block and byte of the pair stand for. */
double wick_heap_get_scale (WickHeapPair sampled, guint64 period_bytes);
