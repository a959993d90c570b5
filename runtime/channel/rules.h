/* The rule cache.
 *
 * The signal handler cannot parse unwind tables. So the collector reduces them to rules: a rule is
 * one word that says how to get from a frame at some address to its caller. A rule gives the CFA
 * (canonical frame address, the caller's stack pointer), and where the return address and the frame
 * pointer are saved relative to the CFA.
 *
 * Rules are kept in two set-associative tables, one for address ranges and one for single
 * addresses. Only the collector writes to them, and handlers read them without a lock. */
#pragma once

#include "channel/arch.h"

typedef enum
{
  WICK_RULE_UNKNOWN, /* not learned yet */
  WICK_RULE_FROM_SP, /* the CFA, which is the caller's sp, is sp + cfa_offset */
  WICK_RULE_FROM_FP, /* the CFA is fp + cfa_offset */
  WICK_RULE_NO_DATA, /* no unwind data: try the frame pointer */
  WICK_RULE_END,     /* the entry point of a thread or fiber */
  WICK_RULE_SIGNAL,  /* the trampoline that a signal handler returns to */
  WICK_RULE_SLOW,    /* too complex for a rule: libunwind must unwind the frame each time */
} WickRuleKind;

#define WICK_RULE_MAX_CFA_OFFSET ((1u << 28) - 1)
#define WICK_RULE_MAX_SLOT INT16_MAX
/* On a processor with a link register, a large frame saves that register below its locals, too far
 * from the CFA for a slot number. A slot with this bit instead counts words upwards from the
 * register that the CFA is computed from. */
#define WICK_RULE_SLOT_FROM_BASE (WICK_REGISTER_LINK >= 0 ? 0x8000u : 0)

/* From the low bits: kind (4), cfa_offset (28), return_slot (16), fp_slot (16). Slots count words
 * below the CFA; slot 0 means that the value is still in its register. */
typedef uint64_t WickRule;

static inline WickRule
wick_rule_make (WickRuleKind kind, uint32_t cfa_offset, uint64_t return_slot, uint64_t fp_slot)
{
  return kind | cfa_offset << 4 | return_slot << 32 | fp_slot << 48;
}

#define WICK_RULE_KIND(rule) ((WickRuleKind) ((rule) &15))
#define WICK_RULE_CFA_OFFSET(rule) ((uint32_t) (rule) >> 4)
#define WICK_RULE_RETURN_SLOT(rule) wick_rule_read_slot (rule, (uint16_t) ((rule) >> 32))
#define WICK_RULE_FP_SLOT(rule) wick_rule_read_slot (rule, (rule) >> 48)

WICK_SIGNAL_SAFE static inline uintptr_t
wick_rule_read_slot (WickRule rule, uintptr_t field)
{
  return field & WICK_RULE_SLOT_FROM_BASE
             ? WICK_RULE_CFA_OFFSET (rule) / sizeof (uintptr_t) - (field & WICK_RULE_MAX_SLOT)
             : field;
}

WICK_SIGNAL_SAFE static inline bool
wick_rule_is_plain (WickRule rule)
{
  return WICK_RULE_KIND (rule) == WICK_RULE_FROM_SP || WICK_RULE_KIND (rule) == WICK_RULE_FROM_FP;
}

/* A rule for one address. `check` is that address xor the rule, so a half-written entry matches
 * nothing. */
typedef struct
{
  _Atomic uint64_t check;
  _Atomic WickRule rule;
} WickRuleEntry;

/* A rule for a range of addresses, so that the collector need not learn each address in the range.
 * The entry is stored in the set of each WICK_RANGE_SET_BYTES of the range, if that set has room,
 * and stays until the code is unloaded. */
typedef struct
{
  _Atomic uint64_t place; /* start << 16 | size; 0 if unused */
  _Atomic WickRule rule;
} WickRangeEntry;

#define WICK_RULE_WAYS 4
#define WICK_RULE_SETS 8192
#define WICK_RANGE_SETS 8192
#define WICK_RANGE_SET_BYTES 128

/* Empty when zeroed. */
typedef struct
{
  _Atomic uint32_t epoch; /* changes whenever rules are forgotten because their code is gone */
  _Alignas(64) WickRuleEntry entries[WICK_RULE_SETS][WICK_RULE_WAYS];
  WickRangeEntry ranges[WICK_RANGE_SETS][WICK_RULE_WAYS];
} WickRules;

/* Both hash functions map nearby addresses to nearby sets, so that a walk touches few pages of the
 * cache. */
WICK_SIGNAL_SAFE static inline WickRuleEntry *
wick_rules_set_of (WickRules *rules, uintptr_t pc)
{
  return rules->entries[((pc >> 3) + (pc >> 18) * 0x2545) % WICK_RULE_SETS];
}

WICK_SIGNAL_SAFE static inline WickRangeEntry *
wick_rules_range_set_of (WickRules *rules, uintptr_t pc)
{
  return rules->ranges[(pc / WICK_RANGE_SET_BYTES + (pc >> 21) * 0x2545) % WICK_RANGE_SETS];
}

WICK_SIGNAL_SAFE static inline WickRule
wick_rules_get (WickRules *rules, uintptr_t pc)
{
  WickRangeEntry *ranges = wick_rules_range_set_of (rules, pc);
  WickRuleEntry *set = wick_rules_set_of (rules, pc);

  for (int way = 0; way < WICK_RULE_WAYS; way++)
    {
      uint64_t place = atomic_load_explicit (&ranges[way].place, memory_order_acquire);

      if (pc - (place >> 16) < (uint16_t) place)
        {
          WickRule rule = atomic_load_explicit (&ranges[way].rule, memory_order_acquire);

          if (atomic_load_explicit (&ranges[way].place, memory_order_relaxed) == place)
            return rule;
        }
    }
  for (int way = 0; way < WICK_RULE_WAYS; way++)
    {
      WickRule rule = atomic_load_explicit (&set[way].rule, memory_order_relaxed);

      if ((atomic_load_explicit (&set[way].check, memory_order_relaxed) ^ rule) == pc)
        return rule;
    }
  return WICK_RULE_UNKNOWN;
}
