/* AArch64. Include channel/arch.h instead; arch-x86_64.h describes each name. */
#pragma once

#include <signal.h>
#include <string.h>

#define WICK_RED_ZONE_BYTES 0
#define WICK_SIGNAL_CONTEXT_OFFSET sizeof (siginfo_t)
#define WICK_FP_GIVES_SP false

#define WICK_REGISTER_FP 29
#define WICK_REGISTER_LINK 30
#define WICK_REGISTER_SP 31
#define WICK_REGISTER_PC 32
#define WICK_N_REGISTERS 33

WICK_SIGNAL_SAFE static inline WickRegisters
wick_arch_registers (const ucontext_t *context)
{
  const mcontext_t *values = &context->uc_mcontext;

  return (WickRegisters){ values->pc, values->sp, values->regs[WICK_REGISTER_FP],
                          values->regs[WICK_REGISTER_LINK], true };
}

WICK_SIGNAL_SAFE static inline void
wick_arch_all_registers (const ucontext_t *context, uintptr_t by_dwarf_number[WICK_N_REGISTERS])
{
  for (int i = 0; i <= WICK_REGISTER_LINK; i++)
    by_dwarf_number[i] = context->uc_mcontext.regs[i];
  by_dwarf_number[WICK_REGISTER_SP] = context->uc_mcontext.sp;
  by_dwarf_number[WICK_REGISTER_PC] = context->uc_mcontext.pc;
}

/* Pointer authentication signs return addresses in their upper bits. */
WICK_SIGNAL_SAFE static inline uintptr_t
wick_arch_strip_return_address (uintptr_t address)
{
  return address & 0xffffffffffff;
}

WICK_SIGNAL_SAFE static inline void
wick_arch_copy_words (void *to, const void *from, size_t n_words)
{
  for (size_t i = 0; i < n_words; i++)
    ((uintptr_t *) to)[i] = ((const volatile uintptr_t *) from)[i];
}

WICK_SIGNAL_SAFE static inline void
wick_arch_prefetch_for_writing (const void *address)
{
  __builtin_prefetch (address, 1);
}

static inline uintptr_t
wick_arch_fiber_exit (const ucontext_t *context)
{
  return context->uc_mcontext.regs[WICK_REGISTER_LINK];
}

/* mov x8, #139; svc #0 */
static inline bool
wick_arch_is_signal_return (const uint8_t code[WICK_STUB_BYTES])
{
  return memcmp (code, "\x68\x11\x80\xd2\x01\x00\x00\xd4", 8) == 0;
}

static inline WickCallKind
wick_arch_find_call (const uint8_t code[WICK_CALL_BYTES], uintptr_t return_address,
                     uintptr_t *target)
{
  uint32_t instruction;

  memcpy (&instruction, code + 4, sizeof instruction);
  if ((instruction & 0xfc000000) == 0x94000000)
    {
      *target = return_address - 4 + ((int32_t) (instruction << 6) >> 4);
      return WICK_CALL_DIRECT;
    }
  return (instruction & 0xfefff000) == 0xd63f0000 ? WICK_CALL_INDIRECT : WICK_CALL_NONE;
}

/* A PLT entry begins with adrp x16, after a landing pad if it has one. */
static inline bool
wick_arch_is_stub (const uint8_t code[WICK_STUB_BYTES])
{
  uint32_t instructions[2];

  memcpy (instructions, code, sizeof instructions);
  return (instructions[0] & 0x9f00001f) == 0x90000010
         || (instructions[1] & 0x9f00001f) == 0x90000010;
}

/* Always 0: on AArch64 the locals lie above the frame pointer, not below it. */
static inline size_t
wick_arch_locals_size (const uint8_t code[WICK_PROLOGUE_BYTES])
{
  return 0;
}
