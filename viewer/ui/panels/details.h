/* Computes the rows of the sidebar's sections. It uses no widgets, so a worker can run it. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/analysis/marker-lanes.h"
#include "render/palette.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_SECTION_LIBRARY_CALLS,
  WICK_SECTION_HOTTEST,
  WICK_SECTION_SLOW_MARKERS,
  WICK_SECTION_CATEGORIES,
  WICK_SECTION_CALLERS,
  WICK_SECTION_CALLEES,
  WICK_SECTION_LINES,
  WICK_SECTION_THREADS,
  WICK_SECTION_STATES,
  WICK_N_SECTIONS
} WickSection;

typedef struct
{
  char *name, *value, *tooltip;
  double bar;
  WickHue hue;
  /* The function, marker or thread that a click selects, depending on the section. */
  guint32 target;
  const char *file; /* With `line`, the source position that a click opens. It may be NULL. */
  guint32 line;
} WickDetail;

typedef struct
{
  WickAnalysis *analysis;
  guint32 function; /* WICK_NONE asks for an overview of the profile. */
  WickAmount total, self;
  GArray *sections[WICK_N_SECTIONS]; /* of WickDetail */
} WickDetails;

/* The sections are empty until wick_details_compute() fills them, which is too slow for the main
 * thread. */
WickDetails *wick_details_new (WickAnalysis *analysis, guint32 function);
void wick_details_compute (WickDetails *details);
/* This is fast enough for the main thread. `lanes` must belong to the same profile. */
void wick_details_list_slow_markers (WickDetails *details, const WickMarkerLanes *lanes);
void wick_details_free (WickDetails *details);

/* The caller translates the title. */
const char *wick_section_get_title (WickSection section, const WickMeasure *measure);

G_END_DECLS
