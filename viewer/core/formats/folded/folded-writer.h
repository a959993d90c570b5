/* Exports folded stacks. */
#pragma once

#include "core/formats/common/writer.h"

gboolean wick_write_folded (const WickExportSource *source, GOutputStream *stream,
                            GCancellable *cancellable, GError **error);
gboolean wick_is_folded_output (GBytes *content, const WickExportSource *source);
