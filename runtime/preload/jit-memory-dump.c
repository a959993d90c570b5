#include "preload/jit-memory-dump.h"

#include "format/jitdump.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static _Atomic int dump_fd = -1;

static uint64_t
now_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

/* A write past the limit on the size of files would kill the process. After a failed write the
 * records would be out of step, so nothing more is written. */
static void
append (const struct iovec *parts, int n_parts)
{
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static size_t total_size;
  static bool has_failed;
  struct rlimit limit;
  size_t size = 0;

  for (int i = 0; i < n_parts; i++)
    size += parts[i].iov_len;
  pthread_mutex_lock (&lock);
  total_size += size;
  has_failed = has_failed || getrlimit (RLIMIT_FSIZE, &limit) < 0 || total_size > limit.rlim_cur
               || writev (dump_fd, parts, n_parts) != (ssize_t) size;
  pthread_mutex_unlock (&lock);
}

int
wick_memory_dump_open (void)
{
  WickJitdumpHeader header = { WICK_JITDUMP_MAGIC, 1, sizeof header, .pid = getpid (),
                               .time_ns = now_ns () };
  char name[32];
  int fd;

  if (wick_memory_dump_exists ())
    return dump_fd;
  snprintf (name, sizeof name, "jit-%d.dump", getpid ());
  if ((fd = memfd_create (name, MFD_CLOEXEC)) < 0)
    return -1;
  /* The mapping is how the collector finds the dump. */
  if (mmap (NULL, sizeof header, PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED)
    {
      close (fd);
      return -1;
    }
  dump_fd = fd;
  append (&(struct iovec){ &header, sizeof header }, 1);
  return fd;
}

bool
wick_memory_dump_exists (void)
{
  return dump_fd >= 0;
}

/* The record leaves out the copy of the code, which Wick does not read. */
void
wick_memory_dump_add_code (const char *name, uintptr_t address, uint64_t size, struct iovec places)
{
  size_t name_size = strlen (name) + 1;
  WickJitdumpLoad load = { { WICK_JITDUMP_LOAD, sizeof load + name_size, now_ns () },
                           .address = address,
                           .size = size };

  append ((struct iovec[]){ places, { &load, sizeof load }, { (char *) name, name_size } }, 3);
}

void
wick_memory_dump_remove_code (uintptr_t address)
{
  WickJitdumpMove move = { { WICK_JITDUMP_MOVE, sizeof move, now_ns () }, .old_address = address };

  append (&(struct iovec){ &move, sizeof move }, 1);
}
