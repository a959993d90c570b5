#include "core/analysis/sides.h"

#include "core/analysis/function-ids.h"
#include "core/profile/builder.h"
#include "core/util/columns.h"

typedef struct
{
  WickProfileBuilder *builder;
  GPtrArray *profiles;
  GPtrArray *ids;        /* for each of those, its WickFunctionId */
  GHashTable *functions; /* joined, by id */
} Joiner;

static guint32
join_function (Joiner *joiner, const WickProfile *profile, guint32 index, WickFunctionId id)
{
  WickFunction function = profile->functions[index];
  const WickModule *module =
      function.module != WICK_NONE ? &profile->modules[function.module] : NULL;
  g_autofree char *lump = NULL;
  gpointer joined;

  if (g_hash_table_lookup_extended (joiner->functions, GUINT_TO_POINTER (id.id), NULL, &joined))
    return GPOINTER_TO_UINT (joined);
  if (id.is_lumped)
    {
      lump = g_strdup_printf ("[%s]", module != NULL ? module->name : "unknown");
      function.name = function.short_name = lump;
    }
  if (module != NULL)
    function.module = wick_profile_builder_add_module (joiner->builder, module);
  joined = GUINT_TO_POINTER (wick_profile_builder_add_function (joiner->builder, &function));
  g_hash_table_insert (joiner->functions, GUINT_TO_POINTER (id.id), joined);
  return GPOINTER_TO_UINT (joined);
}

static const WickFunctionId *
get_ids (Joiner *joiner, const WickProfile *profile)
{
  guint index = 0;

  g_ptr_array_find (joiner->profiles, profile, &index);
  return joiner->ids->pdata[index];
}

static void
join_side (Joiner *joiner, const WickSide *side, guint32 thread)
{
  const WickProfile *profile = wick_analysis_get_profile (side->analysis);
  const WickFunctionId *ids = get_ids (joiner, profile);
  WickStackMap map = wick_analysis_get_stacks (side->analysis);
  g_autofree guint8 *is_used = wick_column_new0 (guint8, profile->n_stacks);
  g_autofree guint32 *stacks = wick_column_new0 (guint32, profile->n_stacks);
  g_autofree guint32 *functions = wick_column_new0 (guint32, profile->n_functions); /* plus 1 */
  g_autofree guint32 *frames = wick_column_new0 (guint32, profile->n_frames);       /* plus 1 */

  for (guint32 i = 0; i < profile->n_tips; i++)
    if (side->amounts[i].weight > 0)
      for (guint32 s = map.tip_leaf[i]; s != WICK_NONE && !is_used[s]; s = map.parent[s])
        is_used[s] = TRUE;

  for (guint32 s = 0; s < profile->n_stacks; s++)
    if (is_used[s])
      {
        guint32 index = profile->stack_frame[s];
        const WickFrame *frame = &profile->frames[index];

        if (functions[frame->function] == 0)
          functions[frame->function] =
              join_function (joiner, profile, frame->function, ids[frame->function]) + 1;
        if (frames[index] == 0)
          {
            WickFrame joined = { .function = functions[frame->function] - 1,
                                 .inlined = frame->inlined };

            frames[index] = wick_profile_builder_add_frame (joiner->builder, &joined) + 1;
          }
        stacks[s] = wick_profile_builder_add_stack (
            joiner->builder, map.parent[s] != WICK_NONE ? stacks[map.parent[s]] : WICK_NONE,
            frames[index] - 1);
      }

  for (guint32 i = 0; i < profile->n_tips; i++)
    if (side->amounts[i].weight > 0 && map.tip_leaf[i] != WICK_NONE)
      wick_profile_builder_add_sample (joiner->builder,
                                       &(WickSample){ .stack = stacks[map.tip_leaf[i]],
                                                      .thread = thread,
                                                      .amount = side->amounts[i] });
}

WickProfile *
wick_sides_join (const WickSide *sides, guint n_sides, GError **error)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (GPtrArray) profiles = g_ptr_array_new ();
  g_autoptr (GHashTable) functions = g_hash_table_new (NULL, NULL);
  guint32 process = wick_profile_builder_add_process (builder, &(WickProcess){ .ended = TRUE });

  wick_profile_builder_add_measure (
      builder, wick_analysis_get_profile (sides[n_sides - 1].analysis)->measure);
  for (guint i = 0; i < n_sides; i++)
    {
      const WickProfile *profile = wick_analysis_get_profile (sides[i].analysis);

      wick_profile_builder_add_thread (builder, &(WickThread){ .process = process });
      wick_profile_builder_set_clock (builder, profile->clock,
                                      profile->has_period ? profile->period_ns : 0);
      if (!g_ptr_array_find (profiles, profile, NULL))
        g_ptr_array_add (profiles, (gpointer) profile);
    }

  g_autoptr (GPtrArray) ids = wick_identify_functions (profiles);
  Joiner joiner = { builder, profiles, ids, functions };
  for (guint i = n_sides; i-- > 0;)
    join_side (&joiner, &sides[i], i);
  return wick_profile_builder_finish (builder, error);
}

WickAnalysis *
wick_sides_view (WickProfile *joined, guint32 first, guint32 last, WickAnalysis *previous)
{
  g_autoptr (WickFilter) filter = wick_filter_new ();

  for (guint32 thread = first; thread <= last; thread++)
    g_array_append_val (filter->threads, thread);
  return wick_analysis_new (joined, filter, previous);
}
