/* The allocator that the program would use without Wick: glibc's, or one that it links. */
#pragma once

#include "format/heap-records.h"

#include <malloc.h>
#include <stdlib.h>

#define WICK_EXPORT __attribute__ ((visibility ("default")))

#pragma GCC visibility push(hidden)

/* X (name) for each function of the malloc family. */
#define WICK_FOR_EACH_MALLOC_FUNCTION(X)                                                           \
  X (free)                                                                                         \
  X (malloc)                                                                                       \
  X (calloc)                                                                                       \
  X (realloc)                                                                                      \
  X (reallocarray)                                                                                 \
  X (posix_memalign)                                                                               \
  X (aligned_alloc)                                                                                \
  X (memalign)                                                                                     \
  X (valloc)                                                                                       \
  X (pvalloc)

#define WICK_DECLARE_NEXT_(name) __typeof__ (name) *(name);
typedef struct
{
  WICK_FOR_EACH_MALLOC_FUNCTION (WICK_DECLARE_NEXT_)
} WickMallocFunctions;

/* The functions that the wrappers stand in front of. They are set by wick_allocator_find(), but
 * `free` can be called before that. */
extern WickMallocFunctions wick_next;

/* Returns false to a thread that allocates while it is looking those functions up, as dlsym does
 * in glibc before 2.34. That allocation has to fail. Keeps errno. */
bool wick_allocator_find (void);

/* The next three need wick_allocator_find() to have returned true. */
WickAllocator wick_allocator_get_kind (void);
/* If not, the wrappers only jump to the next functions. */
bool wick_allocator_is_sampled (void);
/* Whether the function is in the same library as the next `malloc`. */
bool wick_allocator_has_function (const void *function);

#pragma GCC visibility pop
