/* Saves a profile in another format. The table of formats is in export.c; pictures are drawn a
 * layer above, which passes a WickExportFormat of its own. */
#pragma once

#include "core/formats/common/writer.h"
#include "core/formats/load.h"

G_BEGIN_DECLS

const WickExportFormat *wick_export_get_formats (guint *n_formats);

/* `-` is standard output. It replaces only a file that is empty or of the same format, and a
 * failure leaves that file as it was. Only the owner may read a file that holds paths. Blocks. */
gboolean wick_export (const WickExportFormat *format, const WickExportSource *source,
                      const char *path, GCancellable *cancellable, GError **error);

G_END_DECLS
