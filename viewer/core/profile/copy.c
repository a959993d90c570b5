#include "core/profile/copy.h"

#include "core/profile/attachments.h"
#include "core/profile/common-measures.h"
#include "core/util/columns.h"
#include "core/util/error.h"

#include <glib/gi18n.h>

typedef struct
{
  const WickProfile *profile;
  guint32 module;        /* in that */
  guint32 index;         /* in the builder */
  GHashTable *functions; /* a set by name and file, made on first use */
} KnownModule;

typedef struct
{
  WickProfileBuilder *builder;
  const WickProfile *from;
  const WickSubset *subset; /* or NULL for all */
  /* The builder's index for each row of `from`. Frames and stacks are copied on first use. */
  guint32 *processes, *threads, *modules, *frames, *stacks;
  /* For each module, the earlier one that it was rebuilt from, or NULL. */
  KnownModule **other_builds;
  GArray *path;
  guint32 *waits; /* also copied on first use */
} Copy;

static gboolean
is_same_build (const WickModule *a, const WickModule *b)
{
  return a->by_file_offset == b->by_file_offset && g_strcmp0 (a->build_id, b->build_id) == 0
         && (a->build_id != NULL || (a->file_size == b->file_size && a->mtime_ns == b->mtime_ns));
}

/* A path that an earlier profile had is the same module even after a rebuild, so that its
 * functions add up. Its addresses and lines then mean nothing. */
static void
copy_modules (Copy *copy, GHashTable *earlier)
{
  const WickProfile *from = copy->from;

  for (guint32 i = 0; i < from->n_modules; i++)
    {
      KnownModule *known = g_hash_table_lookup (earlier, from->modules[i].path);

      if (known != NULL
          && !is_same_build (&known->profile->modules[known->module], &from->modules[i]))
        copy->other_builds[i] = known;
      copy->modules[i] = known != NULL
                             ? known->index
                             : wick_profile_builder_add_module (copy->builder, &from->modules[i]);
    }
  for (guint32 i = 0; i < from->n_modules; i++)
    if (!g_hash_table_contains (earlier, from->modules[i].path))
      {
        KnownModule known = { from, i, copy->modules[i], NULL };

        g_hash_table_insert (earlier, (gpointer) from->modules[i].path,
                             g_memdup2 (&known, sizeof known));
      }
}

static guint
hash_function (gconstpointer function)
{
  return g_str_hash (((const WickFunction *) function)->name);
}

static gboolean
is_same_function (gconstpointer a, gconstpointer b)
{
  const WickFunction *x = a, *y = b;

  return g_str_equal (x->name, y->name) && g_strcmp0 (x->file, y->file) == 0;
}

/* The line on which the earlier build has the function, so that the two are one. */
static guint32
find_earlier_line (KnownModule *known, const WickFunction *function)
{
  const WickFunction *earlier;

  if (known->functions == NULL)
    {
      known->functions = g_hash_table_new (hash_function, is_same_function);
      for (guint32 i = 0; i < known->profile->n_functions; i++)
        if (known->profile->functions[i].module == known->module)
          g_hash_table_add (known->functions, (gpointer) &known->profile->functions[i]);
    }
  earlier = g_hash_table_lookup (known->functions, function);
  return earlier != NULL ? earlier->line : 0;
}

static guint32
copy_frame (Copy *copy, guint32 index)
{
  if (copy->frames[index] == WICK_NONE)
    {
      WickFrame frame = copy->from->frames[index];
      WickFunction function = copy->from->functions[frame.function];
      KnownModule *known =
          function.module != WICK_NONE ? copy->other_builds[function.module] : NULL;

      /* A function that is named after its address is another one in another build. */
      if (known != NULL && function.kind == WICK_FUNCTION_UNNAMED)
        function.module =
            wick_profile_builder_add_module (copy->builder, &copy->from->modules[function.module]);
      else if (known != NULL)
        {
          frame.address = frame.line = 0;
          function.line = find_earlier_line (known, &function);
          function.module = known->index;
        }
      else if (function.module != WICK_NONE)
        function.module = copy->modules[function.module];
      frame.function = wick_profile_builder_add_function (copy->builder, &function);
      copy->frames[index] = wick_profile_builder_add_frame (copy->builder, &frame);
    }
  return copy->frames[index];
}

static guint32
copy_stack (Copy *copy, guint32 stack)
{
  const guint32 *parent = copy->subset != NULL ? copy->subset->parent : copy->from->stack_parent;
  guint32 copied;

  if (stack != WICK_NONE && copy->subset != NULL && copy->subset->leaf != NULL)
    stack = copy->subset->leaf[stack];
  for (; stack != WICK_NONE && copy->stacks[stack] == WICK_NONE; stack = parent[stack])
    g_array_append_val (copy->path, stack);

  copied = stack != WICK_NONE ? copy->stacks[stack] : WICK_NONE;
  for (; copy->path->len > 0; g_array_set_size (copy->path, copy->path->len - 1))
    {
      stack = g_array_index (copy->path, guint32, copy->path->len - 1);
      copied = copy->stacks[stack] = wick_profile_builder_add_stack (
          copy->builder, copied, copy_frame (copy, copy->from->stack_frame[stack]));
    }
  return copied;
}

static void
copy_threads (Copy *copy)
{
  for (guint32 i = 0; i < copy->from->n_threads; i++)
    if (copy->subset == NULL || copy->subset->threads[i])
      {
        WickThread thread = copy->from->threads[i];
        guint32 *process = &copy->processes[thread.process];

        if (*process == WICK_NONE)
          *process = wick_profile_builder_add_process (copy->builder,
                                                       &copy->from->processes[thread.process]);
        thread.process = *process;
        copy->threads[i] = wick_profile_builder_add_thread (copy->builder, &thread);
      }
}

static gboolean
touches_range (const Copy *copy, gint64 start_ns, gint64 end_ns)
{
  return copy->subset == NULL
         || (start_ns < copy->subset->to_ns && end_ns >= copy->subset->from_ns);
}

/* `names` holds the copy's index for each name that has been copied. */
static guint32
copy_marker_name (Copy *copy, guint32 *names, guint32 name)
{
  if (names[name] == WICK_NONE)
    names[name] =
        wick_profile_builder_add_marker_name (copy->builder, copy->from->marker_names[name]);
  return names[name];
}

static void
copy_events (Copy *copy)
{
  const WickProfile *from = copy->from;
  g_autofree guint32 *names = wick_column_new_unset (from->n_marker_names);

  for (guint32 i = 0; i < from->n_markers; i++)
    {
      WickMarker marker = from->markers[i];

      marker.thread = copy->threads[marker.thread];
      if (marker.thread == WICK_NONE || !touches_range (copy, marker.start_ns, marker.end_ns))
        continue;
      marker.name = copy_marker_name (copy, names, marker.name);
      marker.stack = copy_stack (copy, marker.stack);
      wick_profile_builder_add_marker (copy->builder, &marker);
    }

  for (guint32 i = 0; i < from->n_summed_spans; i++)
    {
      WickSummedSpans spans = from->summed_spans[i];

      spans.thread = copy->threads[spans.thread];
      if (spans.thread == WICK_NONE || !touches_range (copy, spans.start_ns, spans.end_ns))
        continue;
      spans.name = copy_marker_name (copy, names, spans.name);
      wick_profile_builder_add_summed_spans (copy->builder, &spans);
    }

  for (guint32 i = 0; i < from->n_counters; i++)
    {
      const WickCounter *counter = &from->counters[i];
      guint32 process = copy->processes[counter->process], index;

      if (process == WICK_NONE)
        continue;
      index = wick_profile_builder_add_counter (copy->builder, process, counter->name);
      for (guint32 p = 0; p < counter->n_points; p++)
        if (touches_range (copy, counter->points[p].time_ns, counter->points[p].time_ns))
          wick_profile_builder_add_counter_point (copy->builder, index, counter->points[p].time_ns,
                                                  counter->points[p].value);
    }
}

static guint32
copy_wait (Copy *copy, guint32 index)
{
  if (copy->waits[index] == WICK_NONE)
    {
      WickWait wait = copy->from->waits[index];

      if (wait.thread != WICK_NONE)
        wait.thread = copy->threads[wait.thread];
      copy->waits[index] = wick_profile_builder_add_wait (copy->builder, &wait);
    }
  return copy->waits[index];
}

static void
copy_sample (Copy *copy, guint32 index, gint64 time_ns, const WickAmount *amounts)
{
  const WickProfile *from = copy->from;
  const WickSampleKind *kind = &from->sample_kinds[from->sample_kind[index]];
  WickSample sample = { .time_ns = time_ns,
                        .stack = copy_stack (copy, from->sample_stack[index]),
                        .thread = copy->threads[kind->thread],
                        .off_cpu = wick_profile_sample_is_off_cpu (from, index),
                        .state = kind->state,
                        .wait = copy_wait (copy, kind->wait),
                        .is_span = wick_profile_sample_is_span (from, index) };

  if (kind->is_allocation)
    sample.allocation = from->sample_allocation[index];
  wick_profile_builder_add_measured_sample (copy->builder, &sample, amounts);
}

static void
copy_all_samples (Copy *copy, const guint32 *measures)
{
  const WickProfile *from = copy->from;
  WickAmount amounts[WICK_MAX_MEASURES];

  for (guint32 i = 0; i < from->n_samples; i++)
    {
      const WickAmount *own = wick_profile_get_sample_amounts (from, i);

      for (guint32 m = 0; m < copy->builder->n_amounts; m++)
        amounts[m] = own[measures[m]];
      copy_sample (copy, i, from->sample_time_ns[i], amounts);
    }
}

static void
copy_subset_samples (Copy *copy)
{
  guint32 n_measures = copy->from->n_measures;
  g_autoptr (GPtrArray) parts = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  WickAmount amounts[WICK_MAX_MEASURES];

  for (guint32 m = 0; m < n_measures; m++)
    g_ptr_array_add (parts, g_array_new (FALSE, FALSE, sizeof (WickSample)));
  for (guint32 i = 0; i < copy->from->n_samples; i++)
    {
      const GArray *longest = parts->pdata[0];

      for (guint32 m = 0; m < n_measures; m++)
        {
          GArray *own = parts->pdata[m];

          copy->subset->list_parts (copy->subset->data, m, i, own);
          longest = own->len > longest->len ? own : longest;
        }
      for (guint part = 0; part < longest->len; part++)
        {
          for (guint32 m = 0; m < n_measures; m++)
            {
              const GArray *own = parts->pdata[m];

              amounts[m] = part < own->len ? g_array_index (own, WickSample, part).amount
                                           : (WickAmount){ 0 };
            }
          copy_sample (copy, i, g_array_index (longest, WickSample, part).time_ns, amounts);
        }
    }
}

/* Takes either a subset, or `measures` with the index in `from` of each of the builder's measures.
 */
static void
copy_rows (WickProfileBuilder *builder, const WickProfile *from, const WickSubset *subset,
           const guint32 *measures, GHashTable *earlier_modules)
{
  g_autofree guint32 *processes = wick_column_new_unset (from->n_processes);
  g_autofree guint32 *threads = wick_column_new_unset (from->n_threads);
  g_autofree guint32 *modules = wick_column_new_unset (from->n_modules);
  g_autofree guint32 *frames = wick_column_new_unset (from->n_frames);
  g_autofree guint32 *stacks = wick_column_new_unset (from->n_stacks);
  g_autofree guint32 *waits = wick_column_new_unset (from->n_waits);
  g_autofree KnownModule **other_builds = wick_column_new0 (KnownModule *, from->n_modules);
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint32));
  Copy copy = { builder, from,   subset,       processes, threads, modules,
                frames,  stacks, other_builds, path,      waits };

  wick_profile_builder_set_clock (builder, from->clock, from->has_period ? from->period_ns : 0);
  copy_modules (&copy, earlier_modules);
  copy_threads (&copy);
  copy_events (&copy);

  if (measures != NULL)
    copy_all_samples (&copy, measures);
  else if (subset != NULL)
    copy_subset_samples (&copy);
  for (guint32 i = 0; i < from->n_notices; i++)
    {
      const WickNotice *notice = &from->notices[i];

      wick_profile_builder_add_notice (
          builder, notice->kind, notice->module != WICK_NONE ? modules[notice->module] : WICK_NONE,
          "%s", notice->message);
    }
}

static void
free_known_module (gpointer data)
{
  KnownModule *known = data;

  g_clear_pointer (&known->functions, g_hash_table_unref);
  g_free (known);
}

static GHashTable *
new_module_table (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_known_module);
}

static void
copy_time_range (WickProfileBuilder *builder, const WickProfile *from)
{
  wick_profile_builder_add_time_range (builder, 0, from->duration_ns - 1, from->start_unix_ns);
}

static void
add_measures (WickProfileBuilder *builder, const WickMeasure *measures, guint32 n_measures,
              guint32 default_measure)
{
  for (guint32 i = 0; i < n_measures; i++)
    wick_profile_builder_add_measure (builder, &measures[i]);
  wick_profile_builder_set_default_measure (builder, default_measure);
}

static void
copy_sources (WickProfileBuilder *builder, const WickProfile *from)
{
  g_autoptr (GPtrArray) sources = wick_profile_list_sources (from);

  for (guint i = 0; i < sources->len; i++)
    wick_profile_builder_add_source (builder, sources->pdata[i]);
}

WickProfile *
wick_profile_merge (WickProfile *const *profiles, guint n_profiles, GError **error)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (GHashTable) modules = new_module_table ();
  g_auto (WickCommonMeasures) common = { 0 };
  guint n_timed = 0, n_counted = 0, n_accounted = 0, n_renamed = 0;
  const WickMeasure *sum;

  wick_common_measures_init (&common, profiles, n_profiles);
  if (common.measures->len == 0)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED,
                           _ ("The files have no measure in common, so they cannot be merged. "
                              "“wick info” lists the measures of a file."));
      return NULL;
    }
  add_measures (builder, &g_array_index (common.measures, WickMeasure, 0), common.measures->len,
                common.default_measure);
  sum = &g_array_index (common.measures, WickMeasure, common.default_measure);

  for (gsize i = 0; i < n_profiles; i++)
    {
      const WickMeasure *added =
          &profiles[i]->measures[common.sources[i * common.measures->len + common.default_measure]];

      n_timed += profiles[i]->has_times;
      n_counted += wick_measure_is_sample_count (added);
      n_renamed += wick_measure_is_time (added) && !wick_measure_equal (added, sum);
      n_accounted += profiles[i]->status.cpu_ns > 0 || profiles[i]->n_samples == 0;
    }
  for (gsize i = 0; i < n_profiles; i++)
    {
      WickRecordingStatus status = profiles[i]->status;

      if (n_accounted < n_profiles)
        status.cpu_ns = 0;
      if (n_timed == n_profiles)
        copy_time_range (builder, profiles[i]);
      wick_profile_builder_add_status (builder, &status);
      copy_sources (builder, profiles[i]);
      copy_rows (builder, profiles[i], NULL, common.sources + i * common.measures->len, modules);
    }

  if (n_timed > 0 && n_timed < n_profiles)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("Some of the files have no times, so the merged profile has no timeline or markers."));
  if (n_counted > 0 && n_counted < n_profiles)
    wick_profile_builder_add_notice (
        builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("Some of the files name no sampling rate, so each of their samples counts as 1 ms."));
  if (n_renamed > 0)
    wick_profile_builder_add_notice (builder, WICK_NOTICE_OTHER, WICK_NONE,
                                     _ ("Some of the files measure wall-clock time and others CPU "
                                        "time, and both are added up."));
  return wick_profile_builder_finish (builder, error);
}

WickProfile *
wick_profile_copy_subset (WickProfile *profile, const WickSubset *subset)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (GHashTable) modules = new_module_table ();
  g_autoptr (GError) error = NULL;
  g_autoptr (WickProfile) copy = NULL;

  add_measures (builder, profile->measures, profile->n_measures, profile->default_measure);
  if (profile->has_times)
    copy_time_range (builder, profile);
  copy_rows (builder, profile, subset, NULL, modules);
  copy = wick_profile_builder_finish (builder, &error);
  /* A part of a profile is within the limits, so only memory can have run out. */
  if (copy == NULL)
    g_error ("%s", error->message);
  return wick_profile_with_measure (copy, wick_profile_get_measure_index (profile));
}
