/* Turns the builder's rows into a profile: numbers the stacks, sorts by time and adds up. */
#include "core/profile/builder.h"
#include "core/profile/category.h"
#include "core/util/parallel.h"

#define PUBLISH(profile, rows, table)                                                              \
  G_STMT_START                                                                                     \
  {                                                                                                \
    (profile)->table = (gconstpointer) (rows)->table->data;                                        \
    (profile)->n_##table = (rows)->table->len;                                                     \
  }                                                                                                \
  G_STMT_END

/* A recording says whether it knows states only after its first samples. */
static void
clear_unknown_states (WickProfile *profile, WickProfileStorage *rows)
{
  for (guint i = 0; i < rows->processes->len; i++)
    profile->has_states |= g_array_index (rows->processes, WickProcess, i).has_states;
  for (guint i = 0; i < rows->sample_kinds->len; i++)
    {
      WickSampleKind *kind = &g_array_index (rows->sample_kinds, WickSampleKind, i);
      guint32 process = g_array_index (rows->threads, WickThread, kind->thread).process;

      if (!g_array_index (rows->processes, WickProcess, process).has_states)
        kind->state = WICK_SAMPLE_STATE_UNKNOWN;
    }
}

/* A thread's name is final only now. */
static void
name_joined_threads (WickProfileStorage *rows)
{
  for (guint i = 0; i < rows->waits->len; i++)
    {
      WickWait *wait = &g_array_index (rows->waits, WickWait, i);

      if (wait->kind == WICK_WAITS_FOR_THREAD && wait->thread != WICK_NONE)
        wait->object = g_array_index (rows->threads, WickThread, wait->thread).name;
    }
}

static void
publish (WickProfile *profile, const WickProfileStorage *rows)
{
  PUBLISH (profile, rows, processes);
  PUBLISH (profile, rows, modules);
  PUBLISH (profile, rows, functions);
  PUBLISH (profile, rows, frames);
  PUBLISH (profile, rows, measures);
  PUBLISH (profile, rows, markers);
  PUBLISH (profile, rows, summed_spans);
  PUBLISH (profile, rows, marker_names);
  PUBLISH (profile, rows, counters);
  PUBLISH (profile, rows, notices);
  PUBLISH (profile, rows, waits);
  profile->n_threads = rows->threads->len;
  profile->n_sample_kinds = rows->sample_kinds->len;
  profile->stack_parent = rows->stack_parent;
  profile->stack_frame = rows->stack_frame;
  profile->stack_function = rows->stack_function;
  profile->tip_stack = rows->tip_stack;
  profile->sample_time_ns = rows->sample_time_ns;
  profile->sample_allocation = rows->sample_allocation;
  profile->sample_stack = rows->sample_stack;
  profile->sample_tip = rows->sample_tip;
  profile->sample_kind = rows->sample_kind;
}

static void
finish_times (gpointer data)
{
  WickProfileBuilder *builder = data;

  wick_order_times (builder);
  wick_list_measures (builder);
  clear_unknown_states (builder->profile, builder->rows);
}

static void
finish_stacks (gpointer data)
{
  WickProfileBuilder *builder = data;

  if (builder->make_stacks != NULL)
    builder->stack_map =
        builder->make_stacks (builder->make_stacks_data, &builder->stack_map_length);
  if (builder->has_sample_without_stack)
    builder->no_stack = wick_profile_builder_add_stack (
        builder, WICK_NONE,
        wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_NO_STACK, NULL));
  wick_interner_clear (&builder->branches);
  if (builder->error == NULL)
    wick_number_stacks (builder);
}

WickProfile *
wick_profile_builder_finish (WickProfileBuilder *builder, GError **error)
{
  if (builder->error == NULL)
    wick_run_both (builder->profile->n_samples, finish_stacks, builder, finish_times, builder);
  if (!wick_profile_builder_check (builder, error))
    return NULL;

  wick_assign_stacks (builder);
  name_joined_threads (builder->rows);
  wick_categorize_python_libraries (builder->rows->modules, builder->rows->functions);
  publish (builder->profile, builder->rows);
  wick_profile_apply_measure (builder->profile, builder->profile->default_measure);
  return g_steal_pointer (&builder->profile);
}
