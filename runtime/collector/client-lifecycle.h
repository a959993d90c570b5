/* A client's life: the rounds in which its channel is read, the answers to its requests, its end.
 */
#pragma once

#include "collector/client.h"

typedef struct
{
  WickTaskIds ids;
  uint64_t cpu_ns;         /* of the process, now */
  uint64_t counted_cpu_ns; /* up to where its earlier programs have accounted for that */
  const WickCredentials *credentials;
  const WickHello *hello;
  WickOutput *output;
  bool owns_output; /* the file is sealed when this client ends, whoever else still writes to it */
} WickClientStart;

/* Sets `*channel_fd` to the descriptor for the process. On failure that is -errno, and this NULL.
 */
WickClient *wick_client_new (WickRun *run, const WickClientStart *start, int *channel_fd);
void wick_client_free (WickClient *client);

/* Reads what is queued, and answers a request. After `deadline_ns` it stops early and returns
 * false: then call it again soon. */
bool wick_client_work (WickClient *client, uint64_t deadline_ns);
/* After a finished round: looks at threads and names, and writes all there is. */
void wick_client_flush (WickClient *client, uint64_t cpu_ns);
/* In wall-clock mode, after a finished round. */
void wick_client_poll_waits (WickClient *client);
/* Flushing does this too. Where one thread had to be found, it is worth doing more often. */
void wick_client_scan_threads (WickClient *client);
/* The program is gone, or with WICK_ENDED_BY_STOP the collector is leaving it. The reason counts
 * only if the process has told none; WICK_STILL_RUNNING says that it died. `cpu_ns` may be 0. */
void wick_client_finish (WickClient *client, uint64_t cpu_ns, WickChannelEnd reason);
