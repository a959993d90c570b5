#include "unwind/rule-writer.h"

/* In a prologue the rule changes with every instruction. Such short ranges are not stored, so that
 * they leave room for the bodies of functions. */
#define MIN_RANGE_BYTES 12
/* A stored range extends at most this far to either side of the address that was asked about. */
#define MAX_DISTANCE_BYTES 4096

static void
store (WickRuleEntry *entry, uintptr_t pc, WickRule rule)
{
  atomic_store_explicit (&entry->rule, rule, memory_order_relaxed);
  atomic_store_explicit (&entry->check, pc ^ rule, memory_order_relaxed);
}

static void
put_address (WickRules *rules, uintptr_t pc, WickRule rule)
{
  WickRuleEntry *set = wick_rules_set_of (rules, pc);
  unsigned way = 0;

  while (way < WICK_RULE_WAYS && set[way].rule != WICK_RULE_UNKNOWN)
    way++;
  /* If the set is full, a hash of its entries and of the new address chooses the entry to
   * replace. */
  if (way == WICK_RULE_WAYS)
    way = ((pc ^ set[0].check ^ set[1].check ^ set[2].check ^ set[3].check) * WICK_PHASE_STEP >> 32)
          % WICK_RULE_WAYS;
  store (&set[way], pc, rule);
}

static void
put_range (WickRangeEntry *set, WickRuleRange range)
{
  uint64_t place = range.start << 16 | (range.end - range.start);

  for (int way = 0; way < WICK_RULE_WAYS && set[way].place != place; way++)
    if (set[way].place == 0)
      {
        atomic_store_explicit (&set[way].rule, range.rule, memory_order_release);
        atomic_store_explicit (&set[way].place, place, memory_order_release);
        return;
      }
}

void
wick_rules_put (WickRules *rules, uintptr_t pc, WickRuleRange range)
{
  range.start = pc - WICK_MIN (pc - range.start, MAX_DISTANCE_BYTES);
  range.end = pc + WICK_MIN (range.end - pc, MAX_DISTANCE_BYTES);
  if (range.end - range.start >= MIN_RANGE_BYTES && range.end >> 48 == 0)
    for (uintptr_t at = range.start & -WICK_RANGE_SET_BYTES; at < range.end;
         at += WICK_RANGE_SET_BYTES)
      put_range (wick_rules_range_set_of (rules, at), range);
  if (wick_rules_get (rules, pc) != range.rule)
    put_address (rules, pc, range.rule);
}

static void
forget_ranges (WickRules *rules, uintptr_t start, uintptr_t end)
{
  size_t n_sets = (end - 1) / WICK_RANGE_SET_BYTES - start / WICK_RANGE_SET_BYTES + 1;

  for (size_t i = 0; i < WICK_MIN (n_sets, WICK_RANGE_SETS); i++)
    {
      WickRangeEntry *set = n_sets >= WICK_RANGE_SETS
                                ? rules->ranges[i]
                                : wick_rules_range_set_of (rules, start + i * WICK_RANGE_SET_BYTES);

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
wick_rules_forget (WickRules *rules, uintptr_t start, uintptr_t end)
{
  if ((end - start) / 8 < WICK_RULE_SETS)
    for (uintptr_t pc = start; pc < end; pc += 8)
      forget_in_set (wick_rules_set_of (rules, pc), start, end);
  else
    for (size_t i = 0; i < WICK_RULE_SETS; i++)
      forget_in_set (rules->entries[i], start, end);
  forget_ranges (rules, start, end);
  rules->epoch++;
}
