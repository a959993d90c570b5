/* x86-64. Include channel/arch.h instead. */
#pragma once

#include <string.h>

/* The red zone is the memory below the stack pointer that signals leave alone. In a function's
 * epilogue, the saved registers are still found there. */
#define WICK_RED_ZONE_BYTES 128
/* The distance from the stack pointer in the signal trampoline to the ucontext_t. */
#define WICK_SIGNAL_CONTEXT_OFFSET 0
/* Whether the caller's sp lies right above the saved frame pointer and return address. */
#define WICK_FP_GIVES_SP true

/* The numbers that DWARF gives the registers. x86-64 has no link register. */
#define WICK_REGISTER_FP 6
#define WICK_REGISTER_SP 7
#define WICK_REGISTER_PC 16
#define WICK_REGISTER_LINK (-1)
#define WICK_N_REGISTERS 17

WICK_SIGNAL_SAFE static inline WickRegisters
wick_arch_registers (const ucontext_t *context)
{
  const greg_t *values = context->uc_mcontext.gregs;

  return (WickRegisters){ values[REG_RIP], values[REG_RSP], values[REG_RBP], 0, true };
}

WICK_SIGNAL_SAFE static inline void
wick_arch_all_registers (const ucontext_t *context, uintptr_t by_dwarf_number[WICK_N_REGISTERS])
{
  static const uint8_t places[WICK_N_REGISTERS] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI,
                                                    REG_RDI, REG_RBP, REG_RSP, REG_R8,  REG_R9,
                                                    REG_R10, REG_R11, REG_R12, REG_R13, REG_R14,
                                                    REG_R15, REG_RIP };

  for (int i = 0; i < WICK_N_REGISTERS; i++)
    by_dwarf_number[i] = context->uc_mcontext.gregs[places[i]];
}

WICK_SIGNAL_SAFE static inline uintptr_t
wick_arch_strip_return_address (uintptr_t address)
{
  return address;
}

/* Copies part of a stack. A sanitizer's memcpy would report the poisoned parts as errors. */
WICK_SIGNAL_SAFE static inline void
wick_arch_copy_words (void *to, const void *from, size_t n_words)
{
  __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(n_words) : : "memory");
}

/* __builtin_prefetch would prefetch only for reading, unless the whole build required prefetchw. */
WICK_SIGNAL_SAFE static inline void
wick_arch_prefetch_for_writing (const void *address)
{
  __asm__ volatile("prefetchw (%0)" : : "r"(address));
}

/* Returns the address that a fiber's function returns to. `context` comes straight from
 * makecontext. */
static inline uintptr_t
wick_arch_fiber_exit (const ucontext_t *context)
{
  return *(const uintptr_t *) context->uc_mcontext.gregs[REG_RSP];
}

static inline bool
wick_arch_is_signal_return (const uint8_t code[WICK_STUB_BYTES])
{
  return memcmp (code, "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", 9) == 0;
}

/* Whether the code that ends at `return_address` looks like a call. */
static inline WickCallKind
wick_arch_find_call (const uint8_t code[WICK_CALL_BYTES], uintptr_t return_address,
                     uintptr_t *target)
{
  if (code[3] == 0xe8)
    {
      int32_t distance;

      memcpy (&distance, code + 4, sizeof distance);
      *target = return_address + distance;
      return WICK_CALL_DIRECT;
    }
  for (int size = 2; size < WICK_CALL_BYTES; size++)
    {
      const uint8_t *call = code + WICK_CALL_BYTES - size;
      int mode = call[1] >> 6, base = call[1] & 7;
      bool has_index = mode != 3 && base == 4;
      bool is_absolute = mode == 0 && (has_index && size > 2 ? call[2] & 7 : base) == 5;
      int displacement = mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0;

      if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 && size == 2 + has_index + displacement)
        return WICK_CALL_INDIRECT;
    }
  return WICK_CALL_NONE;
}

/* Whether this is a PLT entry, which jumps to a function that the call does not name. */
static inline bool
wick_arch_is_stub (const uint8_t code[WICK_STUB_BYTES])
{
  return memmem (code, WICK_STUB_BYTES, "\xff\x25", 2) != NULL;
}

/* Reads a function's prologue, and returns a lower bound for how far the function moves the stack
 * pointer below its frame pointer. */
static inline size_t
wick_arch_locals_size (const uint8_t code[WICK_PROLOGUE_BYTES])
{
  const uint8_t *at = memmem (code, WICK_PROLOGUE_BYTES, "\x48\x89\xe5", 3);

  for (; at != NULL && at + 7 <= code + WICK_PROLOGUE_BYTES && *at != 0xe8; at++)
    {
      int32_t size;

      memcpy (&size, at + 3, sizeof size);
      if (memcmp (at, "\x48\x83\xec", 3) == 0)
        return at[3] < 0x80 ? at[3] : 0;
      if (memcmp (at, "\x48\x81\xec", 3) == 0)
        return size > 0 ? size : 0;
    }
  return 0;
}
