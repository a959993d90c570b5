/* The program must not see the collector as its child. A child that has no exit signal is invisible
 * to `wait`, but exec would give it an exit signal. So the runtime starts an invisible child, which
 * starts the collector as its own child and exits. The collector is then an orphan.
 *
 * If the program is PID 1 or a subreaper, it would adopt that orphan. In that case the invisible
 * child stays as the collector's parent until the collector ends. */
#include "config.h"

#include "api/collector-launch.h"

#include "api/child-environment.h"
#include "api/connection.h"
#include "api/real.h"
#include "signal/state.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define STACK_BYTES 8192
/* How long the end of a recording waits for the collector's parent, in milliseconds. */
#define PARENT_TIMEOUT_MS 200

typedef struct
{
  int control_fd;
  int output_fd;
  bool parent_stays;
} Spawn;

static char library_path[PATH_MAX];
static _Alignas(16) char stacks[2][STACK_BYTES];

void
wick_collector_launch_init (void)
{
  Dl_info info;

  if (dladdr (library_path, &info) == 0 || realpath (info.dli_fname, library_path) == NULL)
    library_path[0] = '\0';
}

/* Passes on only LD_LIBRARY_PATH. Other variables could make the collector record itself. */
static void
execute (const char *path)
{
  char *folders = getauxval (AT_SECURE) ? NULL : wick_environment_find (environ, "LD_LIBRARY_PATH");
  char *environment[] = { folders != NULL ? folders - sizeof "LD_LIBRARY_PATH" : NULL, NULL };
  char *arguments[] = { WICK_COLLECTOR_NAME, NULL };

  wick_syscall (SYS_execve, path, arguments, environment);
}

/* wick-collector is installed in the folder `wick` below libwick, which also holds libprofiler. So
 * the path depends on which of the two libraries this is. */
static int
become_collector (void *data)
{
  static const char *const places[] = { "/wick/" WICK_COLLECTOR_NAME, "/" WICK_COLLECTOR_NAME };
  static char path[PATH_MAX + 32];
  const Spawn *spawn = data;
  const char *folder_end = strrchr (library_path, '/');
  long control_fd = wick_syscall (SYS_fcntl, spawn->control_fd, F_DUPFD, WICK_OUTPUT_FD + 1);
  long output_fd = wick_syscall (SYS_fcntl, spawn->output_fd, F_DUPFD, WICK_OUTPUT_FD + 1);

  wick_syscall (SYS_dup3, control_fd, WICK_CONTROL_FD, 0);
  wick_syscall (SYS_dup3, output_fd, WICK_OUTPUT_FD, 0);
  for (size_t i = 0; folder_end != NULL && i < WICK_COUNT (places); i++)
    {
      size_t folder_size = folder_end - library_path;

      memcpy (path, library_path, folder_size);
      memcpy (path + folder_size, places[i], strlen (places[i]) + 1);
      execute (path);
    }
  execute (WICK_LIBDIR "/wick/" WICK_COLLECTOR_NAME);
  return 1;
}

/* Closes all descriptors, frees all memory but the stack, and waits for the collector. This forked
 * copy of the program would otherwise keep the program's files open and its old pages in memory. */
static void
release_all_and_wait (pid_t collector)
{
  uintptr_t low = (uintptr_t) stacks & -WICK_MAX_PAGE_BYTES;
  uintptr_t high =
      ((uintptr_t) stacks + sizeof stacks + WICK_MAX_PAGE_BYTES) & -WICK_MAX_PAGE_BYTES;

  wick_syscall (SYS_close_range, 0, ~0u, 0);
  wick_syscall (SYS_setsid);
  wick_syscall (SYS_chdir, "/");
  wick_syscall (SYS_prctl, PR_SET_NAME, "wick-parent");
  if (!wick_sandbox_is_active ())
    {
      /* From here on no variable but those on this stack may be used. */
      wick_machine_syscall (SYS_madvise, (long[6]){ 0, (long) low, MADV_DONTNEED });
      wick_machine_syscall (
          SYS_madvise, (long[6]){ (long) high, (long) (WICK_ADDRESS_END - high), MADV_DONTNEED });
    }
  wick_machine_syscall (SYS_wait4, (long[6]){ collector, 0, __WALL });
  wick_machine_syscall (SYS_exit, (long[6]){ 0 });
}

static int
become_parent (void *data)
{
  const Spawn *spawn = data;
  pid_t collector =
      __clone (become_collector, stacks[1] + STACK_BYTES, CLONE_VM | CLONE_VFORK | SIGCHLD, data);

  if (spawn->parent_stays && collector > 0)
    release_all_and_wait (collector);
  return 0;
}

static bool
would_adopt_orphans (void)
{
  int is_subreaper = 0;

  wick_syscall (SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return is_subreaper || wick_process.pid == 1;
}

/* After unshare (CLONE_NEWPID), the next child becomes init of the new namespace, and would destroy
 * the namespace by exiting. */
static bool
has_new_pid_namespace (void)
{
  struct stat own, children;

  if (wick_syscall (SYS_newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid", &own, 0) < 0)
    return false;
  return wick_syscall (SYS_newfstatat, AT_FDCWD, "/proc/thread-self/ns/pid_for_children", &children,
                       0)
             < 0
         || children.st_ino != own.st_ino;
}

static int
spawn_collector (Spawn *spawn)
{
  int flags = spawn->parent_stays ? 0 : CLONE_VM | CLONE_VFORK;
  int saved_errno = errno, result = 0;
  WickSignalMask mask;
  pid_t parent;

  if (!wick_syscall_is_allowed (SYS_clone, flags) || has_new_pid_namespace ())
    return -EPERM;
  mask = wick_change_mask (SIG_SETMASK, ~(WickSignalMask) 0);
  parent = __clone (become_parent, stacks[0] + STACK_BYTES, flags, spawn);
  if (parent < 0)
    result = -errno;
  else if (spawn->parent_stays)
    wick_process.collector_parent = parent;
  else
    wick_syscall (SYS_wait4, parent, NULL, __WCLONE, NULL);
  wick_change_mask (SIG_SETMASK, mask);
  errno = saved_errno;
  return result;
}

int
wick_collector_launch (const WickCollectorOptions *options, int output_fd,
                       WickCollectorAddress *address)
{
  WickCollectorStarted started = { 0 };
  int fds[2];
  long result = wick_syscall (SYS_socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds);

  if (result < 0)
    return (int) result;
  result = wick_syscall (SYS_sendto, fds[0], options, sizeof *options, MSG_NOSIGNAL, NULL, 0);
  if (result >= 0)
    result = spawn_collector (&(Spawn){ fds[1], output_fd, would_adopt_orphans () });
  wick_close (fds[1]);
  if (result >= 0)
    result = wick_connection_receive (fds[0], &started, sizeof started, NULL);
  wick_close (fds[0]);
  *address = started.address;
  if (result == -ECONNRESET)
    return -ELIBACC;
  return result < 0 ? (int) result : -started.error;
}

void
wick_collector_reap_parent (void)
{
  for (int i = 0; wick_process.collector_parent != 0 && i < PARENT_TIMEOUT_MS; i++)
    if (wick_syscall (SYS_wait4, wick_process.collector_parent, NULL, __WCLONE | WNOHANG, NULL)
        != 0)
      wick_process.collector_parent = 0;
    else
      wick_sleep (WICK_MILLISECOND);
}
