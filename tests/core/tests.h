#pragma once

#include "core/formats/load.h"
#include "support/asserts.h"
#include "support/files.h"
#include "support/fixture.h"

void add_profile_tests (void);
void add_transform_tests (void);
void add_naive_tests (void);
void add_summary_tests (void);
void add_measure_tests (void);
void add_wait_tests (void);
void add_blocking_tests (void);
void add_gperftools_tests (void);
void add_recording_tests (void);
void add_load_tests (void);

/* Loads bytes that must load. */
WickProfile *load_well (GBytes *bytes);
/* Loads a copy of the first `size` bytes, so that a sanitizer sees a read past them. */
WickProfile *load_start (GBytes *bytes, gsize size, GError **error);
/* Checks what profile.h promises, and runs every analysis. */
void assert_sound (WickProfile *profile);
