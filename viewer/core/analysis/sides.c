#include "core/analysis/sides.h"

#include "core/profile/builder.h"
#include "core/util/columns.h"

/* What the sides have under one name. */
typedef struct
{
  const WickProfile *last_profile;
  gboolean is_ambiguous; /* one profile has several functions of this name */
  gboolean lacks_file;
} Name;

typedef struct
{
  WickProfileBuilder *builder;
  gboolean is_one_profile;
  gboolean has_only_names; /* as folded stacks do */
  GHashTable *names;
  GHashTable *builds;    /* how many profiles have each build of a module */
  GHashTable *functions; /* joined, by key */
  guint n_profiles;
} Joiner;

static char *
describe_build (const WickModule *module)
{
  if (module->build_id != NULL)
    return g_strdup (module->build_id);
  return g_strdup_printf ("%s %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, module->path,
                          module->file_size, module->mtime_ns);
}

static void
survey (Joiner *joiner, const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_functions; i++)
    {
      const WickFunction *function = &profile->functions[i];
      Name *name = g_hash_table_lookup (joiner->names, function->name);

      if (function->kind == WICK_FUNCTION_LABEL)
        continue;
      if (name == NULL)
        {
          name = g_new0 (Name, 1);
          g_hash_table_insert (joiner->names, (gpointer) function->name, name);
        }
      name->is_ambiguous |= name->last_profile == profile;
      name->lacks_file |= function->file == NULL;
      name->last_profile = profile;
    }
  for (guint32 i = 0; i < profile->n_modules; i++)
    {
      char *build = describe_build (&profile->modules[i]);
      guint n = GPOINTER_TO_UINT (g_hash_table_lookup (joiner->builds, build));

      g_hash_table_insert (joiner->builds, build,
                           GUINT_TO_POINTER (MIN (n, joiner->n_profiles) + 1));
    }
  joiner->has_only_names |= profile->n_modules == 0;
  joiner->n_profiles++;
}

/* A program may have been renamed, and a library may have another version after `.so`. */
static void
append_module (GString *key, const WickModule *module)
{
  if (module != NULL && !module->is_program)
    {
      const char *version = strstr (module->name, ".so");

      g_string_append_len (key, module->name, version != NULL ? version - module->name : -1);
    }
}

/* A function named after its address is another one in another build. */
static gboolean
has_moved (Joiner *joiner, const WickFunction *function, const WickModule *module)
{
  if (function->kind != WICK_FUNCTION_UNNAMED || joiner->is_one_profile || joiner->has_only_names)
    return FALSE;

  g_autofree char *build = module != NULL ? describe_build (module) : NULL;
  return build == NULL
         || GPOINTER_TO_UINT (g_hash_table_lookup (joiner->builds, build)) < joiner->n_profiles;
}

static guint32
join_function (Joiner *joiner, const WickProfile *profile, guint32 index)
{
  WickFunction function = profile->functions[index];
  const WickModule *module =
      function.module != WICK_NONE ? &profile->modules[function.module] : NULL;
  g_autoptr (GString) key = g_string_new (NULL);
  g_autofree char *lump = NULL;
  gpointer joined;

  if (joiner->is_one_profile)
    g_string_printf (key, "%u", index);
  else if (has_moved (joiner, &function, module))
    {
      append_module (g_string_append_c (key, '?'), module);
      lump = g_strdup_printf ("[%s]", module != NULL ? module->name : "unknown");
      function.name = function.short_name = lump;
    }
  else if (function.kind == WICK_FUNCTION_LABEL && !joiner->has_only_names)
    g_string_append (g_string_append_c (key, '#'), function.name);
  else
    {
      const Name *name = g_hash_table_lookup (joiner->names, function.name);

      g_string_append (g_string_append_c (key, '='), function.name);
      if (!joiner->has_only_names && name->is_ambiguous)
        {
          g_autofree char *file = name->lacks_file ? NULL : g_path_get_basename (function.file);

          append_module (g_string_append_c (key, '\n'), module);
          g_string_append_printf (key, "\n%s", file != NULL ? file : "");
        }
    }

  if (!g_hash_table_lookup_extended (joiner->functions, key->str, NULL, &joined))
    {
      if (module != NULL)
        function.module = wick_profile_builder_add_module (joiner->builder, module);
      joined = GUINT_TO_POINTER (wick_profile_builder_add_function (joiner->builder, &function));
      g_hash_table_insert (joiner->functions, g_strdup (key->str), joined);
    }
  return GPOINTER_TO_UINT (joined);
}

static void
join_side (Joiner *joiner, const WickSide *side, guint32 thread)
{
  const WickProfile *profile = wick_analysis_get_profile (side->analysis);
  WickStackMap map = wick_analysis_get_stacks (side->analysis);
  g_autofree guint8 *is_used = wick_column_new0 (guint8, profile->n_stacks);
  g_autofree guint32 *stacks = wick_column_new0 (guint32, profile->n_stacks);
  g_autofree guint32 *functions = wick_column_new0 (guint32, profile->n_functions); /* plus 1 */
  g_autofree guint32 *frames = wick_column_new0 (guint32, profile->n_frames);       /* plus 1 */

  for (guint32 i = 0; i < profile->n_tips; i++)
    if (side->amounts[i].ns > 0)
      for (guint32 s = map.tip_leaf[i]; s != WICK_NONE && !is_used[s]; s = map.parent[s])
        is_used[s] = TRUE;

  for (guint32 s = 0; s < profile->n_stacks; s++)
    if (is_used[s])
      {
        guint32 index = profile->stack_frame[s];
        const WickFrame *frame = &profile->frames[index];

        if (functions[frame->function] == 0)
          functions[frame->function] = join_function (joiner, profile, frame->function) + 1;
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
    if (side->amounts[i].ns > 0 && map.tip_leaf[i] != WICK_NONE)
      wick_profile_builder_add_sample (joiner->builder,
                                       &(WickSample){ .stack = stacks[map.tip_leaf[i]],
                                                      .thread = thread,
                                                      .amount = side->amounts[i] });
}

WickProfile *
wick_sides_join (const WickSide *sides, guint n_sides, GError **error)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr (GHashTable) builds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) functions = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Joiner joiner = { .builder = builder, .names = names, .builds = builds, .functions = functions };
  guint32 process = wick_profile_builder_add_process (builder, &(WickProcess){ .ended = TRUE });
  const WickProfile *previous = NULL;

  for (guint i = 0; i < n_sides; i++)
    {
      const WickProfile *profile = wick_analysis_get_profile (sides[i].analysis);

      wick_profile_builder_add_thread (builder, &(WickThread){ .process = process });
      if (profile->has_period)
        wick_profile_builder_set_clock (builder, profile->clock, profile->period_ns);
      if (profile != previous)
        survey (&joiner, profile);
      previous = profile;
    }
  joiner.is_one_profile = joiner.n_profiles == 1;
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
