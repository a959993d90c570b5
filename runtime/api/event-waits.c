/* Records the waits for events that libwick-loops.so reports. The program has not asked for these
 * events, so it never waits for room in the channel. */
#include "api/event-block.h"
#include "preload/hooks.h"

#define IN_CPYTHON __attribute__ ((weak, visibility ("default")))
extern int Py_IsInitialized (void) IN_CPYTHON;
extern const char *PyGILState_GetThisThreadState (void) IN_CPYTHON;

static inline __attribute__ ((always_inline)) bool
add_event (uint16_t kind, const void *text, uint16_t size)
{
  WickThread *thread = wick_local.thread;
  bool is_added;

  if (!wick_events_begin_writing (thread))
    return false;
  is_added = wick_events_append (thread, (WickEventHeader){ .kind = kind, .n_text_bytes = size },
                                 NULL, text, false);
  thread->has_lost_event_wait = !is_added;
  wick_events_end_writing (thread);
  return is_added;
}

/* From 3.11, a call from Python to Python takes no room on the C stack. So a loop's poll and one in
 * its handler have the same stack pointer. Neither function here needs the GIL. */
static unsigned
count_python_calls (void)
{
  const WickChannelPython *python = &wick_process.channel->python;
  const WickPythonLayout *layout = &python->interpreter.layout;
  const char *state;

  if (PyGILState_GetThisThreadState == NULL || Py_IsInitialized == NULL || !python->is_found
      || layout->thread_calls_left == 0 || !Py_IsInitialized ()
      || (state = PyGILState_GetThisThreadState ()) == NULL)
    return 0;
  return *(const unsigned *) (state + layout->thread_call_limit)
         - *(const unsigned *) (state + layout->thread_calls_left);
}

WICK_EXPORT bool
wick_hook_begin_event_wait (WickWaitPlace *place)
{
  const WickThread *thread = wick_local.thread;

  if (!wick_is_recording () || thread == NULL || thread->is_opted_out)
    return false;
  place->sp -= count_python_calls ();
  return add_event (WICK_EVENT_WAIT_BEGIN,
                    &(WickWaitBegin){ *place, thread->last_sample_ns, thread->has_lost_event_wait },
                    sizeof (WickWaitBegin));
}

WICK_EXPORT void
wick_hook_end_event_wait (const WickWaitPlace *place, int descriptor)
{
  if (wick_is_recording ())
    add_event (WICK_EVENT_WAIT_END, &(WickWaitEnd){ place->sp, descriptor }, sizeof (WickWaitEnd));
}
