/* Saves a profile in another format. The table of formats is in export.c. Pictures are not in that
 * table: viewer/render draws them, and passes its own WickExportFormat. */
#pragma once

#include "core/formats/common/writer.h"
#include "core/formats/load.h"
#include "core/profile/attachments.h"

G_BEGIN_DECLS

const WickExportFormat *wick_export_get_formats (guint *n_formats);

/* The path `-` is standard output. An existing file is replaced only if it is empty or has the same
 * format, and a failure leaves it unchanged. A file that holds paths is made readable only by its
 * owner. The call blocks. */
gboolean wick_export (const WickExportFormat *format, const WickExportSource *source,
                      const char *path, GCancellable *cancellable, GError **error);

/* The WickStoredSource of the profile that such an export holds too. */
GPtrArray *wick_export_list_kept_sources (const WickExportFormat *format,
                                          const WickExportSource *source);

/* Saves the whole of `profile` as one cpuprofile, with `sources` and `view` as for
 * wick_write_attachments(). `paths` and `options` are those that it was loaded with. */
gboolean wick_save_with_view (WickProfile *profile, const char *const *paths,
                              const WickLoadOptions *options, GPtrArray *sources, GBytes *view,
                              const char *destination, GError **error);

G_END_DECLS
