/* The samples that a trace can hold beside its events: V8's profiles, and the format's own. */
#pragma once

#include "core/formats/trace/tracks.h"

/* Whether it is one of the events in which V8 stores a profile. */
gboolean wick_is_v8_event (const WickJson *event);
/* Whether the trace has samples. `v8_events` has those of its events, in the order of the file. */
gboolean wick_trace_has_samples (const WickJson *root, const GPtrArray *v8_events);
/* Adds the measures of timed-samples.h, then `other`, and then the samples. */
void wick_trace_read_samples (WickJsonReader *reader, WickTraceTracks *tracks, const WickJson *root,
                              GPtrArray *v8_events, const WickMeasure *other);
