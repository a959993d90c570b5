/* The markers and counters of a Firefox profile. */
#pragma once

#include "core/formats/firefox/thread.h"

/* `threads` is an array of WickFirefoxThread. A span that never ends lasts until `end_ns`, or until
 * its thread does. */
void wick_firefox_read_markers (WickJsonReader *reader, const WickJson *meta, const GArray *threads,
                                gint64 end_ns, gboolean is_from_wick);
void wick_firefox_read_counter (WickJsonReader *reader, const WickJson *counter, guint32 process,
                                gint64 origin_ns, gboolean is_from_wick);
