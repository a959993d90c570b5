#include "signal/sandbox.h"

#include "signal/machine.h"

#include <linux/seccomp.h>

#define MAX_FILTERS 64
#define FORBIDS_ALL UINT32_MAX

static struct sock_filter instructions[2 * BPF_MAXINSNS];
/* Where each filter ends in `instructions`, or FORBIDS_ALL. */
static uint32_t ends[MAX_FILTERS];
static _Atomic uint32_t n_filters;

typedef struct
{
  uint32_t a, x;
  uint32_t scratch[BPF_MEMWORDS];
  union
  {
    struct seccomp_data call;
    uint32_t words[sizeof (struct seccomp_data) / sizeof (uint32_t)];
  };
} Machine;

WICK_SIGNAL_SAFE static uint32_t
load (const Machine *machine, struct sock_filter instruction)
{
  switch (BPF_MODE (instruction.code))
    {
    case BPF_ABS:
      return machine->words[instruction.k / sizeof (uint32_t) % WICK_COUNT (machine->words)];
    case BPF_MEM:
      return machine->scratch[instruction.k % BPF_MEMWORDS];
    case BPF_LEN:
      return sizeof machine->call;
    default:
      return instruction.k;
    }
}

WICK_SIGNAL_SAFE static uint32_t
calculate (unsigned operation, uint32_t a, uint32_t b)
{
  switch (operation)
    {
    case BPF_ADD:
      return a + b;
    case BPF_SUB:
      return a - b;
    case BPF_MUL:
      return a * b;
    case BPF_DIV:
      return a / b;
    case BPF_OR:
      return a | b;
    case BPF_AND:
      return a & b;
    case BPF_XOR:
      return a ^ b;
    case BPF_LSH:
      return a << b % 32;
    case BPF_RSH:
      return a >> b % 32;
    default:
      return -a;
    }
}

WICK_SIGNAL_SAFE static uint32_t
count_skipped (struct sock_filter jump, uint32_t a, uint32_t b)
{
  switch (BPF_OP (jump.code))
    {
    case BPF_JEQ:
      return a == b ? jump.jt : jump.jf;
    case BPF_JGT:
      return a > b ? jump.jt : jump.jf;
    case BPF_JGE:
      return a >= b ? jump.jt : jump.jf;
    case BPF_JSET:
      return a & b ? jump.jt : jump.jf;
    default:
      return jump.k;
    }
}

/* Interprets one classic BPF program. BPF jumps go only forward, so the loop always ends. */
WICK_SIGNAL_SAFE static uint32_t
run_filter (size_t start, size_t end, Machine *machine)
{
  machine->a = machine->x = 0;
  for (size_t at = start; at < end; at++)
    {
      struct sock_filter instruction = instructions[at];
      uint32_t operand = BPF_SRC (instruction.code) == BPF_X ? machine->x : instruction.k;

      switch (BPF_CLASS (instruction.code))
        {
        case BPF_LD:
          machine->a = load (machine, instruction);
          break;
        case BPF_LDX:
          machine->x = load (machine, instruction);
          break;
        case BPF_ST:
          machine->scratch[instruction.k % BPF_MEMWORDS] = machine->a;
          break;
        case BPF_STX:
          machine->scratch[instruction.k % BPF_MEMWORDS] = machine->x;
          break;
        case BPF_ALU:
          if (BPF_OP (instruction.code) == BPF_DIV && operand == 0)
            return SECCOMP_RET_KILL_THREAD;
          machine->a = calculate (BPF_OP (instruction.code), machine->a, operand);
          break;
        case BPF_JMP:
          at += count_skipped (instruction, machine->a, operand);
          break;
        case BPF_RET:
          return BPF_RVAL (instruction.code) == BPF_A ? machine->a : instruction.k;
        default:
          if (BPF_MISCOP (instruction.code) == BPF_TAX)
            machine->x = machine->a;
          else
            machine->a = machine->x;
        }
    }
  return SECCOMP_RET_KILL_THREAD;
}

WICK_SIGNAL_SAFE __attribute__ ((noinline)) static bool
passes_filters (long number, const long arguments[6], bool may_fail)
{
  Machine machine = { .call = { .nr = (int) number,
                                .arch = WICK_AUDIT_ARCH,
                                .instruction_pointer = (uintptr_t) passes_filters } };
  uint32_t n_known = n_filters;

  for (int i = 0; i < 6; i++)
    machine.call.args[i] = arguments[i];
  for (uint32_t i = 0; i < n_known; i++)
    {
      uint32_t action;

      if (i == MAX_FILTERS || ends[i] == FORBIDS_ALL)
        return false;
      action = run_filter (i > 0 ? ends[i - 1] : 0, ends[i], &machine) & SECCOMP_RET_ACTION_FULL;
      if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG
          && !(may_fail && action == SECCOMP_RET_ERRNO))
        return false;
    }
  return true;
}

WICK_SIGNAL_SAFE bool
wick_sandbox_allows (long number, const long arguments[6])
{
  return n_filters == 0 || passes_filters (number, arguments, false);
}

WICK_SIGNAL_SAFE bool
wick_sandbox_survives (long number, const long arguments[6])
{
  return n_filters == 0 || passes_filters (number, arguments, true);
}

WICK_SIGNAL_SAFE bool
wick_sandbox_is_active (void)
{
  return n_filters > 0;
}

void
wick_sandbox_add_filter (const struct sock_fprog *filter)
{
  uint32_t index = n_filters;

  if (index < MAX_FILTERS)
    {
      size_t start = index > 0 ? ends[index - 1] : 0;
      bool fits = filter != NULL && start + filter->len <= WICK_COUNT (instructions);

      if (fits)
        memcpy (instructions + start, filter->filter, filter->len * sizeof *instructions);
      ends[index] = fits ? start + filter->len : FORBIDS_ALL;
    }
  n_filters++;
}

void
wick_sandbox_remove_filter (void)
{
  n_filters--;
}
