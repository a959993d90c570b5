#include "unwind/libunwind.h"

#include "unwind/fault-guard.h"
#include "unwind/trampolines.h"

#include <libunwind.h>

#define WORD sizeof (uintptr_t)
/* libunwind reads a table one byte at a time. This limit is several times what the largest
 * functions need, and it stops a DWARF expression that loops for ever. */
#define MAX_READS_FOR_RULE 1000000
/* An address that is further than this from the end of the copy is taken to be outside the
 * stack. */
#define MAX_STACK_BYTES (8 * 1024 * 1024)

/* To derive a rule, libunwind unwinds one synthetic frame. Each register of that frame points into
 * its own range of addresses that no process can have, and a read from such a range returns the
 * address itself with LOADED_TAG set. The value of each of the caller's registers then shows which
 * register and offset it was computed or loaded from. */
#define SYNTHETIC_BASE 0x0000700000000000ull
#define SYNTHETIC_TAG (0x5aull << 56)
#define LOADED_TAG (0x01ull << 56)
#define SYNTHETIC_REGISTER(number)                                                                 \
  (SYNTHETIC_TAG | SYNTHETIC_BASE | (uint64_t) (2 * (number) + 1) << 32)
/* libunwind is told that the copy of an unwind entry is at this address, where no process has
 * memory. */
#define ENTRY_COPY_BASE (0x3cull << 56)

/* libunwind exports this function for remote unwinders, but no header declares it. */
#define search_unwind_table UNW_OBJ (dwarf_search_unwind_table)
int search_unwind_table (unw_addr_space_t space, unw_word_t pc, unw_dyn_info_t *table,
                         unw_proc_info_t *info, int need_unwind_info, void *data);

/* The frame that libunwind is unwinding. It is the argument of libunwind's callbacks. */
typedef struct
{
  WickTarget *target;
  const WickModule *module; /* the module whose tables libunwind last asked for */
  uint32_t *n_reads_left;
  uintptr_t registers[WICK_N_REGISTERS];
  uint64_t known;            /* a bit for each register whose value is known */
  const WickStackView *view; /* NULL for a synthetic frame */
  bool has_unwind_data;
  bool has_read_table;
} Frame;

/* Whether the address is in the thread's stack, but above the part that was copied. The thread has
 * run on since the sample, so that memory must not be used. */
static bool
is_beyond_copy (const Frame *frame, uintptr_t address)
{
  return address - frame->view->high < MAX_STACK_BYTES
         && address - frame->registers[WICK_REGISTER_SP] < MAX_STACK_BYTES
         && wick_target_find_mapping (frame->target, address)
                == wick_target_find_mapping (frame->target, frame->view->low);
}

static bool
read_other_word (const Frame *frame, uintptr_t address, unw_word_t *value)
{
  const WickModule *module = frame->module;
  const GByteArray *copy = frame->target->entry_copy;
  uintptr_t offset = address - ENTRY_COPY_BASE;

  if (offset < copy->len && copy->len - offset >= WORD)
    {
      memcpy (value, copy->data + offset, WORD);
      return true;
    }
  if (module != NULL && module->image != NULL
      && wick_image_read (module->image, address - module->bias, value, WORD))
    return true;
  /* Other processes reuse a derived rule, so a synthetic frame may read nothing but the file. */
  return frame->view != NULL && !is_beyond_copy (frame, address)
         && wick_target_read_memory (frame->target, address, value, WORD) == WORD;
}

static int
access_memory (unw_addr_space_t space, unw_word_t address, unw_word_t *value, int is_write,
               void *data)
{
  Frame *frame = data;

  if (is_write || *frame->n_reads_left == 0)
    return -UNW_EINVAL;
  --*frame->n_reads_left;
  if (frame->view == NULL && (address & ~LOADED_TAG) >> 56 == SYNTHETIC_TAG >> 56)
    *value = address & LOADED_TAG ? LOADED_TAG : address | LOADED_TAG;
  else if (frame->view != NULL && wick_stack_view_holds (frame->view, address, WORD))
    *value = wick_stack_view_word (frame->view, address);
  else if (read_other_word (frame, address, value))
    frame->has_read_table = true;
  else
    return -UNW_EINVAL;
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
  Frame *frame = data;
  const WickModule *module = wick_target_find_module (frame->target, pc);
  unw_dyn_info_t table = { .format = UNW_INFO_FORMAT_IP_OFFSET };
  WickCfiTable source;
  WickCfiEntry entry;
  int result;

  if (module == NULL || !wick_target_find_entry (frame->target, module, pc, &source, &entry)
      || !wick_cfi_copy_entry (&source, entry.address, module->bias, frame->target->entry_copy,
                               frame->n_reads_left))
    return -UNW_ENOINFO;
  frame->module = module;
  table.start_ip = entry.start + module->bias;
  table.end_ip = entry.end + module->bias;
  table.u.rti.segbase = table.u.rti.table_data = ENTRY_COPY_BASE;
  table.u.rti.table_len = 2 * sizeof (int32_t) / WORD;
  result = search_unwind_table (space, pc, &table, info, need_unwind_info, data);
  frame->has_unwind_data = result >= 0;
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

WickLibunwind *
wick_libunwind_new (void)
{
  unw_accessors_t accessors = { .find_proc_info = find_procedure,
                                .put_unwind_info = release_procedure,
                                .get_dyn_info_list_addr = find_dynamic_tables,
                                .access_mem = access_memory,
                                .access_reg = access_register };
  unw_addr_space_t space = unw_create_addr_space (&accessors, 0);

  unw_set_caching_policy (space, UNW_CACHE_NONE);
  return space;
}

void
wick_libunwind_free (WickLibunwind *libunwind)
{
  unw_destroy_addr_space (libunwind);
}

/* The input and the result of deriving the rule for one address. */
typedef struct
{
  WickTarget *target;
  const WickModule *module;
  uintptr_t pc;
  uint32_t n_reads_left;
  WickRuleRange range;
} Query;

uintptr_t
wick_libunwind_function_start (WickTarget *target, uintptr_t pc)
{
  const WickModule *module = wick_target_find_module (target, pc);
  WickCfiTable table;
  WickCfiEntry entry;

  return module != NULL && wick_target_find_entry (target, module, pc, &table, &entry)
             ? entry.start + module->bias
             : 0;
}

static bool
read_cursor (unw_cursor_t *cursor, unw_word_t *pc, unw_word_t *sp, unw_word_t *fp)
{
  if (unw_get_reg (cursor, WICK_REGISTER_FP, fp) < 0)
    *fp = WICK_UNKNOWN_FP;
  return unw_get_reg (cursor, UNW_REG_IP, pc) == 0 && unw_get_reg (cursor, UNW_REG_SP, sp) == 0;
}

/* Returns how many words below the CFA a synthetic value was loaded from. The result is 0 if the
 * value is still in its register, and more than WICK_RULE_MAX_SLOT in any other case. */
static uint64_t
slot_of (uint64_t value, uint64_t cfa, int register_number)
{
  uint64_t distance = (cfa | LOADED_TAG) - value;

  if (register_number >= 0 && value == SYNTHETIC_REGISTER (register_number))
    return 0;
  return distance > 0 && distance % WORD == 0 ? distance / WORD : UINT64_MAX;
}

/* A rule has few bits for a slot. A slot that is too far from the CFA is counted from the other end
 * of the frame instead. Returns false if it does not fit either way. */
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

/* Returns the rule that leads from a synthetic frame to this caller. */
static WickRule
read_rule (unw_cursor_t *caller)
{
  unw_word_t return_address, cfa, fp;
  uint64_t return_slot, fp_slot;

  if (!read_cursor (caller, &return_address, &cfa, &fp))
    return WICK_RULE_SLOW;
  return_slot = slot_of (return_address, cfa, WICK_REGISTER_LINK);
  fp_slot = slot_of (fp, cfa, WICK_REGISTER_FP);
  if (cfa - SYNTHETIC_REGISTER (WICK_REGISTER_SP) <= WICK_RULE_MAX_CFA_OFFSET)
    return make_rule (WICK_RULE_FROM_SP, cfa - SYNTHETIC_REGISTER (WICK_REGISTER_SP), return_slot,
                      fp_slot);
  if (cfa - SYNTHETIC_REGISTER (WICK_REGISTER_FP) <= WICK_RULE_MAX_CFA_OFFSET)
    return make_rule (WICK_RULE_FROM_FP, cfa - SYNTHETIC_REGISTER (WICK_REGISTER_FP), return_slot,
                      fp_slot);
  return WICK_RULE_SLOW;
}

static Frame
make_synthetic_frame (Query *query)
{
  Frame frame = { .target = query->target,
                  .module = query->module,
                  .n_reads_left = &query->n_reads_left,
                  .known = UINT64_MAX };

  for (int i = 0; i < WICK_N_REGISTERS; i++)
    frame.registers[i] = SYNTHETIC_REGISTER (i);
  frame.registers[WICK_REGISTER_PC] = query->pc;
  return frame;
}

/* libunwind calls this for each row of a function's table, and it uses the row that covers the pc.
 * The rule stays WICK_RULE_SLOW unless it is valid for the whole row. A row that makes libunwind
 * read the table again is a DWARF expression, and in a PLT its result depends on the pc. */
static int
derive_rule_from_row (void *data, void *state, size_t size, unw_word_t start, unw_word_t end)
{
  Query *query = data;
  unw_cursor_t cursor;
  Frame frame;

  if (end <= query->pc)
    return 0;
  frame = make_synthetic_frame (query);
  query->range = (WickRuleRange){ WICK_RULE_SLOW, start, end };
  if (unw_init_remote (&cursor, query->target->libunwind, &frame) == 0
      && unw_apply_reg_state (&cursor, state) >= 0 && !frame.has_read_table)
    query->range.rule = read_rule (&cursor);
  return -UNW_ESTOPUNWIND;
}

static WickRule
step_synthetic_frame (Query *query)
{
  Frame frame = make_synthetic_frame (query);
  unw_cursor_t cursor;
  int result = unw_init_remote (&cursor, query->target->libunwind, &frame);

  if (result == 0 && (result = unw_step (&cursor)) == 0)
    return WICK_RULE_END;
  return result < 0 ? WICK_RULE_SLOW : read_rule (&cursor);
}

static void
derive_rule (void *data)
{
  Query *query = data;
  Frame frame = make_synthetic_frame (query);
  const WickRuleRange *row = &query->range;
  unw_cursor_t cursor;
  WickRule rule;

  if (unw_init_remote (&cursor, query->target->libunwind, &frame) == 0)
    unw_reg_states_iterate (&cursor, derive_rule_from_row, query);
  if (wick_rule_is_plain (row->rule) && row->start >= query->module->start
      && row->start <= query->pc && row->end <= query->module->end)
    return;

  /* Without unwind data libunwind would guess, and its guess would be mistaken for a rule. */
  rule = frame.has_unwind_data ? step_synthetic_frame (query) : WICK_RULE_NO_DATA;
  /* libunwind 1.6 cannot read on past the point where a function signs its return address, and
   * then guesses that the link register still holds it. */
  if (row->rule == WICK_RULE_UNKNOWN && wick_rule_is_plain (rule)
      && WICK_RULE_RETURN_SLOT (rule) == 0)
    rule = WICK_RULE_NO_DATA;
  query->range = (WickRuleRange){ rule, query->pc, query->pc + 1 };
}

static WickRuleRange
shift_range (WickRuleRange range, uintptr_t shift)
{
  return (WickRuleRange){ range.rule, range.start + shift, range.end + shift };
}

static WickRuleRange
learn_from_table (WickTarget *target, const WickModule *module, uintptr_t pc)
{
  Query query = { target, module, pc, MAX_READS_FOR_RULE, { WICK_RULE_UNKNOWN, pc, pc + 1 } };

  if (wick_libunwind_function_start (target, pc) == 0
      || !wick_fault_guard_call (derive_rule, &query))
    return (WickRuleRange){ WICK_RULE_NO_DATA, pc, pc + 1 };
  return query.range;
}

static WickRuleRange
learn_from_file (WickTarget *target, const WickModule *module, uintptr_t pc)
{
  const WickRuleRange *cached = wick_image_find_rule (module->image, pc - module->bias);
  WickRuleRange range;

  if (cached != NULL)
    return shift_range (*cached, module->bias);
  range = learn_from_table (target, module, pc);
  wick_image_cache_rule (module->image, pc - module->bias, shift_range (range, -module->bias));
  return range;
}

WickRuleRange
wick_libunwind_learn (WickTarget *target, uintptr_t pc)
{
  const WickModule *module = wick_target_find_module (target, pc);
  WickRuleRange range = { module != NULL ? WICK_RULE_NO_DATA : WICK_RULE_UNKNOWN, pc, pc + 1 };
  uintptr_t fiber_exit = target->access.fiber_exit;
  uint8_t code[WICK_STUB_BYTES];

  if (pc + 1 == fiber_exit)
    range.rule = wick_rule_make (WICK_RULE_END, 1, 0, 0);
  else if (module != NULL && module->image != NULL)
    range = learn_from_file (target, module, pc);
  else if (module != NULL)
    range = learn_from_table (target, module, pc);
  if (range.rule == WICK_RULE_NO_DATA && module != NULL && module->image == NULL)
    range.rule = wick_trampoline_find_rule (target, pc);
  if (range.start < fiber_exit && fiber_exit <= range.end)
    range = (WickRuleRange){ range.rule, pc, pc + 1 };
  /* Check for the trampoline that a signal handler returns to. If that is at the start of its
   * mapping, `pc` is in no module, because it is the return address minus one. */
  if ((range.rule == WICK_RULE_UNKNOWN || range.rule == WICK_RULE_SLOW
       || range.rule == WICK_RULE_NO_DATA)
      && wick_target_read_code (target, pc + 1, code, sizeof code)
      && wick_arch_is_signal_return (code))
    range.rule = WICK_RULE_SIGNAL;
  return range;
}

typedef struct
{
  Frame frame;
  uint32_t n_steps;
  WickWalk *walk;
  bool has_stepped;
} Steps;

static void
take_steps (void *data)
{
  Steps *steps = data;
  unw_word_t pc, sp, fp;
  unw_cursor_t cursor;

  if (unw_init_remote (&cursor, steps->frame.target->libunwind, &steps->frame) < 0)
    return;
  for (uint32_t n_left = steps->n_steps; n_left > 0; n_left--)
    if ((n_left == 1 && (!read_cursor (&cursor, &pc, &sp, &fp) || sp != steps->walk->registers.sp))
        || unw_step (&cursor) <= 0)
      return;
  steps->has_stepped = read_cursor (&cursor, &pc, &sp, &fp);
  if (steps->has_stepped)
    wick_walk_advance (steps->walk, wick_caller_registers (pc, sp, fp));
}

bool
wick_libunwind_step (WickTarget *target, WickWalk *walk, const WickStackView *view,
                     const uintptr_t *leaf_registers, uint32_t *n_reads_left)
{
  Steps steps = {
    { .target = target, .n_reads_left = n_reads_left, .view = view }, 1, walk, false
  };
  Frame *frame = &steps.frame;

  frame->registers[WICK_REGISTER_PC] = walk->registers.pc;
  frame->registers[WICK_REGISTER_SP] = walk->registers.sp;
  frame->registers[WICK_REGISTER_FP] = walk->registers.fp;
  frame->known = 1ull << WICK_REGISTER_PC | 1ull << WICK_REGISTER_SP
                 | (uint64_t) (walk->registers.fp != WICK_UNKNOWN_FP) << WICK_REGISTER_FP;
  wick_fault_guard_call (take_steps, &steps);
  if (steps.has_stepped || leaf_registers == NULL)
    return steps.has_stepped;

  /* The frame depends on some other register. Only unwinding from the leaf can restore its
   * value. */
  memcpy (frame->registers, leaf_registers, sizeof frame->registers);
  frame->known = UINT64_MAX;
  steps.n_steps = walk->n_frames + 1;
  wick_fault_guard_call (take_steps, &steps);
  return steps.has_stepped;
}
