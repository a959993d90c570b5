/* Stands in for the two files that --perf-basic-prof makes V8 write: a perf map and a log.
 *
 * A perf map has no times, and V8 can reuse an address within milliseconds. V8 also aborts if it
 * cannot create the map. So its lines go into the jitdump in memory, each with the time at which it
 * was written. V8's own jitdump is no way out: it is buffered, and slow to write. */
/* With large files turned on, the headers would make fopen another name for fopen64. */
#undef _FILE_OFFSET_BITS

#include "preload/jit-memory-dump.h"
#include "preload/jit-options.h"
#include "preload/next-function.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__ ((visibility ("default")))
#define MAX_LINE_BYTES 4096

WICK_DEFINE_FIND_NEXT (fileno)
WICK_DEFINE_FIND_NEXT (fopen)
WICK_DEFINE_FIND_NEXT (fopen64)

static FILE *_Atomic map_stream;

/* The line is `START SIZE NAME`. */
static void
announce_line (char *line)
{
  uintptr_t address = strtoull (line, &line, 16);
  uint64_t size = strtoull (line, &line, 16);

  if (*line == ' ')
    wick_memory_dump_add_code (line + 1, address, size, (struct iovec){ 0 });
}

/* The stream's lock protects `line`. */
static ssize_t
write_map (void *unused, const char *bytes, size_t size)
{
  static char line[MAX_LINE_BYTES];
  static size_t n_bytes;

  for (size_t i = 0; i < size; i++)
    if (bytes[i] == '\n')
      {
        line[n_bytes] = '\0';
        announce_line (line);
        n_bytes = 0;
      }
    else if (n_bytes + 1 < sizeof line)
      line[n_bytes++] = bytes[i];
  return (ssize_t) size;
}

static int
close_map (void *unused)
{
  map_stream = NULL;
  return 0;
}

static bool
is_map (const char *path)
{
  char own[32];

  snprintf (own, sizeof own, "/tmp/perf-%d.map", getpid ());
  return strcmp (path, own) == 0;
}

static FILE *
open_map (void)
{
  cookie_io_functions_t functions = { .write = write_map, .close = close_map };
  FILE *stream = wick_memory_dump_open () >= 0 ? fopencookie (NULL, "w", functions) : NULL;

  map_stream = stream;
  return stream;
}

/* V8 prints its log to stdout if it cannot open it as a regular file. So it gets a file in memory
 * that cannot grow. */
static FILE *
open_log (void)
{
  int fd = memfd_create ("v8.log", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  FILE *file = NULL;

  if (fd >= 0 && (fcntl (fd, F_ADD_SEALS, F_SEAL_GROW) < 0 || (file = fdopen (fd, "w")) == NULL))
    close (fd);
  return file;
}

/* Returns NULL for any other file. */
static FILE *
open_stand_in (const char *path, const char *mode)
{
  if (path == NULL || mode[0] != 'w')
    return NULL;
  if (wick_jit_options_caused_map () && is_map (path))
    return open_map ();
  if (wick_jit_options_caused_log () && fnmatch ("isolate-0x*-v8.log", path, FNM_PATHNAME) == 0)
    return open_log ();
  return NULL;
}

EXPORT FILE *
fopen (const char *path, const char *mode)
{
  FILE *file = open_stand_in (path, mode);

  return file != NULL ? file : find_next_fopen () (path, mode);
}

EXPORT FILE *
fopen64 (const char *path, const char *mode)
{
  FILE *file = open_stand_in (path, mode);

  return file != NULL ? file : find_next_fopen64 () (path, mode);
}

/* V8 checks that each stream that it opens is a regular file. */
EXPORT int
fileno (FILE *stream)
{
  return stream == map_stream ? wick_memory_dump_open () : find_next_fileno () (stream);
}
