#include "unwind/perf-unwind.h"

/* Sets `unreadable` to the address outside the view at which the walk stopped, or to 0. */
static bool
unwind_view (const WickPerfSample *sample, WickTarget *target, WickWalk *walk, WickStackView view,
             uintptr_t *unreadable)
{
  WickStackSource source = { .target = target,
                             .view = view,
                             .leaf_registers = sample->registers,
                             .fp_chain = sample->user_chain,
                             .n_fp_chain = sample->n_user_chain };
  bool is_complete;

  *walk = (WickWalk){ .registers = wick_arch_pick_registers (sample->registers),
                      .pcs = walk->pcs,
                      .cfas = walk->cfas };
  is_complete = wick_unwind (walk, &source);
  *unreadable = source.was_too_short ? walk->unreadable : 0;
  return is_complete;
}

bool
wick_perf_sample_unwind (const WickPerfSample *sample, WickTarget *target, WickWalk *walk,
                         uintptr_t *spare)
{
  uintptr_t sp = sample->registers[WICK_REGISTER_SP], unreadable;
  WickStackView view = { sp, sp + sample->n_stack_bytes, (uintptr_t) sample->stack - sp };
  bool is_complete;

  if (sp - WICK_RED_ZONE_BYTES > sp || view.high < sp)
    view = (WickStackView){ 0 };
  is_complete = unwind_view (sample, target, walk, view, &unreadable);
  if (view.low == view.high || unreadable >= sp || sp - unreadable > WICK_RED_ZONE_BYTES)
    return is_complete;
  /* The function's epilogue has restored the frame pointer, and its unwind rule still looks for it
   * below the stack pointer, which the kernel does not copy. */
  for (size_t i = 0; i * sizeof *spare != WICK_RED_ZONE_BYTES; i++)
    spare[i] = sample->registers[WICK_REGISTER_FP];
  memcpy ((char *) spare + WICK_RED_ZONE_BYTES, sample->stack, sample->n_stack_bytes);
  view.low -= WICK_RED_ZONE_BYTES;
  view.shift = (uintptr_t) spare - view.low;
  return unwind_view (sample, target, walk, view, &unreadable);
}
