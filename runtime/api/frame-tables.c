#include "api/frame-tables.h"

#include "api/recording.h"
#include "signal/state.h"
#include "signal/system.h"

#include <errno.h>
#include <sys/mman.h>

#define SLOTS_BYTES (WICK_MAX_FRAME_TABLES * sizeof (uint64_t))
/* Marks a slot whose table is being removed. The slot is not free yet, because its bit in
 * WickUsedFrameTables still refers to the old table. */
#define WITHDRAWN_SLOT (1ull << WICK_FRAME_TABLE_ADDRESS_BITS)

/* Counts the free slots below `n_slots`, so that the search can be skipped when there are none. */
static _Atomic int n_free_slots;

static _Atomic uint64_t *
map_slots (void)
{
  uint64_t none = 0;
  long address;

  if (wick_frame_tables.slots != 0)
    return (_Atomic uint64_t *) wick_frame_tables.slots;
  address = wick_syscall (SYS_mmap, 0, SLOTS_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address > 0 && !atomic_compare_exchange_strong (&wick_frame_tables.slots, &none, address))
    wick_syscall (SYS_munmap, address, SLOTS_BYTES);
  return (_Atomic uint64_t *) wick_frame_tables.slots;
}

static uint64_t
count_slots (void)
{
  uint64_t n_slots = wick_frame_tables.n_slots;

  return WICK_MIN (n_slots, WICK_MAX_FRAME_TABLES);
}

static bool
fill_slot (_Atomic uint64_t *slot, uint64_t value)
{
  uint64_t none = 0;

  return *slot == 0 && atomic_compare_exchange_strong (slot, &none, value);
}

void
wick_frame_tables_add (const void *table)
{
  uint64_t value = WICK_FRAME_TABLE_ADDRESS ((uintptr_t) table)
                   | wick_frame_tables.n_changes << WICK_FRAME_TABLE_ADDRESS_BITS;
  _Atomic uint64_t *slots = map_slots ();
  bool is_added = false;

  if (slots == NULL)
    return;
  for (uint64_t i = n_free_slots > 0 ? count_slots () : 0; !is_added && i-- > 0;)
    is_added = fill_slot (&slots[i], value);
  n_free_slots -= is_added;
  /* Another thread's search may take the new slot first. */
  for (uint64_t i; !is_added && (i = wick_frame_tables.n_slots++) < WICK_MAX_FRAME_TABLES;)
    {
      is_added = fill_slot (&slots[i], value);
      n_free_slots += !is_added;
    }
  wick_frame_tables.n_changes++;
}

void
wick_frame_tables_remove (const void *table)
{
  uint64_t address = WICK_FRAME_TABLE_ADDRESS ((uintptr_t) table), i = count_slots ();
  _Atomic uint64_t *slots = (_Atomic uint64_t *) wick_frame_tables.slots;
  int saved_errno = errno;

  while (i > 0 && WICK_FRAME_TABLE_ADDRESS (slots[i - 1]) != address)
    i--;
  if (i == 0 || address == 0)
    return;
  wick_recording_sync (true);
  slots[i - 1] = WITHDRAWN_SLOT;
  wick_frame_tables.n_changes++;
  wick_recording_withdraw_frame_table (i - 1);
  slots[i - 1] = 0;
  n_free_slots++;
  errno = saved_errno;
}
