/* Exports one or more cpuprofile files as a single sealed one, with their symbols stored in it.
 *
 * A loaded profile lacks some of what the file holds, such as records that a later release adds.
 * The export therefore copies the chunks of the source files. With a filter, it finds each sample
 * of a chunk in the profile by its thread and time, and writes only the parts that pass the
 * filter. */
#pragma once

#include "core/formats/common/writer.h"

gboolean wick_write_cpuprofile (const WickExportSource *source, GOutputStream *stream,
                                GCancellable *cancellable, GError **error);
/* Whether the export holds the source that its files hold. A filtered one does not, because it is
 * meant to show less. */
gboolean wick_cpuprofile_keeps_sources (const WickExportSource *source);
gboolean wick_is_cpuprofile_output (GBytes *content, const WickExportSource *source);
