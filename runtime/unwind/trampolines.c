#include "unwind/trampolines.h"

#include "unwind/rule-writer.h"

#ifdef __x86_64__

/* Python fills this much memory at a time with copies. */
#define ARENA_BYTES 65536
#define CALL_OFFSET 5

/* sub $8, %rsp; call *%rcx; add $8, %rsp; ret */
static const uint8_t template[] = {
  0x48, 0x83, 0xec, 0x08, 0xff, 0xd1, 0x48, 0x83, 0xc4, 0x08, 0xc3
};

/* The start of each instruction, and the last byte of the call, which is the pc of a caller. */
static const struct
{
  uint8_t offset;
  uint8_t cfa_offset;
} places[] = { { 0, 8 }, { 4, 16 }, { CALL_OFFSET, 16 }, { 6, 16 }, { 10, 8 } };

/* Python unmaps the copies as it exits, and by then they cannot be read for the last samples. So
 * the first one that is seen gives rules for the calls in all that are near it. */
static void
add_rules_for_neighbours (WickTarget *target, uintptr_t pc)
{
  const WickModule *module = wick_target_find_module (target, pc);
  uintptr_t start = MAX (module->start, wick_excess (pc, ARENA_BYTES));
  size_t size = MIN (module->end, pc + ARENA_BYTES) - start;
  g_autofree uint8_t *code = g_malloc (size);
  const uint8_t *end = code + wick_target_read_memory (target, start, code, size);

  for (const uint8_t *at = code; (at = memmem (at, end - at, template, sizeof template)) != NULL;
       at += sizeof template)
    {
      uintptr_t call = start + (at - code) + CALL_OFFSET;

      wick_rules_put (
          target->rules, call,
          (WickRuleRange){ wick_rule_make (WICK_RULE_FROM_SP, 16, 1, 0), call, call + 1 });
    }
}

WickRule
wick_trampoline_find_rule (WickTarget *target, uintptr_t pc)
{
  uint8_t first, code[sizeof template];

  if (wick_target_read_memory (target, pc, &first, 1) != 1)
    return WICK_RULE_NO_DATA;
  for (size_t i = 0; i < G_N_ELEMENTS (places); i++)
    if (first == template[places[i].offset]
        && wick_target_read_memory (target, pc - places[i].offset, code, sizeof code) == sizeof code
        && memcmp (code, template, sizeof code) == 0)
      {
        if (places[i].offset == CALL_OFFSET)
          add_rules_for_neighbours (target, pc);
        return wick_rule_make (WICK_RULE_FROM_SP, places[i].cfa_offset, 1, 0);
      }
  return WICK_RULE_NO_DATA;
}

#else

WickRule
wick_trampoline_find_rule (WickTarget *target, uintptr_t pc)
{
  return WICK_RULE_NO_DATA;
}

#endif
