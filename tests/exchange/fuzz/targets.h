/* The fuzz targets, shared by libFuzzer and by the tests that replay its findings. */
#pragma once

#include "core/profile/profile.h"

typedef struct
{
  const char *name;
  GBytes *(*make_seed) (void);
  /* Makes a file of the fuzzer's bytes; NULL if they are the file. */
  GBytes *(*wrap) (GBytes *input);
} FuzzTarget;

/* Ends with a NULL name. */
extern const FuzzTarget fuzz_targets[];

/* The profile as a cpuprofile with TABLES records. */
GBytes *convert_profile (WickProfile *profile);

/* Loads the input, and if that succeeds checks the profile, analyses it and exports it. Aborts on
 * any fault. Returns whether it loaded. */
gboolean fuzz_run (const FuzzTarget *target, const guint8 *data, gsize size);
