/* `wick report --by`: one row for each process, program, thread or module. */
#pragma once

#include "cli/report-parts.h"

typedef struct _WickGrouping WickGrouping;

/* Returns NULL if `name` is not an argument of --by. */
const WickGrouping *wick_find_grouping (const char *name);
void wick_report_groups (const WickReport *report, const WickGrouping *grouping);
