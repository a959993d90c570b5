/* What the wrapper libraries in this folder call in the runtime.
 *
 * Only `wick record` preloads those libraries, always together with a runtime of the same build. So
 * these functions are exported, but are no part of the public interface. All are signal-safe and
 * keep errno. */
#pragma once

#include "channel/event-waits.h"
#include "channel/heap.h"
#include "channel/locks.h"

/* The calling thread is about to wait for events. Returns whether that was recorded, and only then
 * must the wrapper call the second function when the wait has returned. It may lower `sp`. */
bool wick_hook_begin_event_wait (WickWaitPlace *place);
void wick_hook_end_event_wait (const WickWaitPlace *place, int descriptor);

/* The calling thread is about to sleep on a futex. Unless the result is 0, the wrapper passes it to
 * the second function when the sleep has returned. `value` is what the futex was expected to hold.
 */
uint64_t wick_hook_begin_futex_sleep (uintptr_t futex);
void wick_hook_end_futex_sleep (uintptr_t futex, uint32_t value, uint64_t start_ns);
/* The same for a wake. The second function is called unless the hold's start is 0. */
WickLockHold wick_hook_begin_futex_wake (uintptr_t futex);
void wick_hook_end_futex_wake (const WickLockHold *hold);
/* `locks` is the calling thread's, in static thread-local storage. Call this once, from a
 * constructor. */
void wick_hook_set_read_locks (const WickReadLocks *locks);

/* A function that has called another, as that call left its registers. */
typedef struct
{
  uintptr_t return_address;
  uintptr_t sp;
  uintptr_t fp;
} WickCaller;

/* Records a sampled block. Unless the result is false, the wrapper passes the serial to the second
 * function when the block is freed. Both may wait for the collector. */
bool wick_hook_add_allocation (const WickCaller *caller, uint64_t serial, size_t size);
void wick_hook_add_free (uint64_t serial);
/* Zeroed pages, or NULL. Unlike mmap, this obeys the program's seccomp filters. */
void *wick_hook_map_pages (size_t size);
/* The one call in the other direction: libwick-memory.so defines it for the runtime. */
__attribute__ ((visibility ("default"))) WickHeapSetup wick_memory_get_setup (void);
