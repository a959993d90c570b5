/* Analysing a large profile takes longer than a frame, so an edit never computes anything on the
 * main thread. It replaces the state, keeps the old state for undo, and gives a copy of the new one
 * to a worker. The views go on showing the old results until the worker's results replace them all
 * at once.
 *
 * A new profile takes the same way. The state's indexes are translated to it only when its results
 * arrive, so the state always belongs to the profile that is shown. */
#include "ui/model/document.h"

#include "core/profile/attachments.h"
#include "core/util/columns.h"
#include "ui/model/results.h"
#include "ui/model/worker.h"

#define MAX_UNDO_STEPS 100
#define TRANSFORM_BYTES_PER_STACK 56

typedef struct
{
  WickProfile *profile;
  WickFilter *filter;
  gboolean is_first_for_profile;
  WickMarkerLanes *lanes;
} LanesJob;

struct _WickDocument
{
  GObject parent_instance;

  WickState *state;
  GQueue undo, redo; /* These hold WickStates, the next one to restore first. */
  WickResults results;
  guint32 node;
  WickMarkerLanes *lanes;

  WickProfile *pending_profile; /* It is being analysed, and will replace the current profile. */
  gboolean pending_keeps_state;
  WickSavedView *pending_view, *saved_view; /* Of the pending and of the current profile. */
  WickWorker *analysis_worker, *lanes_worker;
};

G_DEFINE_FINAL_TYPE (WickDocument, wick_document, G_TYPE_OBJECT)

static guint changed_signal;

static void
emit_changed (WickDocument *self, WickChange changes)
{
  g_signal_emit (self, changed_signal, 0, changes);
}

static void
lanes_job_run (gpointer data)
{
  LanesJob *job = data;
  guint32 n_samples;

  /* This call builds an index that tooltips need. Building it on the first hover would stall the
   * main loop. */
  if (job->profile->n_threads > 0)
    wick_profile_get_thread_samples (job->profile, 0, &n_samples);
  job->lanes = wick_marker_lanes_new (job->profile, job->filter);
  /* This maps the memory for the first transform in advance. Page faults would otherwise double its
   * time. */
  if (job->is_first_for_profile)
    wick_columns_reserve ((gsize) job->profile->n_stacks * TRANSFORM_BYTES_PER_STACK);
}

/* The lanes are the same in every measure, but a marker's tooltip sums the weights of their
 * profile. */
static void
update_measure_of_lanes (WickDocument *self)
{
  if (self->lanes != NULL)
    g_set_object (&self->lanes->profile, self->results.profile);
}

static void
lanes_job_done (gpointer owner, gpointer data)
{
  WickDocument *self = owner;
  LanesJob *job = data;

  if (!wick_profile_has_same_rows (job->profile, self->results.profile))
    return;
  g_clear_pointer (&self->lanes, wick_marker_lanes_free);
  self->lanes = g_steal_pointer (&job->lanes);
  update_measure_of_lanes (self);
  emit_changed (self, WICK_CHANGE_MARKER_LANES);
}

static void
lanes_job_free (gpointer data)
{
  LanesJob *job = data;

  g_clear_pointer (&job->lanes, wick_marker_lanes_free);
  wick_filter_free (job->filter);
  g_object_unref (job->profile);
  g_free (job);
}

static void
request_lanes (WickDocument *self)
{
  LanesJob job = { g_object_ref (self->results.profile), wick_filter_copy (self->state->filter),
                   .is_first_for_profile = self->lanes == NULL };

  wick_worker_submit (self->lanes_worker, g_memdup2 (&job, sizeof job));
}

static WickState *
make_first_state (WickDocument *self)
{
  return self->pending_view != NULL
             ? wick_state_new_from_saved_view (self->pending_view, self->pending_profile)
             : wick_state_new ();
}

static void
request_results (WickDocument *self)
{
  WickResults *job = g_new0 (WickResults, 1);
  const WickResults *current = &self->results;

  job->profile =
      g_object_ref (self->pending_profile != NULL ? self->pending_profile : current->profile);
  job->keep_state = self->pending_profile == NULL || self->pending_keeps_state;
  job->state = job->keep_state ? wick_state_copy (self->state) : make_first_state (self);
  if (self->pending_profile == NULL)
    {
      job->analysis = g_object_ref (current->analysis);
      if (wick_states_give_same_tree (job->state, current->state))
        job->tree = g_object_ref (current->tree);
    }
  else if (job->keep_state)
    wick_state_translate (job->state, current->profile, job->profile);
  wick_worker_submit (self->analysis_worker, job);
}

static void
find_node (WickDocument *self)
{
  WickCallTree *tree = self->results.tree;
  gboolean exact = FALSE;

  if (self->state->path != NULL)
    self->node = wick_call_tree_find_path (tree, self->state->path, &exact);
  if (self->state->function == WICK_NONE)
    self->node = WICK_NONE;
  else if (!exact)
    self->node = wick_call_tree_find_heaviest (tree, self->state->function);
}

static void
translate_history (GQueue *history, const WickProfile *from, const WickProfile *to)
{
  for (GList *item = history->head; item != NULL; item = item->next)
    {
      WickState *state = item->data;

      g_clear_pointer (&state->path, g_array_unref);
      wick_state_translate (state, from, to);
    }
}

static void
adopt_profile (WickDocument *self, const WickResults *job)
{
  if (job->keep_state)
    {
      wick_state_translate (self->state, self->results.profile, job->profile);
      translate_history (&self->undo, self->results.profile, job->profile);
      translate_history (&self->redo, self->results.profile, job->profile);
    }
  else
    {
      g_autoptr (WickState) plain = wick_state_new ();

      wick_state_free (self->state);
      self->state = make_first_state (self);
      g_queue_clear_full (&self->undo, (GDestroyNotify) wick_state_free);
      g_queue_clear_full (&self->redo, (GDestroyNotify) wick_state_free);
      if (!wick_states_give_same_results (self->state, plain))
        g_queue_push_head (&self->undo, g_steal_pointer (&plain));
    }
  g_clear_pointer (&self->saved_view, wick_saved_view_free);
  self->saved_view = g_steal_pointer (&self->pending_view);
  g_clear_pointer (&self->lanes, wick_marker_lanes_free);
  g_clear_object (&self->pending_profile);
}

static gboolean
is_same_file (const WickProfile *profile, const WickProfile *other)
{
  return other != NULL && wick_profile_has_same_rows (profile, other);
}

static void
results_done (gpointer owner, gpointer data)
{
  WickDocument *self = owner;
  WickResults *job = data, before = self->results;
  gboolean is_new_file = !is_same_file (job->profile, before.profile);

  if (is_new_file && !is_same_file (job->profile, self->pending_profile))
    return;
  if (is_new_file)
    adopt_profile (self, job);
  self->results = *job;
  *job = before;
  find_node (self);
  update_measure_of_lanes (self);
  if (is_new_file)
    {
      request_lanes (self);
      if (!wick_states_give_same_results (self->state, self->results.state))
        request_results (self);
    }
  emit_changed (self,
                self->results.profile != before.profile ? WICK_CHANGE_ALL : WICK_CHANGE_ANALYSIS);
}

void
wick_document_set_profile (WickDocument *self, WickProfile *profile, gboolean keep_state)
{
  g_set_object (&self->pending_profile, profile);
  self->pending_keeps_state = keep_state && self->results.profile != NULL;
  g_clear_pointer (&self->pending_view, wick_saved_view_free);
  if (profile != NULL && !self->pending_keeps_state && wick_profile_get_view (profile) != NULL)
    self->pending_view = wick_saved_view_decode (wick_profile_get_view (profile), profile);
  if (self->pending_profile != NULL || self->results.profile != NULL)
    request_results (self);
}

WickSavedView *
wick_document_take_saved_view (WickDocument *self)
{
  return g_steal_pointer (&self->saved_view);
}

/* Takes ownership of `state`, and returns the previous state. */
static WickState *
replace_state (WickDocument *self, WickState *state)
{
  WickState *before = self->state;

  self->state = state;
  if (!wick_filter_same_threads (before->filter, state->filter))
    request_lanes (self);
  request_results (self);
  return before;
}

/* Takes ownership of `state`. */
static void
apply_edit (WickDocument *self, WickState *state, gboolean merge_undo)
{
  if (self->results.profile == NULL || wick_states_give_same_results (state, self->state))
    {
      wick_state_free (state);
      return;
    }

  WickState *before = replace_state (self, state);

  g_queue_clear_full (&self->redo, (GDestroyNotify) wick_state_free);
  if (merge_undo)
    wick_state_free (before);
  else
    g_queue_push_head (&self->undo, before);
  if (self->undo.length > MAX_UNDO_STEPS)
    wick_state_free (g_queue_pop_tail (&self->undo));
  emit_changed (self, WICK_CHANGE_STATE | WICK_CHANGE_VIEWPORT);
}

void
wick_document_set_filter (WickDocument *self, const WickFilter *filter, gboolean merge_undo)
{
  WickState *state = wick_state_copy (self->state);

  wick_filter_free (state->filter);
  state->filter = wick_filter_copy (filter);
  if (wick_filter_has_range (self->state->filter) && !wick_filter_has_range (filter))
    state->viewport = (WickTimeSpan){ 0 };
  apply_edit (self, state, merge_undo);
}

void
wick_document_set_measure (WickDocument *self, guint32 measure)
{
  g_return_if_fail (self->results.profile != NULL && measure < self->results.profile->n_measures);

  WickState *state = wick_state_copy (self->state);

  wick_state_set_measure (state, self->results.profile, measure);
  apply_edit (self, state, FALSE);
}

void
wick_document_set_inverted (WickDocument *self, gboolean inverted)
{
  WickState *state = wick_state_copy (self->state);

  state->inverted = inverted;
  g_clear_pointer (&state->path, g_array_unref);
  apply_edit (self, state, FALSE);
}

void
wick_document_set_search (WickDocument *self, const char *text)
{
  WickState *state = wick_state_copy (self->state);

  g_free (state->search);
  state->search = g_strdup (text);
  apply_edit (self, state, *text != '\0' && *self->state->search != '\0');
}

static void
restore_from_history (WickDocument *self, GQueue *from, GQueue *to)
{
  if (from->length == 0)
    return;
  g_queue_push_head (to, replace_state (self, g_queue_pop_head (from)));
  find_node (self);
  emit_changed (self, WICK_CHANGE_STATE | WICK_CHANGE_SELECTION | WICK_CHANGE_MARKER
                          | WICK_CHANGE_VIEWPORT);
}

void
wick_document_undo (WickDocument *self)
{
  restore_from_history (self, &self->undo, &self->redo);
}

void
wick_document_redo (WickDocument *self)
{
  restore_from_history (self, &self->redo, &self->undo);
}

gboolean
wick_document_can_undo (WickDocument *self)
{
  return self->undo.length > 0;
}

gboolean
wick_document_can_redo (WickDocument *self)
{
  return self->redo.length > 0;
}

void
wick_document_select_function (WickDocument *self, guint32 function, GArray *path)
{
  g_clear_pointer (&self->state->path, g_array_unref);
  self->state->function = function;
  self->state->path = path != NULL ? g_array_copy (path) : NULL;
  find_node (self);
  emit_changed (self, WICK_CHANGE_SELECTION);
}

void
wick_document_select_node (WickDocument *self, guint32 node)
{
  WickCallTree *tree = self->results.tree;
  g_autoptr (GArray) path = node != WICK_NONE ? wick_call_tree_get_path (tree, node) : NULL;

  wick_document_select_function (
      self, node != WICK_NONE ? wick_call_tree_get_function (tree, node) : WICK_NONE, path);
}

void
wick_document_select_marker (WickDocument *self, guint32 marker)
{
  self->state->marker = marker;
  emit_changed (self, WICK_CHANGE_MARKER);
}

WickTimeSpan
wick_document_get_viewport (WickDocument *self)
{
  return self->state->viewport.to_ns > 0 ? self->state->viewport
                                         : (WickTimeSpan){ 0, self->results.profile->duration_ns };
}

void
wick_document_set_viewport (WickDocument *self, WickTimeSpan span)
{
  gint64 duration_ns = self->results.profile->duration_ns;
  gint64 length_ns = MAX (span.to_ns - span.from_ns, WICK_MIN_VIEWPORT_NS);

  if (length_ns >= duration_ns)
    self->state->viewport = (WickTimeSpan){ 0 };
  else
    {
      span.from_ns = CLAMP (span.from_ns, 0, duration_ns - length_ns);
      self->state->viewport = (WickTimeSpan){ span.from_ns, span.from_ns + length_ns };
    }
  emit_changed (self, WICK_CHANGE_VIEWPORT);
}

WickProfile *
wick_document_get_profile (WickDocument *self)
{
  return self->results.profile;
}

const WickTrust *
wick_document_get_trust (WickDocument *self)
{
  return self->results.trust;
}

WickAnalysis *
wick_document_get_analysis (WickDocument *self)
{
  return self->results.analysis;
}

WickCallTree *
wick_document_get_tree (WickDocument *self)
{
  return self->results.tree;
}

const WickSearch *
wick_document_get_search (WickDocument *self)
{
  return self->results.search;
}

const guint8 *
wick_document_get_matches (WickDocument *self)
{
  return self->results.search != NULL ? self->results.search->matches : NULL;
}

const WickMarkerLanes *
wick_document_get_lanes (WickDocument *self)
{
  return self->lanes;
}

guint32
wick_document_get_part_hiding_all_samples (WickDocument *self)
{
  return self->results.part_hiding_all_samples;
}

const WickState *
wick_document_get_state (WickDocument *self)
{
  return self->state;
}

guint32
wick_document_get_node (WickDocument *self)
{
  return self->node;
}

static void
wick_document_finalize (GObject *object)
{
  WickDocument *self = WICK_DOCUMENT (object);

  wick_worker_free (self->analysis_worker);
  wick_worker_free (self->lanes_worker);
  g_queue_clear_full (&self->undo, (GDestroyNotify) wick_state_free);
  g_queue_clear_full (&self->redo, (GDestroyNotify) wick_state_free);
  g_clear_pointer (&self->lanes, wick_marker_lanes_free);
  g_clear_object (&self->pending_profile);
  g_clear_pointer (&self->pending_view, wick_saved_view_free);
  g_clear_pointer (&self->saved_view, wick_saved_view_free);
  wick_results_clear (&self->results);
  wick_state_free (self->state);
  G_OBJECT_CLASS (wick_document_parent_class)->finalize (object);
}

static void
wick_document_class_init (WickDocumentClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_document_finalize;
  changed_signal = g_signal_new ("changed", WICK_TYPE_DOCUMENT, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void
wick_document_init (WickDocument *self)
{
  static const WickWorkerFuncs analysis_funcs = { wick_results_compute, results_done,
                                                  wick_results_free };
  static const WickWorkerFuncs lanes_funcs = { lanes_job_run, lanes_job_done, lanes_job_free };

  self->state = wick_state_new ();
  self->node = WICK_NONE;
  self->analysis_worker = wick_worker_new (&analysis_funcs, self);
  self->lanes_worker = wick_worker_new (&lanes_funcs, self);
}

WickDocument *
wick_document_new (void)
{
  return g_object_new (WICK_TYPE_DOCUMENT, NULL);
}
