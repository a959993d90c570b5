#include "signal/program-stack.h"

#include "signal/state.h"

/* The alignment that the vector registers in a signal frame need. */
#define FRAME_ALIGNMENT 64

WICK_SIGNAL_SAFE static bool
holds (const stack_t *stack, uintptr_t address)
{
  return address - (uintptr_t) stack->ss_sp - 1 < stack->ss_size;
}

WICK_SIGNAL_SAFE static bool
is_on_wrong_stack (const WickSignalFrame *frame, bool is_onstack)
{
  const stack_t *stack = &frame->context->uc_stack;
  bool program_has_stack;

  /* The caller is another handler and not the kernel, so this call must return normally. */
  if (frame->cfa + WICK_SIGNAL_CONTEXT_OFFSET != (uintptr_t) frame->context)
    return false;
  program_has_stack = wick_local.thread == NULL || stack->ss_sp != wick_local.thread->signal_stack
                      || wick_local.program_stack.ss_size != 0 || wick_settings.shares_signal_stack;
  return holds (stack, frame->cfa) && !holds (stack, wick_arch_registers (frame->context).sp)
         && !(is_onstack && program_has_stack);
}

WICK_SIGNAL_SAFE void
wick_run_on_program_stack (const WickSignalFrame *frame, bool is_onstack,
                           WickSignalFunction function, void *data)
{
  uintptr_t start = frame->cfa - WICK_PUSHED_RETURN_BYTES, end, shift;
  ucontext_t *context;

  if (!is_on_wrong_stack (frame, is_onstack))
    {
      function (frame->number, frame->info, frame->context, data);
      return;
    }
  end = (uintptr_t) frame->context->uc_stack.ss_sp + frame->context->uc_stack.ss_size;
  shift = (wick_arch_registers (frame->context).sp - WICK_RED_ZONE_BYTES - end) & -FRAME_ALIGNMENT;
  memcpy ((void *) (start + shift), (const void *) start, end - start);
  context = (ucontext_t *) ((uintptr_t) frame->context + shift);
  wick_machine_relocate_context (context, shift);
  wick_machine_enter_handler (start + shift, frame->return_address, function, frame->number,
                              (siginfo_t *) ((uintptr_t) frame->info + shift), context, data);
}
