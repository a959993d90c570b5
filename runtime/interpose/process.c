/* Calls that change the whole process: _exit, dlclose and mlockall. */
#include "api/real.h"
#include "api/recording.h"
#include "signal/state.h"

#include <sys/mman.h>

WICK_EXPORT void
_exit (int status)
{
  wick_recording_finish (status & UINT8_MAX);
  WICK_REAL (_exit) (status);
  __builtin_unreachable ();
}

WICK_EXPORT void
_Exit (int status)
{
  _exit (status);
}

/* The collector must read the library's samples while the library is still mapped, and must forget
 * its rules before other code is loaded at the same address. */
WICK_EXPORT int
dlclose (void *handle)
{
  int result;

  wick_recording_sync (true);
  result = WICK_REAL (dlclose) (handle);
  wick_recording_sync (false);
  return result;
}

/* Unlocks the runtime's memory, so that it does not count against the program's limit. */
WICK_EXPORT int
mlockall (int flags)
{
  int result = WICK_REAL (mlockall) (flags);

  if (result < 0 || !wick_is_own_process ())
    return result;
  wick_lock (&wick_process.threads_lock);
  wick_future_pages_are_locked = flags & MCL_FUTURE;
  for (WickThread *thread = wick_all_threads; thread != NULL; thread = thread->next)
    wick_syscall (SYS_munlock, thread, sizeof *thread);
  for (size_t i = 0; i < WICK_MAX_CHANNEL_VIEWS; i++)
    if (wick_process.views[i].address != NULL)
      wick_syscall (SYS_munlock, wick_process.views[i].address, wick_process.views[i].size);
  wick_unlock (&wick_process.threads_lock);
  return result;
}
