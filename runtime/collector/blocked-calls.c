/* The number of a system call gives the kind of wait, and its arguments lead to the object through
 * /proc. Only the process's own entries there are read, and no call here opens one of its files or
 * asks a file server, so a file system that hangs the program does not hang the collector. */
#include "collector/blocked-calls.h"

#include "collector/access.h"
#include "collector/futex-waits.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A wait for any child names the children only if there are no more than this. */
#define MAX_NAMED_CHILDREN 64
#define MAX_CHILD_NAMES 4

typedef struct
{
  WickClient *client;
  const WickProc *proc;
  pid_t pid, tid; /* in /proc */
} Task;

static char *
read_link (const Task *task, const char *name)
{
  g_autofree char *path = g_strdup_printf ("task/%d/%s", task->tid, name);

  return wick_proc_read_link (task->proc, task->pid, path);
}

static char *
read_descriptor_link (const Task *task, int fd)
{
  g_autofree char *name = fd == AT_FDCWD ? g_strdup ("cwd") : g_strdup_printf ("fd/%d", fd);

  return read_link (task, name);
}

static WickWaitObject
describe_descriptor (const Task *task, int fd)
{
  WickWaitObject object = { .text = fd >= 0 ? read_descriptor_link (task, fd) : NULL };
  g_autofree char *path = g_strdup_printf ("%d/task/%d/fd/%d", task->pid, task->tid, fd);
  struct statx status;

  if (object.text == NULL)
    return object;
  if (g_str_has_prefix (object.text, "socket:["))
    {
      uint64_t inode = g_ascii_strtoull (object.text + strlen ("socket:["), NULL, 10);
      char *name = wick_socket_names_find (&task->client->run->socket_names, task->proc, task->pid,
                                           path, inode);

      g_free (object.text);
      return (WickWaitObject){ WICK_WAITS_FOR_SOCKET, name, .may_change = name == NULL };
    }
  if (g_str_has_prefix (object.text, "pipe:["))
    object.kind = WICK_WAITS_FOR_PIPE;
  else if (object.text[0] == '/')
    object.kind = statx (task->proc->fd, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) == 0
                          && S_ISFIFO (status.stx_mode)
                      ? WICK_WAITS_FOR_PIPE
                      : WICK_WAITS_FOR_FILE;
  return object;
}

/* For a call that moves data between two descriptors, and may be blocked on either. */
static WickWaitObject
describe_transfer (const Task *task, int from_fd, int to_fd)
{
  g_auto (WickWaitObject) from = describe_descriptor (task, from_fd);
  g_auto (WickWaitObject) to = describe_descriptor (task, to_fd);

  return (WickWaitObject){
    .kind = from.kind == WICK_WAITS_FOR_FILE || from.kind == to.kind ? to.kind
            : to.kind == WICK_WAITS_FOR_FILE                         ? from.kind
                                                                     : WICK_WAITS_FOR_OTHER,
    .text =
        from.text != NULL && to.text != NULL ? g_strconcat (from.text, ", ", to.text, NULL) : NULL,
  };
}

/* Opening a FIFO blocks until its other end is opened. The name of the kernel function in which the
 * thread sleeps tells that without a lookup of the path. */
static WickWaitObject
describe_path (const Task *task, int folder_fd, uintptr_t address)
{
  WickWaitObject object = { .kind = WICK_WAITS_FOR_FILE };
  g_autofree char *folder = NULL;
  char path[PATH_MAX], function[64];
  size_t size = wick_target_read_memory (task->client->target, address, path, sizeof path);

  wick_proc_read (task->proc, task->pid, task->tid, "wchan", function, sizeof function);
  if (g_str_has_prefix (function, "wait_for_partner") || g_str_has_prefix (function, "fifo_open"))
    object.kind = WICK_WAITS_FOR_PIPE;
  if (memchr (path, '\0', size) == NULL)
    return object;
  if (path[0] != '/')
    folder = read_descriptor_link (task, folder_fd);
  object.text = g_build_filename (folder != NULL ? folder : "",
                                  path + (g_str_has_prefix (path, "./") ? 2 : 0), NULL);
  return object;
}

static WickWaitObject
describe_poll (const Task *task, uintptr_t address, uint32_t n_fds)
{
  WickWaitObject object = { 0 };
  struct pollfd only;

  if (n_fds == 1
      && wick_target_read_memory (task->client->target, address, &only, sizeof only) == sizeof only)
    object = describe_descriptor (task, only.fd);
  object.kind = n_fds > 0 ? WICK_WAITS_FOR_POLL : WICK_WAITS_FOR_SLEEP;
  return object;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

static bool
is_wanted_child (const Task *task, pid_t child, pid_t wanted)
{
  uint64_t own[33], ids[33];
  int n_own, n_ids;

  if (wanted <= 0 || task->client->ids.own == task->pid)
    return wanted <= 0 || child == wanted;
  /* The parent names the child by its id in the parent's PID namespace. */
  n_own = wick_proc_read_status (task->proc, task->pid, 0, "NSpid", own, G_N_ELEMENTS (own));
  n_ids = wick_proc_read_status (task->proc, child, 0, "NSpid", ids, G_N_ELEMENTS (ids));
  return n_own > 0 && n_ids >= n_own && ids[n_own - 1] == (uint64_t) wanted;
}

/* `wanted` is the child's pid, or at most 0 if any child will do. A child changes its name when it
 * calls exec. */
static WickWaitObject
describe_children (const Task *task, pid_t wanted)
{
  WickWaitObject object = { WICK_WAITS_FOR_CHILD, .may_change = true };
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  g_autoptr (GArray) children = wick_proc_list_children (task->proc, task->pid);

  if (wanted <= 0 && children->len > MAX_NAMED_CHILDREN)
    return object;
  for (guint i = 0; i < children->len; i++)
    {
      pid_t child = g_array_index (children, pid_t, i);
      char name[WICK_THREAD_NAME_BYTES];

      if (is_wanted_child (task, child, wanted)
          && wick_proc_read (task->proc, child, 0, "comm", name, sizeof name) > 0
          && !g_ptr_array_find_with_equal_func (names, g_strchomp (name), g_str_equal, NULL))
        g_ptr_array_add (names, g_strdup (name));
    }
  g_ptr_array_sort (names, compare_names);
  if (names->len > 0 && names->len <= MAX_CHILD_NAMES)
    object.text = g_strjoinv (", ", (char **) names->pdata);
  return object;
}

static WickWaitObject
describe_call (const Task *task, const WickBlockedPlace *place, const WickStack *stack)
{
  const uint64_t *arguments = place->arguments;

  switch (place->call)
    {
    case SYS_futex:
      return wick_futex_wait_describe (task->client, arguments, stack);
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_vmsplice:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_syncfs:
    case SYS_sync_file_range:
    case SYS_fallocate:
    case SYS_ftruncate:
    case SYS_fstat:
    case SYS_getdents64:
    case SYS_readahead:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_ioctl:
      return describe_descriptor (task, (int) arguments[0]);
    case SYS_sendfile:
      return describe_transfer (task, (int) arguments[1], (int) arguments[0]);
    case SYS_splice:
    case SYS_copy_file_range:
      return describe_transfer (task, (int) arguments[0], (int) arguments[2]);
    case SYS_openat:
    case SYS_openat2:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_faccessat:
    case SYS_readlinkat:
    case SYS_mkdirat:
    case SYS_unlinkat:
    case SYS_renameat:
    case SYS_renameat2:
      return describe_path (task, (int) arguments[0], arguments[1]);
#ifdef SYS_open
    case SYS_open:
    case SYS_creat:
    case SYS_stat:
    case SYS_lstat:
    case SYS_access:
    case SYS_readlink:
    case SYS_mkdir:
    case SYS_rmdir:
    case SYS_unlink:
    case SYS_rename:
      return describe_path (task, AT_FDCWD, arguments[0]);
#endif
    case SYS_sync:
    case SYS_msync:
    case SYS_io_getevents:
      return (WickWaitObject){ .kind = WICK_WAITS_FOR_FILE };
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
      return describe_poll (task, arguments[0], arguments[1]);
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
      return (WickWaitObject){ .kind = (int) arguments[0] > 0 ? WICK_WAITS_FOR_POLL
                                                              : WICK_WAITS_FOR_SLEEP };
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_uring_enter:
      return (WickWaitObject){ .kind = WICK_WAITS_FOR_POLL };
#ifdef SYS_pause
    case SYS_pause:
#endif
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
      return (WickWaitObject){ .kind = WICK_WAITS_FOR_SLEEP };
    case SYS_wait4:
      return describe_children (task, (pid_t) arguments[0]);
    case SYS_waitid:
      return describe_children (task, (idtype_t) arguments[0] == P_PID ? (pid_t) arguments[1] : 0);
      /* After vfork the parent waits until the child calls exec, and so before it has a name. */
#ifdef SYS_vfork
    case SYS_vfork:
#endif
    case SYS_clone:
    case SYS_clone3:
      return (WickWaitObject){ .kind = WICK_WAITS_FOR_CHILD };
    default:
      return (WickWaitObject){ .kind = WICK_WAITS_FOR_OTHER };
    }
}

WickWaitObject
wick_blocked_call_describe (WickClient *client, const WickClientThread *thread,
                            const WickBlockedPlace *place, const WickStack *stack)
{
  Task task = { client, &client->run->proc, client->ids.in_proc, thread->ids.in_proc };
  WickWaitObject object = describe_call (&task, place, stack);

  /* After exec, what was just read would be that of another program, which may be setuid. */
  if (object.text != NULL && !wick_credentials_are_own (&client->credentials)
      && !wick_access_is_alive (client))
    g_clear_pointer (&object.text, g_free);
  return object;
}
