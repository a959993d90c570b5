/* A writer takes the leaf from the signal's context, and the other frames by unwinding from inside
 * its handler. Depending on its version and its unwinder, the leaf is then followed by frames of
 * the handler, and by the leaf once more.
 *
 * pprof removes any frame that follows the leaf in nearly all records. But a real caller does that
 * too if one function has nearly all the time. So such a frame is removed here only if the leaf
 * comes again after it, or if it has the name of a handler. If it has no name, its callers must
 * differ, and it must be in a system library or have leaves that are far apart. */
#include "core/formats/wick/handler-frames.h"

/* As in pprof, one record in this many may differ. */
#define RECORDS_PER_EXCEPTION 32
#define MAX_FUNCTION_BYTES 65536

/* pprof drops these wherever they are, with their callees. */
static const char *const profiler_names[] = {
  "ProfileData::Add",
  "ProfileData::prof_handler",
  "CpuProfiler::prof_handler",
  "__pthread_sighandler",
  "__restore",
  NULL,
};
static const char *const signal_names[] = {
  "__restore_rt",
  "__kernel_rt_sigreturn",
  "__kernel_sigreturn",
  "__kernel_sigtramp_rt64",
  "_sigtramp",
  "ProfileHandler::SignalHandler",
  NULL,
};

guint32
wick_summed_record_get_address (const WickCursor *cursor, WickMemoryMap *map, gsize level)
{
  /* A caller is recorded by its return address, which lies after the call instruction. */
  return wick_memory_map_add_address (map, wick_cursor_get_pc (cursor, level) - (level > 0));
}

static const WickFunction *
get_function (const WickChains *chains, guint32 address)
{
  return wick_profile_builder_get_function (chains->builder,
                                            wick_chains_get_function (chains, address));
}

static gboolean
is_named_in (const WickFunction *function, const char *const *names)
{
  return g_strv_contains (names, function->short_name);
}

/* The level of the first frame above the leaf that is not one of `handler`'s. */
static gsize
skip_handler (const WickCursor *cursor, const WickHandlerFrames *handler)
{
  gsize level = 1;

  for (guint i = 0; i < handler->n_frames && level < cursor->summed.depth; i++)
    level += wick_cursor_get_pc (cursor, level) == handler->frames[i].pc;
  return level;
}

/* Returns the pc that follows the known frames in most records, if any does. Each record either
 * votes for the candidate or cancels one of its votes. */
static guint64
find_candidate (WickCursor *cursor, const WickHandlerFrames *handler)
{
  guint64 candidate = 0, n_votes = 0;

  while (wick_cursor_next_summed (cursor))
    {
      gsize level = skip_handler (cursor, handler);
      guint64 pc = level < cursor->summed.depth ? wick_cursor_get_pc (cursor, level) : 0;

      if (n_votes == 0)
        candidate = pc;
      n_votes += pc == candidate ? 1 : -1;
    }
  return candidate;
}

static gboolean
is_nearly_all (guint64 n_some, guint64 n_records)
{
  return n_some > 0 && n_some >= n_records - n_records / RECORDS_PER_EXCEPTION;
}

/* Fills in what the records say about the frame. Returns whether nearly all of them have it. */
static gboolean
examine (WickCursor *cursor, const WickHandlerFrames *handler, WickCommonFrame *frame)
{
  /* The level after the most frames that a handler can have. */
  const gsize past_handler = G_N_ELEMENTS (handler->frames) + 1;
  guint64 n_records = 0, n_with_frame = 0, n_with_leaf_again = 0;
  guint64 lowest_leaf = G_MAXUINT64, highest_leaf = 0, last_caller = 0;

  for (; wick_cursor_next_summed (cursor); n_records++)
    {
      gsize level = skip_handler (cursor, handler);
      gsize last = MIN (past_handler, cursor->summed.depth - 1);
      guint64 leaf = wick_cursor_get_pc (cursor, 0), caller = wick_cursor_get_pc (cursor, last);

      if (level > last || wick_cursor_get_pc (cursor, level) != frame->pc)
        continue;
      lowest_leaf = MIN (lowest_leaf, leaf);
      highest_leaf = MAX (highest_leaf, leaf);
      frame->has_several_callers |= n_with_frame++ > 0 && caller != last_caller;
      last_caller = caller;
      n_with_leaf_again += level < last && frame->pc != leaf
                           && (caller == leaf || wick_cursor_get_pc (cursor, level + 1) == leaf);
    }
  frame->is_followed_by_leaf = is_nearly_all (n_with_leaf_again, n_records);
  frame->has_distant_leaves = highest_leaf - lowest_leaf > MAX_FUNCTION_BYTES;
  return is_nearly_all (n_with_frame, n_records);
}

WickHandlerFrames
wick_handler_frames_find_candidates (const WickCursor *start, WickMemoryMap *map)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (start->rest);
  WickHandlerFrames handler = { 0 };

  cursor->header = start->header;
  while (handler.n_frames < G_N_ELEMENTS (handler.frames))
    {
      WickCommonFrame frame = { 0 };

      cursor->rest = start->rest;
      frame.pc = find_candidate (cursor, &handler);
      cursor->rest = start->rest;
      if (!examine (cursor, &handler, &frame))
        break;
      frame.call_address = wick_memory_map_add_address (map, frame.pc - 1);
      frame.return_address = wick_memory_map_add_address (map, frame.pc);
      handler.frames[handler.n_frames++] = frame;
    }
  return handler;
}

static gboolean
belongs_to_handler (const WickCommonFrame *frame, const WickChains *chains)
{
  const WickFunction *function = get_function (chains, frame->return_address);

  if (frame->is_followed_by_leaf || is_named_in (function, signal_names)
      || is_named_in (function, profiler_names))
    return TRUE;
  function = get_function (chains, frame->call_address);
  return function->kind == WICK_FUNCTION_UNNAMED && frame->has_several_callers
         && (frame->has_distant_leaves
             || (function->module != WICK_NONE && function->category == WICK_CATEGORY_SYSTEM));
}

static gboolean
is_signal_return (const WickCommonFrame *frame, const WickChains *chains)
{
  return is_named_in (get_function (chains, frame->return_address), signal_names);
}

/* The first candidate is the handler's own frame if the second is the return from the signal. */
void
wick_handler_frames_confirm (WickHandlerFrames *handler, const WickChains *chains)
{
  guint n_confirmed = 0;

  if (handler->n_frames == 2 && is_signal_return (&handler->frames[1], chains))
    return;
  while (n_confirmed < handler->n_frames
         && belongs_to_handler (&handler->frames[n_confirmed], chains))
    n_confirmed++;
  handler->n_frames = n_confirmed;
}

guint32
wick_summed_record_add_stack (const WickCursor *cursor, const WickHandlerFrames *handler,
                              WickMemoryMap *map, const WickChains *chains)
{
  gsize depth = cursor->summed.depth, first_caller = 1;
  guint32 stack = WICK_NONE;

  if (handler != NULL)
    {
      first_caller = skip_handler (cursor, handler);
      first_caller +=
          first_caller < depth
          && wick_cursor_get_pc (cursor, first_caller) == wick_cursor_get_pc (cursor, 0);
    }
  for (gsize level = depth; level-- > 0;)
    if (level == 0 || level >= first_caller)
      {
        guint32 address = wick_summed_record_get_address (cursor, map, level);

        if (handler != NULL && stack != WICK_NONE
            && is_named_in (get_function (chains, address), profiler_names))
          break;
        stack = wick_chains_push (chains, stack, address, 0);
      }
  return stack;
}
