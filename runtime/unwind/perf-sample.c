#include "unwind/perf-sample.h"

#include <linux/perf_event.h>

/* For each register in WICK_PERF_REGISTER_MASK, in the kernel's order. */
#ifdef __x86_64__
static const uint8_t dwarf_numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };
#define DWARF_NUMBER(index) dwarf_numbers[index]
#else
#define DWARF_NUMBER(index) (index)
#endif

void
wick_perf_sample_set_chains (WickPerfSample *sample, const uint64_t *chain, size_t length)
{
  size_t *count = NULL;

  for (size_t i = 0; i < length; i++)
    if (chain[i] == PERF_CONTEXT_KERNEL)
      {
        sample->kernel_chain = chain + i + 1;
        count = &sample->n_kernel_chain;
        *count = 0;
      }
    else if (chain[i] == PERF_CONTEXT_USER)
      {
        sample->user_chain = chain + i + 1;
        count = &sample->n_user_chain;
        *count = 0;
      }
    else if (chain[i] >= PERF_CONTEXT_MAX)
      count = NULL;
    else if (count != NULL)
      ++*count;
}

void
wick_perf_sample_set_registers (WickPerfSample *sample, uint64_t mask, const uint64_t *values)
{
  const uint64_t needed =
      1ull << WICK_REGISTER_PC | 1ull << WICK_REGISTER_SP | 1ull << WICK_REGISTER_FP;
  uint64_t known = 0;
  size_t index = 0;

  for (uint64_t left = WICK_PERF_REGISTER_MASK; left != 0; left &= left - 1, index++)
    {
      uint64_t bit = left & -left;

      if (!(mask & bit))
        continue;
      sample->registers[DWARF_NUMBER (index)] = values[__builtin_popcountll (mask & (bit - 1))];
      known |= 1ull << DWARF_NUMBER (index);
    }
  sample->has_registers = (known & needed) == needed;
}
