/* Walks a stack by cached rules: the handler on the live stack, the collector on a copy. */
#pragma once

#include "channel/messages.h"
#include "channel/rules.h"

/* The stack addresses that may be read. The bytes for `address` are at `address + shift`. */
typedef struct
{
  uintptr_t low;
  uintptr_t high;
  uintptr_t shift;
} WickStackView;

typedef struct
{
  WickRules *rules;
  WickRegisters registers; /* of the frame that comes next, which is not in the arrays yet */
  uint32_t n_frames;
  bool followed_fp;     /* the last step had no unwind data */
  bool ended_by_fp;     /* complete because the frame pointers ended, not by a rule */
  uintptr_t pause_sp;   /* if not 0, the walk pauses at the first frame at or above it */
  uintptr_t *pcs;       /* leaf first, with room for WICK_MAX_FRAMES */
  uintptr_t *cfas;      /* each frame's CFA, in the same order and with the same room */
  uintptr_t unreadable; /* the address that caused WICK_WALK_OUTSIDE */
} WickWalk;

typedef enum
{
  WICK_WALK_COMPLETE, /* every frame is in the arrays */
  WICK_WALK_NO_RULE,  /* the next frame needs the collector */
  WICK_WALK_OUTSIDE,  /* the next frame reaches out of the view */
  WICK_WALK_STUCK,    /* the next frame's registers make no sense */
  WICK_WALK_TOO_DEEP,
  WICK_WALK_PAUSED,
} WickWalkResult;

WICK_SIGNAL_SAFE static inline bool
wick_stack_view_holds (const WickStackView *view, uintptr_t address, size_t size)
{
  return address >= view->low && address < view->high && size <= view->high - address;
}

WICK_SIGNAL_SAFE static inline uintptr_t
wick_stack_view_word (const WickStackView *view, uintptr_t address)
{
  uintptr_t word;

  __builtin_memcpy (&word, (const void *) (address + view->shift), sizeof word);
  return word;
}

/* Adds the next frame to the arrays, which must have room, and makes `caller` the next. */
WICK_SIGNAL_SAFE static inline void
wick_walk_advance (WickWalk *walk, WickRegisters caller)
{
  walk->pcs[walk->n_frames] = walk->registers.pc;
  walk->cfas[walk->n_frames++] = caller.sp;
  walk->registers = caller;
  walk->followed_fp = false;
}

/* Makes a caller's registers. This is the only place that subtracts 1 from a return address, to get
 * an address inside the call instruction. */
WICK_SIGNAL_SAFE static inline WickRegisters
wick_caller_registers (uintptr_t return_address, uintptr_t sp, uintptr_t fp)
{
  return (WickRegisters){ wick_arch_strip_return_address (return_address) - 1, sp, fp, 0, false };
}

/* Continues the walk from `walk->registers`. Reads nothing outside the view, whatever the rules
 * say. */
WICK_SIGNAL_SAFE WickWalkResult wick_walk (WickWalk *walk, const WickStackView *view);
