/* The measures and samples of a Firefox profile. */
#pragma once

#include "core/formats/firefox/thread.h"

/* `threads` is an array of WickFirefoxThread. Returns the time of the last sample, or G_MININT64.
 */
gint64 wick_firefox_read_samples (WickJsonReader *reader, const WickJson *meta,
                                  const GArray *threads, gboolean is_from_wick);
