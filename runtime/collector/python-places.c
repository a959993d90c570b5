/* From 3.11, each call of the evaluation function keeps a struct on the C stack, and the walk gives
 * each Python frame the address of its struct. The native frame that contains that address is the
 * one that evaluates it, whatever the compiler has named or split.
 *
 * 3.9 has no such struct. But up to 3.10 each Python frame has a call of the evaluation function to
 * itself, so the two lists are paired off. */
#include "collector/python-places.h"

#define MAX_CALLERS 64

static bool
is_in_interpreter (const WickFoundPython *python, uintptr_t pc)
{
  return pc >= python->interpreter.code_start && pc < python->interpreter.code_end;
}

/* The compiler moves rarely used parts of the evaluation function elsewhere, and a stripped file
 * does not say where. Up to 3.10 such a part is known by its caller, since the few places that call
 * the evaluation function call nothing else. */
static bool
is_evaluator (const WickFoundPython *python, GHashTable *callers, const WickStack *stack,
              uint32_t frame)
{
  uintptr_t pc = stack->pcs[frame];
  bool is_in_function = pc >= python->evaluator_start && pc < python->evaluator_end;
  gpointer caller = frame + 1 < stack->n_frames ? GSIZE_TO_POINTER (stack->pcs[frame + 1]) : NULL;

  if (caller == NULL || python->interpreter.layout.frame_style != WICK_PYTHON_HEAP_FRAMES)
    return is_in_function;
  if (is_in_function && g_hash_table_size (callers) < MAX_CALLERS)
    g_hash_table_add (callers, caller);
  return is_in_function
         || (is_in_interpreter (python, pc) && g_hash_table_contains (callers, caller));
}

/* Returns the innermost frame of the evaluation function from `frame` outwards, or the number of
 * frames. */
static uint32_t
find_evaluator (const WickFoundPython *python, GHashTable *callers, const WickStack *stack,
                uint32_t frame)
{
  while (frame < stack->n_frames && !is_evaluator (python, callers, stack, frame))
    frame++;
  return MIN (frame, stack->n_frames);
}

/* A tick can fall between the start of a call and the linking of its frame, so the lists can differ
 * at their inner ends, and are paired from the outer ones. That is not possible if outer frames are
 * missing, as in a greenlet, which does not link to the frames that started it. */
static void
place_by_count (const WickFoundPython *python, GHashTable *callers, const WickStack *stack,
                const WickPythonStack *frames, uint32_t *owners)
{
  uint32_t n_frames = frames->header.n_frames, n_evaluators = 0, n_extra_frames = 0;
  uint32_t owner = find_evaluator (python, callers, stack, 0);

  for (uint32_t at = owner; at < stack->n_frames;
       at = find_evaluator (python, callers, stack, at + 1))
    n_evaluators++;
  owner = find_evaluator (python, callers, stack, 0);
  if (stack->is_complete && !frames->header.is_truncated)
    {
      if (n_evaluators == n_frames + 1)
        owner = find_evaluator (python, callers, stack, owner + 1);
      n_extra_frames = wick_excess (n_frames, n_evaluators);
    }
  for (uint32_t i = 0; i < n_frames; i++)
    {
      if (i > n_extra_frames)
        owner = find_evaluator (python, callers, stack, owner + 1);
      owners[i] = owner;
    }
}

static uint32_t
find_frame_at (const WickFoundPython *python, const WickStack *stack, uint32_t frame,
               uintptr_t address)
{
  for (; frame < stack->n_frames; frame++)
    if (address < stack->cfas[frame] && address >= (frame > 0 ? stack->cfas[frame - 1] : stack->sp)
        && is_in_interpreter (python, stack->pcs[frame]))
      break;
  return MIN (frame, stack->n_frames);
}

void
wick_python_place_frames (const WickFoundPython *python, GHashTable *callers,
                          const WickStack *stack, const WickPythonStack *frames, uint32_t *owners)
{
  if (python->interpreter.layout.frame_style == WICK_PYTHON_HEAP_FRAMES)
    {
      place_by_count (python, callers, stack, frames, owners);
      return;
    }
  for (uint32_t i = 0; i < frames->header.n_frames; i++)
    {
      uintptr_t address = frames->frames[i].stack_address;
      uint32_t first = i > 0 ? owners[i - 1] + 1 : 0;

      if (i > 0 && address == frames->frames[i - 1].stack_address)
        owners[i] = owners[i - 1];
      else if (address != 0)
        owners[i] = find_frame_at (python, stack, first, address);
      else /* the walk ended before it came to the struct */
        owners[i] = find_evaluator (python, callers, stack, first);
    }
}
