#include "core/formats/perf/perf-data-maps.h"

WickPerfMaps *
wick_perf_maps_ref (WickPerfMaps *maps)
{
  if (maps != NULL)
    maps->n_references++;
  return maps;
}

void
wick_perf_maps_unref (WickPerfMaps *maps)
{
  if (maps == NULL || --maps->n_references > 0)
    return;
  g_array_unref (maps->mappings);
  g_free (maps);
}

/* Returns the index of the first mapping that ends after `address`. */
static guint
search (const GArray *mappings, guint64 address)
{
  guint low = 0, high = mappings->len;

  while (low < high)
    if (g_array_index (mappings, WickPerfMapping, (low + high) / 2).end <= address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low;
}

static void
replace_range (GArray *mappings, const WickPerfMapping *mapping)
{
  const WickPerfMapping *old = (const WickPerfMapping *) (gpointer) mappings->data;
  guint first = search (mappings, mapping->start), end = first, n_parts = 0;
  WickPerfMapping parts[3];

  while (end < mappings->len && old[end].start < mapping->end)
    end++;
  if (first < end && old[first].start < mapping->start)
    {
      parts[n_parts] = old[first];
      parts[n_parts++].end = mapping->start;
    }
  parts[n_parts++] = *mapping;
  if (first < end && old[end - 1].end > mapping->end)
    {
      parts[n_parts] = old[end - 1];
      parts[n_parts].file_offset += mapping->end - old[end - 1].start;
      parts[n_parts++].start = mapping->end;
    }
  if (first < end)
    g_array_remove_range (mappings, first, end - first);
  g_array_insert_vals (mappings, first, parts, n_parts);
}

guint
wick_perf_maps_insert (WickPerfMaps **maps, const WickPerfMapping *mapping)
{
  WickPerfMaps *old = *maps;
  guint n_before = 0;

  if (old != NULL && old->n_references == 1)
    n_before = old->mappings->len;
  else
    {
      *maps = g_new (WickPerfMaps, 1);
      **maps = (WickPerfMaps){ g_array_new (FALSE, FALSE, sizeof *mapping), 1 };
      if (old != NULL)
        g_array_append_vals ((*maps)->mappings, old->mappings->data, old->mappings->len);
      wick_perf_maps_unref (old);
    }
  replace_range ((*maps)->mappings, mapping);
  return MAX ((*maps)->mappings->len, n_before) - n_before;
}

const WickPerfMapping *
wick_perf_maps_find (const WickPerfMaps *maps, guint64 address)
{
  guint index = maps != NULL ? search (maps->mappings, address) : 0;
  const WickPerfMapping *mapping = maps != NULL && index < maps->mappings->len
                                       ? &g_array_index (maps->mappings, WickPerfMapping, index)
                                       : NULL;

  return mapping != NULL && mapping->start <= address ? mapping : NULL;
}
