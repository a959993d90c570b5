#include "collector/jit-search.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DUMPS 8
/* The start of a process and the times of files come from clocks that lag by up to a tick. */
#define TIME_SLACK_NS (20 * WICK_MILLISECOND)

void
wick_jit_search_init (WickJitSearch *self, const WickProc *proc, WickTaskIds ids,
                      const WickCredentials *credentials)
{
  *self = (WickJitSearch){ .files = g_ptr_array_new_with_free_func (g_free),
                           .proc = proc,
                           .ids = ids,
                           .folder_fd = -1,
                           .dump_inodes = g_array_new (FALSE, FALSE, sizeof (uint64_t)) };
  wick_credentials_copy (&self->credentials, credentials);
}

void
wick_jit_search_clear (WickJitSearch *self)
{
  for (guint i = 0; i < self->files->len; i++)
    close (((WickJitFile *) self->files->pdata[i])->fd);
  if (self->folder_fd >= 0)
    close (self->folder_fd);
  g_ptr_array_unref (self->files);
  g_array_unref (self->dump_inodes);
  wick_credentials_clear (&self->credentials);
}

/* Opens a file without following a link or touching a device. Returns an O_PATH descriptor. */
static int
look_up (const WickJitSearch *self, int folder_fd, const char *name)
{
  int fd = -1;

  if (wick_credentials_assume (&self->credentials))
    {
      fd = openat (folder_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
      wick_credentials_drop (&self->credentials);
    }
  return fd;
}

static void
begin (WickJitSearch *self, const WickTarget *target)
{
  int root_fd = wick_proc_open (self->proc, self->ids.in_proc, 0, "root", O_PATH);
  uint64_t age_ns = wick_proc_read_age (self->proc, self->ids.in_proc);
  char byte;

  self->has_begun = true;
  self->start_ns = wick_excess (wick_monotonic_ns (), age_ns);
  if (root_fd < 0)
    return;
  /* The maps can be read only while the pid still belongs to the same program. */
  if (pread (target->access.maps_fd, &byte, 1, 0) == 1)
    self->folder_fd = look_up (self, root_fd, "tmp");
  close (root_fd);
}

/* How far the monotonic clock of a task's time namespace is ahead of the machine's. */
static int64_t
read_clock_offset (const WickProc *proc, pid_t pid)
{
  char text[256], *at;
  int64_t seconds;

  if (wick_proc_read (proc, pid, 0, "timens_offsets", text, sizeof text) <= 0
      || !g_str_has_prefix (text, "monotonic"))
    return 0;
  seconds = g_ascii_strtoll (text + strlen ("monotonic"), &at, 10);
  return seconds * (int64_t) WICK_SECOND + g_ascii_strtoll (at, NULL, 10);
}

/* Some compilers add to the name after the pid, and the name of a memfd starts with `memfd:`. */
pid_t
wick_jit_parse_dump_name (const char *path)
{
  const char *name = g_str_has_suffix (path, ".dump") ? strrchr (path, '/') : NULL;

  name = name != NULL ? strstr (name, "jit-") : NULL;
  return name != NULL ? (pid_t) g_ascii_strtoull (name + strlen ("jit-"), NULL, 10) : 0;
}

static void
add_dump (WickJitSearch *self, const WickTarget *target, const WickMapping *mapping, pid_t pid)
{
  WickJitClock clock = { .is_inherited = pid != self->ids.own };
  int fd;

  for (guint i = 0; i < self->dump_inodes->len; i++)
    if (g_array_index (self->dump_inodes, uint64_t, i) == mapping->inode)
      return;
  g_array_append_val (self->dump_inodes, mapping->inode);
  fd = target->access.open_file (target->access.data, mapping);
  if (fd < 0)
    return;
  clock.start_ns = clock.is_inherited ? self->start_ns + TIME_SLACK_NS / 2
                                      : wick_excess (self->start_ns, TIME_SLACK_NS);
  clock.offset_ns = read_clock_offset (self->proc, self->ids.in_proc);
  if (self->proc->depth == 0)
    clock.offset_ns -= read_clock_offset (self->proc, getpid ());
  g_ptr_array_add (self->files, wick_jitdump_new (fd, clock));
}

void
wick_jit_search_in_process (WickJitSearch *self, const WickTarget *target)
{
  const WickMaps *maps = wick_target_get_maps (target);

  if (!self->has_begun)
    begin (self, target);
  for (size_t i = 0; i < maps->n_mappings && self->dump_inodes->len < MAX_DUMPS; i++)
    {
      pid_t pid = wick_jit_parse_dump_name (maps->mappings[i].path);

      if (pid != 0)
        add_dump (self, target, &maps->mappings[i], pid);
    }
}

/* Maps stay behind when their process ends, and anybody can put one into /tmp, or a hard link to
 * another file. */
static bool
is_map_of_process (const WickJitSearch *self, const struct stat *status)
{
  uint64_t start_unix_ns =
      wick_read_clock_ns (CLOCK_REALTIME) - (wick_monotonic_ns () - self->start_ns);
  uint64_t mtime_ns = status->st_mtim.tv_sec * WICK_SECOND + status->st_mtim.tv_nsec;

  return S_ISREG (status->st_mode) && status->st_nlink == 1
         && (status->st_uid == self->credentials.uid || status->st_uid == 0)
         && mtime_ns + TIME_SLACK_NS >= start_unix_ns;
}

void
wick_jit_search_for_map (WickJitSearch *self)
{
  struct stat status;
  int path_fd, fd = -1;
  char name[64];

  snprintf (name, sizeof name, "perf-%d.map", self->ids.own);
  if (self->folder_fd < 0 || (path_fd = look_up (self, self->folder_fd, name)) < 0)
    return;
  snprintf (name, sizeof name, "self/fd/%d", path_fd);
  if (fstat (path_fd, &status) == 0 && is_map_of_process (self, &status)
      && wick_credentials_assume (&self->credentials))
    {
      fd = openat (self->proc->fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
      wick_credentials_drop (&self->credentials);
    }
  close (path_fd);
  if (fd < 0)
    return;
  g_ptr_array_add (self->files, wick_jit_map_new (fd));
  close (self->folder_fd);
  self->folder_fd = -1;
}
