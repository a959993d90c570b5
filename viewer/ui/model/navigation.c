#include "ui/model/navigation.h"

#include "core/analysis/lookup.h"
#include "ui/model/filter-parts.h"

#define MAX_SEARCH_STEPS 10000

static WickFilter *
copy_filter (WickDocument *document)
{
  return wick_filter_copy (wick_document_get_state (document)->filter);
}

void
wick_navigate_set_range (WickDocument *document, WickTimeSpan range, gboolean merge_undo)
{
  g_autoptr (WickFilter) filter = copy_filter (document);
  gint64 duration_ns = wick_document_get_profile (document)->duration_ns;

  filter->from_ns = CLAMP (MIN (range.from_ns, range.to_ns), 0, duration_ns - 1);
  filter->to_ns = CLAMP (MAX (range.from_ns, range.to_ns), filter->from_ns + 1, duration_ns);
  wick_document_set_filter (document, filter, merge_undo);
}

void
wick_navigate_zoom_to_range (WickDocument *document)
{
  const WickFilter *filter = wick_document_get_state (document)->filter;

  if (!wick_filter_has_range (filter))
    return;

  gint64 margin_ns = (filter->to_ns - filter->from_ns) / 4;
  wick_document_set_viewport (
      document, (WickTimeSpan){ filter->from_ns - margin_ns, filter->to_ns + margin_ns });
}

void
wick_navigate_choose_thread (WickDocument *document, guint32 thread, gboolean extend)
{
  g_autoptr (WickFilter) filter = copy_filter (document);

  if (!extend && !(filter->threads->len == 1 && wick_filter_has_thread (filter, thread)))
    g_array_set_size (filter->threads, 0);
  wick_filter_toggle_thread (filter, thread);
  if (!wick_filter_passes_process (filter,
                                   wick_document_get_profile (document)->threads[thread].process))
    g_array_set_size (filter->processes, 0);
  wick_document_set_filter (document, filter, FALSE);
}

void
wick_navigate_choose_process (WickDocument *document, guint32 process)
{
  const WickProfile *profile = wick_document_get_profile (document);
  g_autoptr (WickFilter) filter = copy_filter (document);

  g_array_set_size (filter->threads, 0);
  g_array_set_size (filter->processes, 0);
  for (guint32 thread = 0; thread < profile->n_threads; thread++)
    if (profile->threads[thread].process == process)
      g_array_append_val (filter->threads, thread);
  if (wick_filter_equal (filter, wick_document_get_state (document)->filter))
    g_array_set_size (filter->threads, 0);
  wick_document_set_filter (document, filter, FALSE);
}

void
wick_navigate_choose_processes (WickDocument *document, GArray *processes)
{
  g_autoptr (WickFilter) filter = copy_filter (document);

  g_array_set_size (filter->threads, 0);
  g_array_append_vals (g_array_set_size (filter->processes, 0), processes->data, processes->len);
  if (wick_filter_equal (filter, wick_document_get_state (document)->filter))
    g_array_set_size (filter->processes, 0);
  wick_document_set_filter (document, filter, FALSE);
}

void
wick_navigate_remove_part (WickDocument *document, guint32 part)
{
  g_autoptr (WickFilter) filter = copy_filter (document);

  wick_filter_remove_part (filter, part);
  wick_document_set_filter (document, filter, FALSE);
}

void
wick_navigate_show_marker (WickDocument *document, guint32 marker)
{
  const WickMarker *row = &wick_document_get_profile (document)->markers[marker];
  WickTimeSpan view = wick_document_get_viewport (document);
  gint64 length_ns = view.to_ns - view.from_ns, from_ns = row->start_ns - length_ns / 3;

  wick_document_select_marker (document, marker);
  if (row->end_ns < view.from_ns || row->start_ns > view.to_ns)
    wick_document_set_viewport (document, (WickTimeSpan){ from_ns, from_ns + length_ns });
}

void
wick_navigate_zoom_to_marker (WickDocument *document, guint32 marker)
{
  const WickMarker *row = &wick_document_get_profile (document)->markers[marker];
  WickTimeSpan view = wick_document_get_viewport (document);
  gint64 margin_ns = (view.to_ns - view.from_ns) / 8;

  wick_document_select_marker (document, marker);
  if (row->kind == WICK_MARKER_INSTANT)
    {
      wick_document_set_viewport (
          document, (WickTimeSpan){ row->start_ns - margin_ns, row->start_ns + margin_ns });
      return;
    }
  wick_navigate_set_range (document, (WickTimeSpan){ row->start_ns, row->end_ns }, FALSE);
  wick_navigate_zoom_to_range (document);
}

guint32
wick_navigate_get_marker_name (WickDocument *document)
{
  const WickMarkerLanes *lanes = wick_document_get_lanes (document);
  guint32 marker = wick_document_get_state (document)->marker;

  if (marker != WICK_NONE)
    return wick_document_get_profile (document)->markers[marker].name;
  if (lanes == NULL || lanes->stats->len == 0)
    return WICK_NONE;

  const WickMarkerStats *stats = &g_array_index (lanes->stats, WickMarkerStats, 0);
  for (guint i = 0; i < lanes->stats->len; i++)
    if (stats[i].slowest != WICK_NONE && wick_marker_lanes_is_outlier (lanes, stats[i].slowest))
      return stats[i].name;
  return stats->name;
}

gboolean
wick_navigate_range_is_marker (WickDocument *document)
{
  const WickState *state = wick_document_get_state (document);
  const WickMarker *markers = wick_document_get_profile (document)->markers;

  return state->marker != WICK_NONE && state->filter->from_ns == markers[state->marker].start_ns
         && state->filter->to_ns == markers[state->marker].end_ns;
}

void
wick_navigate_step_marker (WickDocument *document, int direction)
{
  WickProfile *profile = wick_document_get_profile (document);
  const WickState *state = wick_document_get_state (document);
  g_autofree guint8 *threads = wick_choose_threads (profile, state->filter);
  guint32 name = wick_navigate_get_marker_name (document), current = state->marker, n_markers;
  const guint32 *markers;

  if (name == WICK_NONE)
    return;
  markers = wick_profile_get_named_markers (profile, name, &n_markers);
  for (guint32 i = 0; i < n_markers; i++)
    {
      guint32 marker = markers[direction > 0 ? i : n_markers - 1 - i];

      if (current != WICK_NONE && (direction > 0 ? marker <= current : marker >= current))
        continue;
      if (!threads[profile->markers[marker].thread])
        continue;
      if (wick_navigate_range_is_marker (document))
        wick_navigate_zoom_to_marker (document, marker);
      else
        wick_navigate_show_marker (document, marker);
      return;
    }
}

void
wick_navigate_step_search (WickDocument *document, int direction)
{
  const WickSearch *search = wick_document_get_search (document);
  guint32 current = wick_document_get_node (document);
  guint at = 0;

  if (search == NULL)
    return;

  g_autoptr (GArray) nodes = wick_find_matching_nodes (
      wick_document_get_tree (document), search->matches, search->total.weight / MAX_SEARCH_STEPS);
  if (nodes->len == 0)
    return;
  while (at < nodes->len && g_array_index (nodes, guint32, at) != current)
    at++;
  at = at == nodes->len ? 0 : (at + nodes->len + direction) % nodes->len;
  wick_document_select_node (document, g_array_index (nodes, guint32, at));
}

void
wick_navigate_select_stack (WickDocument *document, guint32 stack)
{
  const guint32 *functions = wick_document_get_profile (document)->stack_function;
  const guint32 *parents = wick_analysis_get_stacks (wick_document_get_analysis (document)).parent;
  g_autoptr (GArray) path = NULL;
  guint depth = 0;

  if (!wick_document_get_state (document)->inverted)
    {
      for (guint32 at = stack; at != WICK_NONE; at = parents[at])
        depth++;
      path = g_array_new (FALSE, FALSE, sizeof (guint32));
      g_array_set_size (path, depth);
      for (guint32 at = stack; at != WICK_NONE; at = parents[at])
        g_array_index (path, guint32, --depth) = functions[at];
    }
  wick_document_select_function (document, functions[stack], path);
}
