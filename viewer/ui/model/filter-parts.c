#include "config.h"

#include "ui/model/filter-parts.h"

#include <glib/gi18n.h>

#include "core/util/text.h"
#include "render/describe.h"

guint32
wick_filter_count_parts (const WickFilter *filter)
{
  return WICK_PART_FIRST_TRANSFORM + filter->transforms->len;
}

static char *
describe_threads (GArray *threads, const WickProfile *profile)
{
  if (threads->len == 0)
    return NULL;
  if (threads->len > 1)
    return g_strdup_printf (ngettext ("%u thread", "%u threads", threads->len), threads->len);

  g_autofree char *name = wick_describe_thread (profile, g_array_index (threads, guint32, 0));
  return g_strdup_printf (_ ("Thread %s"), name);
}

static char *
describe_processes (GArray *processes, const WickProfile *profile)
{
  if (processes->len == 0)
    return NULL;
  if (processes->len > 1)
    return g_strdup_printf (ngettext ("%u process", "%u processes", processes->len),
                            processes->len);

  const WickProcess *process = &profile->processes[g_array_index (processes, guint32, 0)];
  g_autofree char *name = wick_escape_controls (process->name);
  /* Translators: the values are the name and the pid of a process. */
  return g_strdup_printf (_ ("Process %s %u"), name, process->pid);
}

char *
wick_filter_describe_part (const WickFilter *filter, const WickProfile *profile, guint32 part)
{
  switch (part)
    {
    case WICK_PART_RANGE:
      return wick_filter_has_range (filter) ? wick_describe_range (
                 MAX (filter->from_ns, 0), MIN (filter->to_ns, profile->duration_ns))
                                            : NULL;
    case WICK_PART_PROCESSES:
      return describe_processes (filter->processes, profile);
    case WICK_PART_THREADS:
      return describe_threads (filter->threads, profile);
    case WICK_PART_DURING:
      return filter->during != WICK_NONE
                 ? g_strdup_printf (_ ("During %s"), profile->marker_names[filter->during])
                 : NULL;
    default:
      return wick_transform_describe (
          &g_array_index (filter->transforms, WickTransform, part - WICK_PART_FIRST_TRANSFORM),
          profile);
    }
}

void
wick_filter_remove_part (WickFilter *filter, guint32 part)
{
  gboolean all = part == WICK_ALL_PARTS;

  if (all || part == WICK_PART_RANGE)
    {
      filter->from_ns = G_MININT64;
      filter->to_ns = G_MAXINT64;
    }
  if (all || part == WICK_PART_PROCESSES)
    g_array_set_size (filter->processes, 0);
  if (all || part == WICK_PART_THREADS)
    g_array_set_size (filter->threads, 0);
  if (all || part == WICK_PART_DURING)
    filter->during = WICK_NONE;
  if (all)
    g_array_set_size (filter->transforms, 0);
  else if (part >= WICK_PART_FIRST_TRANSFORM && part < wick_filter_count_parts (filter))
    g_array_remove_index (filter->transforms, part - WICK_PART_FIRST_TRANSFORM);
}

guint32
wick_analysis_find_part_hiding_all_samples (WickAnalysis *analysis)
{
  const WickFilter *filter = wick_analysis_get_filter (analysis);

  for (guint32 part = wick_filter_count_parts (filter); part-- > 0;)
    {
      g_autoptr (WickFilter) without = wick_filter_copy (filter);
      g_autoptr (WickAnalysis) trial = NULL;

      wick_filter_remove_part (without, part);
      if (wick_filter_equal (without, filter))
        continue;
      trial = wick_analysis_new (wick_analysis_get_profile (analysis), without, analysis);
      if (wick_analysis_get_total (trial).weight > 0)
        return part;
    }
  return WICK_ALL_PARTS;
}

static guint
find_thread (const WickFilter *filter, guint32 thread)
{
  guint at = 0;

  while (at < filter->threads->len && g_array_index (filter->threads, guint32, at) != thread)
    at++;
  return at;
}

gboolean
wick_filter_has_thread (const WickFilter *filter, guint32 thread)
{
  return find_thread (filter, thread) < filter->threads->len;
}

gboolean
wick_filter_passes_process (const WickFilter *filter, guint32 process)
{
  for (guint i = 0; i < filter->processes->len; i++)
    if (g_array_index (filter->processes, guint32, i) == process)
      return TRUE;
  return filter->processes->len == 0;
}

void
wick_filter_toggle_thread (WickFilter *filter, guint32 thread)
{
  if (wick_filter_has_thread (filter, thread))
    g_array_remove_index (filter->threads, find_thread (filter, thread));
  else
    g_array_append_val (filter->threads, thread);
}
