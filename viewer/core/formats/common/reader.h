/* The interface that the reader of each format implements, and the steps that all formats share.
 * The table of readers is in load.c. */
#pragma once

#include "core/formats/common/load-options.h"
#include "core/profile/builder.h"
#include "core/util/error.h"

G_BEGIN_DECLS

typedef struct
{
  WickBytes bytes;                /* the whole file, decompressed; never empty; no NUL follows */
  const char *name;               /* for notices; wick_load() puts it in front of errors */
  const WickLoadOptions *options; /* never NULL */
  guint64 mtime_ns;               /* of the file, or 0 */
  GCancellable *cancellable;
  WickProfileBuilder *builder;
  double progress_start, progress_span; /* the part of the whole load that this file takes */
  GBytes *content;                      /* holds `bytes` */
} WickInput;

typedef struct
{
  /* Whether the content looks like this format. The first reader that says so gets the file. */
  gboolean (*recognize) (WickBytes bytes);
  gboolean (*read) (WickInput *input, GError **error);
} WickReader;

/* Returns an input without content. `options` may be NULL. */
WickInput wick_input_make (const char *name, const WickLoadOptions *options,
                           GCancellable *cancellable);
/* Unpacks `bytes` if they are gzipped, and reads them with the first of the NULL-terminated
 * `readers` that recognizes them. Takes the reference to `bytes`, so that it can free them before
 * the builder needs the most memory. Errors do not name the file. */
WickProfile *wick_input_load (WickInput input, const WickReader *const *readers, GBytes *bytes,
                              GError **error);
/* Frees the file's content and empties `bytes`, for a reader that has copied all that it needs. */
void wick_input_release_content (WickInput *input);
/* `fraction` is of this file's whole load. Readers call wick_input_advance() instead. */
void wick_input_report_progress (const WickInput *input, const char *stage, double fraction);

/* A reader calls this every few milliseconds with the part of the file that it has read. Returns
 * FALSE and sets `error` once the load is cancelled or the builder is past a limit. `stage` may be
 * NULL for "Reading". */
gboolean wick_input_advance (WickInput *input, const char *stage, double fraction, GError **error);

G_END_DECLS
