/* A writer takes the leaf from the signal's context, and the other frames by unwinding from inside
 * its handler. Depending on its version and its unwinder, the leaf is then followed by frames of
 * the handler, and by the leaf once more.
 *
 * pprof removes any frame that follows the leaf in nearly all records. But a real caller does that
 * too if one function has nearly all the time. So such a frame is removed here only if it has the
 * name of a handler. If it has no name, it must sit between leaves that are far apart and callers
 * that differ, which a real call rarely does. */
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
  return strchr ("PC_", function->short_name[0]) != NULL
         && g_strv_contains (names, function->short_name);
}

/* The level of the first frame above the leaf that is not one of `handler`'s. */
static gsize
skip_handler (const WickCursor *cursor, const WickHandlerFrames *handler)
{
  gsize level = 1;

  for (guint i = 0; i < handler->n_pcs && level < cursor->summed.depth; i++)
    level += wick_cursor_get_pc (cursor, level) == handler->pcs[i];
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
is_handler_frame (WickCursor *cursor, const WickHandlerFrames *handler, guint64 pc,
                  WickMemoryMap *map, const WickChains *chains)
{
  guint64 n_records = 0, n_with_pc = 0, lowest_leaf = G_MAXUINT64, highest_leaf = 0, caller = 0;
  gboolean callers_differ = FALSE;
  const WickFunction *function;

  for (; wick_cursor_next_summed (cursor); n_records++)
    {
      gsize level = skip_handler (cursor, handler), depth = cursor->summed.depth;

      if (level >= depth || wick_cursor_get_pc (cursor, level) != pc)
        continue;
      lowest_leaf = MIN (lowest_leaf, wick_cursor_get_pc (cursor, 0));
      highest_leaf = MAX (highest_leaf, wick_cursor_get_pc (cursor, 0));
      /* The handler can have another frame, which is the same everywhere too. */
      for (gsize i = level + 1; i < MIN (depth, G_N_ELEMENTS (handler->pcs) + 2); i++)
        if (i == G_N_ELEMENTS (handler->pcs) + 1 || i + 1 == depth)
          {
            callers_differ |= caller != 0 && caller != wick_cursor_get_pc (cursor, i);
            caller = wick_cursor_get_pc (cursor, i);
          }
      n_with_pc++;
    }
  if (n_with_pc == 0 || n_with_pc < n_records - n_records / RECORDS_PER_EXCEPTION)
    return FALSE;
  function = get_function (chains, wick_memory_map_add_address (map, pc - 1));
  if (function->kind != WICK_FUNCTION_UNNAMED)
    return is_named_in (function, signal_names) || is_named_in (function, profiler_names);
  return callers_differ && highest_leaf - lowest_leaf > MAX_FUNCTION_BYTES;
}

WickHandlerFrames
wick_handler_frames_find (const WickCursor *start, WickMemoryMap *map, const WickChains *chains)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (start->rest);
  WickHandlerFrames handler = { 0 };

  cursor->header = start->header;
  while (handler.n_pcs < G_N_ELEMENTS (handler.pcs))
    {
      guint64 pc;

      cursor->rest = start->rest;
      pc = find_candidate (cursor, &handler);
      cursor->rest = start->rest;
      if (!is_handler_frame (cursor, &handler, pc, map, chains))
        break;
      handler.pcs[handler.n_pcs++] = pc;
    }
  return handler;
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
