/* The collector's view of other processes: their clocks, and /proc.
 *
 * A task can have three ids. The collector's own PID namespace gives the one that system calls
 * take, which is also the one in the profile. /proc may belong to an outer namespace, and the task
 * may live in an inner one. */
#pragma once

#include "channel/common.h"

#include <glib.h>
#include <sys/types.h>

typedef struct
{
  int fd;    /* of /proc */
  int depth; /* how many PID namespaces lie between that of /proc and the collector's */
} WickProc;

typedef struct
{
  pid_t in_proc;
  pid_t in_collector;
  pid_t own;
} WickTaskIds;

/* The kernel's account of a thread. For one that is running, it is up to a tick old. */
typedef struct
{
  uint64_t cpu_ns;
  uint64_t queued_ns; /* ready to run, and waiting for a CPU */
  uint64_t n_runs;
} WickSchedule;

/* 0 if the clock's process is gone. */
uint64_t wick_read_clock_ns (clockid_t clock);
uint64_t wick_monotonic_ns (void);

void wick_proc_init (WickProc *proc);
/* The process's id in /proc, or 0. `pidfd` may be -1. */
pid_t wick_proc_find (const WickProc *proc, pid_t pid, int pidfd);

/* These take ids in /proc. A tid of 0 means the process's own folder. */

/* Returns -1 on failure. */
int wick_proc_open (const WickProc *proc, pid_t pid, pid_t tid, const char *name, int flags);
/* Reads the start of a file and ends it with a NUL. Returns its size, or -1. */
ssize_t wick_proc_read (const WickProc *proc, pid_t pid, pid_t tid, const char *name, char *text,
                        size_t capacity);
/* The same for a descriptor that is kept open, and may be -1. */
ssize_t wick_proc_read_again (int fd, char *text, size_t capacity);
/* Free it. NULL on failure. */
char *wick_proc_read_link (const WickProc *proc, pid_t pid, const char *name);
/* As in ps, such as 'R' or 'S'. 'Z' also for a task that is gone. */
char wick_proc_read_state (const WickProc *proc, pid_t pid, pid_t tid);
/* The numbers on the line of `status` that begins with `key`. Returns how many there are. */
int wick_proc_read_status (const WickProc *proc, pid_t pid, pid_t tid, const char *key,
                           uint64_t *numbers, int capacity);
bool wick_proc_read_ids (const WickProc *proc, pid_t pid, pid_t tid, WickTaskIds *ids);
/* Returns the id in the collector's namespace, or 0. */
pid_t wick_proc_read_parent (const WickProc *proc, pid_t pid);
/* The CPU time of the children that it has waited for. */
uint64_t wick_proc_read_reaped_cpu (const WickProc *proc, pid_t pid);
/* The same for every program of a process, and for no other process. */
uint64_t wick_proc_identify (const WickProc *proc, pid_t pid);
/* `schedstat_fd` may be -1, and then the file is opened for this once. */
bool wick_proc_read_schedule (const WickProc *proc, pid_t pid, pid_t tid, int schedstat_fd,
                              WickSchedule *schedule);

/* Counts a main thread that has ended too. 0 if unknown. */
guint wick_proc_count_threads (const WickProc *proc, pid_t pid);
/* Arrays of pid_t. */
GArray *wick_proc_list_threads (const WickProc *proc, pid_t pid);
GArray *wick_proc_list_children (const WickProc *proc, pid_t pid);
/* Once the main thread has ended, the process's own folder is nearly empty. Returns the tid whose
 * folder stands in for it, or 0 for its own. */
pid_t wick_proc_find_living_thread (const WickProc *proc, pid_t pid);
