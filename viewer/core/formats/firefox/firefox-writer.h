/* Exports profiles for the Firefox Profiler. */
#pragma once

#include "core/formats/common/writer.h"

gboolean wick_write_firefox (const WickExportSource *source, GOutputStream *stream,
                             GCancellable *cancellable, GError **error);
gboolean wick_is_firefox_output (GBytes *content, const WickExportSource *source);
