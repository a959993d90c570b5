/* Every process of the recording, with a client or without, from when it is first seen to its exit.
 */
#pragma once

#include "collector/client.h"

typedef struct WickProcesses WickProcesses;

/* `output` is the file of `wick record`, or else that of the first client. Takes it over. */
WickProcesses *wick_processes_new (WickRun *run, WickOutput *output);
/* Ends the streams of those that still run. */
void wick_processes_free (WickProcesses *processes);
/* Readable when a process has exited. */
int wick_processes_get_exit_fd (const WickProcesses *processes);
void wick_processes_handle_exits (WickProcesses *processes);

/* Returns the descriptor of the new client's channel, or -errno. */
int wick_processes_connect (WickProcesses *processes, pid_t pid, const WickCredentials *credentials,
                            const WickHello *hello, WickWelcome *welcome);
/* Takes over `fd`, which that process says is its /proc/self/maps. */
void wick_processes_take_maps (WickProcesses *processes, pid_t pid, int fd);
/* Counts its time even if it never connects. */
void wick_processes_watch (WickProcesses *processes, pid_t pid);

/* Does what is due or has been rung for. Returns when more will be due. */
uint64_t wick_processes_work (WickProcesses *processes);
/* Writes all that has happened until now. */
void wick_processes_flush (WickProcesses *processes);
/* See WICK_ORDER_RECONCILE. */
void wick_processes_reconcile (WickProcesses *processes, uint64_t reaped_cpu_ns);

guint wick_processes_count (const WickProcesses *processes);
/* Whether none runs, and no child of one is likely to connect still. */
bool wick_processes_are_over (const WickProcesses *processes);
