/* A thread's last whole stack, and the words on it that decided the walk. While those words stay
 * the same, so does the walk, and checking them is several times faster than walking. */
#pragma once

#include "signal/walk.h"

typedef struct
{
  uintptr_t sp;
  uintptr_t fp;           /* 0 if the walk from this frame on does not depend on it */
  uint32_t return_offset; /* of the two words from sp; the same one twice if only it counts */
  uint32_t fp_offset;
  uintptr_t return_word;
  uintptr_t fp_word;
} WickLastStackStep;

/* Empty when zeroed. The arrays are filled from their ends, where the root is. */
typedef struct
{
  uint32_t n_steps;
  uint32_t n_kept_frames; /* outer frames that the last complete walk left as they were */
  uint32_t rules_epoch;
  uintptr_t stack_high;
  uintptr_t pcs[WICK_MAX_FRAMES];
  uintptr_t cfas[WICK_MAX_FRAMES];
  WickLastStackStep steps[WICK_MAX_FRAMES];
} WickLastStack;

/* As wick_walk, for a walk that has not begun and a view of the live stack. The arrays of a
 * complete walk are then the trail's, until its next use. */
WICK_SIGNAL_SAFE WickWalkResult wick_last_stack_walk (WickLastStack *last, WickWalk *walk,
                                                      const WickStackView *view);
