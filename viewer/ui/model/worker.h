#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Runs one job at a time off the main loop. Of the jobs submitted meanwhile only the newest runs
 * next, so a drag shows results as fast as they come and ends on the right one. */
typedef struct _WickWorker WickWorker;

/* Only `run` is called on another thread. */
typedef struct
{
  void (*run) (gpointer job);
  void (*done) (gpointer owner, gpointer job);
  GDestroyNotify free;
} WickWorkerFuncs;

WickWorker *wick_worker_new (const WickWorkerFuncs *funcs, gpointer owner);
/* `done` is not called after this. */
void wick_worker_free (WickWorker *worker);
/* Takes `job`. */
void wick_worker_submit (WickWorker *worker, gpointer job);

/* Whether any worker has a job. */
gboolean wick_workers_are_busy (void);

G_END_DECLS
