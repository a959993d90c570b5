/* Compares reuse of a thread's last stack with a plain walk, on made-up stacks that change a little
 * each time. */
#include "runtime/run.h"

#include "signal/last-stack.h"
#include "unwind/rule-writer.h"

#define WORD sizeof (uintptr_t)
#define N_FUNCTIONS 4
#define ROOT_PC 0x9000
#define MAX_DEPTH 12

static uintptr_t stack[256];
static WickRules rules;

/* Few functions of few sizes, so that other stacks often put the same word in the same place. */
static const struct
{
  uintptr_t pc;
  WickRuleKind kind;
  guint n_words;
  guint fp_slot;
} functions[N_FUNCTIONS] = {
  { 0x1000, WICK_RULE_FROM_SP, 2, 0 },
  { 0x2000, WICK_RULE_FROM_SP, 4, 2 },
  { 0x3000, WICK_RULE_FROM_FP, 2, 2 },
  { 0x4000, WICK_RULE_NO_DATA, 2, 2 },
};

/* As the code would, it leaves the rest of each frame as it was. */
static WickRegisters
call (WickRegisters caller, GRand *random)
{
  int index = g_rand_int_range (random, 0, 16) == 0 ? 3 : g_rand_int_range (random, 0, 3);
  uintptr_t *cfa = (uintptr_t *) caller.sp;
  WickRegisters callee = { .pc = functions[index].pc,
                           .sp = (uintptr_t) (cfa - functions[index].n_words),
                           .fp = caller.fp };

  cfa[-1] = caller.pc + 1;
  if (functions[index].fp_slot != 0)
    {
      cfa[-2] = caller.fp;
      callee.fp = g_rand_int (random);
    }
  if (functions[index].kind != WICK_RULE_FROM_SP)
    {
      callee.fp = callee.sp;
      callee.sp -= 2 * WORD * g_rand_int_range (random, 0, 3);
    }
  return callee;
}

static void
put_rule (uintptr_t pc, WickRule rule)
{
  wick_rules_put (&rules, pc, (WickRuleRange){ rule, pc, pc + 1 });
}

static void
test_agrees_with_walking (void)
{
  static uintptr_t pcs[2][WICK_MAX_FRAMES], cfas[2][WICK_MAX_FRAMES];
  g_autofree WickLastStack *last_stack = g_new0 (WickLastStack, 1);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  WickStackView view = { (uintptr_t) stack, (uintptr_t) stack + sizeof stack, 0 };
  WickRegisters frames[MAX_DEPTH] = { { .pc = ROOT_PC, .sp = view.high - 2 * WORD } };
  guint64 n_kept = 0;

  put_rule (ROOT_PC, wick_rule_make (WICK_RULE_END, 1, 0, 0));
  for (int i = 0; i < N_FUNCTIONS; i++)
    put_rule (functions[i].pc, wick_rule_make (functions[i].kind, functions[i].n_words * WORD, 1,
                                               functions[i].fp_slot));

  for (int round = 0, depth = 1; round < 300000; round++)
    {
      WickWalk plain = { .rules = &rules, .pcs = pcs[0], .cfas = cfas[0] },
               quick = { .rules = &rules, .pcs = pcs[1], .cfas = cfas[1] };

      for (int change = g_rand_int_range (random, 0, 4); change > 0; change--)
        {
          int kept = g_rand_int_range (random, 1, depth + 1);

          for (depth = kept; depth < MAX_DEPTH && g_rand_int_range (random, 0, 8) != 0; depth++)
            frames[depth] = call (frames[depth - 1], random);
        }
      plain.registers = quick.registers = frames[depth - 1];
      g_assert_cmpint (wick_walk (&plain, &view), ==, WICK_WALK_COMPLETE);
      g_assert_cmpuint (plain.n_frames, ==, depth);
      g_assert_cmpint (wick_last_stack_walk (last_stack, &quick, &view), ==, WICK_WALK_COMPLETE);
      g_assert_cmpmem (quick.pcs, quick.n_frames * WORD, plain.pcs, depth * WORD);
      g_assert_cmpmem (quick.cfas, quick.n_frames * WORD, plain.cfas, depth * WORD);
      n_kept += last_stack->n_kept_frames;
    }
  g_assert_cmpuint (n_kept, >, 300000);
}

void
add_last_stack_tests (void)
{
  g_test_add_func ("/library/last-stack-agrees-with-walking", test_agrees_with_walking);
}
