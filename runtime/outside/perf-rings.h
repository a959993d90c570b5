/* Opens perf events on other processes, and reads their records in time order.
 *
 * The kernel copies a thread's events to the threads and processes that it starts, but only events
 * that are bound to one processor. So each thread that exists when recording begins gets events on
 * every processor, and those form an *event group*. A thread that was started just then can be in
 * two groups, and the reader must use the records of only one.
 *
 * Each processor has two rings. A large one takes samples and context switches, and has a thread
 * that empties it. A small one takes forks, execs, mappings and exits, and wakes the collector at
 * once, so that it can still find a brief process in /proc. */
#pragma once

#include "unwind/perf-sample.h"

#include <glib.h>
#include <linux/perf_event.h>

typedef struct WickPerfRings WickPerfRings;

typedef struct
{
  uint32_t type; /* PERF_RECORD_SAMPLE or another of the kernel's */
  uint16_t misc;
  pid_t pid, tid; /* of the thread that was running */
  uint64_t time_ns;
  bool is_from_sample_ring;
  uint32_t event_group; /* from 1; 0 for a record about the ring itself */
  /* The fields that are particular to the type. */
  const uint64_t *words;
  size_t n_words;
} WickPerfRecord;

/* Returns NULL if the kernel refuses perf events to the collector. */
WickPerfRings *wick_perf_rings_new (uint64_t period_ns, guint n_cpus);
void wick_perf_rings_free (WickPerfRings *rings);
/* Readable when there are records that should not wait. */
int wick_perf_rings_get_fd (const WickPerfRings *rings);
/* Whether the collector may sample the kernel too. */
bool wick_perf_rings_sample_kernel (const WickPerfRings *rings);

/* Returns the thread's new event group, or -errno. With `awaits_exec`, the events and each copy of
 * them are off until their thread calls exec. */
int wick_perf_rings_add_thread (WickPerfRings *rings, pid_t tid, bool awaits_exec);
/* Call this for each thread that has inherited its events. */
void wick_perf_rings_separate_thread (pid_t tid);

/* Fetches the records up to now. Returns whether some ring has lacked room for a sample since the
 * last call. */
bool wick_perf_rings_collect (WickPerfRings *rings);
/* Takes the oldest fetched record from before `until_ns`. It is valid until the next call. */
bool wick_perf_rings_take (WickPerfRings *rings, uint64_t until_ns, WickPerfRecord *record);
/* Returns false if the record is too short. */
bool wick_perf_sample_parse (const WickPerfRecord *record, WickPerfSample *sample);
