/* Reads the clocks and the /proc files of other processes.
 *
 * With PID namespaces, a task can have three different ids. `in_collector` is its id in the
 * collector's namespace, which system calls take and the profile stores. `in_proc` is its id in
 * /proc, which may belong to an outer namespace. `own` is the id that the task itself sees, which
 * may belong to an inner namespace. */
#pragma once

#include "channel/common.h"

#include <glib.h>
#include <sys/types.h>

typedef struct
{
  int fd;    /* the folder /proc */
  int depth; /* how many PID namespaces lie between that of /proc and the collector's */
} WickProc;

typedef struct
{
  pid_t in_proc;
  pid_t in_collector;
  pid_t own;
} WickTaskIds;

/* A thread's scheduler statistics. For a running thread they are up to one kernel tick old. */
typedef struct
{
  uint64_t cpu_ns;
  uint64_t queued_ns; /* ready to run, and waiting for a CPU */
  uint64_t n_runs;
} WickSchedule;

/* Returns 0 if the clock's process is gone. */
uint64_t wick_read_clock_ns (clockid_t clock);
uint64_t wick_monotonic_ns (void);

void wick_proc_init (WickProc *proc);
/* The process's id in /proc, or 0. `pidfd` may be -1. */
pid_t wick_proc_find (const WickProc *proc, pid_t pid, int pidfd);

/* The functions below take ids in /proc. A tid of 0 means the process's own folder. */

/* Returns -1 on failure. */
int wick_proc_open (const WickProc *proc, pid_t pid, pid_t tid, const char *name, int flags);
/* Reads the start of a file and ends it with a NUL. Returns its size, or -1. */
ssize_t wick_proc_read (const WickProc *proc, pid_t pid, pid_t tid, const char *name, char *text,
                        size_t capacity);
/* Like wick_proc_read, for a descriptor that is kept open. `fd` may be -1. */
ssize_t wick_proc_read_again (int fd, char *text, size_t capacity);
/* Returns the link's target, which the caller frees, or NULL on failure. */
char *wick_proc_read_link (const WickProc *proc, pid_t pid, const char *name);
/* Returns the state letter that ps shows, such as 'R' or 'S'. A task that is gone gives 'Z'. */
char wick_proc_read_state (const WickProc *proc, pid_t pid, pid_t tid);
/* The numbers on the line of `status` that begins with `key`. Returns how many there are. */
int wick_proc_read_status (const WickProc *proc, pid_t pid, pid_t tid, const char *key,
                           uint64_t *numbers, int capacity);
bool wick_proc_read_ids (const WickProc *proc, pid_t pid, pid_t tid, WickTaskIds *ids);
/* Returns the parent's id in the collector's namespace, or 0. */
pid_t wick_proc_read_parent (const WickProc *proc, pid_t pid);
/* Returns false unless the process is a zombie whose status the collector may see. */
bool wick_proc_read_zombie_status (const WickProc *proc, pid_t pid, int *wait_status);
/* Returns the stack pointer with which the program started, or 0. */
uintptr_t wick_proc_read_stack_start (const WickProc *proc, pid_t pid);
/* Returns an entry of the auxiliary vector, such as AT_ENTRY, or 0. */
uintptr_t wick_proc_read_auxiliary (const WickProc *proc, pid_t pid, uintptr_t type);
/* Returns the CPU time of the children that the process has waited for. */
uint64_t wick_proc_read_reaped_cpu (const WickProc *proc, pid_t pid);
/* Returns a number that identifies the process: exec keeps it, and a reused pid gets another. */
uint64_t wick_proc_identify (const WickProc *proc, pid_t pid);
/* Returns how long ago the process was forked, which may be up to 10 ms too much. */
uint64_t wick_proc_read_age (const WickProc *proc, pid_t pid);
/* If `schedstat_fd` is -1, the file is opened just for this call. */
bool wick_proc_read_schedule (const WickProc *proc, pid_t pid, pid_t tid, int schedstat_fd,
                              WickSchedule *schedule);

/* The count includes a main thread that has ended. Returns 0 on failure. */
guint wick_proc_count_threads (const WickProc *proc, pid_t pid);
/* Both functions return a new array of pid_t. */
GArray *wick_proc_list_threads (const WickProc *proc, pid_t pid);
GArray *wick_proc_list_children (const WickProc *proc, pid_t pid);
/* Once the main thread has ended, most files in the process's own folder are empty. Returns the tid
 * of a thread whose folder can be read instead, or 0 if the process's own folder will do. */
pid_t wick_proc_find_living_thread (const WickProc *proc, pid_t pid);
