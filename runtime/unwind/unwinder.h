/* Finishes a walk that the rule cache alone cannot, and adds the rules that it learns to the cache.
 * The time that one stack takes is bounded, whatever the stack, the cache and the tables hold. */
#pragma once

#include "signal/walk.h"
#include "unwind/target.h"

#define WICK_STACK_WINDOW_BYTES (16 * 1024)

typedef struct
{
  WickTarget *target;
  WickStackView view;
  const uintptr_t *leaf_registers; /* all of them, if the view starts at the leaf; or NULL */
  /* For a blocked thread: WICK_STACK_WINDOW_BYTES, into which its stack is read as it is needed. */
  uint8_t *window;
  bool was_too_short; /* set if the walk left the view */

  /* Private, and zero at first. */
  uint32_t n_guesses;
  uint32_t n_turns;
  uint32_t n_reads_left;
} WickStackSource;

/* Returns whether it reached the entry point. Either way, every frame it found is in the arrays. */
bool wick_unwind (WickWalk *walk, WickStackSource *source);
