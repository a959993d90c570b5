/* Makes a measure of each event that perf has sampled. */
#pragma once

#include "core/formats/common/reader.h"

#define WICK_PERF_MAX_MEASURES 64

typedef struct _WickPerfEvents WickPerfEvents;

WickPerfEvents *wick_perf_events_new (void);
void wick_perf_events_free (WickPerfEvents *events);

/* Call this for every sample, and then add the measures and the clock to the builder. `event` is
 * the name with its modifiers. It is empty if unknown, and an unknown `period` is 0. */
void wick_perf_events_count (WickPerfEvents *events, WickBytes event, guint64 period);
void wick_perf_events_add_measures (WickPerfEvents *events, WickInput *input);
/* Returns the period of the only event, if that is a clock, and otherwise 0. */
guint64 wick_perf_events_get_only_period_ns (const WickPerfEvents *events);
/* Fills in an amount for each measure. Returns FALSE if the sample's event is left out. */
gboolean wick_perf_events_weigh (WickPerfEvents *events, WickBytes event, guint64 period,
                                 WickAmount *amounts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPerfEvents, wick_perf_events_free)
