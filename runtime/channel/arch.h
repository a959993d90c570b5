/* The registers that unwinding needs, and what differs between processors. */
#pragma once

#include "channel/common.h"

#include <ucontext.h>

/* Marks a frame pointer as unknown. No real frame pointer has this value. */
#define WICK_UNKNOWN_FP 1

/* One frame's place in the code and on the stack. */
typedef struct
{
  uintptr_t pc; /* inside the instruction: in callers, the return address minus one */
  uintptr_t sp;
  uintptr_t fp;
  uintptr_t link;   /* the link register if there is one and it is known, or else 0 */
  bool interrupted; /* stopped at any instruction, not at a call */
} WickRegisters;

typedef enum
{
  WICK_CALL_NONE,
  WICK_CALL_DIRECT,
  WICK_CALL_INDIRECT,
} WickCallKind;

/* How many bytes of machine code the wick_arch_ functions examine. */
#define WICK_CALL_BYTES 8
#define WICK_STUB_BYTES 12
#define WICK_PROLOGUE_BYTES 64

#if defined __x86_64__
#include "channel/arch-x86_64.h"
#elif defined __aarch64__
#include "channel/arch-aarch64.h"
#else
#error "The runtime supports x86-64 and AArch64"
#endif

/* Makes the registers of an interrupted thread from all of them. */
static inline WickRegisters
wick_arch_pick_registers (const uintptr_t by_dwarf_number[WICK_N_REGISTERS])
{
  return (WickRegisters){
    by_dwarf_number[WICK_REGISTER_PC], by_dwarf_number[WICK_REGISTER_SP],
    by_dwarf_number[WICK_REGISTER_FP],
    WICK_REGISTER_LINK >= 0 ? by_dwarf_number[WICK_MAX (WICK_REGISTER_LINK, 0)] : 0, true
  };
}
