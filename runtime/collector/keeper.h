/* The keeper lets a process end after its main thread has called pthread_exit.
 *
 * Such a process exits on its last thread. That must not be the collector, which would keep it
 * alive, and would run its exit handlers and flush its stdio against the wrong descriptors. The
 * keeper shares the program's descriptors, waits until the program has no thread left, joins the
 * collector and so becomes the last. */
#pragma once

#include <stdbool.h>

/* What the keeper asks of the code that holds the lock on starting and stopping. */
typedef struct
{
  void (*main_thread_ends) (void);
  bool (*release_if_alone) (void); /* returns whether the collector is gone */
} WickKeeperHooks;

/* Watches the calling thread if it is the main one; otherwise a keeper is always needed. */
void wick_keeper_init (const WickKeeperHooks *hooks);
/* With that lock. */
void wick_keeper_require (void);
void wick_keeper_start_if_needed (void);
/* On the collector. */
int wick_keeper_is_alone (void *data);
