/* The interface that the writer of each format implements. The table of writers is in export.c. */
#pragma once

#include "core/analysis/analysis.h"
#include "core/formats/common/load-options.h"
#include "core/util/error.h"

G_BEGIN_DECLS

typedef struct
{
  WickAnalysis *analysis; /* wick_analysis_to_profile() gives its samples with the filter applied */
  const char *title;      /* or NULL */
  const char *const *paths;       /* the files that it was loaded from */
  const WickLoadOptions *options; /* the options that they were loaded with, or NULL */
  /* Chunks from wick_write_attachments(), or NULL. In a cpuprofile they replace the source and the
   * view that the files hold. */
  const GString *attachments;
} WickExportSource;

typedef struct
{
  const char *name;        /* as in `wick export -f` */
  const char *extension;   /* without the dot */
  const char *description; /* marked with N_() */
  /* `stream` is buffered, and the caller closes it. */
  gboolean (*write) (const WickExportSource *source, GOutputStream *stream,
                     GCancellable *cancellable, GError **error);
  /* Whether an existing file, which is not empty, is of the kind that `write` makes. An export
   * replaces only such a file, so this test is much stricter than that of a reader. */
  gboolean (*recognize) (GBytes *content, const WickExportSource *source);
  gboolean holds_paths; /* or command lines; only its owner may read such a file */
} WickExportFormat;

/* Whether the first few kilobytes of `content` contain `text`. */
gboolean wick_has_near_start (GBytes *content, const char *text);

G_END_DECLS
