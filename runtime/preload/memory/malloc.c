/* The wrappers of the malloc family. They pass on every argument, result and errno unchanged, and
 * add nothing to a block, so the heap is laid out as it would be without them. */
#include "preload/memory/sampler.h"

#include <errno.h>

/* clang-format off */
WICK_DEFINE_SAMPLING (sample_malloc, (size_t size), (size), size, wick_next.malloc (size))
WICK_DEFINE_SAMPLING (sample_valloc, (size_t size), (size), size, wick_next.valloc (size))
WICK_DEFINE_SAMPLING (sample_pvalloc, (size_t size), (size), size, wick_next.pvalloc (size))
WICK_DEFINE_SAMPLING (sample_calloc, (size_t count, size_t size), (count, size),
                      wick_multiply_sizes (count, size), wick_next.calloc (count, size))
WICK_DEFINE_SAMPLING (sample_memalign, (size_t alignment, size_t size), (alignment, size),
                      size, wick_next.memalign (alignment, size))
WICK_DEFINE_SAMPLING (sample_aligned_alloc, (size_t alignment, size_t size), (alignment, size),
                      size, wick_next.aligned_alloc (alignment, size))
WICK_DEFINE_RESIZING (sample_realloc, (void *block, size_t size), (block, size),
                      size, wick_next.realloc (block, size))
WICK_DEFINE_RESIZING (sample_reallocarray, (void *block, size_t count, size_t size),
                      (block, count, size),
                      wick_multiply_sizes (count, size),
                      wick_next.reallocarray (block, count, size))
/* clang-format on */

/* These two are called most, and no allocator makes them of other wrapped functions. So they end in
 * a jump, and need no stack frame. */
WICK_EXPORT void *
malloc (size_t size)
{
  size_t n_left = wick_bytes_left;

  if (__builtin_expect (size >= n_left, 0))
    return sample_malloc_slowly (size);
  wick_bytes_left = n_left - size - 1;
  return wick_next.malloc (size);
}

__attribute__ ((noinline)) static void
free_slowly (void *block)
{
  wick_sampler_free (block);
  wick_next.free (block);
}

WICK_EXPORT void
free (void *block)
{
  if (wick_may_be_sampled (block))
    free_slowly (block);
  else
    wick_next.free (block);
}

WICK_EXPORT void *
calloc (size_t count, size_t size)
{
  return sample_calloc (count, size);
}

WICK_EXPORT void *
realloc (void *block, size_t size)
{
  return sample_realloc (block, size);
}

WICK_EXPORT void *
reallocarray (void *block, size_t count, size_t size)
{
  return sample_reallocarray (block, count, size);
}

WICK_EXPORT void *
memalign (size_t alignment, size_t size)
{
  return sample_memalign (alignment, size);
}

WICK_EXPORT void *
aligned_alloc (size_t alignment, size_t size)
{
  return sample_aligned_alloc (alignment, size);
}

WICK_EXPORT void *
valloc (size_t size)
{
  return sample_valloc (size);
}

WICK_EXPORT void *
pvalloc (size_t size)
{
  return sample_pvalloc (size);
}

__attribute__ ((noinline)) static int
posix_memalign_by_sampler (void **block, size_t alignment, size_t size)
{
  WickAllocating allocating = { .size = size };
  bool has_begun = wick_sampler_begin (&allocating);
  int error = wick_next.posix_memalign (block, alignment, size);

  if (has_begun)
    wick_sampler_end (&allocating, error == 0 ? *block : NULL, WICK_CALLER);
  return error;
}

__attribute__ ((noinline)) static int
posix_memalign_slowly (void **block, size_t alignment, size_t size)
{
  if (!wick_allocator_find ())
    return ENOMEM;
  return wick_allocator_is_sampled () ? posix_memalign_by_sampler (block, alignment, size)
                                      : wick_next.posix_memalign (block, alignment, size);
}

WICK_EXPORT int
posix_memalign (void **block, size_t alignment, size_t size)
{
  size_t n_left = wick_bytes_left;
  int error;

  if (size >= n_left)
    return posix_memalign_slowly (block, alignment, size);
  error = wick_next.posix_memalign (block, alignment, size);
  wick_bytes_left = n_left - size - 1;
  return error;
}
