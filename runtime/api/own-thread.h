/* What a thread does for itself when it first meets the runtime, and when it ends. Keeps errno. */
#pragma once

#include "signal/state.h"

/* A signal stack of the program's that is smaller than this is replaced with ours. */
#define WICK_MIN_SIGNAL_STACK_BYTES (64 * 1024)

/* The calling thread's entry, made if it has none. NULL if there is no room, or it is ending. */
WickThread *wick_own_thread_attach (void);
/* For a thread that has just been created. `reserved` holds its launch. */
void wick_own_thread_start (WickThread *reserved, uintptr_t stack_high, size_t stack_size);
/* Attaches the thread, and gives ticks a stack and an unblocked signal. */
void wick_own_thread_prepare_for_ticks (void);
/* Makes the thread run the exit hook, which frees its labels and leaves the table. */
void wick_own_thread_hook_exit (void);
