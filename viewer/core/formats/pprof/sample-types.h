/* Makes a measure of each sample type of a pprof file, and amounts of each sample's values. */
#pragma once

#include "core/profile/builder.h"

/* One measure is left for the time that follows from a count of samples. */
#define WICK_PPROF_MAX_TYPES (WICK_MAX_MEASURES - 1)

typedef struct
{
  const char *name;
  const char *unit;
} WickPprofType;

/* What a file says about its values. */
typedef struct
{
  const WickPprofType *types;
  guint n_types;            /* from 1 to WICK_PPROF_MAX_TYPES */
  const char *default_name; /* or "" */
  WickPprofType period_type;
  guint64 period;
} WickPprofHead;

typedef enum
{
  WICK_PPROF_VALUES_OK,
  WICK_PPROF_VALUES_NEGATIVE, /* in the default measure */
  WICK_PPROF_VALUES_TOO_LARGE,
} WickPprofValuesResult;

typedef struct _WickPprofTypes WickPprofTypes;

/* Adds the measures and the clock to the builder. `file_name` is for notices, and must outlive the
 * result. */
WickPprofTypes *wick_pprof_types_new (const WickPprofHead *head, WickProfileBuilder *builder,
                                      const char *file_name);
void wick_pprof_types_free (WickPprofTypes *types);

/* Takes a value for each type, and fills in an amount for each measure. `n_taken` is the number of
 * stacks behind the sample if a label gives it, or else 0. */
WickPprofValuesResult wick_pprof_types_convert (WickPprofTypes *types, const gint64 *values,
                                                guint64 n_taken, WickAmount *amounts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPprofTypes, wick_pprof_types_free)
