/* The parts of a perf event's sample that say where a thread was. Such samples come from the
 * collector's perf rings and from perf.data files. */
#pragma once

#include "channel/arch.h"

/* The value of `sample_regs_user` that asks for all registers that unwinding can use. */
#ifdef __x86_64__
#define WICK_PERF_REGISTER_MASK 0xff01ffull
#else
#define WICK_PERF_REGISTER_MASK ((1ull << WICK_N_REGISTERS) - 1)
#endif

/* The pointers lead into the kernel's record. */
typedef struct
{
  const uint64_t *kernel_chain; /* innermost first */
  size_t n_kernel_chain;
  const uint64_t *user_chain; /* found by frame pointers */
  size_t n_user_chain;
  bool has_registers;
  uintptr_t registers[WICK_N_REGISTERS]; /* of the user code, by their numbers in DWARF */
  const uint8_t *stack;                  /* a copy, from the stack pointer up */
  size_t n_stack_bytes;
} WickPerfSample;

/* Splits the kernel's call chain at its context markers. */
void wick_perf_sample_set_chains (WickPerfSample *sample, const uint64_t *chain, size_t length);
/* `values` has one for each bit of `mask`. It sets `has_registers` only if unwinding can start from
 * them. */
void wick_perf_sample_set_registers (WickPerfSample *sample, uint64_t mask, const uint64_t *values);
