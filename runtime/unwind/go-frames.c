#include "unwind/go-frames.h"

#include "unwind/go-switch-calls.h"
#include "unwind/sections.h"

#define WORD sizeof (uintptr_t)
#define HAS_LINK (WICK_REGISTER_LINK >= 0)
/* The stack check that comes before a function makes its frame is never longer. */
#define MAX_STACK_CHECK_BYTES 128
/* The largest frame of a function that calls systemstack or asmcgocall. */
#define MAX_SWITCHING_FRAME_BYTES 4096

typedef enum
{
  ROLE_PLAIN,
  ROLE_OUTERMOST,
  ROLE_INJECTED, /* the runtime makes an interrupted instruction seem to call it */
  ROLE_SWITCH,   /* it moves the stack pointer, usually to another stack */
} Role;

/* What the table says of one address in a process. `function` and `size` have ELF addresses. */
typedef struct
{
  WickTarget *target;
  WickImage *image;
  WickGoTable *table;
  uintptr_t bias;
  WickGoFunction function;
  WickGoValue size;
} Place;

/* Where a function for x86-64 sets up its frame pointer. Both are 0 if it does not. */
typedef struct
{
  uintptr_t saved; /* from this address on, the caller's is saved below the return address */
  uintptr_t set;   /* from this address on, the register points there */
} Prologue;

static bool
read_image (void *image, uintptr_t address, void *bytes, size_t size)
{
  return wick_image_read (image, address, bytes, size);
}

WickGoTable *
wick_go_get_table (WickImage *image)
{
  if (image->go_table.free == NULL)
    {
      WickGoFile file = { image->segments, image->n_segments, read_image, image };
      g_auto (WickSections) sections;

      wick_sections_init (&sections, image);
      image->go_table =
          (WickImagePart){ wick_sections_are_of_go (&sections) ? wick_go_table_new (&file) : NULL,
                           (GDestroyNotify) wick_go_table_free };
    }
  return image->go_table.data;
}

static bool
find_place (WickTarget *target, uintptr_t pc, Place *place)
{
  const WickModule *module = wick_target_find_module (target, pc);

  if (module == NULL || module->image == NULL)
    return false;
  *place = (Place){ target,       module->image, wick_go_get_table (module->image),
                    module->bias, { 0 },         { 0 } };
  return place->table != NULL
         && wick_go_table_find_function (place->table, pc - place->bias, &place->function)
         && wick_go_table_find_frame_size (place->table, &place->function, pc - place->bias,
                                           &place->size)
         && place->size.value % WORD == 0;
}

static Role
get_role (const Place *place)
{
  /* The table's flags cover most of these, but only from Go 1.17. */
  static const struct
  {
    const char *name;
    Role role;
  } known[] = {
    { "runtime.goexit", ROLE_OUTERMOST },
    { "runtime.mstart", ROLE_OUTERMOST },
    { "runtime.rt0_go", ROLE_OUTERMOST },
    { "runtime.mcall", ROLE_OUTERMOST },
    { "runtime.morestack", ROLE_OUTERMOST },
    /* It becomes a goroutine, and returns to nobody. */
    { "gogo", ROLE_OUTERMOST },
    { "runtime.gogo", ROLE_OUTERMOST },
    { "runtime.asyncPreempt", ROLE_INJECTED },
    { "runtime.sigpanic", ROLE_INJECTED },
    { "runtime.sigpanic0", ROLE_INJECTED },
    { "runtime.asmcgocall", ROLE_SWITCH },
    { "runtime.cgocallback", ROLE_SWITCH },
    { "runtime.clone", ROLE_SWITCH },
    { "runtime.nanotime1", ROLE_SWITCH },
    { "runtime.systemstack", ROLE_SWITCH },
    { "runtime.walltime1", ROLE_SWITCH },
    /* Go's traces end at its signal handler, but the kernel's signal frame leads further. */
    { "runtime.sigtramp", ROLE_PLAIN },
  };
  const char *name = wick_go_table_get_name (place->table, place->function.name);

  for (size_t i = 0; name != NULL && i < G_N_ELEMENTS (known); i++)
    if (g_str_equal (name, known[i].name))
      return known[i].role;
  return place->function.is_outermost ? ROLE_OUTERMOST
         : place->function.writes_sp  ? ROLE_SWITCH
                                      : ROLE_PLAIN;
}

/* Returns the length of the instruction if it has this opcode, rbp as one operand, and an address
 * relative to rsp as the other. Otherwise returns 0. */
static size_t
match_rbp_and_stack (const uint8_t *code, uint8_t opcode)
{
  if (code[0] != 0x48 || code[1] != opcode || (code[2] & 0x3f) != 0x2c || code[3] != 0x24)
    return 0;
  return (const uint8_t[]){ 4, 5, 8, 0 }[code[2] >> 6];
}

/* From Go 1.21 a frame begins with `push %rbp; mov %rsp,%rbp`. Before that, and in some assembly
 * code, it is `sub $n,%rsp; mov %rbp,m(%rsp); lea m(%rsp),%rbp`. */
static Prologue
read_prologue (const Place *place)
{
  const WickGoFunction *function = &place->function;
  WickGoValue row = { .end = function->start };
  uint8_t before_and_after[1 + 16];
  const uint8_t *code = before_and_after + 1;
  size_t n_saving, n_setting;
  uintptr_t start;

  while (row.value == 0)
    if (HAS_LINK || row.end - function->start > MAX_STACK_CHECK_BYTES
        || !wick_go_table_find_frame_size (place->table, function, row.end, &row))
      return (Prologue){ 0 };
  start = row.start + place->bias;
  if (!wick_target_read_code (place->target, start - 1, before_and_after, sizeof before_and_after))
    return (Prologue){ 0 };
  if (row.value == WORD && code[-1] == 0x55 && memcmp (code, "\x48\x89\xe5", 3) == 0)
    return (Prologue){ start, start + 3 };
  n_saving = match_rbp_and_stack (code, 0x89);
  n_setting = match_rbp_and_stack (code + n_saving, 0x8d);
  return n_saving > 0 && n_setting > 0
             ? (Prologue){ start + n_saving, start + n_saving + n_setting }
             : (Prologue){ 0 };
}

/* The rule that holds as long as the function has not switched stacks. */
static WickRuleRange
get_plain_rule (const Place *place, uintptr_t pc)
{
  WickRuleRange range = { WICK_RULE_SLOW, place->size.start + place->bias,
                          place->size.end + place->bias };
  uint32_t size = place->size.value;
  uintptr_t saved = size > 0 ? read_prologue (place).saved : 0;

  if (size > WICK_RULE_MAX_CFA_OFFSET - WORD)
    return range;
  /* With a link register, the return address is saved at the bottom of the frame. */
  if (HAS_LINK)
    range.rule =
        wick_rule_make (WICK_RULE_FROM_SP, size, size > 0 ? WICK_RULE_SLOT_FROM_BASE : 0, 0);
  else
    range.rule =
        wick_rule_make (WICK_RULE_FROM_SP, size + WORD, 1, saved != 0 && pc >= saved ? 2 : 0);
  if (pc < saved)
    range.end = MIN (range.end, saved);
  else
    range.start = MAX (range.start, saved);
  return range;
}

bool
wick_go_learn (WickTarget *target, uintptr_t pc, WickRuleRange *range)
{
  uint8_t code[WICK_STUB_BYTES];
  Place place;
  Role role;

  /* A signal handler returns to the start of a function, so `pc` is then in the one before. */
  if (!find_place (target, pc, &place)
      || (wick_target_read_code (target, pc + 1, code, sizeof code)
          && wick_arch_is_signal_return (code)))
    return false;
  target->has_go_code = true;
  *range = get_plain_rule (&place, pc);
  range->end = MAX (pc + 1, MIN (range->end, place.function.end + place.bias - 1));
  role = get_role (&place);
  if (role != ROLE_PLAIN)
    range->rule = role == ROLE_OUTERMOST ? WICK_RULE_END : WICK_RULE_SLOW;
  return true;
}

/* Reads the caller of a frame that ends at `cfa`. */
static bool
read_caller (WickStackSource *source, const WickRegisters *frame, uintptr_t cfa, bool has_saved_fp,
             WickRegisters *caller)
{
  uintptr_t fp = has_saved_fp ? wick_stack_source_read_word (source, cfa - 2 * WORD) : frame->fp;

  *caller = wick_caller_registers (wick_stack_source_read_word (source, cfa - WORD), cfa, fp);
  return caller->pc != UINTPTR_MAX;
}

static bool
read_caller_by_table (WickStackSource *source, const WickRegisters *frame, const Place *place,
                      WickRegisters *caller)
{
  WickRule rule = get_plain_rule (place, frame->pc).rule;

  return wick_rule_is_plain (rule)
         && read_caller (source, frame, frame->sp + WICK_RULE_CFA_OFFSET (rule),
                         WICK_RULE_FP_SLOT (rule) != 0, caller);
}

/* Tells what kind of call, if any, ends at `pc`. */
static WickCallKind
find_call (WickTarget *target, uintptr_t pc, uintptr_t *callee)
{
  uint8_t code[WICK_CALL_BYTES];

  return wick_target_find_module (target, pc) != NULL
                 && wick_target_read_code (target, pc + 1 - sizeof code, code, sizeof code)
             ? wick_arch_find_call (code, pc + 1, callee)
             : WICK_CALL_NONE;
}

/* Returns 0 unless a direct call ends at `pc`. */
static uintptr_t
find_callee (WickTarget *target, uintptr_t pc)
{
  uintptr_t callee;

  return find_call (target, pc, &callee) == WICK_CALL_DIRECT ? callee : 0;
}

/* Before Go 1.21, systemstack and asmcgocall have no frame, so the frame pointer is their caller's.
 * This looks below it for the return address of a call to them, from a function whose frame has
 * just that size. An earlier call may have left another such address, and then it gives up. */
static bool
search_caller (WickStackSource *source, const WickRegisters *frame, const Place *place,
               WickRegisters *caller)
{
  uintptr_t outer_return = wick_stack_source_read_word (source, frame->fp + WORD);
  uintptr_t owner = find_callee (source->target, outer_return - 1);
  size_t n_found = 0;

  for (uintptr_t size = WORD; outer_return != 0 && size <= MAX_SWITCHING_FRAME_BYTES; size += WORD)
    {
      WickRegisters candidate;
      Place call;

      if (read_caller (source, frame, frame->fp + WORD - size, false, &candidate)
          && find_callee (source->target, candidate.pc) == place->function.start + place->bias
          && find_place (source->target, candidate.pc, &call) && (uintptr_t) call.size.value == size
          && (owner == 0 || owner == call.function.start + call.bias))
        {
          *caller = candidate;
          n_found++;
        }
    }
  return n_found == 1;
}

/* Returns the index in the kernel's list of the return address that is saved beside the frame
 * pointer `fp`, or 0 if the kernel did not pass there. */
static size_t
find_in_fp_chain (const WickStackSource *source, uintptr_t fp)
{
  uintptr_t link = source->first_fp;

  for (size_t i = 1; i < source->n_fp_chain; i++)
    {
      if (link == fp)
        return i;
      if (!wick_stack_view_holds (&source->view, link, 2 * WORD))
        return 0;
      link = wick_stack_view_word (&source->view, link);
    }
  return 0;
}

static bool
has_name (const Place *place, const char *name)
{
  return g_strcmp0 (wick_go_table_get_name (place->table, place->function.name), name) == 0;
}

/* Assembly code may point the frame pointer anywhere. The write barrier is known not to. */
static bool
keeps_frame_pointer (const Place *place)
{
  return get_role (place) == ROLE_PLAIN && read_prologue (place).set != 0
         && (!place->function.is_assembly || has_name (place, "gcWriteBarrier")
             || has_name (place, "runtime.gcWriteBarrier"));
}

/* Takes the frames from the kernel's list, for as long as each keeps its frame pointer. The walk is
 * left at the first other frame, from where only the rule for an outermost frame leads on. */
static bool
follow_fp_chain (WickWalk *walk, const WickStackSource *source)
{
  size_t first = find_in_fp_chain (source, walk->registers.fp);
  uint32_t n_before = walk->n_frames;
  Place place;

  for (size_t i = first; first > 0 && i < source->n_fp_chain && walk->n_frames < WICK_MAX_FRAMES;
       i++)
    {
      wick_walk_advance (walk, wick_caller_registers (source->fp_chain[i], 0, WICK_UNKNOWN_FP));
      if (!find_place (source->target, walk->registers.pc, &place) || !keeps_frame_pointer (&place))
        break;
    }
  return walk->n_frames > n_before;
}

/* For a switch that has no frame, when the goroutine's stack is not in the copy. */
static bool
step_to_missing_caller (WickWalk *walk, const WickStackSource *source, const Place *place)
{
  size_t first = find_in_fp_chain (source, walk->registers.fp);
  uintptr_t caller = first > 0 ? find_callee (source->target, source->fp_chain[first] - 1) : 0;
  WickGoSwitch known = { .switcher = place->function.start,
                         .caller = caller != 0 ? caller - place->bias : 0,
                         .callee =
                             walk->n_frames > 0 ? walk->pcs[walk->n_frames - 1] - place->bias : 0 };
  uintptr_t return_address;

  if (first == 0 || walk->n_frames + 1 >= WICK_MAX_FRAMES
      || (!has_name (place, "runtime.systemstack") && !has_name (place, "runtime.asmcgocall")))
    return false;
  return_address = wick_go_find_switch_call (place->image, place->table, &known);
  if (return_address == 0)
    return false;
  wick_walk_advance (walk,
                     wick_caller_registers (return_address + place->bias, 0, walk->registers.fp));
  return follow_fp_chain (walk, source);
}

/* Whether the function has a frame, but its frame pointer does not point to that yet or any more.
 */
static bool
is_in_prologue_or_epilogue (const Place *place, Prologue prologue, const WickRegisters *frame)
{
  uint8_t before[5];

  return place->size.value == 0 || frame->pc < prologue.set
         || (frame->interrupted
             && wick_target_read_code (place->target, frame->pc - sizeof before, before,
                                       sizeof before)
             && match_rbp_and_stack (before, 0x8b) == sizeof before);
}

static bool
step_over_switch (WickWalk *walk, WickStackSource *source, const Place *place)
{
  const WickRegisters *frame = &walk->registers;
  Prologue prologue = read_prologue (place);
  WickRegisters caller;
  bool is_found;

  if (prologue.set == 0)
    is_found = (frame->interrupted && read_caller_by_table (source, frame, place, &caller)
                && find_callee (source->target, caller.pc) == place->function.start + place->bias)
               || search_caller (source, frame, place, &caller);
  else if (is_in_prologue_or_epilogue (place, prologue, frame))
    is_found = read_caller_by_table (source, frame, place, &caller);
  else if (read_caller (source, frame, frame->fp + 2 * WORD, true, &caller))
    is_found = find_call (source->target, caller.pc, &(uintptr_t){ 0 }) != WICK_CALL_NONE;
  else
    return follow_fp_chain (walk, source);
  if (is_found)
    wick_walk_advance (walk, caller);
  return is_found || (prologue.set == 0 && step_to_missing_caller (walk, source, place));
}

static bool
step_to_interrupted (WickWalk *walk, WickStackSource *source, const Place *place)
{
  WickRegisters caller;

  if (!read_caller_by_table (source, &walk->registers, place, &caller))
    return false;
  /* asyncPreempt has a wrapper of the same name, which it does not call in this way. */
  if (find_callee (source->target, caller.pc) != place->function.start + place->bias)
    {
      caller.pc++;
      caller.interrupted = true;
    }
  /* A tick that had to wait for Go's signal handler arrives just as that has injected the call. The
   * time was used by the interrupted code. */
  if (walk->n_frames == 0 && caller.interrupted
      && walk->registers.pc == place->function.start + place->bias)
    walk->registers = caller;
  else
    wick_walk_advance (walk, caller);
  return true;
}

WickGoStep
wick_go_step (WickWalk *walk, WickStackSource *source)
{
  Place place;
  Role role;

  if (!find_place (source->target, walk->registers.pc, &place))
    return WICK_GO_OTHER_CODE;
  role = get_role (&place);
  /* The two steps know the code and the frames of x86-64 only. */
  return !HAS_LINK
                 && ((role == ROLE_SWITCH && step_over_switch (walk, source, &place))
                     || (role == ROLE_INJECTED && step_to_interrupted (walk, source, &place)))
             ? WICK_GO_STEPPED
             : WICK_GO_STUCK;
}
