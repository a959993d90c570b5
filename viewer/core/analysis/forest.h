/* The half of an analysis that depends on the transforms. Private to this folder.
 *
 * No transform makes a stack: each only gives stacks another parent, and moves their samples to
 * another stack or drops them. So indexes and frames stay those of the profile, and equal stacks
 * can be siblings until a WickShape merges them. */
#pragma once

#include "core/analysis/filter.h"
#include "core/analysis/shape.h"

typedef struct _WickForest WickForest;

struct _WickForest
{
  const guint32 *parent;
  const guint32 *tip_leaf; /* where the samples of each tip went, or WICK_NONE */
  gboolean is_transformed; /* if not, those two are the profile's */
  guint32 *leaf;           /* likewise for each stack; NULL if not transformed */
  WickShape *shape;        /* made on first use */
  WickForest *base;        /* the one without transforms, if that came before this one */
};

/* Shared with g_atomic_rc_box_acquire(). `previous` is of the same profile, or NULL. */
WickForest *wick_forest_new (const WickProfile *profile, const WickFilter *filter,
                             WickForest *previous);
WickForest *wick_forest_new_focused (WickForest *previous, const WickProfile *profile,
                                     guint32 function);
void wick_forest_unref (WickForest *forest);

const WickShape *wick_forest_get_shape (WickForest *forest, WickProfile *profile);

/* For each stack, whether it or a caller has one of the `functions`, which holds a flag for each.
 */
guint8 *wick_forest_mark (const WickForest *forest, const WickProfile *profile,
                          const guint8 *functions);
/* The same for one function. */
guint8 *wick_forest_mark_function (const WickForest *forest, const WickProfile *profile,
                                   guint32 function);
