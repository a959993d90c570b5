/* Exports pprof profiles. */
#pragma once

#include "core/formats/common/writer.h"

gboolean wick_write_pprof (const WickExportSource *source, GOutputStream *stream,
                           GCancellable *cancellable, GError **error);
gboolean wick_is_pprof_output (GBytes *content, const WickExportSource *source);
