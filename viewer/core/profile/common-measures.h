/* Finds the measures that several profiles can be added up in. Private to this folder. */
#pragma once

#include "core/profile/profile.h"

typedef struct
{
  GArray *measures; /* of WickMeasure; may be empty */
  guint32 default_measure;
  /* For each profile in turn, its index for each of `measures`. */
  guint32 *sources;
} WickCommonMeasures;

void wick_common_measures_init (WickCommonMeasures *common, WickProfile *const *profiles,
                                guint n_profiles);
void wick_common_measures_clear (WickCommonMeasures *common);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickCommonMeasures, wick_common_measures_clear)
