#include "collector/stacks.h"

#include "format/python-records.h"
#include "signal/walk.h"
#include "unwind/libunwind.h"

/* A new generation begins at these limits. Each is far enough below a size at which its hash table
 * would double that the largest stack still fits. */
#define MAX_NODES 158000
#define MAX_FRAMES 76000
#define MAX_STRINGS 39000
#define MAX_MODULES 60000
#define MAX_KNOWN_FUNCTIONS 4096

/* The key of a code frame is a `place`: the module's id in the top 16 bits, above a 48-bit address.
 * Other frames and states have all of the top 16 bits set, above the frame's id or the state. */
#define ADDRESS_BITS 48
#define ADDRESS_MASK ((1ull << ADDRESS_BITS) - 1)
#define BY_FRAME_ID (~ADDRESS_MASK)
#define BY_STATE (BY_FRAME_ID | 1ull << 32)

void
wick_stacks_init (WickStacks *stacks, WickStreamWriter *writer)
{
  memset (stacks, 0, offsetof (WickStacks, previous.frames));
  stacks->writer = writer;
  stacks->deleted_names = wick_deleted_names_new ();
  stacks->function_starts = g_hash_table_new (NULL, NULL);
  stacks->node_rows = g_array_new (FALSE, FALSE, sizeof (WickWireNode));
}

static void
forget_ids (WickStacks *stacks)
{
  wick_pair_map_clear (&stacks->strings);
  wick_pair_map_clear (&stacks->frames);
  wick_pair_map_clear (&stacks->script_frames);
  wick_pair_map_clear (&stacks->nodes);
  wick_pair_map_clear (&stacks->wait_nodes);
  g_array_set_size (stacks->node_rows, 0);
  stacks->previous.n_frames = 0;
}

void
wick_stacks_clear (WickStacks *stacks)
{
  forget_ids (stacks);
  wick_deleted_names_free (stacks->deleted_names);
  g_clear_pointer (&stacks->jit_names, wick_jit_names_free);
  g_hash_table_unref (stacks->function_starts);
  g_array_unref (stacks->node_rows);
}

void
wick_stacks_begin_generation (WickStacks *stacks)
{
  forget_ids (stacks);
  stacks->generation++;
}

bool
wick_stacks_are_full (const WickStacks *stacks)
{
  return stacks->writer->n_nodes > MAX_NODES || stacks->writer->n_frames > MAX_FRAMES
         || stacks->writer->n_strings > MAX_STRINGS || stacks->writer->n_modules > MAX_MODULES;
}

uint32_t
wick_stacks_intern_string (WickStacks *stacks, WickBytes text)
{
  uint64_t hash = 0, tail = 0;
  size_t at = 0;
  uint32_t id;

  for (uint64_t word; at + sizeof word <= text.size; at += sizeof word)
    {
      memcpy (&word, text.data + at, sizeof word);
      hash = wick_hash_step (wick_hash_step (hash, word), at);
    }
  for (; at < text.size; at++)
    tail = tail << 8 | (uint8_t) text.data[at];
  hash = wick_hash_step (hash, tail);

  id = wick_pair_map_get (&stacks->strings, hash, text.size);
  if (id == 0)
    wick_pair_map_set (&stacks->strings, hash, text.size,
                       id = wick_stream_writer_add_string (stacks->writer, text));
  return id;
}

static uint64_t
get_place (WickStacks *stacks, WickModule *module, uintptr_t pc)
{
  if (module == NULL || module->image == NULL)
    return pc & ADDRESS_MASK;
  if (module->stream_generation != stacks->generation)
    {
      WickModuleRecord record = { .is_program = module->is_program,
                                  .bias = module->bias,
                                  .start = module->start,
                                  .end = module->end,
                                  .file_offset = module->file_offset,
                                  .file_size = module->image->file_size,
                                  .mtime_ns = module->image->mtime_ns,
                                  .build_id = { (const char *) module->image->build_id,
                                                module->image->build_id_size },
                                  .path = wick_bytes_of (module->path) };

      module->stream_id = wick_stream_writer_add_module (stacks->writer, &record);
      module->stream_generation = stacks->generation;
    }
  return (uint64_t) module->stream_id << ADDRESS_BITS | ((pc - module->bias) & ADDRESS_MASK);
}

static uint32_t
intern_frame (WickStacks *stacks, WickWireFrameKind kind, uint64_t place, uint32_t text)
{
  uint32_t scope = text << 2 | kind;
  uint32_t id = wick_pair_map_get (&stacks->frames, place, scope);

  if (id == 0)
    {
      WickWireFrame frame = { 0, kind, place >> ADDRESS_BITS, place & ADDRESS_MASK, text };

      id = wick_stream_writer_add_frame (stacks->writer, &frame);
      wick_pair_map_set (&stacks->frames, place, scope, id);
    }
  return id;
}

static uint32_t
add_node (WickStacks *stacks, uint32_t parent, uint32_t frame)
{
  WickWireNode row = { wick_stream_writer_add_node (stacks->writer, parent, frame), parent, frame };

  g_array_append_val (stacks->node_rows, row);
  return row.id;
}

uint32_t
wick_stacks_intern_state (WickStacks *stacks, uint32_t node, WickWireState state)
{
  uint32_t id = state == WICK_WIRE_STATE_PLAIN
                    ? node
                    : wick_pair_map_get (&stacks->nodes, BY_STATE | state, node);

  if (id == 0)
    {
      WickWireNode row = g_array_index (stacks->node_rows, WickWireNode, node - 1);

      id = add_node (stacks, row.parent, row.frame);
      wick_stream_writer_add_state (stacks->writer, id, state);
      wick_pair_map_set (&stacks->nodes, BY_STATE | state, node, id);
    }
  return id;
}

uint32_t
wick_stacks_intern_wait (WickStacks *stacks, WickWireWait wait)
{
  const uint64_t fields[] = { wait.kind,   wait.text, wait.is_symbol,
                              wait.offset, wait.lock, wait.thread };
  WickWireNode row = g_array_index (stacks->node_rows, WickWireNode, wait.node - 1);
  uint64_t hash = 0;

  for (size_t i = 0; i < G_N_ELEMENTS (fields); i++)
    hash = wick_hash_step (wick_hash_step (hash, fields[i]), i + 1);
  wait.node = wick_pair_map_get (&stacks->wait_nodes, hash, row.id);
  if (wait.node == 0)
    {
      wait.node = add_node (stacks, row.parent, row.frame);
      wick_stream_writer_add_wait (stacks->writer, &wait);
      wick_pair_map_set (&stacks->wait_nodes, hash, row.id, wait.node);
    }
  return wait.node;
}

static uint32_t
intern_node (WickStacks *stacks, uint32_t parent, WickWireFrameKind kind, uint64_t place,
             uint32_t text)
{
  uint64_t key =
      kind == WICK_WIRE_FRAME_CODE ? place : BY_FRAME_ID | intern_frame (stacks, kind, place, text);
  uint32_t id = wick_pair_map_get (&stacks->nodes, key, parent);

  if (id == 0)
    {
      id = add_node (stacks, parent, intern_frame (stacks, kind, place, text));
      wick_pair_map_set (&stacks->nodes, key, parent, id);
    }
  return id;
}

uint32_t
wick_stacks_intern_kernel (WickStacks *stacks, uint32_t parent, const char *name)
{
  return intern_node (stacks, parent, WICK_WIRE_FRAME_LABEL, WICK_KERNEL_FRAME_ADDRESS,
                      wick_stacks_intern_string (stacks, wick_bytes_of (name)));
}

uint32_t
wick_stacks_intern_none (WickStacks *stacks, WickNoStackReason reason)
{
  return intern_node (stacks, 0, WICK_WIRE_FRAME_NO_STACK, reason, 0);
}

/* `module` holds `pc`, or is NULL. */
static uint32_t
intern_code (WickStacks *stacks, uint32_t parent, WickWireFrameKind kind, WickModule *module,
             uintptr_t pc, uint32_t text)
{
  uint32_t n_frames_before = stacks->writer->n_frames;
  uint64_t place = get_place (stacks, module, pc);
  uint32_t node = intern_node (stacks, parent, kind, place, text);

  if (stacks->writer->n_frames != n_frames_before && module != NULL && module->image != NULL)
    wick_deleted_names_add (stacks->deleted_names, module, place & ADDRESS_MASK);
  else if (stacks->writer->n_frames != n_frames_before && stacks->jit_names != NULL)
    wick_jit_names_add (stacks->jit_names, place);
  return node;
}

/* The frame is written as a label, which is how readers that do not know Python will show it. */
static uint32_t
intern_script_frame (WickStacks *stacks, WickTarget *target, const WickStack *stack,
                     const WickScriptFrame *frame)
{
  WickScriptFunction *function = frame->function;
  uint64_t key, place;
  uint32_t id;

  if (function->name_id == 0)
    {
      function->name_id = wick_stacks_intern_string (stacks, function->name);
      function->file_id = wick_stacks_intern_string (stacks, function->file);
    }
  G_STATIC_ASSERT (MAX_STRINGS < G_MAXUINT16 - 2 * WICK_MAX_FRAMES);
  key = (uint64_t) (function->name_id << 16 | function->file_id) << 32 | function->first_line;
  if ((id = wick_pair_map_get (&stacks->script_frames, key, frame->line)) != 0)
    return id;
  place = get_place (stacks, wick_target_find_module (target, stack->evaluator_pc),
                     stack->evaluator_pc);
  wick_write_python_frame (&stacks->writer->chunks,
                           &(WickPythonFrameRecord){ stacks->writer->n_frames + 1,
                                                     function->file_id, function->first_line,
                                                     frame->line });
  id = wick_stream_writer_add_frame (
      stacks->writer, &(WickWireFrame){ 0, WICK_WIRE_FRAME_LABEL, place >> ADDRESS_BITS,
                                        place & ADDRESS_MASK, function->name_id });
  wick_pair_map_set (&stacks->script_frames, key, frame->line, id);
  return id;
}

/* Adds the script frames of the native frame `owner`, which begin at `*next` if there are any. */
static uint32_t
intern_script_frames (WickStacks *stacks, WickTarget *target, const WickStack *stack, uint32_t node,
                      uint32_t owner, uint32_t *next)
{
  for (; *next < stack->n_script_frames && stack->script_frames[*next].owner == owner; ++*next)
    {
      uint32_t frame = intern_script_frame (stacks, target, stack, &stack->script_frames[*next]);
      uint32_t parent = node;

      if ((node = wick_pair_map_get (&stacks->nodes, BY_FRAME_ID | frame, parent)) == 0)
        wick_pair_map_set (&stacks->nodes, BY_FRAME_ID | frame, parent,
                           node = add_node (stacks, parent, frame));
    }
  return node;
}

static uintptr_t
find_function (WickStacks *stacks, WickTarget *target, uintptr_t pc)
{
  GHashTable *starts = stacks->function_starts;
  gpointer start;

  if (stacks->functions_epoch != target->epoch || g_hash_table_size (starts) == MAX_KNOWN_FUNCTIONS)
    {
      g_hash_table_remove_all (starts);
      stacks->functions_epoch = target->epoch;
    }
  if (!g_hash_table_lookup_extended (starts, GSIZE_TO_POINTER (pc), NULL, &start))
    {
      start = GSIZE_TO_POINTER (wick_libunwind_function_start (target, pc));
      g_hash_table_insert (starts, GSIZE_TO_POINTER (pc), start);
    }
  return GPOINTER_TO_SIZE (start);
}

/* Returns the frame that a label belongs to, no further out than `outermost`. Sets `*site` to the
 * address at which that frame pushed the label. */
static uint32_t
find_frame_of_label (WickStacks *stacks, WickTarget *target, const WickStack *stack,
                     const WickCapturedLabel *label, uint32_t outermost, uintptr_t *site)
{
  uintptr_t call = wick_caller_registers (label->return_address, 0, 0).pc;
  uint32_t frame = outermost;
  uintptr_t sp;

  while (frame > 0 && stack->cfas[frame - 1] >= label->cfa)
    frame--;
  *site = label->pc;
  if ((stack->cfas[frame] == label->cfa || !WICK_FP_GIVES_SP) && frame + 1 < stack->n_frames
      && stack->pcs[frame + 1] == call)
    return frame;

  /* The function that pushed the label has returned. The label then belongs to that function's
   * caller. If the caller has returned too, the label goes to a frame that lies wholly above the
   * label's CFA, because a frame that overlaps that address was created later. */
  *site = call;
  if (frame < outermost && stack->cfas[frame] == label->cfa)
    frame++;
  sp = frame > 0 ? stack->cfas[frame - 1] : stack->sp;
  if (frame < outermost && sp <= label->cfa
      && find_function (stacks, target, stack->pcs[frame]) != find_function (stacks, target, call))
    frame++;
  return frame;
}

/* Returns how many outer frames are the same as in the previous stack. */
static uint32_t
count_shared (WickStacks *stacks, const WickTarget *target, const WickStack *stack, uint32_t limit)
{
  uint32_t n_shared = 0;

  if (stacks->previous.epoch != target->epoch || stacks->previous.is_complete != stack->is_complete)
    stacks->previous.n_frames = 0;
  stacks->previous.epoch = target->epoch;
  stacks->previous.is_complete = stack->is_complete;
  limit = WICK_MIN (limit, stacks->previous.n_frames);
  while (n_shared < limit
         && stacks->previous.frames[n_shared].pc == stack->pcs[stack->n_frames - 1 - n_shared])
    n_shared++;
  return stacks->previous.n_frames = n_shared;
}

uint32_t
wick_stacks_intern (WickStacks *stacks, WickTarget *target, const WickStack *stack)
{
  const WickStackLabel *label = stack->labels, *labels_end = label + stack->n_labels;
  uint32_t script_owner = stack->n_script_frames > 0 ? stack->script_frames[0].owner : 0;
  uint32_t owner = 0, n_script_frames = 0, n_shared, node;
  bool is_reusable = true;
  uintptr_t site = 0;

  if (stack->n_frames == 0)
    return wick_stacks_intern_none (stacks, WICK_NO_STACK_UNSEEN);
  /* pprof takes the first module for the program. */
  if (stacks->writer->n_modules == 0)
    get_place (stacks, wick_target_find_module (target, target->access.entry), 0);
  if (label < labels_end)
    owner = find_frame_of_label (stacks, target, stack, &label->place, stack->n_frames - 1, &site);
  n_shared = count_shared (stacks, target, stack,
                           wick_excess (stack->n_frames - 1, MAX (owner, script_owner)));
  node = n_shared > 0 ? stacks->previous.frames[n_shared - 1].node : 0;
  if (n_shared == 0 && !stack->is_complete)
    node = intern_node (stacks, 0, WICK_WIRE_FRAME_TRUNCATED, 0, 0);
  /* Readers take the native frame after script frames for their evaluator, so one is made up. */
  if (script_owner == stack->n_frames)
    {
      node = intern_script_frames (stacks, target, stack, node, script_owner, &n_script_frames);
      node = intern_code (stacks, node, WICK_WIRE_FRAME_CODE,
                          wick_target_find_module (target, stack->evaluator_pc),
                          stack->evaluator_pc, 0);
    }

  for (uint32_t frame = stack->n_frames - n_shared; frame-- > 0;)
    {
      uintptr_t pc = stack->pcs[frame];
      WickModule *module = wick_target_find_module (target, pc);

      /* This address is not in any code, so the callers that were found through it cannot be
       * trusted. */
      if (module == NULL)
        {
          node = intern_node (stacks, 0, WICK_WIRE_FRAME_TRUNCATED, 0, 0);
          is_reusable = false;
        }
      node = intern_script_frames (stacks, target, stack, node, frame, &n_script_frames);
      is_reusable &= n_script_frames == 0;
      /* A wrapper has the name of the function that it calls, which would then show twice. */
      if (frame == 0 || (module != NULL && !module->is_wrapper))
        node = intern_code (stacks, node, WICK_WIRE_FRAME_CODE, module, pc, 0);
      if (is_reusable)
        {
          stacks->previous.frames[stacks->previous.n_frames].pc = pc;
          stacks->previous.frames[stacks->previous.n_frames++].node = node;
        }

      while (label < labels_end && owner == frame)
        {
          WickBytes text = { label->text, label->place.n_text_bytes };

          node = intern_code (stacks, node, WICK_WIRE_FRAME_LABEL,
                              wick_target_find_module (target, site), site,
                              wick_stacks_intern_string (stacks, text));
          is_reusable = false;
          if (++label < labels_end)
            owner = find_frame_of_label (stacks, target, stack, &label->place, frame, &site);
        }
    }
  return node;
}
