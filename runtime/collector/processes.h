/* Tracks every process of the recording, with or without the runtime, from when it is first seen
 * until it exits. */
#pragma once

#include "collector/client.h"

typedef struct WickProcesses WickProcesses;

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
/* See WICK_ORDER_EXITED. */
void wick_processes_take_wait_status (WickProcesses *processes, pid_t pid, int wait_status);

/* Does the periodic work that is due, and reads the channels of the processes that have woken the
 * collector. */
void wick_processes_work (WickProcesses *processes);
/* The time at which to call that again. */
uint64_t wick_processes_get_due_time (const WickProcesses *processes);
/* Writes all that has happened until now. */
void wick_processes_flush (WickProcesses *processes);
/* See WICK_ORDER_RECONCILE. */
void wick_processes_reconcile (WickProcesses *processes, uint64_t reaped_cpu_ns);

guint wick_processes_count (const WickProcesses *processes);
/* Whether all processes have exited, and no recently started child is still likely to connect. */
bool wick_processes_are_over (const WickProcesses *processes);
