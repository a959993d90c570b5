/* Finishes a stack walk that the signal handler could not finish with the cached rules.
 *
 * It walks as the handler does, on a copy of the stack. Where a rule is missing, it derives the
 * rule and adds it to the cache, so that the handler gets further next time. Where code has no
 * unwind data, it searches the stack for a return address. The time for one stack is bounded,
 * whatever the stack, the cache and the tables contain. */
#pragma once

#include "signal/walk.h"
#include "unwind/target.h"

#define WICK_STACK_WINDOW_BYTES (16 * 1024)

typedef struct
{
  WickTarget *target;
  WickStackView view;
  const uintptr_t *leaf_registers; /* all registers, if the view starts at the leaf; or NULL */
  /* For a blocked thread, a buffer of WICK_STACK_WINDOW_BYTES into which its stack is read on
   * demand. Otherwise NULL. */
  uint8_t *window;
  bool was_too_short; /* set if the walk needed bytes outside the view */

  /* Private, and zero at first. */
  uint32_t n_guesses;
  uint32_t n_iterations;
  uint32_t n_reads_left;
} WickStackSource;

/* Returns whether it reached the thread's entry point. In either case the walk holds every frame
 * that was found. */
bool wick_unwind (WickWalk *walk, WickStackSource *source);
