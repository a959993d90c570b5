/* New profiles from the rows of others. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

/* All of them as one, each starting at time 0. Their rates may differ. The result has the measures
 * that all of them have; it is an error if there is none. */
WickProfile *wick_profile_merge (WickProfile *const *profiles, guint n_profiles, GError **error);

typedef struct
{
  /* Fills `parts` with what is kept of the sample in that measure, as WickSample. The measures in
   * which a sample counts must cut it at the same times. */
  void (*list_parts) (gpointer data, guint32 measure, guint32 sample, GArray *parts);
  gpointer data;
  const guint8 *threads; /* nonzero for each thread to keep */
  gint64 from_ns, to_ns; /* for markers and counters */
  const guint32 *leaf;   /* the stack to give the samples of each stack; NULL keeps theirs */
  const guint32 *parent;
} WickSubset;

/* The copy has all measures of `profile`, and is in the same one. */
WickProfile *wick_profile_copy_subset (WickProfile *profile, const WickSubset *subset);

G_END_DECLS
