/* What the tests of this folder share. */
#pragma once

#include "core/analysis/comparison.h"
#include "core/formats/exchange.h"
#include "support/asserts.h"
#include "support/files.h"
#include "support/fixture.h"

void add_folded_tests (void);
void add_perf_script_tests (void);
void add_pprof_tests (void);
void add_comparison_tests (void);
void add_namesake_tests (void);
void add_explanation_tests (void);
void add_fuzz_tests (void);

WickProfile *load_bytes (GBytes *bytes, GError **error);
/* It must load. */
WickProfile *load_text (const char *text);
/* NULL, with the test skipped, if the sample is absent. */
WickProfile *load_sample (const char *name);

guint64 get_total_periods (WickProfile *profile, const char *function);

/* Takes both profiles. */
WickComparison *compare (WickProfile *before, WickProfile *after, gboolean as_shares);

/* The text of a fixture with threads, modules, inlined frames, labels and time off the CPU. */
char *make_random_fixture (GRand *rand);
