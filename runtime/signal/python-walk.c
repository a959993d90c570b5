/* A tick can land while the interpreter is linking or freeing a frame, so any pointer may be wrong.
 * All reads therefore go through the kernel (memory-cache.h), and a frame counts only if its code
 * object is alive and its instruction lies in that object.
 *
 * A code object can be freed, and its address reused, before the collector sees the sample. So the
 * walk itself copies each function's name and file and finds each frame's line, while the frames
 * keep their code alive. Nothing about code is remembered from one sample to the next.
 *
 * The walk has steps, and each asks for all the memory of the next, so that the number of system
 * calls does not grow with the depth: the frames, their code objects, the heads of the strings and
 * line tables of those, and their contents. */
#include "signal/python-walk.h"

#include "signal/python-lines.h"

#define WORD sizeof (uint64_t)
#define INSTRUCTION_BYTES 2
#define PAGE_BYTES 4096
#define MAX_STRING_BYTES 4096
/* Larger line tables are read one by one. */
#define MAX_WANTED_TABLE_BYTES 2048
/* How many earlier functions are compared for one whose file has been copied already. */
#define N_COMPARED_FILES 8
/* From 3.12, this and higher values in a frame's `owner` mark the dummy frames. */
#define OWNED_BY_INTERPRETER 3

WICK_SIGNAL_SAFE static inline const WickPythonLayout *
get_layout (const WickPythonWalk *walk)
{
  return &walk->memory.interpreter->layout;
}

WICK_SIGNAL_SAFE static inline uint64_t
get_word (WickPythonWalk *walk, uint64_t address)
{
  return wick_memory_cache_get_word (&walk->memory.cache, address);
}

WICK_SIGNAL_SAFE static inline int32_t
get_int (WickPythonWalk *walk, uint64_t address)
{
  return (int32_t) wick_memory_cache_get (&walk->memory.cache, address, sizeof (int32_t));
}

/* Whether a call of the evaluation function began with this frame. 3.11 marks the first real frame
 * of a call, and later versions put a dummy frame before that. */
WICK_SIGNAL_SAFE static bool
is_entry (WickPythonWalk *walk, uint64_t frame)
{
  const WickPythonLayout *layout = get_layout (walk);

  return layout->minor >= 11
         && wick_memory_cache_get (&walk->memory.cache, frame + layout->frame_entry, 1)
                >= (layout->minor == 11 ? 1 : OWNED_BY_INTERPRETER);
}

/* Gives `stack_address` to the frames from `first` on. */
WICK_SIGNAL_SAFE static void
place_frames (WickPythonWalk *walk, uint32_t first, uint64_t stack_address)
{
  for (uint32_t i = first; i < walk->stack.header.n_frames; i++)
    walk->frames[i].stack_address = stack_address;
}

/* Adds the frames from `frame` up to but not including `end`. Returns whether they led there as a
 * whole chain does. */
WICK_SIGNAL_SAFE static bool
follow_frames (WickPythonWalk *walk, uint64_t frame, uint64_t end)
{
  const WickPythonLayout *layout = get_layout (walk);
  WickMemoryCache *cache = &walk->memory.cache;
  uint32_t *n_frames = &walk->stack.header.n_frames, first_unplaced = *n_frames;
  bool was_entry = true;

  for (unsigned n_steps = 0; frame != end; n_steps++)
    {
      uint64_t code;

      if (frame == 0 || *n_frames == WICK_MAX_PYTHON_FRAMES
          || n_steps == 2 * WICK_MAX_PYTHON_FRAMES)
        return false;
      /* From 3.11 the callers lie right below. */
      if (layout->minor >= 11 && !wick_memory_cache_has (cache, frame))
        wick_memory_cache_want (cache, frame & -PAGE_BYTES, frame % PAGE_BYTES);
      wick_memory_cache_want (cache, frame,
                              WICK_MAX (layout->frame_instruction, layout->frame_entry) + 1);
      was_entry = is_entry (walk, frame);
      if (was_entry && layout->minor >= 12)
        {
          place_frames (walk, first_unplaced, frame);
          first_unplaced = *n_frames;
        }
      else if ((code = wick_python_get_reference (&walk->memory, frame + layout->frame_code)) == 0)
        return false;
      else
        {
          walk->frames[*n_frames] = (WickPythonFrame){ 0 };
          walk->raw_frames[(*n_frames)++] = (WickPythonRawFrame){
            frame, code,
            .instruction = layout->minor >= 11
                               ? get_word (walk, frame + layout->frame_instruction)
                               : (uint64_t) get_int (walk, frame + layout->frame_instruction)
          };
        }
      frame = get_word (walk, frame + layout->frame_previous);
    }
  return was_entry || layout->minor <= 10;
}

/* A _PyCFrame is linked before it is filled in. So the innermost one counts only if its frames lead
 * to those of the next. Returns whether the outermost frame was reached. */
WICK_SIGNAL_SAFE static bool
follow_c_frames (WickPythonWalk *walk, uint64_t c_frame)
{
  const WickPythonLayout *layout = get_layout (walk);
  uint32_t *n_frames = &walk->stack.header.n_frames;

  for (unsigned n_steps = 0; n_steps < WICK_MAX_PYTHON_FRAMES; n_steps++)
    {
      uint64_t outer = get_word (walk, c_frame + layout->c_frame_previous);
      uint32_t first = *n_frames;
      bool is_whole;

      if (outer == 0)
        return get_word (walk, c_frame + layout->c_frame_frame) == 0;
      is_whole = follow_frames (walk, get_word (walk, c_frame + layout->c_frame_frame),
                                get_word (walk, outer + layout->c_frame_frame));
      place_frames (walk, first, c_frame);
      if (!is_whole && *n_frames == WICK_MAX_PYTHON_FRAMES)
        return false;
      if (!is_whole)
        *n_frames = first;
      if (!is_whole && n_steps > 0)
        return false;
      c_frame = outer;
    }
  return false;
}

WICK_SIGNAL_SAFE static void
cut_frames (WickPythonWalk *walk, uint32_t n_frames)
{
  walk->stack.header.n_frames = n_frames;
  walk->stack.header.is_truncated = true;
}

/* Makes a function of each distinct code object, and links the frames of each. */
WICK_SIGNAL_SAFE static void
list_functions (WickPythonWalk *walk)
{
  WickPythonHeader *header = &walk->stack.header;

  for (uint32_t i = 0; i < header->n_frames; i++)
    {
      uint64_t code = walk->raw_frames[i].code;
      uint16_t *known = &walk->functions_by_code[(code * WICK_PHASE_STEP >> 40)
                                                 % WICK_COUNT (walk->functions_by_code)];

      /* After a collision in the table, a code object just gets a second function. */
      if (*known >= header->n_functions || walk->codes[*known].address != code)
        {
          if (header->n_functions == WICK_MAX_PYTHON_FUNCTIONS)
            {
              cut_frames (walk, i);
              return;
            }
          *known = header->n_functions++;
          walk->codes[*known] = (WickPythonRawCode){ .address = code };
          wick_memory_cache_want (&walk->memory.cache, code, get_layout (walk)->code_size);
        }
      walk->frames[i].function = *known;
      walk->raw_frames[i].next_of_function = walk->codes[*known].first_frame;
      walk->codes[*known].first_frame = i + 1;
    }
}

WICK_SIGNAL_SAFE static void
read_codes (WickPythonWalk *walk)
{
  const WickPythonLayout *layout = get_layout (walk);
  WickMemoryCache *cache = &walk->memory.cache;

  for (uint32_t i = 0; i < walk->stack.header.n_functions; i++)
    {
      WickPythonRawCode *code = &walk->codes[i];

      walk->functions[i] = (WickPythonFunction){ 0 };
      code->is_alive =
          wick_python_is_alive (&walk->memory, code->address, walk->memory.interpreter->code_type);
      if (!code->is_alive)
        continue;
      code->name = get_word (walk, code->address + layout->code_name);
      code->file = get_word (walk, code->address + layout->code_file);
      code->lines = get_word (walk, code->address + layout->code_lines);
      walk->functions[i].first_line =
          (uint32_t) get_int (walk, code->address + layout->code_first_line);
      wick_memory_cache_want (cache, code->name, layout->string_ascii_data + 1);
      wick_memory_cache_want (cache, code->file, layout->string_ascii_data + 1);
      wick_memory_cache_want (cache, code->lines, layout->bytes_data + 1);
    }
}

WICK_SIGNAL_SAFE static void
want_string (WickPythonWalk *walk, uint64_t address)
{
  WickPythonString string = wick_python_find_string (&walk->memory, address);

  wick_memory_cache_want (&walk->memory.cache, string.data,
                          WICK_MIN (string.n_bytes, MAX_STRING_BYTES));
}

WICK_SIGNAL_SAFE static void
want_contents (WickPythonWalk *walk)
{
  for (uint32_t i = 0; i < walk->stack.header.n_functions; i++)
    {
      const WickPythonRawCode *code = &walk->codes[i];
      uint64_t table_bytes = get_word (walk, code->lines + WICK_PYTHON_OBJECT_SIZE);

      want_string (walk, code->name);
      want_string (walk, code->file);
      if (table_bytes <= MAX_WANTED_TABLE_BYTES)
        wick_memory_cache_want (&walk->memory.cache, code->lines + get_layout (walk)->bytes_data,
                                table_bytes);
    }
}

/* Returns false if the string cannot be read or the text is full. */
WICK_SIGNAL_SAFE static bool
copy_string (WickPythonWalk *walk, uint64_t address, WickPythonText *text)
{
  WickPythonString string = wick_python_find_string (&walk->memory, address);
  uint32_t offset = walk->stack.header.n_text_bytes;
  size_t size = WICK_MIN (string.n_bytes, MAX_STRING_BYTES);

  if (size > sizeof walk->text - offset
      || !wick_memory_cache_read (&walk->memory.cache, string.data, walk->text + offset, size))
    return false;
  *text = (WickPythonText){ offset, size, string.character_bytes };
  walk->stack.header.n_text_bytes += size;
  return true;
}

WICK_SIGNAL_SAFE static bool
copy_names (WickPythonWalk *walk, uint32_t index)
{
  WickPythonFunction *function = &walk->functions[index];

  if (!copy_string (walk, walk->codes[index].name, &function->name))
    return false;
  for (uint32_t i = wick_excess (index, N_COMPARED_FILES); i < index; i++)
    if (walk->codes[i].is_alive && walk->codes[i].file == walk->codes[index].file)
      {
        function->file = walk->functions[i].file;
        return true;
      }
  return copy_string (walk, walk->codes[index].file, &function->file);
}

/* Sets the line of each frame of the function. A frame that has not begun to run is not shown, as
 * in Python's tracebacks. That also hides the frames that the interpreter makes for its own use. */
WICK_SIGNAL_SAFE static void
find_lines (WickPythonWalk *walk, uint32_t index)
{
  const WickPythonLayout *layout = get_layout (walk);
  const WickPythonRawCode *code = &walk->codes[index];
  uint64_t size = get_word (walk, code->lines + WICK_PYTHON_OBJECT_SIZE);
  uint64_t start = 0, end = UINT32_MAX, last_offset = UINT64_MAX;
  uint32_t line = 0;
  bool has_table;

  if (layout->minor >= 11)
    {
      start = get_int (walk, code->address + layout->code_first_traceable);
      start *= INSTRUCTION_BYTES;
      end = get_word (walk, code->address + WICK_PYTHON_OBJECT_SIZE) * INSTRUCTION_BYTES;
    }
  /* A table of 3.9 does not say where it ends, so a part of it would give a wrong line. */
  has_table = size <= sizeof walk->table || layout->minor > 9;
  size = WICK_MIN (size, sizeof walk->table);
  has_table &= wick_memory_cache_read (&walk->memory.cache, code->lines + layout->bytes_data,
                                       walk->table, size);

  for (uint32_t next = code->first_frame; next != 0;)
    {
      WickPythonRawFrame *frame = &walk->raw_frames[next - 1];
      uint64_t offset = layout->minor >= 11
                            ? frame->instruction - code->address - layout->code_size
                            : frame->instruction * (layout->minor == 10 ? INSTRUCTION_BYTES : 1);

      /* To 3.10 each frame must be kept, since the collector counts them to find their places. */
      if (layout->minor <= 10 && (int64_t) offset < 0)
        offset = 0;
      frame->is_shown = offset >= start && offset < end;
      if (frame->is_shown && offset != last_offset && has_table)
        line = wick_python_find_line (layout->minor, walk->table, size,
                                      walk->functions[index].first_line, last_offset = offset);
      walk->frames[next - 1].line = line;
      next = frame->next_of_function;
    }
}

/* Whether the frame lies in the unused part of the thread's stack of frames. */
WICK_SIGNAL_SAFE static bool
is_popped (WickPythonWalk *walk, uint64_t state, uint64_t frame)
{
  const WickPythonLayout *layout = get_layout (walk);

  return layout->thread_stack_top != 0 && frame >= get_word (walk, state + layout->thread_stack_top)
         && frame < get_word (walk, state + layout->thread_stack_limit);
}

/* The innermost frame may be just returning, and have lost its code. If any other has none, the
 * pointer that led to it was wrong, and so are all after it. */
WICK_SIGNAL_SAFE static void
keep_shown_frames (WickPythonWalk *walk)
{
  uint32_t n_kept = 0;

  for (uint32_t i = 0; i < walk->stack.header.n_frames; i++)
    if (i > 0 && !walk->codes[walk->frames[i].function].is_alive)
      cut_frames (walk, i);
    else if (walk->raw_frames[i].is_shown)
      walk->frames[n_kept++] = walk->frames[i];
  walk->stack.header.n_frames = n_kept;
}

/* A thread of the module `threading` begins in the method `_bootstrap` of its Thread object. */
WICK_SIGNAL_SAFE static void
read_thread_name (WickPythonWalk *walk, uint32_t outermost)
{
  WickPythonMemory *memory = &walk->memory;
  const WickPythonRawCode *code = &walk->codes[walk->frames[outermost].function];
  uint64_t self, name;

  if (!wick_python_string_ends_with (memory, wick_python_find_string (memory, code->name),
                                     "_bootstrap"))
    return;
  self = wick_python_get_reference (memory, walk->raw_frames[outermost].address
                                                + get_layout (walk)->frame_locals);
  name = wick_python_find_attribute (memory, self, "_name");
  if (wick_python_is_alive (memory, name, memory->interpreter->string_type))
    copy_string (walk, name, &walk->stack.header.thread_name);
}

WICK_SIGNAL_SAFE bool
wick_python_walk (WickPythonWalk *walk, const WickPythonInterpreter *interpreter,
                  WickPythonThread *thread, WickGather gather, void *data)
{
  const WickPythonLayout *layout = &interpreter->layout;
  WickPythonHeader *header = &walk->stack.header;
  WickPythonMemory *memory = &walk->memory;
  bool runs_python, is_leaf_popped;
  uint64_t innermost;

  walk->stack = (WickPythonStack){ { 0 }, walk->frames, walk->functions, walk->text };
  memory->interpreter = interpreter;
  wick_memory_cache_begin (&memory->cache, gather, data, &thread->hints);
  runs_python = wick_python_find_thread (memory, thread);
  walk->gil = wick_python_find_gil (memory, thread->interpreter);
  if (!runs_python)
    return false;
  if (wick_python_find_gil_holder (memory, walk->gil) == thread->state)
    header->held_gil = walk->gil;

  innermost = get_word (walk, thread->state + layout->thread_frame);
  header->is_truncated = layout->frame_style == WICK_PYTHON_C_FRAMES
                             ? !follow_c_frames (walk, innermost)
                             : !follow_frames (walk, innermost, 0);
  if (header->n_frames == 0)
    return false;
  is_leaf_popped = is_popped (walk, thread->state, walk->raw_frames[0].address);

  memory->cache.hints = NULL;
  list_functions (walk);
  read_codes (walk);
  want_contents (walk);
  for (uint32_t i = 0; i < header->n_functions; i++)
    if ((walk->codes[i].is_alive = walk->codes[i].is_alive && copy_names (walk, i)))
      find_lines (walk, i);
  memory->cache.hints = &thread->hints;

  if (!header->is_truncated)
    read_thread_name (walk, header->n_frames - 1);
  walk->raw_frames[0].is_shown &= !is_leaf_popped;
  keep_shown_frames (walk);
  return header->n_frames > 0;
}
