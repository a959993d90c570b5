#include "ui/model/worker.h"

struct _WickWorker
{
  const WickWorkerFuncs *funcs;
  gpointer owner; /* It is NULL if the worker was freed while a job was running. */
  gpointer running, waiting;
};

static guint n_running;

static void start_waiting_job (WickWorker *worker);

static void
run_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  WickWorker *worker = data;

  worker->funcs->run (worker->running);
  g_task_return_boolean (task, TRUE);
}

static void
on_finished (GObject *source, GAsyncResult *result, gpointer data)
{
  WickWorker *worker = data;

  if (worker->owner != NULL)
    worker->funcs->done (worker->owner, worker->running);
  g_clear_pointer (&worker->running, worker->funcs->free);
  n_running--;
  if (worker->owner == NULL)
    g_free (worker);
  else if (worker->waiting != NULL)
    start_waiting_job (worker);
}

static void
start_waiting_job (WickWorker *worker)
{
  g_autoptr (GTask) task = g_task_new (NULL, NULL, on_finished, worker);

  worker->running = g_steal_pointer (&worker->waiting);
  n_running++;
  g_task_set_task_data (task, worker, NULL);
  g_task_run_in_thread (task, run_in_thread);
}

WickWorker *
wick_worker_new (const WickWorkerFuncs *funcs, gpointer owner)
{
  WickWorker *worker = g_new0 (WickWorker, 1);

  worker->funcs = funcs;
  worker->owner = owner;
  return worker;
}

void
wick_worker_free (WickWorker *worker)
{
  g_clear_pointer (&worker->waiting, worker->funcs->free);
  worker->owner = NULL;
  if (worker->running == NULL)
    g_free (worker);
}

void
wick_worker_submit (WickWorker *worker, gpointer job)
{
  g_clear_pointer (&worker->waiting, worker->funcs->free);
  worker->waiting = job;
  if (worker->running == NULL)
    start_waiting_job (worker);
}

gboolean
wick_workers_are_busy (void)
{
  return n_running > 0;
}
