#include "signal/last-stack.h"

#define WORD sizeof (uintptr_t)
#define END WICK_MAX_FRAMES

WICK_SIGNAL_SAFE static inline uintptr_t
read_word (uintptr_t address)
{
  return wick_stack_view_word (&(WickStackView){ 0 }, address);
}

/* Returns the innermost step from which all words up to the root are unchanged, or END. Those words
 * may be left over from frames that have returned, so a step is used only if the new walk reaches
 * it. */
WICK_SIGNAL_SAFE static size_t
find_unchanged (const WickLastStack *last, const WickStackView *view, uintptr_t sp, uint32_t epoch)
{
  size_t at = END;

  if (last->stack_high != view->high || last->rules_epoch != epoch)
    return END;
  for (const size_t first = END - last->n_steps; at > first; at--)
    {
      const WickLastStackStep *step = &last->steps[at - 1];

      if (step->sp < sp || read_word (step->sp + step->return_offset) != step->return_word
          || read_word (step->sp + step->fp_offset) != step->fp_word)
        break;
    }
  return at;
}

/* Stores the words that lead from the frame `at` to its caller. Returns false if the frame has no
 * plain rule. */
WICK_SIGNAL_SAFE static bool
note_step (WickLastStack *last, WickRules *rules, size_t at, uintptr_t sp)
{
  WickRule rule = wick_rules_get (rules, last->pcs[at]);
  uintptr_t size = last->cfas[at] - sp, callers_fp = last->steps[at + 1].fp;
  uintptr_t return_depth = WICK_RULE_RETURN_SLOT (rule) * WORD;
  uintptr_t fp_depth = WICK_RULE_FP_SLOT (rule) * WORD;
  WickLastStackStep *step = &last->steps[at];

  if (size > UINT32_MAX || return_depth == 0 || return_depth > size || fp_depth > size)
    return false;
  if (WICK_RULE_KIND (rule) == WICK_RULE_FROM_FP)
    step->fp = last->cfas[at] - WICK_RULE_CFA_OFFSET (rule);
  else if (WICK_RULE_KIND (rule) == WICK_RULE_FROM_SP)
    step->fp = fp_depth == 0 ? callers_fp : 0;
  else
    return false;
  step->sp = sp;
  step->return_offset = size - return_depth;
  step->fp_offset = fp_depth != 0 && callers_fp != 0 ? size - fp_depth : step->return_offset;
  step->return_word = read_word (sp + step->return_offset);
  step->fp_word = read_word (sp + step->fp_offset);
  return true;
}

/* Stores the root's step. A root that was recognized by its address depends on no stack word, so
 * any readable word is stored. Returns false for a root where the frame pointers merely ended. */
WICK_SIGNAL_SAFE static bool
note_root (WickLastStack *last, const WickWalk *walk, uintptr_t sp)
{
  uintptr_t return_word = read_word (sp - WORD);

  last->steps[END - 1] =
      (WickLastStackStep){ sp - WORD, .return_word = return_word, .fp_word = return_word };
  return !walk->ended_by_fp;
}

/* Stores the newly walked frames in front of the reused ones, which begin at `first_kept`. The leaf
 * gets no step, because the next sample will have another leaf. */
WICK_SIGNAL_SAFE static void
store_walk (WickLastStack *last, WickWalk *walk, const WickStackView *view, size_t first_kept)
{
  size_t first = first_kept - walk->n_frames, at = first_kept;

  memcpy (last->pcs + first, walk->pcs, walk->n_frames * WORD);
  memcpy (last->cfas + first, walk->cfas, walk->n_frames * WORD);
  for (; at > first + 1; at--)
    {
      uintptr_t sp = last->cfas[at - 2];

      if (!wick_stack_view_holds (view, sp - WORD, WORD)
          || !(at == END ? note_root (last, walk, sp) : note_step (last, walk->rules, at - 1, sp)))
        break;
    }
  last->n_steps = END - at;
  last->n_kept_frames = END - first_kept;
  walk->pcs = last->pcs + first;
  walk->cfas = last->cfas + first;
  walk->n_frames = END - first;
}

WICK_SIGNAL_SAFE static bool
has_arrived (const WickLastStack *last, size_t at, const WickWalk *walk)
{
  const WickLastStackStep *step = &last->steps[at];

  return step->sp == walk->registers.sp && last->pcs[at] == walk->registers.pc
         && (step->fp == 0 || step->fp == walk->registers.fp) && walk->n_frames <= at;
}

WICK_SIGNAL_SAFE WickWalkResult
wick_last_stack_walk (WickLastStack *last, WickWalk *walk, const WickStackView *view)
{
  uint32_t epoch = walk->rules->epoch;
  size_t at = find_unchanged (last, view, walk->registers.sp, epoch);
  WickWalkResult result = WICK_WALK_PAUSED;

  /* Reuse never starts at the root, because the root's stored pc is not the one that a walk arrives
   * with. */
  while (result == WICK_WALK_PAUSED)
    {
      walk->pause_sp = at < END - 1 ? last->steps[at].sp : 0;
      result = wick_walk (walk, view);
      if (result == WICK_WALK_COMPLETE)
        at = END;
      else if (result == WICK_WALK_PAUSED && has_arrived (last, at, walk))
        result = WICK_WALK_COMPLETE;
      else
        at++;
    }
  walk->pause_sp = 0;
  if (result == WICK_WALK_COMPLETE)
    {
      store_walk (last, walk, view, at);
      last->stack_high = view->high;
      last->rules_epoch = epoch;
    }
  return result;
}
