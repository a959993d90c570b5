#include "api/ticks.h"

#include "signal/callbacks.h"
#include "signal/threads.h"

#include <dirent.h>
#include <fcntl.h>

static pid_t
parse_id (const char *text)
{
  pid_t id = 0;

  for (; *text >= '0' && *text <= '9'; text++)
    id = id * 10 + (*text - '0');
  return id;
}

static void
add_existing_threads (void)
{
  _Alignas(struct dirent64) char entries[1024];
  long fd = wick_syscall (SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
  long size;

  while (fd >= 0 && (size = wick_syscall (SYS_getdents64, fd, entries, sizeof entries)) > 0)
    for (long at = 0; at < size; at += ((struct dirent64 *) (entries + at))->d_reclen)
      wick_threads_add_existing (parse_id (((struct dirent64 *) (entries + at))->d_name));
  wick_close (fd);
}

void
wick_ticks_stop (void)
{
  if (!wick_process.is_ticking)
    return;
  wick_lock (&wick_process.threads_lock);
  wick_process.is_ticking = false;
  wick_threads_stop_timers ();
  wick_unlock (&wick_process.threads_lock);
  /* The caller may itself be inside a tick callback. */
  FOR_EACH_LIVE_THREAD (thread)
    while (thread != wick_local.thread && thread->is_in_handler)
      wick_sleep (10000);
}

void
wick_ticks_update (bool lists_threads)
{
  if (wick_process.n_execs > 0 || wick_settings.is_sandboxed
      || (!wick_process.is_recording && wick_callbacks.n_callbacks == 0))
    wick_ticks_stop ();
  else if (!wick_process.is_ticking)
    {
      wick_lock (&wick_process.threads_lock);
      if (lists_threads)
        add_existing_threads ();
      wick_threads_start_timers ();
      wick_process.is_ticking = true;
      wick_unlock (&wick_process.threads_lock);
    }
}
