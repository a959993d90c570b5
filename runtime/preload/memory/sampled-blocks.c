/* A lock here could be held by another thread at a fork, and a table that is rehashed as it grows
 * needs one. So the set is a series of hash tables, each eight times as large as the one before,
 * and an entry never moves. A block goes into the first table in which its bucket has room. A table
 * is mapped only when a bucket of the one before is full, so memory follows the number of sampled
 * blocks that are alive at once. */
#include "preload/memory/sampled-blocks.h"

#include "preload/hooks.h"

#pragma weak wick_hook_map_pages

#define N_TABLES 7
#define FIRST_TABLE_BITS 8
#define GROWTH_BITS 3
#define BUCKET_ENTRIES 8

/* A key is a scrambled address, so that no garbage collector takes it for a pointer. 0 is free. */
typedef struct
{
  _Atomic uint64_t keys[BUCKET_ENTRIES];
  _Atomic uint64_t serials[BUCKET_ENTRIES];
} Bucket;

_Atomic uint8_t wick_sampled_counts[1 << 16];
static Bucket *_Atomic tables[N_TABLES];

/* Multiplying by an odd number gives each address a key of its own. */
static uint64_t
get_key (const void *block)
{
  return (uintptr_t) block * 0x9e3779b97f4a7c15;
}

static unsigned
get_table_bits (unsigned table)
{
  return FIRST_TABLE_BITS + table * GROWTH_BITS;
}

/* NULL if that table is not mapped. */
static Bucket *
find_bucket (unsigned table, uint64_t key)
{
  Bucket *buckets = table < N_TABLES ? tables[table] : NULL;

  return buckets != NULL ? &buckets[key >> (64 - get_table_bits (table))] : NULL;
}

static Bucket *
make_bucket (unsigned table, uint64_t key)
{
  /* If two threads race here, the pages of one stay mapped, but are never touched. */
  if (table < N_TABLES && tables[table] == NULL)
    atomic_compare_exchange_strong (
        &tables[table], &(Bucket *){ NULL },
        wick_hook_map_pages (sizeof (Bucket) << get_table_bits (table)));
  return find_bucket (table, key);
}

static void
change_count (const void *block, int change)
{
  _Atomic uint8_t *count = wick_get_sampled_count (block);
  uint8_t before = *count;

  while (before != UINT8_MAX && !atomic_compare_exchange_weak (count, &before, before + change))
    ;
}

bool
wick_sampled_blocks_add (const void *block, uint64_t serial)
{
  uint64_t key = get_key (block);
  Bucket *bucket;

  for (unsigned table = 0; (bucket = make_bucket (table, key)) != NULL; table++)
    for (unsigned i = 0; i < BUCKET_ENTRIES; i++)
      if (bucket->keys[i] == 0
          && atomic_compare_exchange_strong (&bucket->keys[i], &(uint64_t){ 0 }, key))
        {
          atomic_store_explicit (&bucket->serials[i], serial, memory_order_relaxed);
          change_count (block, 1);
          return true;
        }
  return false;
}

uint64_t
wick_sampled_blocks_remove (const void *block)
{
  uint64_t key = get_key (block);
  Bucket *bucket;

  for (unsigned table = 0; block != NULL && (bucket = find_bucket (table, key)) != NULL; table++)
    for (unsigned i = 0; i < BUCKET_ENTRIES; i++)
      if (atomic_load_explicit (&bucket->keys[i], memory_order_relaxed) == key)
        {
          uint64_t serial = atomic_load_explicit (&bucket->serials[i], memory_order_relaxed);

          atomic_store_explicit (&bucket->keys[i], 0, memory_order_release);
          change_count (block, -1);
          return serial;
        }
  return 0;
}
