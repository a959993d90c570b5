/* Decides which allocations are sampled, and reports them and their frees to the runtime.
 *
 * Each thread counts down a random number of bytes. The allocation that uses them up is sampled. A
 * block costs one byte more than its size, so that empty blocks are sampled too.
 *
 * One wrapped function may call another, as `reallocarray` calls `realloc`, and the block must
 * count once. Both wrappers see the same countdown and size, so they decide alike. If the block is
 * not sampled, the outer one stores the countdown last. If it is, the inner one sees that a sample
 * of that size has begun. Neither way leaves anything to undo when `new` throws.
 *
 * No function here changes errno. */
#pragma once

#include "preload/hooks.h"
#include "preload/memory/allocator.h"
#include "preload/memory/sampled-blocks.h"

#pragma GCC visibility push(hidden)

/* 0 until a thread's first allocation, and always if the allocator is not sampled. */
extern __thread size_t wick_bytes_left __attribute__ ((tls_model ("initial-exec")));

typedef enum
{
  WICK_PASS_BLOCK, /* an outer wrapper samples it, or nothing is sampled in this process */
  WICK_COUNT_BLOCK,
  WICK_SAMPLE_BLOCK,
} WickBlockChoice;

/* One allocation that has left a wrapper's fast path. */
typedef struct
{
  size_t size;
  const void *old_block; /* the one that the new block replaces, or NULL */
  /* Private. */
  uint64_t old_serial;
  size_t n_bytes_left;
  WickBlockChoice choice;
} WickAllocating;

/* Call this before an allocation if its size is not below wick_bytes_left, or if the old block may
 * be sampled. If it returns true, call the second function afterwards. That returns `block`, which
 * is NULL after a failure. */
bool wick_sampler_begin (WickAllocating *allocating);
void *wick_sampler_end (const WickAllocating *allocating, void *block, WickCaller caller);
/* Call this before the allocator gets back a block that may be sampled. */
void wick_sampler_free (const void *block);

#pragma GCC visibility pop

/* A product that overflows is too large for any allocator. */
static inline size_t
wick_multiply_sizes (size_t count, size_t size)
{
  size_t product;

  return __builtin_mul_overflow (count, size, &product) ? SIZE_MAX : product;
}

/* The caller of the function that uses this. A wrapper jumps to that function, so it is the
 * wrapper's caller. */
#define WICK_CALLER                                                                                \
  ((WickCaller){ (uintptr_t) __builtin_return_address (0), (uintptr_t) __builtin_dwarf_cfa (),     \
                 *(uintptr_t *) __builtin_frame_address (0) })

/* Defines the static function `name`, which returns the new block of `size` bytes that the
 * expression `allocate` gives. `parameters` and `arguments` are lists in parentheses. */
#define WICK_DEFINE_SAMPLING(name, parameters, arguments, size, allocate)                          \
  WICK_DEFINE_ALLOCATING_ (name, parameters, arguments, size, allocate, NULL)
/* The same for a function that replaces its parameter `block`. The old block counts as freed, and
 * the whole new one as allocated. */
#define WICK_DEFINE_RESIZING(name, parameters, arguments, size, allocate)                          \
  WICK_DEFINE_ALLOCATING_ (name, parameters, arguments, size, allocate, block)

#define WICK_DEFINE_ALLOCATING_(name, parameters, arguments, size, allocate, old_block)            \
  __attribute__ ((noinline)) static void *name##_by_sampler parameters                             \
  {                                                                                                \
    WickAllocating allocating = { size, old_block, .choice = WICK_PASS_BLOCK };                    \
                                                                                                   \
    return wick_sampler_begin (&allocating)                                                        \
               ? wick_sampler_end (&allocating, allocate, WICK_CALLER)                             \
               : (allocate);                                                                       \
  }                                                                                                \
                                                                                                   \
  __attribute__ ((noinline)) static void *name##_slowly parameters                                 \
  {                                                                                                \
    if (!wick_allocator_find ())                                                                   \
      return NULL;                                                                                 \
    return wick_allocator_is_sampled () ? name##_by_sampler arguments : (allocate);                \
  }                                                                                                \
                                                                                                   \
  __attribute__ ((unused)) static inline void *name parameters                                     \
  {                                                                                                \
    size_t n_left = wick_bytes_left;                                                               \
    void *new_block;                                                                               \
                                                                                                   \
    if (__builtin_expect ((size) >= n_left, 0)                                                     \
        || ((old_block) != NULL && wick_may_be_sampled (old_block)))                               \
      return name##_slowly arguments;                                                              \
    n_left -= (size) + 1;                                                                          \
    new_block = allocate;                                                                          \
    wick_bytes_left = n_left;                                                                      \
    return new_block;                                                                              \
  }
