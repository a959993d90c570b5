#include "collector/libunwind.h"

#include "collector/modules.h"
#include "collector/proc.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libunwind.h>

#define WORD sizeof (uintptr_t)
#define LINE_BYTES 1024
#define N_LINES 512
/* libunwind's pipe lands above this, or nowhere. */
#define FIRST_SPARE_FD 4000

/* To learn a rule, libunwind steps one made-up frame. Each register points into a range of its own
 * that no process can have, and each word there holds its own address, tagged. The caller's
 * registers then say what they were computed from. */
#define MADE_UP_BASE 0x0000700000000000ull
#define MADE_UP_TAG (0x5aull << 56)
#define LOADED_TAG (0x01ull << 56)
#define MADE_UP_REGISTER(number) (MADE_UP_TAG | MADE_UP_BASE | (uint64_t) (2 * (number) + 1) << 32)

#define STRING(name) #name
#define SYMBOL(name) STRING (name)

typedef struct
{
  uintptr_t registers[WICK_N_REGISTERS];
  uint64_t known;            /* a bit for each */
  const WickStackView *view; /* NULL for a made-up frame */
  bool has_unwind_data;
  bool has_read_table;
} Frame;

static struct
{
  __typeof__ (&unw_create_addr_space) create_addr_space;
  __typeof__ (&unw_set_caching_policy) set_caching_policy;
  __typeof__ (&unw_init_remote) init_remote;
  __typeof__ (&unw_step) step;
  __typeof__ (&unw_get_reg) get_reg;
  __typeof__ (&unw_reg_states_iterate) iterate_states;
  __typeof__ (&unw_apply_reg_state) apply_state;
  /* Exported for remote unwinders, though no header declares it. */
  int (*search_table) (unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                       unw_proc_info_t *info, int need_unwind_info, void *data);
} library;

static _Atomic unw_addr_space_t address_space;
static uintptr_t fiber_exit;

static struct
{
  uint32_t epoch;
  uintptr_t starts[N_LINES];
  uintptr_t words[N_LINES][LINE_BYTES / WORD];
} tables;

/* Our copy of the aligned word at `address`, or NULL. */
static const uintptr_t *
find_table_word (uintptr_t address)
{
  uintptr_t start = address & -(uintptr_t) LINE_BYTES;
  size_t line = address / LINE_BYTES % N_LINES;

  if (tables.epoch != wick_modules_epoch)
    {
      memset (tables.starts, 0, sizeof tables.starts);
      tables.epoch = wick_modules_epoch;
    }
  if (tables.starts[line] != start || start == 0)
    {
      tables.starts[line] = 0;
      if (wick_proc_read_memory (start, tables.words[line], LINE_BYTES) < LINE_BYTES)
        return NULL;
      tables.starts[line] = start;
    }
  return &tables.words[line][(address - start) / WORD];
}

/* libunwind asks for a word for each byte that it reads, and nearly always for an aligned one. */
static bool
read_table_word (uintptr_t address, unw_word_t *value)
{
  unsigned shift = address % WORD * 8;
  const uintptr_t *word = find_table_word (address & -WORD);

  if (word != NULL)
    *value = *word >> shift;
  if (word != NULL && shift != 0 && (word = find_table_word ((address & -WORD) + WORD)) != NULL)
    *value |= *word << (64 - shift);
  return word != NULL;
}

static int
access_memory (unw_addr_space_t space, unw_word_t address, unw_word_t *value, int is_write,
               void *data)
{
  Frame *frame = data;

  if (is_write)
    return -UNW_EINVAL;
  if (frame->view == NULL && (address & ~LOADED_TAG) >> 56 == MADE_UP_TAG >> 56)
    *value = address & LOADED_TAG ? LOADED_TAG : address | LOADED_TAG;
  else if (frame->view != NULL && wick_stack_view_holds (frame->view, address, WORD))
    *value = wick_stack_view_word (frame->view, address);
  /* The stack beyond the copy has moved on since. */
  else if ((frame->view != NULL && address - frame->view->high < 8 * 1024 * 1024
            && address - frame->registers[WICK_REGISTER_SP] < 8 * 1024 * 1024
            && wick_maps_find (address) == wick_maps_find (frame->view->low))
           || !read_table_word (address, value))
    return -UNW_EINVAL;
  else
    frame->has_read_table = true;
  return 0;
}

static int
access_register (unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int is_write,
                 void *data)
{
  const Frame *frame = data;

  if (is_write || number < 0 || number >= WICK_N_REGISTERS || !(frame->known >> number & 1))
    return -UNW_EBADREG;
  *value = frame->registers[number];
  return 0;
}

static int
find_procedure (unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info, int need_unwind_info,
                void *data)
{
  const WickModule *module = wick_modules_find (pc);
  unw_dyn_info_t table = { .format = UNW_INFO_FORMAT_REMOTE_TABLE };
  int result;

  if (module == NULL || module->n_frame_entries == 0)
    return -UNW_ENOINFO;
  table.start_ip = WICK_MIN (module->start, pc);
  table.end_ip = WICK_MAX (module->end, pc + 1);
  table.u.rti.segbase = module->frame_header;
  table.u.rti.table_data = module->frame_header + WICK_FRAME_TABLE_OFFSET;
  table.u.rti.table_len = module->n_frame_entries * 2 * sizeof (int32_t) / WORD;
  result = library.search_table (space, pc, &table, info, need_unwind_info, data);
  ((Frame *) data)->has_unwind_data = result >= 0;
  return result;
}

static void
release_procedure (unw_addr_space_t space, unw_proc_info_t *info, void *data)
{
}

static int
find_dynamic_tables (unw_addr_space_t space, unw_word_t *address, void *data)
{
  return -UNW_ENOINFO;
}

static uintptr_t
find_fiber_exit (void)
{
  _Alignas(16) char stack[256];
  ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof stack } };

  makecontext (&context, (void (*) (void)) find_fiber_exit, 0);
  return wick_arch_fiber_exit (&context);
}

bool
wick_libunwind_load (void)
{
  unw_accessors_t accessors = { .find_proc_info = find_procedure,
                                .put_unwind_info = release_procedure,
                                .get_dyn_info_list_addr = find_dynamic_tables,
                                .access_mem = access_memory,
                                .access_reg = access_register };
  unw_addr_space_t none = NULL;
  void *handle;

  if (address_space != NULL)
    return true;
  /* Local, or its _Unwind_* functions would come before libgcc's and break C++ in the program.
   * Bound now, so that the collector never enters the loader. */
  handle = dlopen (WICK_LIBUNWIND_NAME, RTLD_NOW | RTLD_LOCAL);
  if (handle == NULL)
    {
      dlerror ();
      return false;
    }
  library.create_addr_space = dlsym (handle, SYMBOL (unw_create_addr_space));
  library.set_caching_policy = dlsym (handle, SYMBOL (unw_set_caching_policy));
  library.init_remote = dlsym (handle, SYMBOL (unw_init_remote));
  library.step = dlsym (handle, SYMBOL (unw_step));
  library.get_reg = dlsym (handle, SYMBOL (unw_get_reg));
  library.iterate_states = dlsym (handle, SYMBOL (unw_reg_states_iterate));
  library.apply_state = dlsym (handle, SYMBOL (unw_apply_reg_state));
  library.search_table = dlsym (handle, SYMBOL (UNW_OBJ (dwarf_search_unwind_table)));
  if (library.create_addr_space == NULL || library.search_table == NULL)
    return false;
  fiber_exit = find_fiber_exit ();
  atomic_compare_exchange_strong (&address_space, &none, library.create_addr_space (&accessors, 0));
  return address_space != NULL;
}

/* On first use libunwind opens a pipe and keeps its numbers in a global. They would be numbers of
 * the collector's table, and a program that uses libunwind too would read and write its own files
 * through them. So the low numbers are all taken while it starts. */
static void
start_library (void)
{
  static bool is_started;
  int first, last;

  if (is_started)
    return;
  is_started = true;
  first = last = open ("/", O_PATH);
  /* The collector's own descriptors have no gaps yet. */
  for (int fd; last >= 0 && last < FIRST_SPARE_FD && (fd = dup (first)) >= 0;)
    last = fd;
  library.set_caching_policy (address_space, UNW_CACHE_NONE);
  if (first >= 0)
    syscall (SYS_close_range, first, last, 0);
}

uintptr_t
wick_libunwind_function_start (uintptr_t pc)
{
  unw_proc_info_t info = { 0 };

  start_library ();
  return find_procedure (address_space, pc, &info, 0, &(Frame){ 0 }) < 0 ? 0 : info.start_ip;
}

static bool
read_cursor (unw_cursor_t *cursor, unw_word_t *pc, unw_word_t *sp, unw_word_t *fp)
{
  if (library.get_reg (cursor, WICK_REGISTER_FP, fp) < 0)
    *fp = WICK_UNKNOWN_FP;
  return library.get_reg (cursor, UNW_REG_IP, pc) == 0
         && library.get_reg (cursor, UNW_REG_SP, sp) == 0;
}

/* How many words below the CFA a made-up value was loaded from: 0 if it is still in its register,
 * and past WICK_RULE_MAX_SLOT if it is anything else. */
static uint64_t
slot_of (uint64_t value, uint64_t cfa, int register_number)
{
  uint64_t distance = (cfa | LOADED_TAG) - value;

  if (register_number >= 0 && value == MADE_UP_REGISTER (register_number))
    return 0;
  return distance > 0 && distance % WORD == 0 ? distance / WORD : UINT64_MAX;
}

static bool
fit_slot (uint64_t *slot, uint32_t cfa_offset)
{
  uint64_t base_slot = cfa_offset / WORD;

  if (*slot <= WICK_RULE_MAX_SLOT)
    return true;
  if (*slot > base_slot || base_slot - *slot > WICK_RULE_MAX_SLOT || WICK_RULE_SLOT_FROM_BASE == 0)
    return false;
  *slot = base_slot - *slot + WICK_RULE_SLOT_FROM_BASE;
  return true;
}

static WickRule
make_rule (WickRuleKind kind, uint32_t cfa_offset, uint64_t return_slot, uint64_t fp_slot)
{
  return fit_slot (&return_slot, cfa_offset) && fit_slot (&fp_slot, cfa_offset)
             ? wick_rule_make (kind, cfa_offset, return_slot, fp_slot)
             : WICK_RULE_SLOW;
}

/* The rule that took a made-up frame to this caller. */
static WickRule
read_rule (unw_cursor_t *caller)
{
  unw_word_t return_address, cfa, fp;
  uint64_t return_slot, fp_slot;

  if (!read_cursor (caller, &return_address, &cfa, &fp))
    return WICK_RULE_SLOW;
  return_slot = slot_of (return_address, cfa, WICK_REGISTER_LINK);
  fp_slot = slot_of (fp, cfa, WICK_REGISTER_FP);
  if (cfa - MADE_UP_REGISTER (WICK_REGISTER_SP) <= WICK_RULE_MAX_CFA_OFFSET)
    return make_rule (WICK_RULE_FROM_SP, cfa - MADE_UP_REGISTER (WICK_REGISTER_SP), return_slot,
                      fp_slot);
  if (cfa - MADE_UP_REGISTER (WICK_REGISTER_FP) <= WICK_RULE_MAX_CFA_OFFSET)
    return make_rule (WICK_RULE_FROM_FP, cfa - MADE_UP_REGISTER (WICK_REGISTER_FP), return_slot,
                      fp_slot);
  return WICK_RULE_SLOW;
}

static Frame
make_up_frame (uintptr_t pc)
{
  Frame frame = { .known = UINT64_MAX };

  for (int i = 0; i < WICK_N_REGISTERS; i++)
    frame.registers[i] = MADE_UP_REGISTER (i);
  frame.registers[WICK_REGISTER_PC] = pc;
  return frame;
}

/* Takes the row of a function's table that holds `lesson->start`. Its rule is WICK_RULE_SLOW unless
 * it is plain for the whole row: one that reads the table again is an expression, and in a PLT
 * that depends on the pc. */
static int
take_row (void *data, void *state, size_t size, unw_word_t start, unw_word_t end)
{
  WickLesson *lesson = data;
  unw_cursor_t cursor;
  Frame frame;

  if (end <= lesson->start)
    return 0;
  frame = make_up_frame (lesson->start);
  *lesson = (WickLesson){ WICK_RULE_SLOW, start, end };
  if (library.init_remote (&cursor, address_space, &frame) == 0
      && library.apply_state (&cursor, state) >= 0 && !frame.has_read_table)
    lesson->rule = read_rule (&cursor);
  return -UNW_ESTOPUNWIND;
}

static WickRule
step_made_up_frame (uintptr_t pc)
{
  Frame frame = make_up_frame (pc);
  unw_cursor_t cursor;
  int result = library.init_remote (&cursor, address_space, &frame);

  if (result == 0 && (result = library.step (&cursor)) == 0)
    return WICK_RULE_END;
  return result < 0 ? WICK_RULE_SLOW : read_rule (&cursor);
}

static WickLesson
learn_in (const WickModule *module, uintptr_t pc)
{
  WickLesson row = { WICK_RULE_UNKNOWN, pc, pc + 1 };
  Frame frame = make_up_frame (pc);
  unw_cursor_t cursor;
  WickRule rule;

  start_library ();
  if (library.init_remote (&cursor, address_space, &frame) == 0)
    library.iterate_states (&cursor, take_row, &row);
  if (wick_rule_is_plain (row.rule) && row.start >= module->start && row.start <= pc
      && row.end <= module->end && (fiber_exit <= row.start || fiber_exit > row.end))
    return row;

  /* Without unwind data libunwind would guess, and its guess would pass for a rule. */
  rule = frame.has_unwind_data ? step_made_up_frame (pc) : WICK_RULE_NO_DATA;
  /* libunwind 1.6 cannot read on past the point where a function signs its return address, and
   * then guesses that the link register still holds it. */
  if (row.rule == WICK_RULE_UNKNOWN && wick_rule_is_plain (rule)
      && WICK_RULE_RETURN_SLOT (rule) == 0)
    rule = WICK_RULE_NO_DATA;
  return (WickLesson){ rule, pc, pc + 1 };
}

WickLesson
wick_libunwind_learn (uintptr_t pc)
{
  const WickModule *module = wick_modules_find (pc);
  WickLesson lesson = { WICK_RULE_UNKNOWN, pc, pc + 1 };
  uint8_t code[WICK_STUB_BYTES];

  if (pc + 1 == fiber_exit)
    lesson.rule = wick_rule_make (WICK_RULE_END, 1, 0, 0);
  else if (module != NULL)
    lesson = learn_in (module, pc);
  /* A trampoline that begins its mapping leaves `pc` in no module. */
  if ((lesson.rule == WICK_RULE_UNKNOWN || lesson.rule == WICK_RULE_SLOW
       || lesson.rule == WICK_RULE_NO_DATA)
      && wick_proc_read_memory (pc + 1, code, sizeof code) == sizeof code
      && wick_arch_is_signal_return (code))
    lesson.rule = WICK_RULE_SIGNAL;
  return lesson;
}

static bool
step_from (Frame *frame, uint32_t n_steps, WickWalk *walk)
{
  unw_word_t pc, sp, fp;
  unw_cursor_t cursor;

  if (library.init_remote (&cursor, address_space, frame) < 0)
    return false;
  for (; n_steps > 0; n_steps--)
    if ((n_steps == 1 && (!read_cursor (&cursor, &pc, &sp, &fp) || sp != walk->registers.sp))
        || library.step (&cursor) <= 0)
      return false;
  if (!read_cursor (&cursor, &pc, &sp, &fp))
    return false;
  wick_walk_advance (walk, wick_caller_registers (pc, sp, fp));
  return true;
}

bool
wick_libunwind_step (WickWalk *walk, const WickStackView *view, const uintptr_t *leaf_registers)
{
  Frame frame = { .view = view, .known = 1ull << WICK_REGISTER_PC | 1ull << WICK_REGISTER_SP };

  frame.registers[WICK_REGISTER_PC] = walk->registers.pc;
  frame.registers[WICK_REGISTER_SP] = walk->registers.sp;
  frame.registers[WICK_REGISTER_FP] = walk->registers.fp;
  frame.known |= (uint64_t) (walk->registers.fp != WICK_UNKNOWN_FP) << WICK_REGISTER_FP;
  if (step_from (&frame, 1, walk))
    return true;
  if (leaf_registers == NULL)
    return false;

  /* The frame depends on some other register, which only a walk from the leaf can restore. */
  memcpy (frame.registers, leaf_registers, sizeof frame.registers);
  frame.known = UINT64_MAX;
  return step_from (&frame, walk->n_frames + 1, walk);
}
