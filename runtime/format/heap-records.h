/* The records of `wick record --memory`. docs/file-format.md gives their meaning. */
#pragma once

#include "format/wire.h"

/* Whether the allocations of a process could be sampled. The numbers are in the file. */
typedef enum
{
  WICK_ALLOCATOR_WRAPPED,
  WICK_ALLOCATOR_BUILT_IN,  /* the program defines malloc itself, so no call reaches a wrapper */
  WICK_ALLOCATOR_SANITIZER, /* a sanitizer has replaced malloc */
  WICK_ALLOCATOR_GO,        /* only the program's C code uses malloc */
  WICK_ALLOCATOR_STATIC,    /* nothing can be preloaded into the program */
} WickAllocator;
#define WICK_N_ALLOCATORS 5

typedef struct
{
  uint32_t interval;  /* the mean number of bytes between two samples; never 0 */
  uint32_t allocator; /* a WickAllocator */
  uint64_t n_lost;    /* allocations and frees, since the HEAP record before */
} WickHeapRecord;

typedef struct
{
  bool is_free;
  uint64_t serial;
  uint64_t time_ns;
  /* Only for an allocation: */
  uint32_t thread;
  uint32_t node;
  uint64_t size;
} WickWireHeapEvent;

/* The measures that a block counts in. */
typedef enum
{
  WICK_BLOCK_IN_PEAK = 1 << 0,
  WICK_BLOCK_IN_LIVE = 1 << 1,
  WICK_BLOCK_IN_ALLOCATED = 1 << 2, /* and in `allocations`; never set in a file */
} WickBlockMeasures;

/* A filtered file lacks some blocks, so it states what readers otherwise work out. */
typedef struct
{
  uint64_t serial;
  uint32_t measures; /* WickBlockMeasures */
} WickWireKeptBlock;

bool wick_decode_heap (WickDecoder *body, WickHeapRecord *record);
/* Use these as the decoders of lists in records.h. */
bool wick_decode_next_heap_event (WickDecoder *body, WickWireHeapEvent *event);
bool wick_decode_next_kept_block (WickDecoder *body, WickWireKeptBlock *block);

/* Each writes at most 5 numbers. `previous` is zeroed for the first item of a record. */
uint8_t *wick_encode_heap (uint8_t *at, const WickHeapRecord *record);
uint8_t *wick_encode_heap_event (uint8_t *at, const WickWireHeapEvent *event,
                                 const WickWireHeapEvent *previous);
uint8_t *wick_encode_kept_block (uint8_t *at, const WickWireKeptBlock *block);
