/* What the runtime and the collector tell each other about locks that threads wait for.
 * collector/lock-holders.c describes the method. */
#pragma once

#include "channel/common.h"

/* A kind of event in a channel, beside those of WickEventKind. The file does not have it. */
#define WICK_EVENT_LOCK_HOLD 18

/* The text of a WICK_EVENT_LOCK_HOLD: the thread held the futex lock from one time to the other. */
typedef struct
{
  uint64_t futex;
  uint64_t start_ns;
  uint64_t end_ns;
} WickLockHold;

#define WICK_N_WATCHED_LOCKS 16

/* Written by the collector, apart from `read_locks_offset`. */
typedef struct
{
  /* When the collector last saw a thread wait for a futex lock, on the process's clock. */
  _Atomic uint64_t futex_seen_ns;
  /* From a thread's thread pointer to its WickReadLocks; 0 without libwick-locks.so. */
  _Atomic int64_t read_locks_offset;
  /* Each tick finds out which of these glibc locks its thread holds. */
  struct
  {
    _Atomic uint64_t address;       /* 0 if the entry is unused */
    _Atomic uint64_t owner_address; /* where the lock has the id of the thread that holds it */
  } watched[WICK_N_WATCHED_LOCKS];
} WickChannelLocks;

#define WICK_MAX_READ_LOCKS 7

/* The pthread rwlocks that a thread holds for reading, or is about to. */
typedef struct
{
  uint64_t count;
  uint64_t addresses[WICK_MAX_READ_LOCKS];
} WickReadLocks;

WICK_SIGNAL_SAFE static inline bool
wick_read_locks_have (const WickReadLocks *locks, uint64_t address)
{
  for (uint64_t i = 0; i < WICK_MIN (locks->count, WICK_MAX_READ_LOCKS); i++)
    if (locks->addresses[i] == address)
      return true;
  return false;
}
