/* The rules that the collector learns for this very process, against libdw's reading of the same
 * tables. */
#include "unwind/libunwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

#define N_ADDRESSES 100000
/* The PLT comes first in libc's code. */
#define PLT_BYTES 2048

static WickTarget *target;
static guint n_learned;

/* As under Yama: the files have to be enough. */
static size_t
read_nothing (void *data, uintptr_t address, void *bytes, size_t size)
{
  return 0;
}

static int
open_by_path (void *data, const WickMapping *mapping)
{
  return open (mapping->path, O_RDONLY);
}

static const WickModule *
find_libc (void)
{
  const WickModule *libc = wick_target_find_module (target, (uintptr_t) getsid);

  g_assert_nonnull (libc);
  g_assert_nonnull (strstr (libc->path, "libc.so"));
  return libc;
}

static WickRule
get_or_learn (uintptr_t pc)
{
  if (wick_rules_get (target->rules, pc) == WICK_RULE_UNKNOWN)
    {
      wick_rules_put (target->rules, pc, wick_libunwind_learn (target, pc));
      n_learned++;
    }
  return wick_rules_get (target->rules, pc);
}

/* How many words below the CFA the register is saved, or 0. */
static guint64
find_slot (Dwarf_Frame *frame, int number)
{
  Dwarf_Op room[3], *ops;
  size_t n_ops;

  g_assert_cmpint (dwarf_frame_register (frame, number, room, &ops, &n_ops), ==, 0);
  return n_ops == 2 && ops[1].atom == DW_OP_plus_uconst ? -ops[1].number / sizeof (uintptr_t) : 0;
}

/* Returns whether the rule is a plain one that could be compared. */
static gboolean
compare_with_libdw (WickRule rule, Dwarf_CFI *tables, uintptr_t address)
{
  WickRuleKind kind = WICK_RULE_KIND (rule);
  g_autofree Dwarf_Frame *frame = NULL;
  Dwarf_Op *cfa;
  size_t n_ops;

  if (!wick_rule_is_plain (rule))
    return FALSE;
  g_assert_cmpint (dwarf_cfi_addrframe (tables, address, &frame), ==, 0);
  g_assert_cmpint (dwarf_frame_cfa (frame, &cfa, &n_ops), ==, 0);
  if (n_ops != 1)
    return FALSE;
  g_assert_cmpuint (cfa->number, ==,
                    kind == WICK_RULE_FROM_SP ? WICK_REGISTER_SP : WICK_REGISTER_FP);
  g_assert_cmpuint (cfa->number2, ==, WICK_RULE_CFA_OFFSET (rule));
  g_assert_cmpuint (find_slot (frame, dwarf_frame_info (frame, NULL, NULL, NULL)), ==,
                    WICK_RULE_RETURN_SLOT (rule));
  g_assert_cmpuint (find_slot (frame, WICK_REGISTER_FP), ==, WICK_RULE_FP_SLOT (rule));
  return TRUE;
}

static void
test_agree_with_libdw (void)
{
  const WickModule *libc = find_libc ();
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  int fd = open (libc->path, O_RDONLY);
  Elf *elf = elf_begin (fd, ELF_C_READ_MMAP, NULL);
  Dwarf_CFI *tables = dwarf_getcfi_elf (elf);
  guint n_compared = 0;

  n_learned = 0;
  for (int i = 0; i < N_ADDRESSES; i++)
    {
      uintptr_t pc = libc->start + g_rand_int_range (random, 0, (int) (libc->end - libc->start));

      n_compared += compare_with_libdw (get_or_learn (pc), tables, pc - libc->bias);
    }
  g_assert_cmpuint (n_compared, >, N_ADDRESSES * 3 / 4);
  /* Most addresses were known from the rule of a neighbour. */
  g_assert_cmpuint (n_learned, <, N_ADDRESSES / 3);

  dwarf_cfi_end (tables);
  elf_end (elf);
  close (fd);
}

/* In a PLT one row of the table gives different rules to its addresses. */
static void
test_neighbours_change_nothing (void)
{
  const WickModule *libc = find_libc ();

  for (uintptr_t pc = libc->start; pc < libc->start + PLT_BYTES; pc++)
    g_assert_cmphex (get_or_learn (pc), ==, wick_libunwind_learn (target, pc).rule);
}

static void
test_forget (void)
{
  const WickModule *libc = find_libc ();
  uintptr_t own = (uintptr_t) test_forget + 40;
  WickRule kept;

  for (uintptr_t pc = libc->start; pc < libc->end; pc += 97)
    get_or_learn (pc);
  /* Last, since with some address layouts the others would push it out of the cache. */
  kept = get_or_learn (own);
  wick_rules_forget (target->rules, libc->start, libc->end);
  for (uintptr_t pc = libc->start; pc < libc->end; pc++)
    g_assert_cmphex (wick_rules_get (target->rules, pc), ==, WICK_RULE_UNKNOWN);
  g_assert_cmphex (kept, !=, WICK_RULE_UNKNOWN);
  g_assert_cmphex (wick_rules_get (target->rules, own), ==, kept);
}

int
main (int argc, char **argv)
{
  static WickRules rules;
  WickTargetAccess access = { .pid = getpid (),
                              .maps_fd = open ("/proc/self/maps", O_RDONLY),
                              .read_memory = read_nothing,
                              .open_file = open_by_path };

  g_test_init (&argc, &argv, NULL);
  elf_version (EV_CURRENT);
  target = wick_target_new (&access, wick_images_new (), wick_libunwind_new (), &rules);
  g_test_add_func ("/rules/agree-with-libdw", test_agree_with_libdw);
  g_test_add_func ("/rules/neighbours-change-nothing", test_neighbours_change_nothing);
  g_test_add_func ("/rules/forget", test_forget);
  return g_test_run ();
}
