#include "core/analysis/translate.h"

#include "core/util/columns.h"
#include "core/util/interner.h"
#include "core/util/paths.h"

/* Each step of a path costs a pass over the functions. */
#define MAX_TRANSLATED_PATH 256

/* 0 for equal paths. The tree may have moved, so the more of their ends agree, the smaller. */
static guint32
measure_path_distance (const char *a, const char *b)
{
  if (g_strcmp0 (a, b) == 0)
    return 0;
  return G_MAXINT32 - (a != NULL && b != NULL ? wick_paths_count_shared_parts (a, b) : 0);
}

guint32
wick_function_translate (guint32 function, const WickProfile *from, const WickProfile *to)
{
  const WickFunction *wanted = &from->functions[function];
  guint64 least_distance = G_MAXUINT64;
  guint32 found = WICK_NONE;

  if (wick_profile_has_same_rows (from, to))
    return function;
  for (guint32 i = 0; i < to->n_functions && least_distance > 0; i++)
    {
      const WickFunction *candidate = &to->functions[i];
      guint64 distance;

      if (candidate->kind != wanted->kind || !g_str_equal (candidate->name, wanted->name)
          || g_strcmp0 (wick_function_get_module_name (to, candidate),
                        wick_function_get_module_name (from, wanted))
                 != 0)
        continue;
      /* Of namesakes, the nearest in the same file: an edit moves lines. */
      distance = wick_pack (measure_path_distance (candidate->file, wanted->file),
                            ABS ((gint64) candidate->line - wanted->line));
      if (distance < least_distance)
        {
          least_distance = distance;
          found = i;
        }
    }
  return found;
}

static gboolean
translate_path (GArray *path, const WickProfile *from, const WickProfile *to)
{
  for (guint i = 0; i < path->len; i++)
    {
      guint32 *function = &g_array_index (path, guint32, i);

      *function = wick_function_translate (*function, from, to);
      if (*function == WICK_NONE)
        return FALSE;
    }
  return TRUE;
}

gboolean
wick_path_translate (GArray *path, const WickProfile *from, const WickProfile *to)
{
  return wick_profile_has_same_rows (from, to)
         || (path->len <= MAX_TRANSLATED_PATH && translate_path (path, from, to));
}

static guint32
translate_module (guint32 module, const WickProfile *from, const WickProfile *to)
{
  for (guint32 i = 0; i < to->n_modules; i++)
    if (g_str_equal (to->modules[i].name, from->modules[module].name))
      return i;
  return WICK_NONE;
}

static gboolean
translate_transform (WickTransform *transform, const WickProfile *from, const WickProfile *to)
{
  if (transform->path != NULL && !translate_path (transform->path, from, to))
    return FALSE;
  if (transform->regex != NULL)
    return TRUE;
  transform->target = transform->kind == WICK_TRANSFORM_COLLAPSE_LIBRARY
                          ? translate_module (transform->target, from, to)
                          : wick_function_translate (transform->target, from, to);
  return transform->target != WICK_NONE;
}

static gboolean
is_same_thread (const WickProfile *from, const WickThread *a, const WickProfile *to,
                const WickThread *b)
{
  return a->tid == b->tid && from->processes[a->process].pid == to->processes[b->process].pid
         && g_str_equal (from->processes[a->process].name, to->processes[b->process].name);
}

static void
translate_threads (GArray *threads, const WickProfile *from, const WickProfile *to)
{
  g_autofree guint8 *chosen = wick_column_new0 (guint8, to->n_threads);

  for (guint i = 0; i < threads->len; i++)
    {
      const WickThread *thread = &from->threads[g_array_index (threads, guint32, i)];
      gboolean found = FALSE;

      for (guint32 t = 0; t < to->n_threads; t++)
        if (is_same_thread (from, thread, to, &to->threads[t]))
          chosen[t] = found = TRUE;
      for (guint32 t = 0; t < to->n_threads && !found; t++)
        chosen[t] |= g_str_equal (thread->name, to->threads[t].name);
    }
  g_array_set_size (threads, 0);
  for (guint32 t = 0; t < to->n_threads; t++)
    if (chosen[t])
      g_array_append_val (threads, t);
}

static char *
identify_process (const WickProcess *process)
{
  return g_strdup_printf ("%u %" G_GUINT64_FORMAT " %s", process->pid, process->lineage,
                          process->name);
}

/* The same processes, as in a file that has grown. In another run, those with the same names. */
static void
translate_processes (GArray *processes, const WickProfile *from, const WickProfile *to)
{
  g_autoptr (GHashTable) wanted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  if (processes->len == 0)
    return;
  for (guint i = 0; i < processes->len; i++)
    {
      const WickProcess *process = &from->processes[g_array_index (processes, guint32, i)];

      g_hash_table_add (wanted, identify_process (process));
      g_hash_table_add (names, (gpointer) process->name);
    }
  g_array_set_size (processes, 0);
  for (guint32 i = 0; i < to->n_processes; i++)
    {
      g_autofree char *identity = identify_process (&to->processes[i]);

      if (g_hash_table_contains (wanted, identity))
        g_array_append_val (processes, i);
    }
  if (processes->len > 0)
    return;
  for (guint32 i = 0; i < to->n_processes; i++)
    if (g_hash_table_contains (names, to->processes[i].name))
      g_array_append_val (processes, i);
}

WickFilter *
wick_filter_translate (const WickFilter *filter, const WickProfile *from, const WickProfile *to)
{
  WickFilter *copy = wick_filter_copy (filter);

  if (wick_profile_has_same_rows (from, to))
    return copy;
  translate_threads (copy->threads, from, to);
  translate_processes (copy->processes, from, to);
  if (!to->has_times || filter->from_ns >= to->duration_ns)
    {
      copy->from_ns = G_MININT64;
      copy->to_ns = G_MAXINT64;
    }
  if (filter->during != WICK_NONE)
    copy->during = wick_profile_find_marker_name (to, from->marker_names[filter->during]);
  for (guint i = copy->transforms->len; i-- > 0;)
    if (!translate_transform (&g_array_index (copy->transforms, WickTransform, i), from, to))
      g_array_remove_index (copy->transforms, i);
  return copy;
}

gboolean
wick_call_trees_have_same_shape (WickCallTree *a, WickCallTree *b)
{
  WickProfile *from = wick_call_tree_get_profile (a), *to = wick_call_tree_get_profile (b);
  const WickFilter *filter = wick_analysis_get_filter (wick_call_tree_get_analysis (a));
  g_autoptr (WickFilter) translated = from != to ? wick_filter_translate (filter, from, to) : NULL;

  return wick_call_tree_is_inverted (a) == wick_call_tree_is_inverted (b)
         && from->start_unix_ns == to->start_unix_ns
         && (wick_profile_has_same_rows (from, to) || from->start_unix_ns != 0)
         && wick_filter_same_shape (translated != NULL ? translated : filter,
                                    wick_analysis_get_filter (wick_call_tree_get_analysis (b)));
}
