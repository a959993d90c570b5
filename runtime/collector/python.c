#include "collector/python.h"

#include "collector/python-places.h"
#include "signal/python-walk.h"

#include <errno.h>
#include <pthread.h>

/* What Python calls the thread that started it. */
#define MAIN_THREAD_NAME "MainThread"
/* Python stores each byte of a path that is not UTF-8 as one of 128 code points from here on. */
#define ESCAPED_BYTES 0xdc80
/* The file says that rests have lowered the rate once they have cost this many periods, and more
 * than one for every few stacks. */
#define NOTABLE_RESTED_WEIGHT 20
#define NOTABLE_STACKS_PER_REST 4

struct WickPython
{
  WickFoundPython found;
  WickImage *image;
  uint32_t epoch; /* of the target, when the interpreter was last seen to be loaded */
  GHashTable *callers;
  uint64_t n_taken_stacks;
  uint32_t problem_generation; /* the last one that has a record of the problem */
};

/* Space for the one stack that is being read. Only the pages that are used take memory. */
static struct
{
  WickPythonWalk walk;
  uint32_t owners[WICK_MAX_PYTHON_FRAMES];
  WickScriptFrame frames[WICK_MAX_PYTHON_FRAMES];
  WickScriptFunction functions[WICK_MAX_PYTHON_FUNCTIONS];
  size_t n_converted_bytes;
  char converted[4 * WICK_MAX_PYTHON_TEXT_BYTES];
} scratch;

static void
tell_process (WickClient *client)
{
  WickChannelPython *shared = &client->channel->python;
  uint64_t seccomp = 1;

  wick_proc_read_status (&client->run->proc, client->ids.in_proc, 0, "Seccomp", &seccomp, 1);
  shared->interpreter = client->python->found.interpreter;
  shared->may_have_filter = seccomp != 0;
  shared->is_found = true;
}

static void
look_in (WickClient *client, WickModule *module)
{
  WickTarget *target = client->target;
  WickFoundPython found;

  if (client->python != NULL || module == NULL || module->image == NULL || module->is_stale
      || module->was_searched_for_python)
    return;
  module->was_searched_for_python = true;
  if (!wick_python_recognize (module, wick_target_find_module (target, target->access.entry),
                              &found))
    return;
  client->python = g_new (WickPython, 1);
  *client->python = (WickPython){ found, wick_image_ref (module->image), target->epoch,
                                  .callers = g_hash_table_new (NULL, NULL) };
  if (client->channel != NULL && found.problem.reason == 0)
    tell_process (client);
}

void
wick_python_look_at (WickClient *client, uintptr_t pc)
{
  if (pc != 0 && !client->run->options.omits_python)
    look_in (client, wick_target_find_module (client->target, pc));
}

static bool
can_read (const WickClient *client)
{
  return client->python != NULL && client->python->found.problem.reason == 0;
}

bool
wick_python_is_loaded (WickClient *client)
{
  const WickMaps *maps = &client->target->maps;

  wick_target_find_mapping (client->target, 0);
  for (size_t i = 0; i < maps->n_mappings && client->python == NULL; i++)
    if (maps->mappings[i].is_code && maps->mappings[i].inode != 0)
      wick_python_look_at (client, maps->mappings[i].start);
  return can_read (client);
}

void
wick_python_clear (WickClient *client)
{
  if (client->python == NULL)
    return;
  wick_image_unref (client->python->image);
  g_hash_table_unref (client->python->callers);
  g_clear_pointer (&client->python, g_free);
}

static void
forget_if_unloaded (WickClient *client)
{
  WickPython *self = client->python;
  const WickModule *module;

  if (self == NULL || self->epoch == client->target->epoch)
    return;
  self->epoch = client->target->epoch;
  module = wick_target_find_module (client->target, self->found.interpreter.code_start);
  if (module != NULL && module->image == self->image
      && module->start == self->found.interpreter.code_start)
    return;
  if (client->channel != NULL)
    client->channel->python.is_found = false;
  wick_python_clear (client);
}

void
wick_python_note_untraced (WickClient *client)
{
  if (client != NULL && can_read (client))
    client->python->found.problem.reason = WICK_NO_PYTHON_UNTRACED;
}

void
wick_python_write_problem (WickClient *client)
{
  WickPython *self = client->python;
  WickStream *stream = client->stream;
  WickNoPythonRecord problem;

  if (self == NULL)
    return;
  problem = self->found.problem;
  if (problem.reason == 0 && client->channel != NULL && client->channel->python.cannot_read)
    problem.reason = WICK_NO_PYTHON_UNREADABLE;
  if (problem.reason == 0 || !stream->has_generation
      || self->problem_generation == stream->stacks.generation)
    return;
  self->problem_generation = stream->stacks.generation;
  wick_write_no_python (&stream->writer.chunks, &problem);
}

/* Notices an interpreter that has been loaded or unloaded. */
static void
update (WickClient *client)
{
  GPtrArray *modules = client->target->modules;

  if (client->run->options.omits_python)
    return;
  forget_if_unloaded (client);
  if (client->n_searched_modules != client->target->n_found_modules)
    {
      client->n_searched_modules = client->target->n_found_modules;
      for (guint i = 0; i < modules->len; i++)
        look_in (client, modules->pdata[i]);
    }
  wick_python_write_problem (client);
}

static bool
is_ascii (WickBytes text)
{
  char all = 0;

  for (size_t i = 0; i < text.size; i++)
    all |= text.data[i];
  return !(all & 0x80);
}

/* Returns the text in UTF-8. It is empty if the process has described it wrongly. */
static WickBytes
convert_text (const WickPythonStack *frames, WickPythonText text)
{
  WickBytes raw = { (const char *) frames->text, 0 };
  char *start = scratch.converted + scratch.n_converted_bytes, *at = start;
  size_t width = text.character_bytes;

  if ((uint64_t) text.offset + text.n_bytes > frames->header.n_text_bytes
      || width - 1 >= sizeof (gunichar))
    return raw;
  raw = (WickBytes){ raw.data + text.offset, text.n_bytes };
  if (width == 1 && is_ascii (raw))
    return raw;
  /* A character takes at most six bytes. */
  if (raw.size / width * 6 > sizeof scratch.converted - scratch.n_converted_bytes)
    return (WickBytes){ raw.data, 0 };
  for (size_t i = 0; i + width <= raw.size; i += width)
    {
      gunichar character = 0;

      memcpy (&character, raw.data + i, width);
      if (character - ESCAPED_BYTES < 0x80)
        *at++ = (char) character;
      else
        at += g_unichar_to_utf8 (character, at);
    }
  scratch.n_converted_bytes += at - start;
  return (WickBytes){ start, at - start };
}

static void
name_thread (const WickClient *client, WickClientThread *thread, const WickPythonStack *frames)
{
  WickBytes name = convert_text (frames, frames->header.thread_name);
  char copy[WICK_THREAD_NAME_BYTES + 1] = "";

  if (name.size == 0 && thread->ids.own == client->ids.own && !thread->has_python_name)
    name = wick_bytes_of (MAIN_THREAD_NAME);
  if (name.size == 0 || (thread->slot != 0 && wick_client_get_slot (client, thread)->has_own_name))
    return;
  memcpy (copy, name.data, MIN (name.size, sizeof copy - 1));
  copy[wick_text_size (copy, WICK_THREAD_NAME_BYTES - 1)] = '\0';
  thread->has_python_name = true;
  thread->record.is_changed |= !g_str_equal (copy, thread->record.name);
  g_strlcpy (thread->record.name, copy, sizeof thread->record.name);
}

static void
merge (WickClient *client, WickClientThread *thread, WickStack *stack,
       const WickPythonStack *frames)
{
  const WickPythonHeader *header = &frames->header;
  uint32_t n_frames = header->n_frames, outermost;

  if (n_frames == 0 || stack->n_frames == 0)
    return;
  for (uint32_t i = 0; i < n_frames; i++)
    if (frames->frames[i].function >= header->n_functions)
      return;
  scratch.n_converted_bytes = 0;
  name_thread (client, thread, frames);
  for (uint32_t i = 0; i < header->n_functions; i++)
    scratch.functions[i] = (WickScriptFunction){ convert_text (frames, frames->functions[i].name),
                                                 convert_text (frames, frames->functions[i].file),
                                                 .first_line = frames->functions[i].first_line };
  wick_python_place_frames (&client->python->found, client->python->callers, stack, frames,
                            scratch.owners);
  for (uint32_t i = 0; i < n_frames; i++)
    scratch.frames[n_frames - 1 - i] =
        (WickScriptFrame){ &scratch.functions[frames->frames[i].function], frames->frames[i].line,
                           scratch.owners[i] };
  stack->script_frames = scratch.frames;
  stack->n_script_frames = n_frames;
  stack->evaluator_pc = client->python->found.evaluator_start;
  stack->holds_gil = header->held_gil != 0;
  stack->gil = header->held_gil;

  /* Without its outer Python frames, the stack would show false callers. */
  outermost = scratch.frames[0].owner;
  if (header->is_truncated)
    stack->n_frames = MIN (outermost + 1, stack->n_frames);
  stack->is_complete &= !header->is_truncated;
}

void
wick_python_add_taken_frames (WickClient *client, WickClientThread *thread, WickStack *stack,
                              const WickPythonStack *frames)
{
  update (client);
  if (!can_read (client))
    return;
  merge (client, thread, stack, frames);
  client->python->n_taken_stacks++;
  if (client->channel->python.rested_weight
      > MAX (NOTABLE_RESTED_WEIGHT, client->python->n_taken_stacks / NOTABLE_STACKS_PER_REST))
    client->stream->status.flags |= WICK_STATUS_DEEP_PYTHON;
}

/* process_vm_readv takes all pieces at once, but goes by the pid, which may have passed to another
 * program by now. The target's own reader fails in that case, so it gets the last word. */
static size_t
gather (void *data, const struct iovec *pieces, size_t n_pieces, const struct iovec *into)
{
  const WickClient *client = data;
  ssize_t n_read = process_vm_readv (client->ids.in_collector, into, 1, pieces, n_pieces, 0);
  size_t size = 0;

  if (n_read >= 0 || errno == EFAULT)
    return MAX (n_read, 0);
  for (size_t i = 0, wanted = 0; i < n_pieces && size == wanted; i++)
    {
      wanted += pieces[i].iov_len;
      size += wick_target_read_memory (client->target, (uintptr_t) pieces[i].iov_base,
                                       (char *) into->iov_base + size, pieces[i].iov_len);
    }
  return size;
}

static bool
is_same_program (const WickClient *client)
{
  char byte;

  return wick_target_read_memory (client->target, client->python->found.interpreter.runtime, &byte,
                                  1)
         == 1;
}

static bool
has_frame_in_interpreter (const WickClient *client, const WickStack *stack)
{
  const WickPythonInterpreter *interpreter = &client->python->found.interpreter;

  for (uint32_t i = 0; i < stack->n_frames; i++)
    if (stack->pcs[i] >= interpreter->code_start && stack->pcs[i] < interpreter->code_end)
      return true;
  return false;
}

void
wick_python_add_frames (WickClient *client, WickClientThread *thread, WickStack *stack)
{
  WickPythonWalk *walk = &scratch.walk;
  bool has_frames;

  update (client);
  if (!can_read (client) || (stack->is_complete && !has_frame_in_interpreter (client, stack)))
    return;
  if (thread->python == NULL)
    thread->python = g_new0 (WickPythonThread, 1);
  thread->python->tid = thread->ids.own;
  has_frames =
      wick_python_walk (walk, &client->python->found.interpreter, thread->python, gather, client);
  if (!is_same_program (client))
    return;
  if (has_frames)
    merge (client, thread, stack, &walk->stack);
  stack->gil = walk->gil;
}

bool
wick_python_waits_for_gil (const WickClient *client, const WickStack *stack, uintptr_t futex)
{
  return stack->gil != 0 && can_read (client)
         && futex - stack->gil - client->python->found.interpreter.layout.gil_condition
                < 2 * (sizeof (pthread_cond_t) + sizeof (pthread_mutex_t));
}

WickClientThread *
wick_python_find_holder (WickClient *client, uintptr_t gil)
{
  WickPythonMemory *memory = &scratch.walk.memory;
  uint64_t state;

  if (!can_read (client))
    return NULL;
  memory->interpreter = &client->python->found.interpreter;
  wick_memory_cache_begin (&memory->cache, gather, client, NULL);
  state = wick_python_find_gil_holder (memory, gil);
  for (guint i = 0; state != 0 && i < client->threads->len; i++)
    {
      WickClientThread *thread = client->threads->pdata[i];

      if (wick_python_state_is_of (memory, state, thread->ids.own))
        return thread;
    }
  return NULL;
}
