/* Tells which functions of several profiles are the same one, although the code was rebuilt. */
#pragma once

#include "core/profile/profile.h"

typedef struct
{
  guint32 id;
  /* Unnamed code of a build that not all profiles have. All of a module's share one id. */
  gboolean is_lumped;
} WickFunctionId;

/* For each WickProfile an array with a WickFunctionId for each of its functions. */
GPtrArray *wick_identify_functions (GPtrArray *profiles);
