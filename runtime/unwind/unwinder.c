#include "unwind/unwinder.h"

#include "unwind/go-frames.h"
#include "unwind/libunwind.h"

#define WORD sizeof (uintptr_t)
#define MAX_ITERATIONS (4 * WICK_MAX_FRAMES)
/* The most reads that libunwind may make for one stack, over all frames that have no plain rule. */
#define MAX_READS 4000000
#define MAX_GUESSES 16
/* The largest size assumed for a function without unwind data, and for its frame. */
#define MAX_GUESSED_FUNCTION_BYTES 4096
#define MAX_GUESSED_FRAME_WORDS 32
/* The most registers that a function pushes between its frame pointer and its locals. */
#define MAX_SAVED_WORDS 8
#define MAX_ALLOCA_BYTES (256 * 1024)
/* The loader's entry point has no unwind data. No other frame is this close to the top of the main
 * stack, so that is how it is recognized. */
#define ENTRY_FRAME_BYTES 128

/* Tells what kind of call instruction, if any, comes before the address `word`. A call through the
 * PLT counts as indirect. */
static WickCallKind
find_call (const WickStackSource *source, uintptr_t word, uintptr_t *target)
{
  uintptr_t return_address = wick_arch_strip_return_address (word);
  uint8_t code[WICK_STUB_BYTES];
  WickCallKind kind;

  if (wick_target_find_module (source->target, return_address - 1) == NULL
      || !wick_target_read_code (source->target, return_address - WICK_CALL_BYTES, code,
                                 WICK_CALL_BYTES))
    return WICK_CALL_NONE;
  kind = wick_arch_find_call (code, return_address, target);
  if (kind != WICK_CALL_DIRECT)
    return kind;
  if (!wick_target_read_code (source->target, *target, code, sizeof code))
    return WICK_CALL_NONE;
  return wick_arch_is_stub (code) ? WICK_CALL_INDIRECT : WICK_CALL_DIRECT;
}

static bool continue_walk (WickWalk *walk, WickStackSource *source);

/* Keeps a guess only if it leads all the way to the entry point. */
static bool
try_guess (WickWalk *walk, WickWalk guess, WickStackSource *source)
{
  if (source->n_guesses++ >= MAX_GUESSES || !continue_walk (&guess, source))
    return false;
  *walk = guess;
  return true;
}

/* If `word` is the return address of a direct call, returns the distance from that call's target up
 * to `pc`. Otherwise returns UINTPTR_MAX. */
static uintptr_t
call_distance (const WickStackSource *source, uintptr_t word, uintptr_t pc)
{
  uintptr_t target;

  return find_call (source, word, &target) == WICK_CALL_DIRECT && target <= pc ? pc - target
                                                                               : UINTPTR_MAX;
}

/* Interrupted code without unwind data may or may not have set up a frame. Of the return addresses
 * near the top of the stack, this chooses the one whose call has the target that is closest before
 * the pc. Returns true if the walk is complete. Otherwise the walk has either moved to that caller,
 * or will try the frame pointer next. */
static bool
guess_caller_without_cfi (WickWalk *walk, WickStackSource *source)
{
  WickRegisters frame = walk->registers;
  bool has_link = WICK_REGISTER_LINK >= 0;
  uintptr_t top = has_link ? frame.link : wick_stack_source_read_word (source, frame.sp);
  WickRegisters best = wick_caller_registers (top, frame.sp + (has_link ? 0 : WORD), frame.fp);
  uintptr_t best_distance = call_distance (source, top, frame.pc);
  uintptr_t by_fp =
      frame.fp >= frame.sp ? wick_stack_source_read_word (source, frame.fp + WORD) : 0;
  uintptr_t fp_distance = call_distance (source, by_fp, frame.pc);
  uintptr_t target;

  walk->registers.interrupted = false;
  if (best_distance == UINTPTR_MAX && fp_distance >= MAX_GUESSED_FUNCTION_BYTES
      && find_call (source, top, &target) == WICK_CALL_INDIRECT)
    {
      WickWalk guess = *walk;

      wick_walk_advance (&guess, best);
      if (try_guess (walk, guess, source))
        return true;
    }

  for (size_t i = 1;
       !has_link && i < MAX_GUESSED_FRAME_WORDS && frame.sp + i * WORD != frame.fp + WORD; i++)
    {
      uintptr_t word = wick_stack_source_read_word (source, frame.sp + i * WORD);
      uintptr_t distance = call_distance (source, word, frame.pc);

      if (distance < best_distance && distance < fp_distance)
        {
          best_distance = distance;
          best = wick_caller_registers (word, frame.sp + (i + 1) * WORD, frame.fp);
        }
    }
  if (best_distance < MAX_GUESSED_FUNCTION_BYTES && best_distance <= fp_distance)
    wick_walk_advance (walk, best);
  return false;
}

/* The kernel does not report a blocked thread's frame pointer, so this searches the stack for it.
 * The frame pointer points just below the function's return address. The best candidate for that is
 * the return address of a direct call to this function, and the next best is that of another call,
 * right above the locals. Returns whether the walk is complete. */
static bool
recover_frame_pointer (WickWalk *walk, WickStackSource *source)
{
  uintptr_t start = wick_libunwind_function_start (source->target, walk->registers.pc);
  uint8_t prologue[WICK_PROLOGUE_BYTES] = { 0 };
  uintptr_t lowest;

  wick_target_read_code (source->target, start, prologue, sizeof prologue);
  lowest = walk->registers.sp + (wick_arch_locals_size (prologue) & -WORD);
  for (int pass = 0; pass < 3; pass++)
    {
      /* Pass 0 looks for a call to this function just above the locals, and pass 1 for an indirect
       * call there. Pass 2 looks for a call to this function further up, past an alloca or a
       * realigned stack. */
      uintptr_t end = lowest + (pass < 2 ? MAX_SAVED_WORDS * WORD : MAX_ALLOCA_BYTES);

      for (uintptr_t fp = lowest; fp < end && wick_stack_source_load (source, fp + WORD);
           fp += WORD)
        {
          uintptr_t word = wick_stack_source_read_word (source, fp + WORD), target = 0;
          WickCallKind kind = find_call (source, word, &target);
          WickWalk guess = *walk;

          guess.registers.fp = fp;
          if ((pass == 1 ? kind == WICK_CALL_INDIRECT : kind == WICK_CALL_DIRECT && target == start)
              && try_guess (walk, guess, source))
            return true;
        }
    }

  /* If the function was entered by a tail call, the direct call has another target. */
  for (uintptr_t fp = lowest; fp < lowest + MAX_SAVED_WORDS * WORD; fp += WORD)
    {
      WickWalk guess = *walk;
      uintptr_t target;

      guess.registers.fp = fp;
      if (find_call (source, wick_stack_source_read_word (source, fp + WORD), &target)
              == WICK_CALL_DIRECT
          && try_guess (walk, guess, source))
        return true;
    }
  return false;
}

/* The PLT of a static program has no unwind data. Each entry only jumps through a pointer, so the
 * return address is on top of the stack. A processor with a link register needs no rule for
 * that. */
static bool
is_at_jump_of_stub (WickTarget *target, const WickRegisters *frame)
{
  const WickModule *module = wick_target_find_module (target, frame->pc);
  uint8_t code[WICK_STUB_BYTES], *at = code;

  if (WICK_REGISTER_LINK >= 0 || !frame->interrupted || module == NULL || module->image == NULL
      || !wick_target_read_code (target, frame->pc, code, sizeof code))
    return false;
  at += memcmp (at, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
  at += *at == 0xf2;                                     /* bnd */
  return memcmp (at, "\xff\x25", 2) == 0;
}

static bool
cache_rule_for (WickTarget *target, const WickRegisters *frame)
{
  WickRuleRange range;

  if (!wick_go_learn (target, frame->pc, &range))
    range = wick_libunwind_learn (target, frame->pc);
  if (range.rule == WICK_RULE_NO_DATA
      && target->access.main_stack_high - frame->sp < ENTRY_FRAME_BYTES)
    range.rule = WICK_RULE_END;
  else if (range.rule == WICK_RULE_NO_DATA && is_at_jump_of_stub (target, frame))
    range.rule = wick_rule_make (WICK_RULE_FROM_SP, WORD, 1, 0);
  if (range.rule != WICK_RULE_UNKNOWN)
    wick_rules_put (target->rules, frame->pc, range);
  return range.rule != WICK_RULE_UNKNOWN;
}

static bool
step_without_rule (WickWalk *walk, WickStackSource *source)
{
  WickGoStep step = wick_go_step (walk, source);

  if (step != WICK_GO_OTHER_CODE)
    return step == WICK_GO_STEPPED;
  return wick_libunwind_step (source->target, walk, &source->view, source->leaf_registers,
                              &source->n_reads_left);
}

static bool
continue_walk (WickWalk *walk, WickStackSource *source)
{
  /* The program can empty the rule cache as fast as it is filled, so the loop has a limit. */
  for (bool can_continue = true; can_continue && source->n_iterations++ < MAX_ITERATIONS;)
    {
      WickWalkResult result = wick_walk (walk, &source->view);
      WickRuleKind kind = WICK_RULE_KIND (wick_rules_get (walk->rules, walk->registers.pc));

      if (result == WICK_WALK_COMPLETE || result == WICK_WALK_TOO_DEEP)
        return result == WICK_WALK_COMPLETE;

      if (result == WICK_WALK_OUTSIDE)
        {
          uintptr_t low = source->view.low;

          can_continue =
              wick_stack_source_load (source, walk->unreadable) && source->view.low != low;
          source->was_too_short |= !can_continue;
        }
      else if (result == WICK_WALK_STUCK)
        {
          if (kind == WICK_RULE_FROM_FP && walk->registers.fp == WICK_UNKNOWN_FP
              && recover_frame_pointer (walk, source))
            return true;
          can_continue = false;
        }
      else if (kind == WICK_RULE_UNKNOWN)
        can_continue = cache_rule_for (source->target, &walk->registers);
      else if (kind == WICK_RULE_SLOW)
        can_continue = step_without_rule (walk, source);
      else if (guess_caller_without_cfi (walk, source))
        return true;
    }
  if (walk->n_frames < WICK_MAX_FRAMES)
    wick_walk_advance (walk, (WickRegisters){ .sp = UINTPTR_MAX });
  return false;
}

bool
wick_unwind (WickWalk *walk, WickStackSource *source)
{
  walk->rules = source->target->rules;
  source->n_reads_left = MAX_READS;
  source->first_fp = walk->registers.fp;
  return continue_walk (walk, source);
}
