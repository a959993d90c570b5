#include "collector/task-status.h"

#include <limits.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>

/* Returns the text after `key`, or an empty line. A key starts with a newline, which the kernel
 * escapes in the thread's name. */
static char *
find_value (char *text, const char *key)
{
  char *at = strstr (text, key);

  return at != NULL ? at + strlen (key) : text + strlen (text);
}

static uint64_t
read_number (char *text, const char *key, int base)
{
  return strtoull (find_value (text, key), NULL, base);
}

/* Takes the next number of a line. Returns false at the end of the line. */
static bool
take_number (char **at, uint32_t *number)
{
  *at += strspn (*at, " \t");
  if (!g_ascii_isdigit (**at))
    return false;
  *number = strtoul (*at, at, 10);
  return true;
}

static uint32_t
read_last_number (char *text, const char *key)
{
  uint32_t number = 0;

  for (char *at = find_value (text, key); take_number (&at, &number);)
    ;
  return number;
}

/* The last of the four users and groups is the one that opens files. */
static void
read_credentials (char *text, WickCredentials *credentials)
{
  g_autoptr (GArray) groups = g_array_new (FALSE, FALSE, sizeof (gid_t));
  gid_t group;

  for (char *at = find_value (text, "\nGroups:"); take_number (&at, &group);)
    g_array_append_val (groups, group);
  credentials->uid = read_last_number (text, "\nUid:");
  credentials->gid = read_last_number (text, "\nGid:");
  credentials->groups = g_array_steal (groups, &credentials->n_groups);
}

bool
wick_task_status_read (const WickProc *proc, pid_t tid, WickTaskStatus *status,
                       WickCredentials *credentials)
{
  char text[16384];
  uint64_t seccomp_mode;

  if (wick_proc_read (proc, tid, 0, "status", text, sizeof text) <= 0)
    return false;
  seccomp_mode = read_number (text, "\nSeccomp:", 10);
  *status = (WickTaskStatus){
    .state = *find_value (text, "\nState:\t"),
    .pid = (pid_t) read_number (text, "\nTgid:", 10),
    .parent_pid = (pid_t) read_number (text, "\nPPid:", 10),
    .tracer_pid = (pid_t) read_number (text, "\nTracerPid:", 10),
    .own_pid = (pid_t) read_last_number (text, "\nNStgid:"),
    .own_tid = (pid_t) read_last_number (text, "\nNSpid:"),
    .uid = read_last_number (text, "\nUid:"),
    .pending_signals = read_number (text, "\nSigPnd:", 16) | read_number (text, "\nShdPnd:", 16),
    .ignored_signals = read_number (text, "\nSigIgn:", 16),
    .caught_signals = read_number (text, "\nSigCgt:", 16),
    .n_preemptions = read_number (text, "\nnonvoluntary_ctxt_switches:", 10),
    .n_seccomp_filters = seccomp_mode == SECCOMP_MODE_STRICT
                             ? UINT_MAX
                             : read_number (text, "\nSeccomp_filters:", 10),
  };
  /* A thread that is being reaped shows ids of 0. */
  if (status->pid == 0)
    return false;
  if (credentials != NULL)
    read_credentials (text, credentials);
  return true;
}
