/* Sets up the calling thread for the runtime, and cleans up when the thread ends. All functions
 * preserve errno. */
#pragma once

#include "signal/state.h"

/* If the program's signal stack is smaller than this, Wick's stack replaces it. */
#define WICK_MIN_SIGNAL_STACK_BYTES (64 * 1024)

/* Returns the calling thread's entry in the table, and adds one if needed. Returns NULL if there is
 * no room, or if the thread is ending. */
WickThread *wick_own_thread_attach (void);
/* Sets up a thread that has just been created, with the entry that its creator has reserved. */
void wick_own_thread_start (WickThread *reserved, uintptr_t stack_high, size_t stack_size);
/* Attaches the thread, gives it a signal stack, and unblocks the tick signal. */
void wick_own_thread_prepare_for_ticks (void);
/* Makes the thread run the exit hook, which frees its labels and leaves the table. */
void wick_own_thread_hook_exit (void);
