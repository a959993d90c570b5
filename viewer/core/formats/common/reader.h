/* What a reader of one format provides. The table of readers is in load.c. */
#pragma once

#include "core/formats/load.h"
#include "core/profile/builder.h"

G_BEGIN_DECLS

typedef struct
{
  WickBytes bytes;                /* the whole file, decompressed; never empty; no NUL follows */
  const char *name;               /* for notices; wick_load() puts it in front of errors */
  const WickLoadOptions *options; /* never NULL */
  guint64 mtime_ns;               /* of the file, or 0 */
  GCancellable *cancellable;
  WickProfileBuilder *builder;
  double progress_start, progress_span; /* private */
} WickInput;

typedef struct
{
  /* Whether the content looks like this format. The first reader that says so gets the file. */
  gboolean (*recognize) (WickBytes bytes);
  gboolean (*read) (WickInput *input, GError **error);
} WickReader;

/* Call it every few milliseconds with the part of this file done. FALSE, with `error` set, once
 * the load is cancelled or the builder is past a limit. `stage` may be NULL for "Reading". */
gboolean wick_input_advance (WickInput *input, const char *stage, double fraction, GError **error);

G_END_DECLS
