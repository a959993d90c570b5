/* Writes the stream of records of one process, from its start or exec to its exit or next exec.
 *
 * A stream is divided into generations, each of which defines all ids that it uses. A new
 * generation starts when the tables of ids are full, when a write has failed, and at intervals for
 * the flight recorder. Every flush ends with a STATUS record, which also counts what was lost. */
#pragma once

#include "collector/output.h"
#include "collector/run.h"
#include "collector/title.h"
#include "format/older-blocks.h"

typedef struct
{
  uint32_t serial; /* 0 until it is first written */
  pid_t tid;
  uint64_t start_ns;
  uint64_t end_ns;
  char name[WICK_THREAD_NAME_BYTES];
  bool is_changed; /* the thread has changed since its last THREAD record */
  uint32_t announced_generation;
} WickStreamThread;

typedef struct
{
  WickRun *run;
  WickOutput *output;
  WickTitle title;
  uint64_t start_ns;
  WickStatusRecord status; /* what the next STATUS says; callers add to it */
  WickHeapRecord heap;     /* likewise the next HEAP; there is none if its interval is 0 */
  uint64_t cpu_weight;     /* the weight of all samples on the CPU, including lost ones */
  bool has_generation;     /* if false, the next record begins a generation */
  bool has_news;           /* records were added since the last STATUS */
  int write_error;         /* the first error, as -errno */
  uint64_t first_stream;   /* of the process, if it has called exec; set it before writing */

  /* Private. */
  WickExitStatus exit_status;
  pid_t pid, parent_pid;
  char *directory;
  uint32_t last_serial;
  uint64_t start_unix_ns;
  uint64_t generation_start_ns;
  uint64_t status_ns;
  /* A write failed, so later records of this generation could refer to ids that the file lacks. */
  bool has_failed;
  bool has_ended;
  WickOlderBlocks *older_blocks; /* with --memory, until the first generation after the delay */

  WickStacks stacks;
  WickStreamWriter writer;
} WickStream;

/* Takes over the title. `directory` may be NULL. */
WickStream *wick_stream_new (WickRun *run, WickOutput *output, pid_t pid, pid_t parent_pid,
                             WickTitle title, const char *directory);
void wick_stream_free (WickStream *stream);
/* Call this before anything is written. */
void wick_stream_set_start (WickStream *stream, uint64_t start_ns);
/* Takes ownership of `title`, and writes it if it has changed. */
void wick_stream_set_title (WickStream *stream, WickTitle title);
/* False while the output file has not been created and the stream has nothing to write to it. */
bool wick_stream_is_used (const WickStream *stream);

/* Call this before interning anything for a sample or an event. It may begin a new generation. */
void wick_stream_prepare (WickStream *stream);
/* Returns the thread's serial, after writing its THREAD record unless this generation has that. */
uint32_t wick_stream_announce_thread (WickStream *stream, WickStreamThread *thread);
/* Writes the THREAD record if the thread is in the stream and has changed. */
void wick_stream_update_thread (WickStream *stream, WickStreamThread *thread);
void wick_stream_add_sample (WickStream *stream, WickStreamThread *thread, uint32_t node,
                             uint32_t weight, uint64_t time_ns, bool off_cpu);
void wick_stream_add_event (WickStream *stream, WickStreamThread *thread, WickWireEvent *event);
void wick_stream_add_span_sums (WickStream *stream, WickStreamThread *thread,
                                WickSpanSumsRecord *sums, const WickSpanBin *bins, size_t n_bins);
/* Adds a value that belongs to no thread. This prepares the stream itself. */
void wick_stream_add_counter (WickStream *stream, const char *name, double value, uint64_t time_ns);
/* Writes CPU time that ended at `end_ns` and has no stack. This function and the next call
 * wick_stream_prepare themselves. */
void wick_stream_add_unseen (WickStream *stream, WickStreamThread *thread, uint64_t weight,
                             uint64_t end_ns);
/* Writes time without a stack, and also adds it to the CPU time in the STATUS record. A fraction of
 * a period carries over to the next call for any stream, so that many brief processes add up. */
void wick_stream_add_unsampled (WickStream *stream, WickStreamThread *thread,
                                WickNoStackReason reason, uint64_t cpu_ns, uint64_t end_ns);

/* Writes pending records and a STATUS record, if there is anything to report. */
void wick_stream_flush (WickStream *stream);
/* The status is written with the end of the stream, or at once if the stream has ended already. */
void wick_stream_set_exit_status (WickStream *stream, WickExitStatus status);
/* `end` is NULL if the process was killed or has crashed. */
void wick_stream_end (WickStream *stream, const WickEndRecord *end);
/* Makes the next record begin a new generation, which starts now. */
void wick_stream_end_generation (WickStream *stream);
/* Adds to an ended stream the names that a JIT compiler wrote out only as its process exited. */
void wick_stream_add_late_names (WickStream *stream);
/* Reopens an ended stream, in a new generation. */
void wick_stream_resume (WickStream *stream);
