/* The table of traced threads. It also keeps the collector's clients and their threads in step. */
#pragma once

#include "outside/tracee.h"

typedef struct
{
  WickRun *run;
  WickProcesses *processes; /* not to be used once `is_leaving` is set */
  GHashTable *by_tid;
  GHashTable *processes_by_pid;
  uint64_t wait_due_ns; /* no repeated wait times out before this */
  bool is_leaving;      /* the recording is over, and only the timers remain to be deleted */
} WickTracees;

void wick_tracees_init (WickTracees *tracees, WickProcesses *processes);
void wick_tracees_clear (WickTracees *tracees);
/* These two return NULL if there is none. */
WickTracee *wick_tracees_find (const WickTracees *tracees, pid_t tid);
WickClient *wick_tracees_get_client (const WickTracees *tracees, const WickTracedProcess *process);

/* For a thread that has just been seized. It gets no thread in a client. */
WickTracee *wick_tracees_add (WickTracees *tracees, pid_t pid, pid_t tid);
/* For a thread or process that a traced thread has started. Returns NULL if it is gone. */
WickTracee *wick_tracees_add_started (WickTracees *tracees, pid_t tid);
/* Frees `tracee`, and its process with its last thread. */
void wick_tracees_remove (WickTracees *tracees, WickTracee *tracee);
/* For a thread that is ending. Frees `tracee`. */
void wick_tracees_handle_exit (WickTracees *tracees, WickTracee *tracee, int wait_status);
/* For the main thread at the end of exec. Returns false if the new program is not for the tracer to
 * record. */
bool wick_tracees_handle_exec (WickTracees *tracees, WickTracee *tracee);
