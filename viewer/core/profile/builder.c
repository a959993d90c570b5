#include "core/profile/builder.h"

#include "core/profile/builder-limits.h"
#include "core/profile/category.h"

#include <glib/gi18n.h>
#include <math.h>

#define KEY(...) ((const guint64[]){ __VA_ARGS__ })

WickProfileBuilder *
wick_profile_builder_new (void)
{
  WickProfileBuilder *builder = g_new0 (WickProfileBuilder, 1);

  builder->profile = g_object_new (WICK_TYPE_PROFILE, NULL);
  builder->rows = builder->profile->storage = wick_profile_storage_new ();
  builder->strings = g_hash_table_new (g_str_hash, g_str_equal);
  builder->modules = WICK_INTERNER_INIT (5);
  builder->functions = WICK_INTERNER_INIT (4);
  builder->frames = WICK_INTERNER_INIT (4);
  builder->bare_frames = g_array_new (FALSE, TRUE, sizeof (guint32));
  builder->keyed_frames = g_array_new (FALSE, TRUE, sizeof (guint32));
  builder->sample_kinds = WICK_INTERNER_INIT (3);
  builder->n_amounts = 1;
  builder->marker_names = WICK_INTERNER_INIT (1);
  builder->counters = WICK_INTERNER_INIT (2);
  builder->waits = WICK_INTERNER_INIT (3);
  builder->branches = WICK_INTERNER_INIT (1);
  builder->branch_stacks = g_array_new (FALSE, FALSE, sizeof (guint32));
  builder->counter_points = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  builder->default_thread = builder->no_stack = WICK_NONE;
  builder->start_ns = G_MAXINT64;
  builder->end_ns = G_MININT64;

  wick_profile_builder_add_wait (builder, &(WickWait){ .thread = WICK_NONE });
  builder->profile->not_mine_stack = wick_profile_builder_add_stack (
      builder, WICK_NONE,
      wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_NOT_MINE, NULL));
  return builder;
}

void
wick_profile_builder_free (WickProfileBuilder *builder)
{
  WickInterner *interners[] = { &builder->modules,      &builder->functions, &builder->frames,
                                &builder->sample_kinds, &builder->counters,  &builder->branches,
                                &builder->marker_names, &builder->waits };

  for (guint i = 0; i < G_N_ELEMENTS (interners); i++)
    wick_interner_clear (interners[i]);
  if (builder->make_stacks != NULL)
    builder->free_make_stacks_data (builder->make_stacks_data);
  g_free (builder->stack_map);
  g_hash_table_unref (builder->strings);
  g_array_unref (builder->bare_frames);
  g_array_unref (builder->keyed_frames);
  g_array_unref (builder->branch_stacks);
  g_ptr_array_unref (builder->counter_points);
  g_clear_object (&builder->profile);
  g_clear_error (&builder->error);
  g_free (builder);
}

gboolean
wick_profile_builder_check (WickProfileBuilder *builder, GError **error)
{
  if (builder->error != NULL)
    g_propagate_error (error, g_error_copy (builder->error));
  return builder->error == NULL;
}

static gboolean
has_room_for_thread (WickProfileBuilder *builder, const GArray *table)
{
  return wick_builder_has_room (
      builder, table->len, WICK_MAX_THREADS,
      N_ ("The profile is past the limit of %s threads, modules or counters."));
}

static gboolean
has_room_for_frame (WickProfileBuilder *builder, const GArray *table)
{
  return wick_builder_has_room (builder, table->len, WICK_MAX_FRAMES,
                                N_ ("The profile is past the limit of %s distinct frames."));
}

static gboolean
has_room_for_event (WickProfileBuilder *builder, guint32 n_events)
{
  return wick_builder_has_room (
      builder, n_events, WICK_MAX_EVENTS,
      N_ ("The profile is past the limit of %s markers or counter values."));
}

static const char *
intern_bytes (WickProfileBuilder *builder, const char *text)
{
  char *known = g_hash_table_lookup (builder->strings, text);

  if (known == NULL)
    {
      known = g_string_chunk_insert (builder->rows->strings, text);
      g_hash_table_add (builder->strings, known);
    }
  return known;
}

static const char *
intern (WickProfileBuilder *builder, const char *text)
{
  g_autofree char *valid = NULL;

  if (text == NULL)
    return NULL;
  if (!g_utf8_validate (text, -1, NULL))
    valid = g_utf8_make_valid (text, -1);
  return intern_bytes (builder, valid != NULL ? valid : text);
}

/* Gives `row` the number of `key`, and stores it if that is new. */
static guint32
intern_row (WickInterner *interner, const guint64 *key, GArray *table, gconstpointer row)
{
  guint32 index = wick_interner_add (interner, key);

  if (index == table->len)
    g_array_append_vals (table, row, 1);
  return index;
}

void
wick_profile_builder_set_clock (WickProfileBuilder *builder, WickClock clock, guint64 period_ns)
{
  WickProfile *profile = builder->profile;

  if (clock == WICK_CLOCK_WALL)
    profile->clock = clock;
  if (period_ns == 0)
    return;
  profile->has_mixed_rates |= profile->has_period && period_ns != profile->period_ns;
  if (!profile->has_period || period_ns < profile->period_ns)
    profile->period_ns = MIN (period_ns, (guint64) WICK_MAX_NS);
  profile->has_period = TRUE;
}

guint32
wick_profile_builder_add_measure (WickProfileBuilder *builder, const WickMeasure *measure)
{
  GArray *table = builder->rows->measures;
  WickMeasure row = *measure;

  g_return_val_if_fail (builder->profile->n_samples == 0 && table->len < WICK_MAX_MEASURES, 0);

  row.name = intern (builder, measure->name);
  g_array_append_val (table, row);
  builder->n_amounts = table->len;
  builder->sample_kinds = WICK_INTERNER_INIT (1 + 2 * table->len);
  return table->len - 1;
}

void
wick_profile_builder_set_default_measure (WickProfileBuilder *builder, guint32 measure)
{
  g_return_if_fail (measure < builder->n_amounts);

  builder->profile->default_measure = measure;
}

void
wick_profile_builder_set_noise_step (WickProfileBuilder *builder, guint32 measure, double step)
{
  g_array_index (builder->rows->measures, WickMeasure, measure).noise_step = step;
}

void
wick_profile_builder_drop_measure (WickProfileBuilder *builder, guint32 measure)
{
  builder->is_dropped[measure] = TRUE;
}

void
wick_profile_builder_add_time_range (WickProfileBuilder *builder, gint64 start_ns, gint64 end_ns,
                                     guint64 start_unix_ns)
{
  builder->profile->has_times = TRUE;
  if (end_ns != 0)
    wick_builder_cover_time (builder, end_ns);
  if (start_ns != G_MAXINT64 && wick_builder_cover_time (builder, start_ns)
      && builder->unix_offset_ns == 0 && start_unix_ns != 0)
    builder->unix_offset_ns = (gint64) (start_unix_ns - (guint64) start_ns);
}

void
wick_profile_builder_add_status (WickProfileBuilder *builder, const WickRecordingStatus *status)
{
  WickRecordingStatus *sum = &builder->profile->status;

  sum->cpu_ns += status->cpu_ns;
  sum->lost_samples += status->lost_samples;
  sum->lost_ns += status->lost_ns;
  sum->lost_events += status->lost_events;
  sum->n_timer_stacks += status->n_timer_stacks;
  sum->heap_interval = MAX (sum->heap_interval, status->heap_interval);
  sum->peak_bias += status->peak_bias;
  sum->lost_heap_events += status->lost_heap_events;
  sum->flags |= status->flags;
}

void
wick_profile_builder_add_notice (WickProfileBuilder *builder, WickNoticeKind kind, guint32 module,
                                 const char *format, ...)
{
  g_autofree char *message = NULL;
  WickNotice notice = { kind, module, NULL };
  guint n_strings = g_hash_table_size (builder->strings);
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  if (kind == WICK_NOTICE_CUT_OFF || kind == WICK_NOTICE_DAMAGED || kind == WICK_NOTICE_UNSEALED)
    builder->profile->complete = FALSE;
  notice.message = intern (builder, message);
  /* Merged files often have the same notice, which is kept only once. */
  if (g_hash_table_size (builder->strings) > n_strings)
    g_array_append_val (builder->rows->notices, notice);
}

void
wick_profile_builder_set_process (WickProfileBuilder *builder, guint32 index,
                                  const WickProcess *process)
{
  WickProcess row = *process;

  if (builder->error != NULL)
    return;
  row.name = intern (builder, process->name != NULL ? process->name : "");
  row.directory = intern (builder, process->directory);
  if (process->argv != NULL)
    {
      const char **argv = g_new0 (const char *, g_strv_length ((char **) process->argv) + 1);

      for (guint i = 0; process->argv[i] != NULL; i++)
        argv[i] = intern (builder, process->argv[i]);
      g_ptr_array_add (builder->rows->blocks, argv);
      row.argv = argv;
    }
  g_array_index (builder->rows->processes, WickProcess, index) = row;
}

guint32
wick_profile_builder_add_process (WickProfileBuilder *builder, const WickProcess *process)
{
  guint32 index = builder->rows->processes->len;

  if (!has_room_for_thread (builder, builder->rows->processes))
    return 0;
  g_array_set_size (builder->rows->processes, index + 1);
  wick_profile_builder_set_process (builder, index, process);
  return index;
}

void
wick_profile_builder_set_thread (WickProfileBuilder *builder, guint32 index,
                                 const WickThread *thread)
{
  if (builder->error == NULL)
    g_array_index (builder->rows->threads, WickThread, index) = (WickThread){
      .process = thread->process,
      .tid = thread->tid,
      .name = intern (builder, thread->name != NULL ? thread->name : ""),
      .start_ns = thread->start_ns,
      .end_ns = thread->end_ns,
    };
}

guint32
wick_profile_builder_add_thread (WickProfileBuilder *builder, const WickThread *thread)
{
  guint32 index = builder->rows->threads->len;

  if (!has_room_for_thread (builder, builder->rows->threads))
    return 0;
  g_array_set_size (builder->rows->threads, index + 1);
  wick_profile_builder_set_thread (builder, index, thread);
  return index;
}

guint32
wick_profile_builder_get_default_thread (WickProfileBuilder *builder)
{
  if (builder->default_thread == WICK_NONE)
    {
      guint32 process = wick_profile_builder_add_process (builder, &(WickProcess){ .ended = TRUE });

      builder->default_thread = wick_profile_builder_add_thread (
          builder, &(WickThread){ .process = process, .name = "all" });
    }
  return builder->default_thread;
}

guint32
wick_profile_builder_add_module (WickProfileBuilder *builder, const WickModule *module)
{
  g_autofree char *name = g_path_get_basename (module->path);
  gboolean has_id = module->build_id != NULL && *module->build_id != '\0';
  WickModule row = *module;

  if (!has_room_for_thread (builder, builder->rows->modules))
    return WICK_NONE;
  row.path = intern_bytes (builder, module->path);
  row.name = intern (builder, name);
  row.build_id = has_id ? intern (builder, module->build_id) : NULL;
  row.category = wick_categorize_module (&row);
  return intern_row (&builder->modules,
                     KEY ((guintptr) row.path, (guintptr) row.build_id, has_id ? 0 : row.file_size,
                          has_id ? 0 : row.mtime_ns, row.by_file_offset),
                     builder->rows->modules, &row);
}

guint32
wick_profile_builder_add_function (WickProfileBuilder *builder, const WickFunction *function)
{
  GArray *table = builder->rows->functions;
  WickFunction row = *function;
  guint32 index;

  if (!has_room_for_frame (builder, table))
    return 0;
  row.name = intern (builder, function->name);
  row.file = intern (builder, function->file);
  index = wick_interner_add (&builder->functions, KEY ((guintptr) row.name, (guintptr) row.file,
                                                       row.line, wick_pack (row.module, row.kind)));
  if (index < table->len)
    return index;

  row.short_name = function->short_name != NULL ? intern (builder, function->short_name) : row.name;
  row.category = wick_categorize_function (&row, row.module != WICK_NONE ? &g_array_index (
                                                     builder->rows->modules, WickModule, row.module)
                                                                         : NULL);
  g_array_append_val (table, row);
  return index;
}

const WickFunction *
wick_profile_builder_get_function (WickProfileBuilder *builder, guint32 index)
{
  return &g_array_index (builder->rows->functions, WickFunction, index);
}

guint32
wick_profile_builder_add_frame (WickProfileBuilder *builder, const WickFrame *frame)
{
  WickFrame row = *frame;
  GArray *known = builder->bare_frames;
  guint32 index = row.function;

  if (!has_room_for_frame (builder, builder->rows->frames))
    return 0;
  row.file = intern (builder, frame->file);
  row.inlined = frame->inlined != FALSE;
  if (row.line != 0 || row.file != NULL || row.address != 0 || row.inlined)
    {
      known = builder->keyed_frames;
      index =
          wick_interner_add (&builder->frames, KEY (wick_pack (row.function, row.line),
                                                    (guintptr) row.file, row.address, row.inlined));
    }
  if (index >= known->len)
    g_array_set_size (known, index + 1);
  if (g_array_index (known, guint32, index) == 0)
    g_array_index (known, guint32, index) = g_array_append_val (builder->rows->frames, row)->len;
  return g_array_index (known, guint32, index) - 1;
}

guint32
wick_profile_builder_add_named_frame (WickProfileBuilder *builder, WickFunctionKind kind,
                                      const char *name)
{
  /* Not translated: they end up in exported files. */
  static const char *const own_names[] = {
    [WICK_FUNCTION_TRUNCATED] = "[truncated]",
    [WICK_FUNCTION_NO_STACK] = "[no stack]",
    [WICK_FUNCTION_NOT_MINE] = "[other code]",
  };
  WickFunction function = {
    .name = own_names[kind] != NULL ? own_names[kind] : name,
    .module = WICK_NONE,
    .kind = kind,
  };

  return wick_profile_builder_add_frame (
      builder, &(WickFrame){ .function = wick_profile_builder_add_function (builder, &function) });
}

static gboolean
grow_stacks (WickProfileBuilder *builder)
{
  gsize capacity = MIN (MAX (1024, 2 * builder->stack_capacity), WICK_MAX_STACKS);

  if (!wick_builder_has_room (
          builder, builder->stack_capacity, WICK_MAX_STACKS,
          N_ ("The profile is past the limit of %s nodes in its tree of stacks."))
      || !wick_builder_resize (builder, &builder->rows->stack_parent, capacity * sizeof (guint32))
      || !wick_builder_resize (builder, &builder->rows->stack_frame, capacity * sizeof (guint32)))
    return FALSE;
  builder->stack_capacity = capacity;
  return TRUE;
}

guint32
wick_profile_builder_add_stack (WickProfileBuilder *builder, guint32 parent, guint32 frame)
{
  WickProfileStorage *rows = builder->rows;
  guint32 stack = builder->profile->n_stacks;
  guint32 next = parent + 1; /* 0 for WICK_NONE */

  if (builder->error != NULL || (stack == builder->stack_capacity && !grow_stacks (builder)))
    return 0;

  if (next < stack)
    {
      guint32 branch;

      if (rows->stack_parent[next] == parent && rows->stack_frame[next] == frame)
        return next;
      branch = intern_row (&builder->branches, KEY (wick_pack (parent, frame)),
                           builder->branch_stacks, &stack);
      if (g_array_index (builder->branch_stacks, guint32, branch) != stack)
        return g_array_index (builder->branch_stacks, guint32, branch);
    }
  rows->stack_parent[stack] = parent;
  rows->stack_frame[stack] = frame;
  return builder->profile->n_stacks++;
}

guint32
wick_profile_builder_get_stack_parent (WickProfileBuilder *builder, guint32 stack)
{
  return builder->error == NULL ? builder->rows->stack_parent[stack] : 0;
}

guint32
wick_profile_builder_add_wait (WickProfileBuilder *builder, const WickWait *wait)
{
  WickWait row = *wait;

  if (!wick_builder_has_room (builder, builder->rows->waits->len, WICK_MAX_WAITS,
                              N_ ("The profile is past the limit of %s objects of waits.")))
    return 0;
  row.object = intern (builder, wait->object != NULL ? wait->object : "");
  return intern_row (&builder->waits,
                     KEY ((guintptr) row.object, row.lock,
                          wick_pack (row.thread, row.kind << 1 | (row.is_blocking != FALSE))),
                     builder->rows->waits, &row);
}

guint32
wick_profile_builder_add_marker_name (WickProfileBuilder *builder, const char *name)
{
  if (!has_room_for_event (builder, builder->rows->marker_names->len))
    return 0;
  name = intern (builder, name);
  return intern_row (&builder->marker_names, KEY ((guintptr) name), builder->rows->marker_names,
                     &name);
}

guint32
wick_profile_builder_add_counter (WickProfileBuilder *builder, guint32 process, const char *name)
{
  WickCounter row = { .name = intern (builder, name), .process = process };
  guint32 index;

  if (!has_room_for_thread (builder, builder->rows->counters))
    return 0;
  index = intern_row (&builder->counters, KEY ((guintptr) row.name, process),
                      builder->rows->counters, &row);
  if (index == builder->counter_points->len)
    g_ptr_array_add (builder->counter_points,
                     g_array_new (FALSE, FALSE, sizeof (WickCounterPoint)));
  return index;
}

static void
add_marker (WickProfileBuilder *builder, const WickMarker *marker, gboolean shares_text)
{
  WickMarker row = *marker;

  row.end_ns = row.kind == WICK_MARKER_INSTANT ? row.start_ns : MAX (row.start_ns, row.end_ns);
  if (!has_room_for_event (builder, builder->rows->markers->len)
      || !wick_builder_cover_time (builder, row.start_ns)
      || !wick_builder_cover_time (builder, row.end_ns))
    return;

  if (row.text == NULL || *row.text == '\0')
    row.text = NULL;
  else if (!shares_text && g_utf8_validate (row.text, -1, NULL))
    row.text = g_string_chunk_insert (builder->rows->strings, row.text);
  else
    row.text = intern (builder, row.text);
  g_array_append_val (builder->rows->markers, row);
}

void
wick_profile_builder_add_marker (WickProfileBuilder *builder, const WickMarker *marker)
{
  add_marker (builder, marker, FALSE);
}

void
wick_profile_builder_add_marker_sharing_text (WickProfileBuilder *builder, const WickMarker *marker)
{
  add_marker (builder, marker, TRUE);
}

void
wick_profile_builder_add_summed_spans (WickProfileBuilder *builder, const WickSummedSpans *spans)
{
  if (has_room_for_event (builder, builder->rows->summed_spans->len)
      && wick_builder_cover_time (builder, spans->start_ns)
      && wick_builder_cover_time (builder, spans->end_ns))
    g_array_append_vals (builder->rows->summed_spans, spans, 1);
}

void
wick_profile_builder_add_counter_point (WickProfileBuilder *builder, guint32 counter,
                                        gint64 time_ns, double value)
{
  WickCounterPoint point = { time_ns, value };

  if (isfinite (value) && has_room_for_event (builder, builder->n_counter_points++)
      && wick_builder_cover_time (builder, time_ns))
    g_array_append_val (builder->counter_points->pdata[counter], point);
}

void
wick_profile_builder_defer_stacks (WickProfileBuilder *builder, WickStackMaker make_stacks,
                                   gpointer data, GDestroyNotify free_data)
{
  builder->make_stacks = make_stacks;
  builder->make_stacks_data = data;
  builder->free_make_stacks_data = free_data;
}
