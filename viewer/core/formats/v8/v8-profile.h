/* The CPU profile of one thread of V8. It is a whole .cpuprofile, or part of a trace. */
#pragma once

#include "core/formats/v8/timed-samples.h"

/* Reads the object of a .cpuprofile, in its old or its new form. */
void wick_v8_read_profile (WickTimedSamples *timed, guint32 thread, const WickJson *profile);
/* Reads a profile that a trace holds in pieces. `chunks` has the `data` of each, in order. */
void wick_v8_read_chunks (WickTimedSamples *timed, guint32 thread, gint64 start_ns,
                          const GPtrArray *chunks);
