#include "collector/access.h"

#include "format/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define NOT_OPENED (-1)
#define CANNOT_OPEN (-2)
#define MAX_SEARCHED_DESCRIPTORS 4096

bool
wick_access_is_alive (WickClient *client)
{
  WickTarget *target = client->target;
  char byte;

  /* An open maps file stays bound to the address space that it was opened on, so reading it fails
   * after exit or exec. */
  if (!target->has_ended && target->access.maps_fd >= 0)
    target->has_ended = pread (target->access.maps_fd, &byte, 1, 0) != 1;
  return !target->has_ended;
}

static void
open_memory (WickClient *client)
{
  const WickProc *proc = &client->run->proc;
  pid_t tid = wick_proc_find_living_thread (proc, client->ids.in_proc);

  client->memory_fd = wick_proc_open (proc, client->ids.in_proc, tid, "mem", O_RDONLY);
  /* After exec this would be the memory of another program, which may be setuid. */
  if (client->memory_fd >= 0
      && (client->target->access.maps_fd < 0 || !wick_access_is_alive (client)))
    {
      close (client->memory_fd);
      client->memory_fd = -1;
    }
  if (client->memory_fd < 0)
    client->memory_fd = CANNOT_OPEN;
}

static size_t
read_memory (void *data, uintptr_t address, void *bytes, size_t size)
{
  WickClient *client = data;
  ssize_t n_read;

  if (client->memory_fd == NOT_OPENED)
    open_memory (client);
  n_read = client->memory_fd >= 0 ? pread (client->memory_fd, bytes, size, (off_t) address) : 0;
  return MAX (n_read, 0);
}

/* Opens the file behind `path_fd` for reading if it is the mapped file, and otherwise returns -1.
 * Closes `path_fd`, which is an O_PATH descriptor because really opening a device has side
 * effects. */
static int
reopen_if_mapped (const WickClient *client, int path_fd, const WickMapping *mapping)
{
  struct stat status;
  char path[64];
  int fd = -1;

  if (path_fd < 0)
    return -1;
  snprintf (path, sizeof path, "self/fd/%d", path_fd);
  if (fstat (path_fd, &status) < 0 || !S_ISREG (status.st_mode) || status.st_ino != mapping->inode)
    fd = -1;
  else if (status.st_dev == mapping->device && wick_jit_parse_dump_name (mapping->path) == 0)
    fd = openat (client->run->proc.fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  /* On overlayfs and btrfs, stat and the maps give different device numbers. An equal inode number
   * alone does not prove that this is the mapped file, so open it with the client's rights. The
   * same goes for a jitdump, because any part of that may be copied into the profile. */
  else if (wick_credentials_assume (&client->credentials))
    {
      fd = openat (client->run->proc.fd, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
      wick_credentials_drop (&client->credentials);
    }
  close (path_fd);
  return fd;
}

/* Finds the mapped file among the process's open descriptors. This works for a memfd or a deleted
 * file that the process still holds open. */
static int
open_by_descriptor (const WickClient *client, const WickMapping *mapping)
{
  int folder_fd = wick_proc_open (&client->run->proc, client->ids.in_proc, 0, "fd", O_RDONLY);
  DIR *folder = folder_fd >= 0 ? fdopendir (folder_fd) : NULL;
  size_t path_size = strlen (mapping->path);
  const struct dirent *entry;
  int fd = -1;

  if (folder == NULL)
    {
      if (folder_fd >= 0)
        close (folder_fd);
      return -1;
    }
  for (int i = 0; fd < 0 && i < MAX_SEARCHED_DESCRIPTORS && (entry = readdir (folder)) != NULL; i++)
    {
      char path[PATH_MAX];

      /* Compare the name first, because fstat on an unrelated file could block on a network
       * server. */
      if (readlinkat (folder_fd, entry->d_name, path, sizeof path) >= (ssize_t) path_size
          && memcmp (path, mapping->path, path_size) == 0)
        fd = reopen_if_mapped (client, openat (folder_fd, entry->d_name, O_PATH | O_CLOEXEC),
                               mapping);
    }
  closedir (folder);
  return fd;
}

static int
open_file (void *data, const WickMapping *mapping)
{
  const WickClient *client = data;
  g_autofree char *in_root = g_strconcat ("root", mapping->path, NULL);
  g_autofree char *by_address = g_strdup_printf ("map_files/%lx-%lx", mapping->start, mapping->end);
  /* These paths in /proc reach a file in another mount namespace, or one that has been deleted. */
  const char *const in_proc[] = { in_root, "exe", by_address };
  int fd = reopen_if_mapped (client, open (mapping->path, O_PATH | O_CLOEXEC), mapping);

  for (size_t i = 0; i < G_N_ELEMENTS (in_proc) && fd < 0; i++)
    fd = reopen_if_mapped (
        client, wick_proc_open (&client->run->proc, client->ids.in_proc, 0, in_proc[i], O_PATH),
        mapping);
  return fd >= 0 ? fd : open_by_descriptor (client, mapping);
}

/* Looks up `path` below the folder `fd`, which it closes. Returns an O_PATH descriptor or -1. A
 * symbolic link or ".." could lead out of the process's root folder, so neither is followed. */
static int
descend (int fd, const char *path)
{
  g_auto (GStrv) names = g_strsplit (path, "/", -1);

  for (char **name = names; *name != NULL && fd >= 0; name++)
    if (**name != '\0')
      {
        int folder_fd = fd;

        fd = g_str_equal (*name, "..") ? -1
                                       : openat (folder_fd, *name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        close (folder_fd);
      }
  return fd;
}

static int
open_path (void *data, const char *path)
{
  const WickClient *client = data;
  int path_fd = wick_proc_open (&client->run->proc, client->ids.in_proc, 0, "root", O_PATH);
  struct stat status;
  char own_path[64];
  int fd = -1;

  if (path_fd >= 0 && wick_credentials_assume (&client->credentials))
    {
      path_fd = descend (path_fd, path);
      snprintf (own_path, sizeof own_path, "self/fd/%d", path_fd);
      if (path_fd >= 0 && fstat (path_fd, &status) == 0 && S_ISREG (status.st_mode)
          && status.st_size > (off_t) sizeof (Elf64_Ehdr))
        fd = openat (client->run->proc.fd, own_path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
      wick_credentials_drop (&client->credentials);
    }
  if (path_fd >= 0)
    close (path_fd);
  return fd;
}

/* Whether the process still has the user and group that it connected with. It could have passed the
 * socket to a child and then run a setuid program. */
static bool
has_same_credentials (const WickClient *client)
{
  const WickProc *proc = &client->run->proc;
  uint64_t uids[2], gids[2];

  return wick_credentials_are_own (&client->credentials)
         || (wick_proc_read_status (proc, client->ids.in_proc, 0, "Uid", uids, 2) == 2
             && wick_proc_read_status (proc, client->ids.in_proc, 0, "Gid", gids, 2) == 2
             && uids[1] == client->credentials.uid && gids[1] == client->credentials.gid);
}

bool
wick_access_open (WickClient *client, pid_t living_tid)
{
  WickTargetAccess access = {
    .pid = client->ids.in_collector,
    .maps_fd =
        wick_proc_open (&client->run->proc, client->ids.in_proc, living_tid, "maps", O_RDONLY),
    .read_memory = read_memory,
    .open_file = open_file,
    .open_path = open_path,
    .data = client,
    .entry = client->hello.entry,
    .main_stack_high = client->hello.main_stack_high,
    .fiber_exit = client->hello.fiber_exit,
    .frame_tables = client->hello.frame_tables,
    .used_frame_tables = &client->channel->used_frame_tables,
  };

  client->memory_fd = NOT_OPENED;
  client->target = wick_target_new (&access, client->run->images, client->run->libunwind,
                                    &client->channel->rules);
  client->stream->stacks.jit_names =
      wick_jit_names_new (client->target, &client->run->proc, client->ids, &client->credentials);
  return access.maps_fd < 0 || has_same_credentials (client);
}

void
wick_access_close (WickClient *client)
{
  if (client->target == NULL)
    return;
  if (client->target->access.maps_fd >= 0)
    close (client->target->access.maps_fd);
  if (client->memory_fd >= 0)
    close (client->memory_fd);
  g_clear_pointer (&client->target, wick_target_free);
}

void
wick_access_take_maps (WickClient *client, int fd)
{
  struct statfs file_system;
  char path[PATH_MAX];

  /* Accept only a real maps file of /proc. Any other file could list files that are not mapped, or
   * be endless. */
  if (client->target->access.maps_fd < 0 && fstatfs (fd, &file_system) == 0
      && file_system.f_type == PROC_SUPER_MAGIC && wick_file_get_path (fd, path) == 0
      && g_regex_match_simple ("/[0-9]+/maps$", path, 0, 0))
    {
      client->target->access.maps_fd = fd;
      client->memory_fd = CANNOT_OPEN;
    }
  else
    close (fd);
}
