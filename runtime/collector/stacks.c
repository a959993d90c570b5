#include "collector/stacks.h"

#include "collector/libunwind.h"
#include "collector/modules.h"
#include "format/memory.h"

/* Each leaves room for the largest stack below a size at which its map would double. */
#define MAX_NODES 158000
#define MAX_FRAMES 76000
#define MAX_STRINGS 39000
#define MAX_MODULES 60000

/* A place in the code is a module id above a 48-bit address. Other frames go by their id. */
#define ADDRESS_BITS 48
#define ADDRESS_MASK ((1ull << ADDRESS_BITS) - 1)
#define BY_FRAME_ID (~ADDRESS_MASK)

WickStreamWriter wick_stream;
uint32_t wick_generation;

static WickMap strings; /* by hash and size */
static WickMap frames;  /* by place and label text */
static WickMap nodes;   /* by place or frame, and parent */

/* The outer frames of the stack before, which the next one mostly shares. Root first. */
static struct
{
  uint32_t epoch;
  bool is_complete;
  uint32_t n_frames;
  uintptr_t pcs[WICK_MAX_FRAMES];
  uint32_t nodes[WICK_MAX_FRAMES];
} previous;

void
wick_stacks_reset (void)
{
  wick_map_clear (&strings);
  wick_map_clear (&frames);
  wick_map_clear (&nodes);
  previous.n_frames = 0;
  wick_generation++;
}

bool
wick_stacks_are_full (void)
{
  return wick_stream.n_nodes > MAX_NODES || wick_stream.n_frames > MAX_FRAMES
         || wick_stream.n_strings > MAX_STRINGS || wick_stream.n_modules > MAX_MODULES;
}

uint32_t
wick_stacks_intern_string (WickBytes text)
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

  id = wick_map_get (&strings, hash, text.size);
  if (id == 0)
    wick_map_set (&strings, hash, text.size,
                  id = wick_stream_writer_add_string (&wick_stream, text));
  return id;
}

static uint64_t
place_in (WickModule *module, uintptr_t pc)
{
  if (module == NULL || !module->is_file)
    return pc & ADDRESS_MASK;
  if (module->stream_generation != wick_generation)
    {
      WickModuleRecord record = { .is_program = module->is_program,
                                  .bias = module->bias,
                                  .start = module->start,
                                  .end = module->end,
                                  .file_offset = module->file_offset,
                                  .file_size = module->file_size,
                                  .mtime_ns = module->mtime_ns,
                                  .build_id = { (const char *) module->build_id,
                                                module->build_id_size },
                                  .path = wick_bytes_of (module->path) };

      module->stream_id = wick_stream_writer_add_module (&wick_stream, &record);
      module->stream_generation = wick_generation;
    }
  return (uint64_t) module->stream_id << ADDRESS_BITS | ((pc - module->bias) & ADDRESS_MASK);
}

void
wick_stacks_announce_module (uintptr_t pc)
{
  place_in (wick_modules_find (pc), pc);
}

static uint32_t
intern_frame (WickWireFrameKind kind, uint64_t place, uint32_t text)
{
  uint32_t scope = text << 2 | kind;
  uint32_t id = wick_map_get (&frames, place, scope);

  if (id == 0)
    {
      WickWireFrame frame = { 0, kind, place >> ADDRESS_BITS, place & ADDRESS_MASK, text };

      id = wick_stream_writer_add_frame (&wick_stream, &frame);
      wick_map_set (&frames, place, scope, id);
    }
  return id;
}

static uint32_t
intern_node (uint32_t parent, WickWireFrameKind kind, uint64_t place, uint32_t text)
{
  uint64_t key =
      kind == WICK_WIRE_FRAME_CODE ? place : BY_FRAME_ID | intern_frame (kind, place, text);
  uint32_t id = wick_map_get (&nodes, key, parent);

  if (id == 0)
    {
      id = wick_stream_writer_add_node (&wick_stream, parent, intern_frame (kind, place, text));
      wick_map_set (&nodes, key, parent, id);
    }
  return id;
}

static uintptr_t
find_function (uintptr_t pc)
{
  static struct KnownFunction
  {
    uintptr_t pc;
    uintptr_t start;
    uint32_t epoch;
  } known[509];
  struct KnownFunction *entry = &known[pc % WICK_COUNT (known)];

  if (entry->pc != pc || entry->epoch != wick_modules_epoch)
    {
      entry->pc = pc;
      entry->start = wick_libunwind_function_start (pc);
      entry->epoch = wick_modules_epoch;
    }
  return entry->start;
}

/* Finds the frame that a label belongs to, no further out than `outermost`, and the address at
 * which that frame pushed it. */
static uint32_t
find_owner (const WickStack *stack, const WickCapturedLabel *label, uint32_t outermost,
            uintptr_t *site)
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

  /* A helper pushed it and returned. It goes to the helper's caller or, if that has returned too,
   * to a frame that lies wholly above it: one that overlaps it came later. */
  *site = call;
  if (frame < outermost && stack->cfas[frame] == label->cfa)
    frame++;
  sp = frame > 0 ? stack->cfas[frame - 1] : stack->sp;
  if (frame < outermost && sp <= label->cfa
      && find_function (stack->pcs[frame]) != find_function (call))
    frame++;
  return frame;
}

/* Returns how many outer frames are the same as in the stack before. */
static uint32_t
count_shared (const WickStack *stack, uint32_t limit)
{
  uint32_t n_shared = 0;

  if (previous.epoch != wick_modules_epoch || previous.is_complete != stack->is_complete)
    previous.n_frames = 0;
  previous.epoch = wick_modules_epoch;
  previous.is_complete = stack->is_complete;
  limit = WICK_MIN (limit, previous.n_frames);
  while (n_shared < limit && previous.pcs[n_shared] == stack->pcs[stack->n_frames - 1 - n_shared])
    n_shared++;
  return previous.n_frames = n_shared;
}

uint32_t
wick_stacks_intern (const WickStack *stack)
{
  const WickStackLabel *label = stack->labels, *labels_end = label + stack->n_labels;
  uint32_t owner = 0, n_shared, node;
  bool is_plain = true;
  uintptr_t site = 0;

  if (stack->n_frames == 0)
    return intern_node (0, WICK_WIRE_FRAME_NO_STACK, 0, 0);
  if (label < labels_end)
    owner = find_owner (stack, &label->place, stack->n_frames - 1, &site);
  n_shared = count_shared (stack, stack->n_frames - 1 - owner);
  node = n_shared > 0 ? previous.nodes[n_shared - 1] : 0;
  if (n_shared == 0 && !stack->is_complete)
    node = intern_node (0, WICK_WIRE_FRAME_TRUNCATED, 0, 0);

  for (uint32_t frame = stack->n_frames - n_shared; frame-- > 0;)
    {
      uintptr_t pc = stack->pcs[frame];
      WickModule *module = wick_modules_find (pc);

      /* What was derived from a frame that is not code cannot be trusted. */
      if (module == NULL)
        {
          node = intern_node (0, WICK_WIRE_FRAME_TRUNCATED, 0, 0);
          is_plain = false;
        }
      if (module != NULL || frame == 0)
        node = intern_node (node, WICK_WIRE_FRAME_CODE, place_in (module, pc), 0);
      if (is_plain)
        {
          previous.pcs[previous.n_frames] = pc;
          previous.nodes[previous.n_frames++] = node;
        }

      while (label < labels_end && owner == frame)
        {
          WickBytes text = { label->text, label->place.n_text_bytes };

          node =
              intern_node (node, WICK_WIRE_FRAME_LABEL, place_in (wick_modules_find (site), site),
                           wick_stacks_intern_string (text));
          is_plain = false;
          if (++label < labels_end)
            owner = find_owner (stack, &label->place, frame, &site);
        }
    }
  return node;
}
