/* Changes a rule cache that signal handlers are reading. */
#pragma once

#include "channel/rules.h"

/* A rule, and the addresses that it is known to hold for. */
typedef struct
{
  WickRule rule;
  uintptr_t start;
  uintptr_t end;
} WickRuleRange;

/* Afterwards the cache knows `pc`, and as much of the range around it as there was room for. */
void wick_rules_put (WickRules *rules, uintptr_t pc, WickRuleRange range);
void wick_rules_forget (WickRules *rules, uintptr_t start, uintptr_t end);
