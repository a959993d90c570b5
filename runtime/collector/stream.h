/* The stream of records for one program of one process, from its first generation to its end. */
#pragma once

#include "collector/output.h"
#include "collector/run.h"
#include "collector/title.h"

typedef struct
{
  uint32_t serial; /* 0 until it is first written */
  pid_t tid;
  uint64_t start_ns;
  uint64_t end_ns;
  char name[WICK_THREAD_NAME_BYTES];
  bool is_changed; /* since its last THREAD record */
  uint32_t announced_generation;
} WickStreamThread;

typedef struct
{
  WickRun *run;
  WickOutput *output;
  WickTitle title;
  uint64_t start_ns;
  WickStatusRecord status; /* what the next STATUS says; callers add to it */
  uint64_t cpu_weight;     /* of all its samples on the CPU, also the lost ones */
  bool has_generation;     /* or else the next record begins one */
  bool has_news;           /* since the last STATUS */
  int write_error;         /* the first, as -errno */

  /* Private. */
  pid_t pid, parent_pid;
  char *directory;
  uint32_t last_serial;
  uint64_t start_unix_ns;
  uint64_t generation_start_ns;
  uint64_t status_ns;
  bool has_failed; /* definitions are lost, so the generation is of no more use */
  bool has_ended;

  WickStacks stacks;
  WickStreamWriter writer;
} WickStream;

/* Takes over the title. `directory` may be NULL. */
WickStream *wick_stream_new (WickRun *run, WickOutput *output, pid_t pid, pid_t parent_pid,
                             WickTitle title, const char *directory);
void wick_stream_free (WickStream *stream);
/* Before anything is written. */
void wick_stream_set_start (WickStream *stream, uint64_t start_ns);
/* Takes it over, and writes it if it is new. */
void wick_stream_set_title (WickStream *stream, WickTitle title);
/* False for as long as a file that is only created when needed has had no need. */
bool wick_stream_is_used (const WickStream *stream);

/* Comes before interning anything for a sample or event. It may start a new generation. */
void wick_stream_prepare (WickStream *stream);
/* Writes the THREAD record if the thread is in the stream and has changed. */
void wick_stream_update_thread (WickStream *stream, WickStreamThread *thread);
void wick_stream_add_sample (WickStream *stream, WickStreamThread *thread, uint32_t node,
                             uint32_t weight, uint64_t time_ns, bool off_cpu);
void wick_stream_add_event (WickStream *stream, WickStreamThread *thread, WickWireEvent *event);
/* CPU time that ended at `end_ns` and has no stack. These two prepare the stream themselves. */
void wick_stream_add_unseen (WickStream *stream, WickStreamThread *thread, uint64_t weight,
                             uint64_t end_ns);
/* Also counts as time that the kernel has accounted. Parts of a period go to the next such call, in
 * whichever stream, so that many brief processes add up. */
void wick_stream_add_unsampled (WickStream *stream, WickStreamThread *thread,
                                WickNoStackReason reason, uint64_t cpu_ns, uint64_t end_ns);

/* Writes what there is, if anything. */
void wick_stream_flush (WickStream *stream);
/* `end` is NULL if the process was killed or has crashed. */
void wick_stream_end (WickStream *stream, const WickEndRecord *end);
/* Goes on after an end, in a new generation. */
void wick_stream_resume (WickStream *stream);
