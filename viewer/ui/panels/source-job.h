/* What the source pane shows, worked out apart from the widgets so that a worker can do it. */
#pragma once

#include "core/source/listing.h"

G_BEGIN_DECLS

typedef struct
{
  WickAnalysis *analysis;
  guint32 function;
  gboolean assembly; /* running sets it too, for a function without lines */
  const char *file;  /* of the profile; NULL for that of the heaviest line */
  guint32 line;      /* to go to, or 0 */
  WickLoadOptions *options;
  GCancellable *cancellable;

  WickListing *listing; /* before running, one that may do again; NULL after an error */
  GArray *times;
  char *note; /* translated, or NULL */
  GError *error;
} WickSourceJob;

/* Takes `options`. */
WickSourceJob *wick_source_job_new (WickAnalysis *analysis, guint32 function, gboolean assembly,
                                    WickLoadOptions *options, GCancellable *cancellable);
void wick_source_job_run (WickSourceJob *job);
void wick_source_job_free (WickSourceJob *job);

G_END_DECLS
