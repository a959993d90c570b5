/* CPython keeps objects of up to 512 bytes in memory that it maps itself, so malloc never sees most
 * of what a Python program allocates. This file puts the sampler in front of that allocator, by the
 * hooks that `tracemalloc` uses too. The objects stay where they would be. A larger object goes on
 * to malloc, and sampler.h says why it counts once. */
#include "preload/memory/sampler.h"

/* CPython's PyMemAllocatorEx and PyMemAllocatorDomain, which have been the same since 3.5. */
typedef struct
{
  void *context;
  void *(*malloc) (void *context, size_t size);
  void *(*calloc) (void *context, size_t count, size_t size);
  void *(*realloc) (void *context, void *block, size_t size);
  void (*free) (void *context, void *block);
} Allocator;

enum
{
  DOMAIN_MEM = 1,
  DOMAIN_OBJECT = 2,
};

#define IN_CPYTHON __attribute__ ((weak, visibility ("default")))
extern void PyMem_GetAllocator (int domain, Allocator *allocator) IN_CPYTHON;
extern void PyMem_SetAllocator (int domain, Allocator *allocator) IN_CPYTHON;
extern void *PyMem_Calloc (size_t count, size_t size) IN_CPYTHON; /* new in 3.5 */

/* The context of each wrapper is the allocator that it stands in front of. */
#define CALL_NEXT(function, ...)                                                                   \
  ((const Allocator *) next)->function (((const Allocator *) next)->context, __VA_ARGS__)

/* clang-format off */
WICK_DEFINE_SAMPLING (sample_malloc, (void *next, size_t size), (next, size),
                      size, CALL_NEXT (malloc, size))
WICK_DEFINE_SAMPLING (sample_calloc, (void *next, size_t count, size_t size), (next, count, size),
                      wick_multiply_sizes (count, size), CALL_NEXT (calloc, count, size))
WICK_DEFINE_RESIZING (sample_realloc, (void *next, void *block, size_t size), (next, block, size),
                      size, CALL_NEXT (realloc, block, size))
/* clang-format on */

static void
sample_free (void *next, void *block)
{
  if (wick_may_be_sampled (block))
    wick_sampler_free (block);
  CALL_NEXT (free, block);
}

static void
wrap_domain (int domain, Allocator *next)
{
  PyMem_GetAllocator (domain, next);
  PyMem_SetAllocator (
      domain, &(Allocator){ next, sample_malloc, sample_calloc, sample_realloc, sample_free });
}

__attribute__ ((constructor)) static void
wrap_python_allocators (void)
{
  static Allocator next_mem, next_object;

  if (PyMem_Calloc == NULL || PyMem_GetAllocator == NULL || PyMem_SetAllocator == NULL
      || !wick_allocator_find () || !wick_allocator_is_sampled ())
    return;
  wrap_domain (DOMAIN_MEM, &next_mem);
  wrap_domain (DOMAIN_OBJECT, &next_object);
}
