/* Saves a profile in another format. The table of formats is in export.c; pictures are drawn a
 * layer above, which passes a WickExportFormat of its own. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/load.h"

G_BEGIN_DECLS

typedef struct
{
  WickAnalysis *analysis; /* wick_analysis_to_profile() gives its samples with the filter applied */
  const char *title;      /* or NULL */
  const char *const *paths;       /* the files that it was loaded from */
  const WickLoadOptions *options; /* and how; may be NULL */
} WickExportSource;

typedef struct
{
  const char *name;        /* as in `wick export -f` */
  const char *extension;   /* without the dot */
  const char *description; /* marked with N_() */
  /* `stream` is buffered, and the caller closes it. */
  gboolean (*write) (const WickExportSource *source, GOutputStream *stream,
                     GCancellable *cancellable, GError **error);
  /* Whether a file with this content, which is not empty, is of the kind that `write` makes. */
  gboolean (*recognize) (GBytes *content, const WickExportSource *source);
  gboolean holds_paths; /* or command lines */
} WickExportFormat;

const WickExportFormat *wick_export_get_formats (guint *n_formats);

/* `-` is standard output. It replaces only a file that is empty or of the same format, and a
 * failure leaves that file as it was. Only the owner may read a file that holds paths. Blocks. */
gboolean wick_export (const WickExportFormat *format, const WickExportSource *source,
                      const char *path, GCancellable *cancellable, GError **error);

G_END_DECLS
