#include "core/profile/storage.h"

WickProfileStorage *
wick_profile_storage_new (void)
{
  WickProfileStorage *rows = g_atomic_rc_box_new0 (WickProfileStorage);

  rows->strings = g_string_chunk_new (1 << 16);
  rows->blocks = g_ptr_array_new_with_free_func (g_free);
  rows->processes = g_array_new (FALSE, FALSE, sizeof (WickProcess));
  rows->threads = g_array_new (FALSE, FALSE, sizeof (WickThread));
  rows->modules = g_array_new (FALSE, FALSE, sizeof (WickModule));
  rows->functions = g_array_new (FALSE, FALSE, sizeof (WickFunction));
  rows->frames = g_array_new (FALSE, FALSE, sizeof (WickFrame));
  rows->measures = g_array_new (FALSE, FALSE, sizeof (WickMeasure));
  rows->sample_kinds = g_array_new (FALSE, FALSE, sizeof (WickSampleKind));
  rows->kind_amounts = g_array_new (FALSE, FALSE, sizeof (WickAmount));
  rows->markers = g_array_new (FALSE, FALSE, sizeof (WickMarker));
  rows->summed_spans = g_array_new (FALSE, FALSE, sizeof (WickSummedSpans));
  rows->marker_names = g_array_new (FALSE, FALSE, sizeof (const char *));
  rows->counters = g_array_new (FALSE, FALSE, sizeof (WickCounter));
  rows->notices = g_array_new (FALSE, FALSE, sizeof (WickNotice));
  rows->waits = g_array_new (FALSE, FALSE, sizeof (WickWait));
  return rows;
}

static void
free_groups (WickGroups *groups)
{
  wick_groups_clear (groups);
  g_free (groups);
}

static void
clear_storage (gpointer data)
{
  WickProfileStorage *rows = data;
  GArray *tables[] = { rows->processes, rows->threads,      rows->modules,      rows->functions,
                       rows->frames,    rows->measures,     rows->sample_kinds, rows->kind_amounts,
                       rows->markers,   rows->summed_spans, rows->marker_names, rows->counters,
                       rows->notices,   rows->waits };
  gpointer columns[] = { rows->stack_parent,   rows->stack_frame,      rows->stack_function,
                         rows->tip_stack,      rows->sample_time_ns,   rows->sample_stack,
                         rows->sample_tip,     rows->sample_kind,      rows->kind_uses,
                         rows->function_ranks, rows->sample_allocation };

  for (guint i = 0; i < G_N_ELEMENTS (tables); i++)
    g_array_unref (tables[i]);
  for (guint i = 0; i < G_N_ELEMENTS (columns); i++)
    g_free (columns[i]);
  g_clear_pointer (&rows->thread_samples, free_groups);
  g_clear_pointer (&rows->named_markers, free_groups);
  g_clear_pointer (&rows->sources, g_hash_table_unref);
  g_clear_pointer (&rows->view, g_bytes_unref);
  g_ptr_array_unref (rows->blocks);
  g_string_chunk_free (rows->strings);
}

void
wick_profile_storage_unref (WickProfileStorage *storage)
{
  g_atomic_rc_box_release_full (storage, clear_storage);
}
