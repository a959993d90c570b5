/* What a process tells the collector about its heap under `wick record --memory`. */
#pragma once

#include <stdint.h>

/* Set by `wick record`: the mean number of allocated bytes between two samples. */
#define WICK_VARIABLE_MEMORY "WICK_MEMORY"
#define WICK_DEFAULT_HEAP_INTERVAL 262144
#define WICK_MAX_HEAP_INTERVAL (1024 * 1024 * 1024)

/* A part of WickHello. */
typedef struct
{
  uint32_t interval;   /* in bytes; 0 without --memory */
  uint32_t allocator;  /* WickAllocator */
  uint64_t runtime_pc; /* any address in the runtime's code */
} WickHeapSetup;

typedef enum
{
  WICK_HEAP_ALLOCATION,
  WICK_HEAP_EARLY_ALLOCATION, /* made before the runtime started */
  WICK_HEAP_FREE,
} WickHeapEventKind;

/* A sampled block was allocated or freed. An allocation with a stack is the text of a sample that
 * has WICK_SAMPLE_ALLOCATION. Any other event fills a WICK_BLOCK_HEAP_EVENT, which needs no thread,
 * so that a thread that is ending can still report what it frees. */
typedef struct
{
  uint64_t time_ns;
  uint64_t serial; /* numbers the sampled blocks of a process, so that no address is needed */
  uint64_t size;   /* as asked for; 0 for a free */
  uint64_t kind;   /* WickHeapEventKind */
} WickHeapEvent;
