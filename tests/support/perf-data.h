/* Writes perf.data files. It shares no code with the reader. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#define PERF_USUAL_FIELDS                                                                          \
  (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD       \
   | PERF_SAMPLE_CALLCHAIN)
#define PERF_KERNEL_PID G_MAXUINT32

typedef struct
{
  /* Set these before the first record. The attributes are those of every event. */
  struct perf_event_attr attributes;
  const char *const *events; /* their names; event N has the id N + 1 */
  gboolean is_pipe;
  gsize piece_bytes;        /* if not 0, the records are compressed into pieces of this size */
  gboolean has_piece_sizes; /* as from perf 6.16 */
  const char *host_name;    /* at first this machine's */

  /* These apply to the records that follow. */
  guint64 time_ns;
  guint32 pid, tid;
  guint event;
  GString *records; /* where they go; at first `all_records` */

  GString *all_records;
  GString *build_ids;
} PerfFile;

typedef struct
{
  guint16 mode;
  guint64 period;
  const guint64 *chain; /* with its context markers; the second entry is the sample's pc */
  gsize n_chain;
  const guint64 *totals; /* one for each event */
  const guint64 *calls;  /* of a branch stack */
  gsize n_calls;
  const guint64 *registers; /* one for each bit of the mask */
  const guint64 *stack;
  gsize n_stack_words;
} PerfSample;

/* It has the event cpu-clock, and the usual fields. */
PerfFile *perf_file_new (void);
/* Frees `file`. */
GBytes *perf_file_finish (PerfFile *file);

/* `text` may be NULL. */
void perf_file_add_record (PerfFile *file, guint32 type, guint16 misc, const guint64 *words,
                           gsize n_words, const char *text);
void perf_file_add_name (PerfFile *file, const char *name, gboolean is_exec);
/* The current thread starts another. */
void perf_file_add_fork (PerfFile *file, guint32 pid, guint32 tid);
/* It has the inode of the file that is at `path` now, if there is one. */
void perf_file_add_mapping (PerfFile *file, guint64 start, guint64 size, guint64 offset,
                            const char *path);
void perf_file_add_sample (PerfFile *file, const PerfSample *sample);
/* A sample of 1 ms in user code, with no callers. */
void perf_file_add_user_sample (PerfFile *file, guint64 pc);
void perf_file_end_round (PerfFile *file);
void perf_file_add_build_id (PerfFile *file, const char *path, const char *hex);

/* Small files with most kinds of record. */
GBytes *seed_perf_data (void);
GBytes *seed_perf_pipe (void);
