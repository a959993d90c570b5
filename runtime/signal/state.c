#include "signal/state.h"

WickSettings wick_settings;
WickProcess wick_process;
_Atomic ptrdiff_t wick_read_locks_offset;
_Atomic uintptr_t wick_python_code;
WickFrameTables wick_frame_tables;
WickThread *_Atomic wick_all_threads;
__thread WickLocal wick_local;

WICK_SIGNAL_SAFE bool
wick_is_own_process (void)
{
  long pid = wick_process.pid != 0 ? wick_syscall (SYS_getpid) : 0;

  /* getpid fails only under a seccomp filter. Few filters allow vfork but not getpid, so assume
   * then that this is not a child of vfork. */
  return pid < 0 || (pid != 0 && pid == wick_process.pid);
}
