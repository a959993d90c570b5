/* Avoids walking the outer frames that have not changed since a thread's last sample.
 *
 * For each frame of the last complete walk, this keeps the stack words that led to the caller: the
 * return address and, if it matters, the saved frame pointer. While those words are unchanged, a
 * walk would find the same callers, and comparing the words is several times faster than walking.
 * So a new walk stops at the first unchanged frame that it reaches, and reuses the rest. */
#pragma once

#include "signal/walk.h"

typedef struct
{
  uintptr_t sp;
  uintptr_t fp; /* 0 if the walk from this frame on does not depend on the frame pointer */
  /* The offsets from sp of the two words; equal if only the return address matters. */
  uint32_t return_offset;
  uint32_t fp_offset;
  uintptr_t return_word;
  uintptr_t fp_word;
} WickLastStackStep;

/* Empty when zeroed. The arrays are filled from their ends, where the root is. */
typedef struct
{
  uint32_t n_steps;
  uint32_t n_kept_frames; /* how many outer frames the last complete walk reused */
  uint32_t rules_epoch;
  uintptr_t stack_high;
  uintptr_t pcs[WICK_MAX_FRAMES];
  uintptr_t cfas[WICK_MAX_FRAMES];
  WickLastStackStep steps[WICK_MAX_FRAMES];
} WickLastStack;

/* Like wick_walk, for a walk that has not begun and a view of the live stack. After a complete
 * walk, the arrays of `walk` point into `last`, and are valid until the next call. */
WICK_SIGNAL_SAFE WickWalkResult wick_last_stack_walk (WickLastStack *last, WickWalk *walk,
                                                      const WickStackView *view);
