/* Tracks every process of the recording, with or without the runtime, from when it is first seen
 * until it exits. */
#pragma once

#include "collector/client-lifecycle.h"
#include "collector/unrecorded.h"

/* Quick passes come between flushes. They look for threads that the runtime has not announced, read
 * the clocks of programs without the runtime, and change the periods of perf clocks. */
#define WICK_QUICK_INTERVAL_NS (10 * WICK_MILLISECOND)
/* After a spawn or an exec, the collector looks for a static program at this interval. */
#define WICK_LOOK_INTERVAL_NS (3 * WICK_MILLISECOND)
/* How long after a fork or a spawn the child is looked for, and may still connect. */
#define WICK_CHILD_TIMEOUT_NS WICK_SECOND
/* A process without the runtime appears in the profile only once it has used this much CPU time. */
#define WICK_MIN_UNRECORDED_NS (10 * WICK_MILLISECOND)

typedef struct
{
  WickTaskIds ids;
  pid_t parent_pid; /* only of a process that has been recorded from outside */
  int pidfd;        /* -1 if a seccomp filter refuses pidfd_open, or if the process was gone */
  clockid_t cpu_clock;
  uint64_t cpu_ns;         /* the last reading of `cpu_clock` */
  uint64_t counted_cpu_ns; /* the reading of `cpu_clock` up to which time is already counted */
  uint64_t covered_ns;     /* the time that ended streams hold, or have left out on purpose */
  uint64_t spawned_ns;
  uint64_t exited_ns; /* when it was seen to have exited, or 0 */
  guint n_looks_left;
  bool has_run; /* the process used CPU time between the last two readings */
  bool was_sandboxed;
  bool is_in_rings;           /* perf rings get its records */
  bool is_examined;           /* it need not be checked for a static program before its next exec */
  uint64_t first_stream;      /* the id of its first stream, or 0 before that */
  WickExitStatus wait_status; /* what `wick record` or the tracer has said */
  WickClient *client;
  WickUnrecorded unrecorded;
} WickTrackedProcess;

typedef struct
{
  WickRun *run;
  WickOutput *output; /* NULL once the first client, which owns it, has ended */
  bool is_shared;
  bool has_had_client;
  GHashTable *by_pid;
  int exit_fd;
  uint64_t spawned_ns;
  uint64_t covered_ns; /* the sum of `covered_ns` over the processes that have exited */
  /* Processes that were found to run a static program. The caller records them from outside, and
   * empties the array. */
  GArray *static_pids;
  /* Go programs with the runtime that have begun to start children. The caller records further
   * children from outside, and empties the array. */
  GArray *go_parent_pids;

  /* See passes.c. A due time of 0 means that no such pass is needed. */
  bool has_backlog; /* the last pass left samples unread */
  uint64_t flushed_ns, quick_due_ns, look_due_ns, poll_due_ns;
  uint64_t last_poll_cost_ns;
} WickProcesses;

/* `output` is the file of `wick record`, or else the first client's file. Takes ownership of it. */
WickProcesses *wick_processes_new (WickRun *run, WickOutput *output);
/* Also ends the streams of the processes that still run. */
void wick_processes_free (WickProcesses *processes);
/* Readable when a process has exited. */
int wick_processes_get_exit_fd (const WickProcesses *processes);
void wick_processes_handle_exits (WickProcesses *processes);

/* Returns the descriptor of the new client's channel, or -errno. */
int wick_processes_connect (WickProcesses *processes, pid_t pid, const WickCredentials *credentials,
                            const WickHello *hello, WickWelcome *welcome);
/* Takes ownership of `fd`, which the process `pid` claims is its /proc/self/maps. */
void wick_processes_take_maps (WickProcesses *processes, pid_t pid, int fd);
/* Counts the CPU time of the process `pid`, even if it never connects. */
void wick_processes_watch (WickProcesses *processes, pid_t pid);
/* The same for a process whose time so far does not belong to the recording. */
void wick_processes_watch_from_now (WickProcesses *processes, pid_t pid);
/* See WICK_ORDER_EXITED. */
void wick_processes_take_wait_status (WickProcesses *processes, pid_t pid, int wait_status);
/* The last thread of the process is ending with that status. */
void wick_processes_expect_exit (WickProcesses *processes, pid_t pid, int wait_status);
/* See WICK_ORDER_RECONCILE. Flush first. */
void wick_processes_reconcile (WickProcesses *processes, uint64_t reaped_cpu_ns);

/* Ends the process's stream, if it has one, and returns a client without threads, or NULL. */
WickClient *wick_processes_begin_outside (WickProcesses *processes, const WickOutsideStart *start);
/* Returns NULL unless the process is being recorded from outside. */
WickClient *wick_processes_find_outside (const WickProcesses *processes, pid_t pid);
/* The process has called exec, when its CPU clock read `cpu_ns`. That is 0 if it is unknown. */
void wick_processes_end_outside (WickProcesses *processes, pid_t pid, uint64_t cpu_ns);

guint wick_processes_count (const WickProcesses *processes);
/* Whether all processes have exited, and no recently started child is still likely to connect. */
bool wick_processes_are_over (const WickProcesses *processes);

/* The rest is for passes.c. */

/* Returns a copy, so that the caller can add and remove processes while it iterates. */
GPtrArray *wick_processes_list (const WickProcesses *processes);
void wick_process_read_cpu (WickTrackedProcess *process);
bool wick_processes_has_exited (const WickProcesses *processes, const WickTrackedProcess *process);
void wick_processes_note_spawns (WickProcesses *processes, WickTrackedProcess *process);
void wick_processes_look_soon (WickProcesses *processes, WickTrackedProcess *process);
/* Adds a process without a client to `static_pids` if it runs a static program. */
void wick_processes_examine (WickProcesses *processes, WickTrackedProcess *process);
void wick_processes_count_unrecorded (WickProcesses *processes, WickTrackedProcess *process);
/* In these two, `cpu_ns` and `reason` are as for wick_client_finish. */
void wick_processes_drop_client (WickProcesses *processes, WickTrackedProcess *process,
                                 uint64_t cpu_ns, WickChannelEnd reason);
void wick_processes_remove (WickProcesses *processes, WickTrackedProcess *process,
                            WickChannelEnd reason);
