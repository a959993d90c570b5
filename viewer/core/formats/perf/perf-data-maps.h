/* The code that is mapped at one moment of a perf.data file, in a process or in the kernel. A child
 * shares its parent's list until one of them maps something. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 start;
  guint64 end;
  guint64 file_offset;
  guint32 owner; /* the caller's number for what is mapped */
} WickPerfMapping;

/* NULL is the empty list. */
typedef struct
{
  GArray *mappings; /* sorted, and without overlaps */
  guint n_references;
} WickPerfMaps;

WickPerfMaps *wick_perf_maps_ref (WickPerfMaps *maps);
void wick_perf_maps_unref (WickPerfMaps *maps);

/* Adds the mapping in place of whatever was in its range. If the list is shared, `maps` first gets
 * a copy. Returns by how many mappings the memory of all lists has grown. */
guint wick_perf_maps_insert (WickPerfMaps **maps, const WickPerfMapping *mapping);
const WickPerfMapping *wick_perf_maps_find (const WickPerfMaps *maps, guint64 address);
