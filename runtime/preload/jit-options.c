/* libwick-jit.so, which `wick record --jit` preloads: gives node and Java the options with which
 * they announce their code and keep frame pointers.
 *
 * Both read options from an environment variable, and this wraps getenv to add to those. Setting
 * the variables would also pass them to programs that cannot load this library, as in a sandbox.
 * There Java would fail to start for lack of its agent, and node would leave files behind. */
#include "preload/jit-options.h"

#include "preload/jit-memory-dump.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NODE_OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"
/* The agent is in jit-java-agent.c. Java finds it among the loaded libraries. */
#define JAVA_OPTIONS "-XX:+PreserveFramePointer -agentlib:wick"

static bool user_wants_map, user_wants_log;
static _Atomic bool gave_node_options;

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

static bool
asks_for_map (const char *options)
{
  return options != NULL
         && (strstr (options, "--perf-basic-prof") != NULL
             || strstr (options, "--perf_basic_prof") != NULL);
}

__attribute__ ((constructor)) static void
read_user_options (int argc, char **argv)
{
  user_wants_map = asks_for_map (find_variable ("NODE_OPTIONS"));
  for (int i = 1; i < argc; i++)
    {
      user_wants_map |= argv[i][0] == '-' && asks_for_map (argv[i]);
      user_wants_log |= strncmp (argv[i], "--prof", 6) == 0 || strncmp (argv[i], "--log", 5) == 0;
    }
}

bool
wick_jit_options_caused_map (void)
{
  return gave_node_options && !user_wants_map;
}

bool
wick_jit_options_caused_log (void)
{
  return gave_node_options && !user_wants_log;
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
  if (strstr (value, options) != NULL)
    return value;
  if (joined == NULL || strcmp (joined + size + 1, value) != 0)
    *last = joined = asprintf (&joined, "%s %s", options, value) >= 0 ? joined : NULL;
  errno = saved_errno;
  return joined != NULL ? joined : value;
}

/* Once the options have had their effect, the program sees the variables as they really are. */
__attribute__ ((visibility ("default"))) char *
getenv (const char *name)
{
  static char *_Atomic node_options, *_Atomic java_options;
  char *value = find_variable (name);

  if (wick_memory_dump_exists ())
    return value;
  if (strcmp (name, "NODE_OPTIONS") == 0)
    {
      gave_node_options = true;
      return add_options (&node_options, NODE_OPTIONS, value);
    }
  if (strcmp (name, "JAVA_TOOL_OPTIONS") == 0)
    return add_options (&java_options, JAVA_OPTIONS, value);
  return value;
}
