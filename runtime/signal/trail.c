#include "signal/trail.h"

#define WORD sizeof (uintptr_t)
#define END WICK_MAX_FRAMES

WICK_SIGNAL_SAFE static inline uintptr_t
read_word (uintptr_t address)
{
  return wick_stack_view_word (&(WickStackView){ 0 }, address);
}

/* The innermost step from which all is as it was, or END. It may be dead stack that nothing has
 * overwritten, so it counts only once the walk arrives at it. */
WICK_SIGNAL_SAFE static size_t
find_unchanged (const WickTrail *trail, const WickStackView *view, uintptr_t sp, uint32_t epoch)
{
  size_t at = END;

  if (trail->stack_high != view->high || trail->rules_epoch != epoch)
    return END;
  for (const size_t first = END - trail->n_steps; at > first; at--)
    {
      const WickTrailStep *step = &trail->steps[at - 1];

      if (step->sp < sp || read_word (step->sp + step->return_offset) != step->return_word
          || read_word (step->sp + step->fp_offset) != step->fp_word)
        break;
    }
  return at;
}

/* Notes what leads from the frame `at` to its caller. False unless that is a plain rule. */
WICK_SIGNAL_SAFE static bool
note_step (WickTrail *trail, WickRules *rules, size_t at, uintptr_t sp)
{
  WickRule rule = wick_rules_get (rules, trail->pcs[at]);
  uintptr_t size = trail->cfas[at] - sp, callers_fp = trail->steps[at + 1].fp;
  uintptr_t return_depth = WICK_RULE_RETURN_SLOT (rule) * WORD;
  uintptr_t fp_depth = WICK_RULE_FP_SLOT (rule) * WORD;
  WickTrailStep *step = &trail->steps[at];

  if (size > UINT32_MAX || return_depth == 0 || return_depth > size || fp_depth > size)
    return false;
  if (WICK_RULE_KIND (rule) == WICK_RULE_FROM_FP)
    step->fp = trail->cfas[at] - WICK_RULE_CFA_OFFSET (rule);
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

/* A root that ended the walk by its address alone needs no word: any readable one will do. */
WICK_SIGNAL_SAFE static bool
note_root (WickTrail *trail, const WickWalk *walk, uintptr_t sp)
{
  uintptr_t return_word = read_word (sp - WORD);

  trail->steps[END - 1] =
      (WickTrailStep){ sp - WORD, .return_word = return_word, .fp_word = return_word };
  return !walk->ended_by_fp;
}

/* Puts the walked frames before the step `joint`. The leaf is not noted: it never comes again. */
WICK_SIGNAL_SAFE static void
extend (WickTrail *trail, WickWalk *walk, const WickStackView *view, size_t joint)
{
  size_t first = joint - walk->n_frames, at = joint;

  memcpy (trail->pcs + first, walk->pcs, walk->n_frames * WORD);
  memcpy (trail->cfas + first, walk->cfas, walk->n_frames * WORD);
  for (; at > first + 1; at--)
    {
      uintptr_t sp = trail->cfas[at - 2];

      if (!wick_stack_view_holds (view, sp - WORD, WORD)
          || !(at == END ? note_root (trail, walk, sp)
                         : note_step (trail, walk->rules, at - 1, sp)))
        break;
    }
  trail->n_steps = END - at;
  trail->n_kept_frames = END - joint;
  walk->pcs = trail->pcs + first;
  walk->cfas = trail->cfas + first;
  walk->n_frames = END - first;
}

WICK_SIGNAL_SAFE static bool
has_arrived (const WickTrail *trail, size_t at, const WickWalk *walk)
{
  const WickTrailStep *step = &trail->steps[at];

  return step->sp == walk->registers.sp && trail->pcs[at] == walk->registers.pc
         && (step->fp == 0 || step->fp == walk->registers.fp) && walk->n_frames <= at;
}

WICK_SIGNAL_SAFE WickWalkResult
wick_trail_walk (WickTrail *trail, WickWalk *walk, const WickStackView *view)
{
  uint32_t epoch = walk->rules->epoch;
  size_t at = find_unchanged (trail, view, walk->registers.sp, epoch);
  WickWalkResult result = WICK_WALK_PAUSED;

  /* The root is never joined, since its pc is not the one that a walk arrives with. */
  while (result == WICK_WALK_PAUSED)
    {
      walk->pause_sp = at < END - 1 ? trail->steps[at].sp : 0;
      result = wick_walk (walk, view);
      if (result == WICK_WALK_COMPLETE)
        at = END;
      else if (result == WICK_WALK_PAUSED && has_arrived (trail, at, walk))
        result = WICK_WALK_COMPLETE;
      else
        at++;
    }
  walk->pause_sp = 0;
  if (result == WICK_WALK_COMPLETE)
    {
      extend (trail, walk, view, at);
      trail->stack_high = view->high;
      trail->rules_epoch = epoch;
    }
  return result;
}
