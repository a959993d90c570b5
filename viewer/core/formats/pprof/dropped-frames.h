/* A pprof file can ask that the frames of some functions be dropped, together with their callees.
 * Writers use that to hide an allocator or the profiler itself. */
#pragma once

#include <glib.h>

typedef struct _WickDroppedFrames WickDroppedFrames;

/* Both are regular expressions for whole names. `keep` makes exceptions, and may be empty. Returns
 * NULL if one cannot be compiled. */
WickDroppedFrames *wick_dropped_frames_new (const char *drop, const char *keep);
void wick_dropped_frames_free (WickDroppedFrames *self);

/* Sets `is_dropped`. Returns FALSE if matching takes too long. */
gboolean wick_dropped_frames_match (const WickDroppedFrames *self, const char *name,
                                    gboolean *is_dropped);
