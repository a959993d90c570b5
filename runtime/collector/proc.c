#include "collector/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The kernel's limit on nested PID namespaces, counting the outermost. */
#define MAX_ID_LEVELS 33
/* Listing children takes one read for each thread, so only this many threads are asked. */
#define MAX_LISTED_PARENTS 256
/* Fields of `stat`, as proc(5) numbers them. System time follows each user time. */
#define STAT_PARENT 4
#define STAT_USER_TIME 14
#define STAT_REAPED_USER_TIME 16
#define STAT_START_TIME 22
#define STAT_STACK_START 28
#define STAT_IS_WAITING 35
#define STAT_WAIT_STATUS 52

uint64_t
wick_read_clock_ns (clockid_t clock)
{
  struct timespec now;

  return clock_gettime (clock, &now) < 0 ? 0 : now.tv_sec * WICK_SECOND + now.tv_nsec;
}

uint64_t
wick_monotonic_ns (void)
{
  return wick_read_clock_ns (CLOCK_MONOTONIC);
}

int
wick_proc_open (const WickProc *proc, pid_t pid, pid_t tid, const char *name, int flags)
{
  char path[PATH_MAX + 64];

  if (tid != 0)
    snprintf (path, sizeof path, "%d/task/%d/%s", pid, tid, name);
  else
    snprintf (path, sizeof path, "%d/%s", pid, name);
  return openat (proc->fd, path, flags | O_CLOEXEC);
}

ssize_t
wick_proc_read_again (int fd, char *text, size_t capacity)
{
  ssize_t size = fd >= 0 ? pread (fd, text, capacity - 1, 0) : -1;

  text[MAX (size, 0)] = '\0';
  return size;
}

static ssize_t
read_and_close (int fd, char *text, size_t capacity)
{
  ssize_t size = wick_proc_read_again (fd, text, capacity);

  if (fd >= 0)
    close (fd);
  return size;
}

ssize_t
wick_proc_read (const WickProc *proc, pid_t pid, pid_t tid, const char *name, char *text,
                size_t capacity)
{
  return read_and_close (wick_proc_open (proc, pid, tid, name, O_RDONLY), text, capacity);
}

char *
wick_proc_read_link (const WickProc *proc, pid_t pid, const char *name)
{
  char path[64], target[PATH_MAX];
  ssize_t size;

  snprintf (path, sizeof path, "%d/%s", pid, name);
  size = readlinkat (proc->fd, path, target, sizeof target);
  return size > 0 ? g_strndup (target, size) : NULL;
}

static int
parse_line (const char *text, const char *key, uint64_t *numbers, int capacity)
{
  g_autofree char *start = g_strconcat ("\n", key, ":", NULL);
  char *at = strstr (text, start);
  int count = 0;

  if (at == NULL)
    return 0;
  for (at += strlen (start); count < capacity && at[0] == '\t' && g_ascii_isdigit (at[1]);)
    numbers[count++] = strtoull (at, &at, 10);
  return count;
}

static int
read_line (int fd, const char *key, uint64_t *numbers, int capacity)
{
  char text[16384];

  read_and_close (fd, text, sizeof text);
  return parse_line (text, key, numbers, capacity);
}

int
wick_proc_read_status (const WickProc *proc, pid_t pid, pid_t tid, const char *key,
                       uint64_t *numbers, int capacity)
{
  return read_line (wick_proc_open (proc, pid, tid, "status", O_RDONLY), key, numbers, capacity);
}

void
wick_proc_init (WickProc *proc)
{
  uint64_t ids[MAX_ID_LEVELS];
  int n_ids;

  proc->fd = open ("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
  n_ids = read_line (openat (proc->fd, "self/status", O_RDONLY), "NSpid", ids, MAX_ID_LEVELS);
  proc->depth = MAX (n_ids - 1, 0);
}

pid_t
wick_proc_find (const WickProc *proc, pid_t pid, int pidfd)
{
  uint64_t id = 0;
  char path[64];

  if (proc->depth == 0)
    return pid;
  snprintf (path, sizeof path, "self/fdinfo/%d", pidfd);
  read_line (openat (proc->fd, path, O_RDONLY), "Pid", &id, 1);
  return (pid_t) id;
}

bool
wick_proc_read_ids (const WickProc *proc, pid_t pid, pid_t tid, WickTaskIds *ids)
{
  uint64_t all[MAX_ID_LEVELS];
  int n_ids = wick_proc_read_status (proc, pid, tid, "NSpid", all, MAX_ID_LEVELS);

  if (n_ids <= proc->depth)
    return false;
  *ids = (WickTaskIds){ (pid_t) all[0], (pid_t) all[proc->depth], (pid_t) all[n_ids - 1] };
  return true;
}

/* Returns the text of `stat` from field 3 on, or NULL. Field 2 is the name in parentheses, and may
 * itself hold parentheses. */
static const char *
read_stat (const WickProc *proc, pid_t pid, pid_t tid, char text[1024])
{
  const char *name_end;

  wick_proc_read (proc, pid, tid, "stat", text, 1024);
  name_end = strrchr (text, ')');
  return name_end != NULL && name_end[1] == ' ' ? name_end + 2 : NULL;
}

/* `at` is what read_stat has returned. */
static uint64_t
parse_stat_field (const char *at, int field)
{
  for (int i = 3; i < field && at != NULL; i++)
    at = strchr (at + 1, ' ');
  return at != NULL ? strtoull (at, NULL, 10) : 0;
}

static uint64_t
read_stat_field (const WickProc *proc, pid_t pid, pid_t tid, int field)
{
  char text[1024];

  return parse_stat_field (read_stat (proc, pid, tid, text), field);
}

bool
wick_proc_read_zombie_status (const WickProc *proc, pid_t pid, int *wait_status)
{
  char text[1024];
  const char *fields = read_stat (proc, pid, 0, text);

  *wait_status = (int) parse_stat_field (fields, STAT_WAIT_STATUS);
  /* To a reader without the right to trace the process, the kernel shows 0 in both fields. */
  return fields != NULL && *fields == 'Z'
         && (*wait_status != 0 || parse_stat_field (fields, STAT_IS_WAITING) != 0);
}

static uint64_t
read_cpu_fields (const WickProc *proc, pid_t pid, pid_t tid, int user_field)
{
  return (read_stat_field (proc, pid, tid, user_field)
          + read_stat_field (proc, pid, tid, user_field + 1))
         * (WICK_SECOND / sysconf (_SC_CLK_TCK));
}

pid_t
wick_proc_read_parent (const WickProc *proc, pid_t pid)
{
  WickTaskIds parent = { 0 };

  wick_proc_read_ids (proc, (pid_t) read_stat_field (proc, pid, 0, STAT_PARENT), 0, &parent);
  return parent.in_collector;
}

uintptr_t
wick_proc_read_stack_start (const WickProc *proc, pid_t pid)
{
  return read_stat_field (proc, pid, 0, STAT_STACK_START);
}

uintptr_t
wick_proc_read_auxiliary (const WickProc *proc, pid_t pid, uintptr_t type)
{
  uintptr_t pairs[128][2];
  ssize_t size = wick_proc_read (proc, pid, 0, "auxv", (char *) pairs, sizeof pairs);

  for (ssize_t i = 0; i < size / (ssize_t) sizeof *pairs; i++)
    if (pairs[i][0] == type)
      return pairs[i][1];
  return 0;
}

uint64_t
wick_proc_read_reaped_cpu (const WickProc *proc, pid_t pid)
{
  return read_cpu_fields (proc, pid, 0, STAT_REAPED_USER_TIME);
}

uint64_t
wick_proc_identify (const WickProc *proc, pid_t pid)
{
  /* No pid has more than 22 bits. */
  return read_stat_field (proc, pid, 0, STAT_START_TIME) << 22 | pid;
}

uint64_t
wick_proc_read_age (const WickProc *proc, pid_t pid)
{
  uint64_t tick_ns = WICK_SECOND / sysconf (_SC_CLK_TCK);

  return wick_excess (wick_read_clock_ns (CLOCK_BOOTTIME),
                      read_stat_field (proc, pid, 0, STAT_START_TIME) * tick_ns);
}

char
wick_proc_read_state (const WickProc *proc, pid_t pid, pid_t tid)
{
  char text[1024];
  const char *state = read_stat (proc, pid, tid, text);

  return state != NULL && *state != 'X' ? *state : 'Z';
}

bool
wick_proc_read_schedule (const WickProc *proc, pid_t pid, pid_t tid, int schedstat_fd,
                         WickSchedule *schedule)
{
  char text[128], *at = text;

  if (tid == 0)
    return false;
  if ((schedstat_fd >= 0 ? wick_proc_read_again (schedstat_fd, text, sizeof text)
                         : wick_proc_read (proc, pid, tid, "schedstat", text, sizeof text))
      > 0)
    {
      schedule->cpu_ns = strtoull (at, &at, 10);
      schedule->queued_ns = strtoull (at, &at, 10);
      schedule->n_runs = strtoull (at, &at, 10);
      return true;
    }
  /* A kernel without CONFIG_SCHED_INFO has only coarser figures. */
  *schedule = (WickSchedule){ 0 };
  schedule->cpu_ns = read_cpu_fields (proc, pid, tid, STAT_USER_TIME);
  return wick_proc_read_status (proc, pid, tid, "voluntary_ctxt_switches", &schedule->n_runs, 1)
         > 0;
}

guint
wick_proc_count_threads (const WickProc *proc, pid_t pid)
{
  struct stat status;
  char path[64];

  snprintf (path, sizeof path, "%d/task", pid);
  return fstatat (proc->fd, path, &status, 0) == 0 ? wick_excess (status.st_nlink, 2) : 0;
}

GArray *
wick_proc_list_threads (const WickProc *proc, pid_t pid)
{
  GArray *tids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  int fd = wick_proc_open (proc, pid, 0, "task", O_RDONLY | O_DIRECTORY);
  DIR *folder = fd >= 0 ? fdopendir (fd) : NULL;

  for (const struct dirent *entry; folder != NULL && (entry = readdir (folder)) != NULL;)
    {
      pid_t tid = (pid_t) strtol (entry->d_name, NULL, 10);

      if (tid > 0)
        g_array_append_val (tids, tid);
    }
  if (folder != NULL)
    closedir (folder);
  return tids;
}

GArray *
wick_proc_list_children (const WickProc *proc, pid_t pid)
{
  g_autoptr (GArray) tids = wick_proc_list_threads (proc, pid);
  GArray *children = g_array_new (FALSE, FALSE, sizeof (pid_t));
  char text[4096];

  for (guint i = 0; i < MIN (tids->len, MAX_LISTED_PARENTS); i++)
    {
      pid_t child;

      wick_proc_read (proc, pid, g_array_index (tids, pid_t, i), "children", text, sizeof text);
      /* Each pid ends in a space. One without a space was cut off by the end of the buffer. */
      for (char *at = text; (child = (pid_t) strtol (at, &at, 10)) > 0 && *at == ' ';)
        g_array_append_val (children, child);
    }
  return children;
}

pid_t
wick_proc_find_living_thread (const WickProc *proc, pid_t pid)
{
  g_autoptr (GArray) tids = NULL;

  if (wick_proc_read_state (proc, pid, 0) != 'Z')
    return 0;
  tids = wick_proc_list_threads (proc, pid);
  return tids->len > 1 ? g_array_index (tids, pid_t, 1) : 0;
}
