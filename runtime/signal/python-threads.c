/* The runtime has a list of interpreters, newest first, and each of those has a list of thread
 * states. Searching them takes long in a program with many threads, so the result is kept, and only
 * checked at the next sample. */
#include "signal/python-threads.h"

/* Another thread may change the lists during the search, which could then go in a circle. */
#define MAX_SEARCHED_STATES 8192

/* Where glibc has the thread's id in what a pthread_t points to. */
#ifdef __x86_64__
#define PTHREAD_TID 720
#else
#define PTHREAD_TID 208
#endif

WICK_SIGNAL_SAFE bool
wick_python_state_is_of (WickPythonMemory *memory, uint64_t state, pid_t tid)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;
  WickMemoryCache *cache = &memory->cache;

  /* Python has the id itself from 3.11, but not all releases update it after fork. */
  if (layout->thread_tid != 0
      && wick_memory_cache_get_word (cache, state + layout->thread_tid) == (uint64_t) tid)
    return true;
  return wick_memory_cache_get (cache,
                                wick_memory_cache_get_word (cache, state + layout->thread_pthread)
                                    + PTHREAD_TID,
                                sizeof tid)
         == (uint64_t) tid;
}

/* A thread can have a state in each interpreter, and one that it has made for a new thread. Those
 * that it does not use have no frame. */
WICK_SIGNAL_SAFE static bool
has_frame (WickPythonMemory *memory, uint64_t state)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;
  uint64_t frame = wick_memory_cache_get_word (&memory->cache, state + layout->thread_frame);

  if (frame == 0 || layout->frame_style == WICK_PYTHON_HEAP_FRAMES)
    return frame != 0;
  /* In later versions an unused state points to a dummy, which has no caller. */
  return wick_memory_cache_get_word (&memory->cache,
                                     frame
                                         + (layout->frame_style == WICK_PYTHON_C_FRAMES
                                                ? layout->c_frame_previous
                                                : layout->frame_previous))
         != 0;
}

WICK_SIGNAL_SAFE bool
wick_python_find_thread (WickPythonMemory *memory, WickPythonThread *thread)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;
  WickMemoryCache *cache = &memory->cache;
  uint64_t next = wick_memory_cache_get_word (cache, memory->interpreter->runtime
                                                         + layout->runtime_interpreters);

  if (thread->state != 0 && thread->interpreter == next
      && wick_memory_cache_get_word (cache, thread->state + layout->thread_pthread)
             == thread->pthread
      && has_frame (memory, thread->state))
    return true;

  thread->state = thread->interpreter = 0;
  for (unsigned n_searched = 0; next != 0 && n_searched++ < MAX_SEARCHED_STATES;)
    {
      thread->interpreter = next;
      for (uint64_t state = wick_memory_cache_get_word (cache, next + layout->interpreter_threads);
           state != 0 && n_searched++ < MAX_SEARCHED_STATES;
           state = wick_memory_cache_get_word (cache, state + layout->thread_next))
        {
          wick_memory_cache_want (cache, state, layout->thread_pthread + 2 * sizeof (uint64_t));
          if (!wick_python_state_is_of (memory, state, thread->tid) || !has_frame (memory, state))
            continue;
          thread->state = state;
          thread->pthread = wick_memory_cache_get_word (cache, state + layout->thread_pthread);
          return true;
        }
      next = wick_memory_cache_get_word (cache, next + layout->interpreter_next);
    }
  return false;
}

WICK_SIGNAL_SAFE uint64_t
wick_python_find_gil (WickPythonMemory *memory, uint64_t interpreter)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;

  if (layout->runtime_gil != 0)
    return memory->interpreter->runtime + layout->runtime_gil;
  return wick_memory_cache_get_word (&memory->cache, interpreter + layout->interpreter_gil);
}

WICK_SIGNAL_SAFE uint64_t
wick_python_find_gil_holder (WickPythonMemory *memory, uint64_t gil)
{
  const WickPythonLayout *layout = &memory->interpreter->layout;

  if (wick_memory_cache_get (&memory->cache, gil + layout->gil_locked, sizeof (int)) != 1)
    return 0;
  return wick_memory_cache_get_word (&memory->cache, gil + layout->gil_last_holder);
}
