/* What the sidebar lists, worked out apart from the widgets so that a worker can do it. */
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
  guint32 target;   /* the function, marker or thread that it leads to, by its section */
  const char *file; /* with `line`, the place in that function, or NULL */
  guint32 line;
} WickDetail;

typedef struct
{
  WickAnalysis *analysis;
  guint32 function; /* WICK_NONE for an overview */
  WickAmount total, self;
  GArray *sections[WICK_N_SECTIONS]; /* of WickDetail */
} WickDetails;

/* Empty until computed, which is slow. */
WickDetails *wick_details_new (WickAnalysis *analysis, guint32 function);
void wick_details_compute (WickDetails *details);
/* Quick; the lanes must be of the same profile. */
void wick_details_list_slow_markers (WickDetails *details, const WickMarkerLanes *lanes);
void wick_details_free (WickDetails *details);

/* Untranslated. */
const char *wick_section_get_title (WickSection section);

G_END_DECLS
