/* What the measures of `wick record --memory` leave out, for the trust report. Private to this
 * folder. */
#pragma once

#include "core/profile/profile.h"

/* As in WickTrustItem. */
typedef struct
{
  gboolean is_problem;
  char *finding;
  const char *advice;
} WickHeapFinding;

/* Returns WickHeapFinding. While the profile's measure is time, they are problems only if no
 * allocation could be recorded at all. */
GArray *wick_check_heap (const WickProfile *profile);
