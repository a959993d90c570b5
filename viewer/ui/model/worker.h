/* A worker runs one job at a time in a thread, so that the main loop stays responsive.
 *
 * A drag submits jobs faster than they finish. The worker keeps only the newest of the waiting
 * jobs, so the window shows results as fast as they can be computed and ends with the right one. */
#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

typedef struct _WickWorker WickWorker;

/* `run` is called in another thread. `done` and `free` are called in the main thread. */
typedef struct
{
  void (*run) (gpointer job);
  void (*done) (gpointer owner, gpointer job);
  GDestroyNotify free;
} WickWorkerFuncs;

WickWorker *wick_worker_new (const WickWorkerFuncs *funcs, gpointer owner);
/* A job that is running finishes, but `done` is not called for it. */
void wick_worker_free (WickWorker *worker);
/* Takes ownership of `job`. */
void wick_worker_submit (WickWorker *worker, gpointer job);

/* Returns whether any worker has a job. Tests wait on this. */
gboolean wick_workers_are_busy (void);

G_END_DECLS
