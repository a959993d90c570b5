/* Finds out how a process has ended.
 *
 * Only a parent can wait for a process, and the collector is not the parent. It has four sources:
 * - `wick record` passes on the wait status of its own children.
 * - From Linux 6.15 on, a pidfd keeps the status after the process has been reaped.
 * - /proc/PID/stat has the status while the process is a zombie.
 * - The runtime leaves the argument of exit or _exit in the channel.
 * The kernel's word counts first, since a process can still be killed after it has called exit. If
 * no source has the status, none is written. */
#include "collector/exit-status.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* struct pidfd_info and its constants, which the headers of older kernels lack. */
typedef struct
{
  uint64_t mask;
  uint64_t cgroup_id;
  uint32_t ids[11];
  int32_t wait_status;
} PidfdInfo;

#define GET_PIDFD_INFO _IOWR (0xFF, 11, PidfdInfo)
#define INFO_HAS_EXIT (1u << 3)

WickExitStatus
wick_exit_status_from_wait (int wait_status)
{
  if (WIFEXITED (wait_status))
    return (WickExitStatus){ WICK_EXIT_STATUS_CODE, WEXITSTATUS (wait_status) };
  if (WIFSIGNALED (wait_status))
    return (WickExitStatus){ WICK_EXIT_STATUS_SIGNAL, WTERMSIG (wait_status) };
  return (WickExitStatus){ WICK_EXIT_STATUS_UNKNOWN, 0 };
}

static bool
read_from_pidfd (int pidfd, int *wait_status)
{
  PidfdInfo info = { .mask = INFO_HAS_EXIT };

  if (ioctl (pidfd, GET_PIDFD_INFO, &info) < 0 || !(info.mask & INFO_HAS_EXIT))
    return false;
  *wait_status = info.wait_status;
  return true;
}

/* Signal 0 is not sent. It finds a zombie, but not a process that has been reaped. */
static bool
holds_its_pid (int pidfd)
{
  return syscall (SYS_pidfd_send_signal, pidfd, 0, NULL, 0) == 0;
}

WickExitStatus
wick_exit_status_read (const WickProc *proc, pid_t pid_in_proc, int pidfd)
{
  int wait_status;

  /* The pid is checked after /proc is read, to be sure that no other process had taken it. The
   * pidfd is asked again in case the process was reaped in between. */
  if (read_from_pidfd (pidfd, &wait_status)
      || (wick_proc_read_zombie_status (proc, pid_in_proc, &wait_status) && holds_its_pid (pidfd))
      || read_from_pidfd (pidfd, &wait_status))
    return wick_exit_status_from_wait (wait_status);
  return (WickExitStatus){ WICK_EXIT_STATUS_UNKNOWN, 0 };
}

static bool
has_main_thread (const WickClient *client)
{
  for (guint i = 0; i < client->threads->len; i++)
    if (((const WickClientThread *) client->threads->pdata[i])->ids.own == client->ids.own)
      return true;
  return false;
}

void
wick_exit_status_write (WickClient *client)
{
  WickExitStatus status = client->exit_status;
  uint32_t told_reason = client->channel->end_reason, told_code = client->channel->exit_code;
  /* A pidfd and /proc may give the status of the main thread. If that thread has ended before the
   * others, this is 0 however the process ends. */
  bool is_doubtful = status.kind == WICK_EXIT_STATUS_CODE && status.value == 0
                     && !client->exit_status_is_from_wait
                     && (told_reason == WICK_ENDED_BY_EXIT || !has_main_thread (client));

  /* After exec, the status is that of another program. */
  if (told_reason == WICK_ENDED_BY_EXEC)
    return;
  if (status.kind == WICK_EXIT_STATUS_UNKNOWN || is_doubtful)
    status = told_reason == WICK_ENDED_BY_EXIT && told_code <= UINT8_MAX
                 ? (WickExitStatus){ WICK_EXIT_STATUS_CODE, told_code }
                 : (WickExitStatus){ WICK_EXIT_STATUS_UNKNOWN, 0 };
  wick_stream_set_exit_status (client->stream, status);
}
