/* Reads from /proc the processes that the user can attach to. It uses no widgets, so a worker can
 * run it. */
#pragma once

#include <glib.h>

/* A pid can be used again, so a process is its pid together with its start. */
typedef struct
{
  guint pid; /* It is 0 for no process. */
  guint64 start_ticks;
} WickProcessId;

typedef struct
{
  WickProcessId id;
  char *name;    /* These two are UTF-8 without control characters. */
  char *command; /* A very long one is cut off. */
  double cpu_seconds;
} WickRunningProcess;

/* Returns a WickRunningProcess for each process of this user, or of every user for root. It leaves
 * out the caller, kernel threads and processes that have ended. */
GPtrArray *wick_list_running_processes (void);
gboolean wick_process_is_running (WickProcessId id);

static inline gboolean
wick_process_id_equal (WickProcessId a, WickProcessId b)
{
  return a.pid == b.pid && a.start_ticks == b.start_ticks;
}
