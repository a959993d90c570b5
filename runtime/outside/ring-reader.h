/* Copies the records out of one perf ring, and keeps them until the collector takes them.
 *
 * A sample takes 64 KiB of its ring however little of that is stack, and an ordinary user may lock
 * only a few MiB for all processors together. So a ring can be full after some milliseconds, while
 * the collector may be reading a large file, or waiting for a CPU. A ring can therefore have a
 * thread that does nothing but copy the used part of each record. That thread runs on the ring's
 * own processor: whenever it cannot run there for long, nothing else can add samples. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

/* Every record has a pid and tid, a time and the event's id. A sample starts with these words, and
 * every other record ends with them. */
#define WICK_N_COMMON_RECORD_WORDS 3

typedef struct WickRingReader WickRingReader;

/* Maps a ring of `size` bytes for the event `fd`, which stays the caller's. Returns NULL if that
 * would lock too much memory. */
WickRingReader *wick_ring_reader_new (int fd, size_t size);
void wick_ring_reader_free (WickRingReader *reader);
/* The thread copies whenever the kernel wakes it, and then writes to the eventfd `wake_fd`. Returns
 * false if no thread can be started. */
bool wick_ring_reader_start_thread (WickRingReader *reader, int cpu, int wake_fd);

/* Moves all records up to now to the end of `records`. Each is a perf_event_header and its words,
 * and is freed with g_free. Returns whether the ring has lacked room for a sample since the last
 * call. */
bool wick_ring_reader_collect (WickRingReader *reader, GQueue *records);
