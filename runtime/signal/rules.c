#include "signal/rules.h"

/* Prologues change the rule with every instruction, and would crowd out the bodies. */
#define MIN_STRETCH_BYTES 12
/* To either side of the address that was asked about. */
#define MAX_REACH_BYTES 4096

_Alignas(64) WickRuleEntry wick_rules[WICK_RULE_SETS][WICK_RULE_WAYS];
_Alignas(64) WickRuleStretch wick_stretches[WICK_STRETCH_SETS][WICK_RULE_WAYS];
_Atomic uint32_t wick_rules_epoch;

static void
store (WickRuleEntry *entry, uintptr_t pc, WickRule rule)
{
  atomic_store_explicit (&entry->rule, rule, memory_order_relaxed);
  atomic_store_explicit (&entry->check, pc ^ rule, memory_order_relaxed);
}

static void
put_address (uintptr_t pc, WickRule rule)
{
  static unsigned n_evictions;
  WickRuleEntry *set = wick_rules_set_of (pc);
  unsigned way = 0;

  while (way < WICK_RULE_WAYS && set[way].rule != WICK_RULE_UNKNOWN)
    way++;
  if (way == WICK_RULE_WAYS)
    way = n_evictions++ % WICK_RULE_WAYS;
  store (&set[way], pc, rule);
}

static void
put_stretch (WickRuleStretch *set, WickLesson lesson)
{
  uint64_t place = lesson.start << 16 | (lesson.end - lesson.start);

  for (int way = 0; way < WICK_RULE_WAYS && set[way].place != place; way++)
    if (set[way].place == 0)
      {
        atomic_store_explicit (&set[way].rule, lesson.rule, memory_order_release);
        atomic_store_explicit (&set[way].place, place, memory_order_release);
        return;
      }
}

void
wick_rules_put (uintptr_t pc, WickLesson lesson)
{
  lesson.start = pc - WICK_MIN (pc - lesson.start, MAX_REACH_BYTES);
  lesson.end = pc + WICK_MIN (lesson.end - pc, MAX_REACH_BYTES);
  if (lesson.end - lesson.start >= MIN_STRETCH_BYTES && lesson.end >> 48 == 0)
    for (uintptr_t at = lesson.start & -WICK_STRETCH_SET_BYTES; at < lesson.end;
         at += WICK_STRETCH_SET_BYTES)
      put_stretch (wick_stretches_set_of (at), lesson);
  if (wick_rules_get (pc) != lesson.rule)
    put_address (pc, lesson.rule);
}

static void
forget_stretches (uintptr_t start, uintptr_t end)
{
  size_t n_sets = (end - 1) / WICK_STRETCH_SET_BYTES - start / WICK_STRETCH_SET_BYTES + 1;

  for (size_t i = 0; i < WICK_MIN (n_sets, WICK_STRETCH_SETS); i++)
    {
      WickRuleStretch *set = n_sets >= WICK_STRETCH_SETS
                                 ? wick_stretches[i]
                                 : wick_stretches_set_of (start + i * WICK_STRETCH_SET_BYTES);

      for (int way = 0; way < WICK_RULE_WAYS; way++)
        {
          uint64_t place = set[way].place;

          if (place >> 16 < end && (place >> 16) + (uint16_t) place > start)
            set[way].place = 0;
        }
    }
}

static void
forget_in_set (WickRuleEntry *set, uintptr_t start, uintptr_t end)
{
  for (int way = 0; way < WICK_RULE_WAYS; way++)
    if ((set[way].check ^ set[way].rule) - start < end - start)
      store (&set[way], 0, WICK_RULE_UNKNOWN);
}

void
wick_rules_forget (uintptr_t start, uintptr_t end)
{
  if ((end - start) / 8 < WICK_RULE_SETS)
    for (uintptr_t pc = start; pc < end; pc += 8)
      forget_in_set (wick_rules_set_of (pc), start, end);
  else
    for (size_t i = 0; i < WICK_RULE_SETS; i++)
      forget_in_set (wick_rules[i], start, end);
  forget_stretches (start, end);
  wick_rules_epoch++;
}
