/* Writes cpuprofile files again as one: sealed, with their symbols stored, and with only the
 * samples that pass the filter. It copies their chunks, so nothing that a later release records is
 * lost. */
#pragma once

#include "core/formats/common/writer.h"

gboolean wick_write_cpuprofile (const WickExportSource *source, GOutputStream *stream,
                                GCancellable *cancellable, GError **error);
gboolean wick_is_cpuprofile_output (GBytes *content, const WickExportSource *source);
