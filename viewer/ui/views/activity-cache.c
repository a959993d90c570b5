#include "ui/views/activity-cache.h"

#include "render/graphs.h"
#include "ui/model/worker.h"

#define BUCKET_PX 2

typedef struct
{
  WickAnalysis *analysis;
  GArray *threads;
  WickTimeSpan view;
  guint32 n_buckets, highlight;
  WickActivity *activity;
} Job;

struct _WickActivityCache
{
  WickCanvas *canvas;
  WickWorker *worker;
  Job requested, shown;
};

static void
job_clear (Job *job)
{
  g_clear_pointer (&job->activity, wick_activity_free);
  g_clear_pointer (&job->threads, g_array_unref);
  g_clear_object (&job->analysis);
}

static void
job_free (gpointer job)
{
  job_clear (job);
  g_free (job);
}

static void
job_run (gpointer data)
{
  Job *job = data;

  job->activity =
      wick_activity_new (job->analysis, (guint32 *) job->threads->data, job->threads->len,
                         job->view.from_ns, job->view.to_ns, job->n_buckets, job->highlight);
}

static void
job_done (gpointer owner, gpointer data)
{
  WickActivityCache *cache = owner;
  Job before = cache->shown, *job = data;

  cache->shown = *job;
  *job = before;
  wick_canvas_invalidate (cache->canvas);
}

static gboolean
same_samples (WickAnalysis *a, WickAnalysis *b)
{
  const WickFilter *left = wick_analysis_get_filter (a), *right = wick_analysis_get_filter (b);
  const WickProfile *profile = wick_analysis_get_profile (a);

  return profile == wick_analysis_get_profile (b) && wick_filter_same_shape (left, right)
         && (!wick_profile_measures_live_blocks (profile)
             || (left->from_ns == right->from_ns && left->to_ns == right->to_ns));
}

static gboolean
same_job (const Job *a, const Job *b)
{
  return a->analysis != NULL && same_samples (a->analysis, b->analysis)
         && a->view.from_ns == b->view.from_ns && a->view.to_ns == b->view.to_ns
         && a->n_buckets == b->n_buckets && a->highlight == b->highlight
         && a->threads->len == b->threads->len
         && memcmp (a->threads->data, b->threads->data, a->threads->len * sizeof (guint32)) == 0;
}

static Job
job_ref_members (Job job)
{
  g_object_ref (job.analysis);
  g_array_ref (job.threads);
  return job;
}

void
wick_activity_cache_request (WickActivityCache *cache, WickDocument *document,
                             const WickTimeAxis *axis, GArray *threads)
{
  Job job = { wick_document_get_analysis (document),
              threads,
              axis->view,
              MAX (1, axis->width_px / BUCKET_PX),
              wick_document_get_state (document)->function,
              NULL };

  if (threads->len == 0 || same_job (&cache->requested, &job))
    return;
  job_clear (&cache->requested);
  cache->requested = job_ref_members (job);
  job = job_ref_members (job);
  wick_worker_submit (cache->worker, g_memdup2 (&job, sizeof job));
}

void
wick_activity_cache_paint (WickActivityCache *cache, WickPainter *painter, const WickTimeAxis *axis,
                           double top_px, double height_px, guint32 thread)
{
  const Job *shown = &cache->shown;

  for (guint i = 0; shown->activity != NULL && i < shown->threads->len; i++)
    if (g_array_index (shown->threads, guint32, i) == thread)
      wick_paint_activity (painter, axis, top_px, height_px, shown->activity, i,
                           shown->highlight != WICK_NONE);
}

WickActivityCache *
wick_activity_cache_new (WickCanvas *canvas)
{
  static const WickWorkerFuncs funcs = { job_run, job_done, job_free };
  WickActivityCache *cache = g_new0 (WickActivityCache, 1);

  cache->canvas = canvas;
  cache->worker = wick_worker_new (&funcs, cache);
  return cache;
}

void
wick_activity_cache_free (WickActivityCache *cache)
{
  wick_worker_free (cache->worker);
  job_clear (&cache->requested);
  job_clear (&cache->shown);
  g_free (cache);
}
