/* libwick-jit.so, which `wick record --jit` preloads: gives node and Java the options with which
 * they announce their code and keep frame pointers.
 *
 * Both read options from an environment variable, and this wraps getenv to add to those. Setting
 * the variables would also pass them to programs that cannot load this library, as in a sandbox.
 * There Java would fail to start for lack of its agent, and node could print its log. */
/* With large files turned on, the headers would make fopen another name for fopen64. */
#undef _FILE_OFFSET_BITS

#include "preload/next-function.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORT __attribute__ ((visibility ("default")))
#define NODE_OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"
/* The agent is in jit-java-agent.c. Java finds it among the loaded libraries. */
#define JAVA_OPTIONS "-XX:+PreserveFramePointer -agentlib:wick"

WICK_DEFINE_FIND_NEXT (fopen)
WICK_DEFINE_FIND_NEXT (fopen64)

static bool user_wants_v8_log;

__attribute__ ((constructor)) static void
read_arguments (int argc, char **argv)
{
  for (int i = 1; i < argc; i++)
    user_wants_v8_log |= strncmp (argv[i], "--prof", 6) == 0 || strncmp (argv[i], "--log", 5) == 0;
}

/* An allocator may call getenv as it starts, so this cannot look for libc's with dlsym. */
static char *
find_variable (const char *name)
{
  size_t size = strlen (name);

  for (char **entry = environ; entry != NULL && *entry != NULL && size > 0; entry++)
    if (strncmp (*entry, name, size) == 0 && (*entry)[size] == '=')
      return *entry + size + 1;
  return NULL;
}

/* The user's options come last, so that they win. A caller may keep the result for ever, so it is
 * never freed, and `last` saves making it again. */
static char *
add_options (char *_Atomic *last, char *options, char *value)
{
  size_t size = strlen (options);
  char *joined = *last;
  int saved_errno = errno;

  if (value == NULL)
    return options;
  if (strncmp (value, options, size) == 0)
    return value;
  if (joined == NULL || strcmp (joined + size + 1, value) != 0)
    *last = joined = asprintf (&joined, "%s %s", options, value) >= 0 ? joined : NULL;
  errno = saved_errno;
  return joined != NULL ? joined : value;
}

EXPORT char *
getenv (const char *name)
{
  static char *_Atomic node_options, *_Atomic java_options;
  char *value = find_variable (name);

  if (strcmp (name, "NODE_OPTIONS") == 0)
    return add_options (&node_options, NODE_OPTIONS, value);
  if (strcmp (name, "JAVA_TOOL_OPTIONS") == 0)
    return add_options (&java_options, JAVA_OPTIONS, value);
  return value;
}

/* With --perf-basic-prof, V8 also writes a log that nobody needs into the working folder. If it
 * cannot open that log as a regular file, it prints the log to stdout. So it gets a file in memory
 * that cannot grow. Returns NULL for any other file. */
static FILE *
open_in_place_of_log (const char *path, const char *mode)
{
  FILE *file = NULL;
  int fd;

  if (user_wants_v8_log || path == NULL || mode[0] != 'w' || strncmp (path, "isolate-", 8) != 0
      || fnmatch ("isolate-0x*-v8.log", path, FNM_PATHNAME) != 0
      || (fd = memfd_create ("v8.log", MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0)
    return NULL;
  if (fcntl (fd, F_ADD_SEALS, F_SEAL_GROW) < 0 || (file = fdopen (fd, "w")) == NULL)
    close (fd);
  return file;
}

EXPORT FILE *
fopen (const char *path, const char *mode)
{
  FILE *file = open_in_place_of_log (path, mode);

  return file != NULL ? file : find_next_fopen () (path, mode);
}

EXPORT FILE *
fopen64 (const char *path, const char *mode)
{
  FILE *file = open_in_place_of_log (path, mode);

  return file != NULL ? file : find_next_fopen64 () (path, mode);
}
