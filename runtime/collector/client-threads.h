/* Tracks a client's threads. Most announce their start and their end through the channel. The
 * others are found in /proc, and are called found threads. */
#pragma once

#include "collector/client.h"

void wick_client_threads_init (WickClient *client);
void wick_client_threads_clear (WickClient *client);

/* NULL if no thread has that slot. */
WickClientThread *wick_client_threads_find (const WickClient *client, WickBlockNumber slot);
WickClientThread *wick_client_threads_add (WickClient *client, WickTaskIds ids, uint64_t start_ns);
/* Takes the thread's name from /proc, if it is still there. */
void wick_client_threads_read_name (WickClient *client, WickClientThread *thread);
void wick_client_threads_start (WickClient *client, WickBlockNumber slot);
/* Writes the thread's remaining time and events, and frees `thread`. */
void wick_client_threads_end (WickClient *client, WickClientThread *thread);

/* Looks for threads that have not announced themselves, and for the end of such threads. Returns
 * whether it found a new one. */
bool wick_client_threads_scan (WickClient *client);
/* Brings the thread's name and unseen time up to date. */
void wick_client_threads_refresh (WickClient *client, WickClientThread *thread, uint64_t now_ns);
/* Writes the remaining time of all threads when the recording ends. `is_alive` says whether /proc
 * still describes the threads of this program. */
void wick_client_threads_finish_all (WickClient *client, uint64_t end_ns, bool is_alive);
