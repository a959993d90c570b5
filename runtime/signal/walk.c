#include "signal/walk.h"

#define WORD sizeof (uintptr_t)
/* The result of a step that has succeeded, so that the walk continues. */
#define GO_ON ((WickWalkResult) -1)

WICK_SIGNAL_SAFE static WickWalkResult
outside (WickWalk *walk, uintptr_t address)
{
  walk->unreadable = address;
  return WICK_WALK_OUTSIDE;
}

WICK_SIGNAL_SAFE static WickWalkResult
finish (WickWalk *walk)
{
  wick_walk_advance (walk, (WickRegisters){ .sp = UINTPTR_MAX });
  return WICK_WALK_COMPLETE;
}

WICK_SIGNAL_SAFE static WickWalkResult
step_by_frame_pointer (WickWalk *walk, const WickStackView *view)
{
  uintptr_t fp = walk->registers.fp;

  /* Interrupted code may have no frame yet; the collector can look at its instructions. */
  if (walk->registers.interrupted)
    return WICK_WALK_NO_RULE;
  if (fp == 0 && walk->followed_fp)
    {
      walk->ended_by_fp = true;
      return finish (walk);
    }
  if (fp < walk->registers.sp || fp % WORD != 0)
    return WICK_WALK_STUCK;
  if (!wick_stack_view_holds (view, fp, 2 * WORD))
    return outside (walk, fp);
  wick_walk_advance (walk, wick_caller_registers (wick_stack_view_word (view, fp + WORD),
                                                  fp + 2 * WORD, wick_stack_view_word (view, fp)));
  /* Labels need the end of the frame. It is not known here, but the caller's frame record is an
   * upper bound. */
  if (!WICK_FP_GIVES_SP && walk->registers.fp > fp)
    walk->cfas[walk->n_frames - 1] = walk->registers.fp;
  walk->followed_fp = true;
  return GO_ON;
}

WICK_SIGNAL_SAFE static WickWalkResult
step_over_signal (WickWalk *walk, const WickStackView *view)
{
  uintptr_t context = walk->registers.sp + WICK_SIGNAL_CONTEXT_OFFSET;

  if (context % WORD != 0)
    return WICK_WALK_STUCK;
  if (!wick_stack_view_holds (view, context,
                              offsetof (ucontext_t, uc_mcontext) + (WICK_N_REGISTERS + 2) * WORD))
    return outside (walk, context);
  /* The trampoline is not reached by a call, so undo the subtraction of 1: the byte before it
   * belongs to another function. */
  walk->registers.pc++;
  wick_walk_advance (walk, wick_arch_registers ((const ucontext_t *) (context + view->shift)));
  return GO_ON;
}

/* Unwinds frames for as long as their rules are plain. The handler spends most of its time in this
 * loop. */
WICK_SIGNAL_SAFE static WickWalkResult
step_by_rules (WickWalk *walk, const WickStackView *stack, WickRule rule)
{
  const WickStackView view = *stack;
  const uintptr_t span = view.high - view.low >= WORD ? view.high - view.low - WORD + 1 : 0;
  uintptr_t *const pcs = walk->pcs, *const cfas = walk->cfas;
  WickRules *const rules = walk->rules;
  const uintptr_t last_sp = walk->pause_sp - 1;
  WickRegisters frame = walk->registers;
  WickWalkResult result = GO_ON;
  size_t n_frames = walk->n_frames;

  /* A step by the frame pointer gave only a lower bound for sp. The rule says where fp lies in this
   * frame, which gives the exact sp. */
  if (!WICK_FP_GIVES_SP && walk->followed_fp && WICK_RULE_KIND (rule) == WICK_RULE_FROM_SP)
    {
      uintptr_t sp = frame.fp + WICK_RULE_FP_SLOT (rule) * WORD - WICK_RULE_CFA_OFFSET (rule);

      if (WICK_RULE_FP_SLOT (rule) == 0 || sp < frame.sp)
        return WICK_WALK_STUCK;
      frame.sp = sp;
    }

  do
    {
      uintptr_t cfa = (WICK_RULE_KIND (rule) == WICK_RULE_FROM_SP ? frame.sp : frame.fp)
                      + WICK_RULE_CFA_OFFSET (rule);
      uintptr_t return_at = cfa - WICK_RULE_RETURN_SLOT (rule) * WORD;
      uintptr_t fp_at = cfa - WICK_RULE_FP_SLOT (rule) * WORD;
      bool return_is_saved = WICK_REGISTER_LINK < 0 || return_at != cfa;
      uintptr_t pc = frame.pc;

      if (return_is_saved ? cfa <= frame.sp : cfa < frame.sp || frame.link == 0)
        result = WICK_WALK_STUCK;
      else if (return_is_saved && return_at - view.low >= span)
        result = outside (walk, return_at);
      else if (fp_at != cfa && fp_at - view.low >= span)
        result = outside (walk, fp_at);
      if (__builtin_expect (result != GO_ON, 0))
        break;

      pcs[n_frames] = pc;
      cfas[n_frames++] = cfa;
      frame = wick_caller_registers (
          return_is_saved ? wick_stack_view_word (&view, return_at) : frame.link, cfa,
          fp_at != cfa ? wick_stack_view_word (&view, fp_at) : frame.fp);
      if (frame.pc != pc)
        rule = wick_rules_get (rules, frame.pc);
    }
  while (n_frames < WICK_MAX_FRAMES && frame.sp <= last_sp && wick_rule_is_plain (rule));

  walk->followed_fp &= n_frames == walk->n_frames;
  walk->registers = frame;
  walk->n_frames = n_frames;
  return result;
}

WICK_SIGNAL_SAFE WickWalkResult
wick_walk (WickWalk *walk, const WickStackView *view)
{
  WickWalkResult result = GO_ON;

  while (result == GO_ON)
    {
      WickRule rule = wick_rules_get (walk->rules, walk->registers.pc);

      if (walk->n_frames == WICK_MAX_FRAMES)
        return WICK_WALK_TOO_DEEP;
      if (walk->registers.sp > walk->pause_sp - 1)
        return WICK_WALK_PAUSED;
      switch (WICK_RULE_KIND (rule))
        {
        case WICK_RULE_FROM_SP:
        case WICK_RULE_FROM_FP:
          result = step_by_rules (walk, view, rule);
          break;
        case WICK_RULE_NO_DATA:
          result = step_by_frame_pointer (walk, view);
          break;
        case WICK_RULE_SIGNAL:
          result = step_over_signal (walk, view);
          break;
        case WICK_RULE_END:
          /* In this kind of rule, the offset is the distance from this address to the entry
           * point. */
          walk->registers.pc += WICK_RULE_CFA_OFFSET (rule);
          return finish (walk);
        default:
          return WICK_WALK_NO_RULE;
        }
    }
  return result;
}
