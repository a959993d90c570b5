/* A WickSourceJob finds the source or the assembly of a function and sums the weight of each row.
 * It uses no widgets, so a worker can run it. */
#pragma once

#include "core/source/listing.h"

G_BEGIN_DECLS

typedef struct
{
  WickAnalysis *analysis;
  guint32 function;
  gboolean assembly; /* The job also sets this if the function has no line numbers. */
  const char *file;  /* A string of the profile, or NULL for the heaviest line's file. */
  guint32 line;      /* The line to scroll to, or 0. */
  WickLoadOptions *options;
  GCancellable *cancellable;

  /* The caller may set this to an earlier listing, which the job reuses if it still fits. It is
   * NULL after an error. */
  WickListing *listing;
  GArray *amounts;
  char *note; /* A translated remark to show above the code, or NULL. */
  GError *error;
} WickSourceJob;

/* Takes ownership of `options`. */
WickSourceJob *wick_source_job_new (WickAnalysis *analysis, guint32 function, gboolean assembly,
                                    WickLoadOptions *options, GCancellable *cancellable);
void wick_source_job_run (WickSourceJob *job);
void wick_source_job_free (WickSourceJob *job);

G_END_DECLS
