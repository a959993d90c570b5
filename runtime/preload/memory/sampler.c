#include "preload/memory/sampler.h"

#include "preload/memory/distance.h"

#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#pragma weak wick_hook_add_allocation
#pragma weak wick_hook_add_free

typedef struct
{
  uint64_t random;   /* 0 until it is seeded */
  size_t begun_cost; /* of the block that is being allocated for a sample, or 0 */
  bool has_distance; /* wick_bytes_left has been drawn, so 0 means that the next block is sampled */
} Thread;

__thread size_t wick_bytes_left __attribute__ ((tls_model ("initial-exec")));
static __thread Thread thread __attribute__ ((tls_model ("initial-exec")));

static _Atomic uint32_t interval;
static _Atomic uint64_t last_serial;
static _Atomic uint64_t last_seed; /* 0 until the first thread draws */

/* The program may define a getenv that is not ready yet, and strtoul sets errno. */
static uint32_t
read_interval (void)
{
  static const char prefix[] = WICK_VARIABLE_MEMORY "=";
  uint64_t value = 0;

  for (char **entry = environ; entry != NULL && *entry != NULL && value == 0; entry++)
    if (strncmp (*entry, prefix, sizeof prefix - 1) == 0)
      for (const char *digit = *entry + sizeof prefix - 1;
           *digit >= '0' && *digit <= '9' && value <= WICK_MAX_HEAP_INTERVAL; digit++)
        value = value * 10 + (*digit - '0');
  return value > 0 && value <= WICK_MAX_HEAP_INTERVAL ? value : WICK_DEFAULT_HEAP_INTERVAL;
}

static uint32_t
get_interval (void)
{
  if (interval == 0)
    interval = read_interval ();
  return interval;
}

/* The kernel's random bytes are also the stack canary, so the two halves are mixed beyond
 * recovery. */
static uint64_t
make_seed (void)
{
  uint64_t halves[2], seed;

  if (last_seed == 0)
    {
      memcpy (halves, (const void *) getauxval (AT_RANDOM), sizeof halves);
      last_seed = wick_draw_random (&halves[0]) ^ wick_draw_random (&halves[1]);
    }
  seed = ++last_seed;
  return wick_draw_random (&seed);
}

static void
draw_distance (void)
{
  if (thread.random == 0)
    thread.random = make_seed ();
  wick_bytes_left = wick_get_distance (wick_draw_random (&thread.random), get_interval ());
  thread.has_distance = true;
  thread.begun_cost = 0;
}

static WickBlockChoice
choose (size_t size)
{
  /* Until libc has started there is no environment, and only the dynamic loader allocates. */
  if ((interval == 0 && environ == NULL)
      || (thread.begun_cost != 0 && thread.begun_cost == size + 1))
    return WICK_PASS_BLOCK;
  /* A sample of another size may have begun, if `new` has thrown or its handler is running. */
  if (!thread.has_distance)
    draw_distance ();
  if (size < wick_bytes_left)
    return WICK_COUNT_BLOCK;
  wick_bytes_left = 0;
  thread.has_distance = false;
  thread.begun_cost = size + 1;
  return WICK_SAMPLE_BLOCK;
}

static uint64_t
remove_if_sampled (const void *block)
{
  return wick_may_be_sampled (block) ? wick_sampled_blocks_remove (block) : 0;
}

/* The old block leaves the set now, because another thread may get its address as soon as the
 * allocator has it back. */
bool
wick_sampler_begin (WickAllocating *allocating)
{
  allocating->old_serial = remove_if_sampled (allocating->old_block);
  allocating->choice = choose (allocating->size);
  allocating->n_bytes_left = wick_bytes_left;
  return allocating->choice != WICK_PASS_BLOCK || allocating->old_serial != 0;
}

static void
add_sample (const void *block, size_t size, const WickCaller *caller)
{
  uint64_t serial = ++last_serial;

  /* An earlier block at this address may have been freed by a function that is not wrapped. */
  wick_sampler_free (block);
  if (wick_sampled_blocks_add (block, serial) && !wick_hook_add_allocation (caller, serial, size))
    wick_sampled_blocks_remove (block);
}

void *
wick_sampler_end (const WickAllocating *allocating, void *block, WickCaller caller)
{
  /* Resizing to nothing frees the block, and may return NULL. */
  bool keeps_old_block = block == NULL && allocating->size > 0;

  if (allocating->old_serial != 0
      && !(keeps_old_block
           && wick_sampled_blocks_add (allocating->old_block, allocating->old_serial)))
    wick_hook_add_free (allocating->old_serial);
  if (allocating->choice == WICK_COUNT_BLOCK)
    wick_bytes_left = allocating->n_bytes_left - allocating->size - 1;
  else if (allocating->choice == WICK_SAMPLE_BLOCK)
    draw_distance ();
  if (allocating->choice == WICK_SAMPLE_BLOCK && block != NULL)
    add_sample (block, allocating->size, &caller);
  return block;
}

void
wick_sampler_free (const void *block)
{
  uint64_t serial = remove_if_sampled (block);

  if (serial != 0)
    wick_hook_add_free (serial);
}

WICK_EXPORT WickHeapSetup
wick_memory_get_setup (void)
{
  wick_allocator_find ();
  return (WickHeapSetup){ .interval = get_interval (), .allocator = wick_allocator_get_kind () };
}

/* Children that went on with their parent's random numbers would all sample the same blocks. */
static void
prepare_fork (void)
{
  make_seed ();
}

static void
continue_in_child (void)
{
  last_seed = make_seed ();
  thread = (Thread){ 0 };
  wick_bytes_left = 0;
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (prepare_fork, NULL, continue_in_child);
}
