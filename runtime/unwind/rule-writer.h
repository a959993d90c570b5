/* Adds rules to the cache in shared memory, and removes them, while signal handlers are reading it.
 * channel/rules.h describes the cache. */
#pragma once

#include "channel/rules.h"

/* A rule, and the addresses that it is known to hold for. */
typedef struct
{
  WickRule rule;
  uintptr_t start;
  uintptr_t end;
} WickRuleRange;

/* Stores the rule for `pc`, and for as much of the range around it as the cache has room for. */
void wick_rules_put (WickRules *rules, uintptr_t pc, WickRuleRange range);
void wick_rules_forget (WickRules *rules, uintptr_t start, uintptr_t end);
