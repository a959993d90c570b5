/* What /proc/PID/status says about a thread. */
#pragma once

#include "collector/credentials.h"
#include "collector/proc.h"

#define WICK_STATUS_SIGNAL_BIT(number) (1ull << ((number) -1))

/* Ids are those in /proc, except for the last two. */
typedef struct
{
  char state; /* the letter that ps shows */
  pid_t pid;
  pid_t parent_pid;
  pid_t tracer_pid; /* 0 if nothing traces it */
  pid_t own_pid;    /* as the process itself sees them */
  pid_t own_tid;
  uid_t uid;
  uint64_t pending_signals; /* for the thread, or for its process */
  uint64_t ignored_signals;
  uint64_t caught_signals;
  unsigned n_seccomp_filters; /* UINT_MAX in strict mode */
  uint64_t n_preemptions;     /* how often it has lost its CPU without blocking */
} WickTaskStatus;

/* Returns false if the thread is gone. `credentials` may be NULL, and must otherwise be cleared
 * after a success. */
bool wick_task_status_read (const WickProc *proc, pid_t tid, WickTaskStatus *status,
                            WickCredentials *credentials);
