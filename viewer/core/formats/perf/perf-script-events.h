/* Makes a measure of each event in `perf script` text. */
#pragma once

#include "core/formats/common/reader.h"
#include "core/formats/perf/perf-script-syntax.h"

#define WICK_PERF_SCRIPT_MAX_MEASURES 64

typedef struct _WickPerfScriptEvents WickPerfScriptEvents;

WickPerfScriptEvents *wick_perf_script_events_new (void);
void wick_perf_script_events_free (WickPerfScriptEvents *events);

/* Call this for every sample, and then add the measures and the clock to the builder. */
void wick_perf_script_events_count (WickPerfScriptEvents *events, const WickPerfHeading *heading);
void wick_perf_script_events_add_measures (WickPerfScriptEvents *events, WickInput *input);
/* Fills in an amount for each measure. Returns FALSE if the sample's event is left out. */
gboolean wick_perf_script_events_weigh (WickPerfScriptEvents *events,
                                        const WickPerfHeading *heading, WickAmount *amounts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfScriptEvents, wick_perf_script_events_free)
