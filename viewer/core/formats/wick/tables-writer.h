/* Writes any loaded profile into a cpuprofile, so that it can hold source and a view.
 *
 * The records of a recording cannot express what other formats have, such as their own measures.
 * The other tool's file cannot be stored either: it may need the binaries, and may hold more than
 * Wick shows, as perf.data holds copies of the stack. So the file gets the tables of the profile as
 * it was loaded. The manual calls this a converted profile. */
#pragma once

#include "core/formats/common/writer.h"

/* Writes the whole profile, whatever the filter of the analysis. */
gboolean wick_write_converted (const WickExportSource *source, GOutputStream *stream,
                               GCancellable *cancellable, GError **error);
/* Whether it is such a file. */
gboolean wick_is_converted (GBytes *content);
