/* Creates a client, reads its channel, answers its requests and ends its stream.
 *
 * The channel is read in rounds. A round moves all queued blocks to the client's backlog, and reads
 * them oldest first. A round can be interrupted at a deadline and continued later. A request is
 * answered when the round that saw it has finished. */
#pragma once

#include "collector/client.h"

typedef struct
{
  WickTaskIds ids;
  uint64_t cpu_ns;         /* the process's CPU clock now */
  uint64_t counted_cpu_ns; /* the part of `cpu_ns` that was counted before the last exec */
  const WickCredentials *credentials;
  const WickHello *hello;
  WickOutput *output;
  bool owns_output; /* the file is sealed when this client ends, whoever else still writes to it */
} WickClientStart;

typedef struct
{
  WickSampleSource source;
  pid_t pid;
  uint64_t time_ns;
  /* The process ran unsampled until now, so its time that is not counted yet is `[start-up]`. */
  bool is_late;
  const WickClient *parent; /* the client that has just forked it, or NULL */
} WickOutsideStart;

/* Sets `*channel_fd` to the descriptor to send to the process. On failure, sets it to -errno and
 * returns NULL. */
WickClient *wick_client_new (WickRun *run, const WickClientStart *start, int *channel_fd);
/* Returns NULL on failure. */
WickClient *wick_client_new_outside (WickRun *run, const WickClientStart *start,
                                     const WickOutsideStart *outside);
void wick_client_free (WickClient *client);

/* Reads the queued blocks, and answers a pending request. Returns false if it stopped early at
 * `deadline_ns`, and must then be called again soon. */
bool wick_client_work (WickClient *client, uint64_t deadline_ns);
/* Updates the process's title and threads, and writes all pending records. Call it between
 * rounds. */
void wick_client_flush (WickClient *client, uint64_t cpu_ns);
/* Samples the threads that are off the CPU. Call it between rounds, in wall-clock mode. */
void wick_client_poll_waits (WickClient *client);
/* Looks in /proc for threads that have not announced themselves. wick_client_flush does this too,
 * but once one such thread has been found, it pays to look more often. */
void wick_client_scan_threads (WickClient *client);
/* Reads the last blocks and ends the stream. Call it when the program is gone, or with
 * WICK_ENDED_BY_STOP when the collector stops before the program does. `reason` is used only if the
 * process has reported none; WICK_STILL_RUNNING means that it was killed or has crashed. `cpu_ns`
 * is the process's CPU clock, or 0 if that is unknown. */
void wick_client_finish (WickClient *client, uint64_t cpu_ns, WickChannelEnd reason);
