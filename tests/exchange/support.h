/* What the tests of this folder share. */
#pragma once

#include "core/analysis/comparison-text.h"
#include "core/formats/export.h"
#include "support/asserts.h"
#include "support/files.h"
#include "support/fixture.h"

void add_folded_tests (void);
void add_perf_script_tests (void);
void add_pprof_tests (void);
void add_comparison_tests (void);
void add_namesake_tests (void);
void add_run_tests (void);
void add_explanation_tests (void);
void add_converted_tests (void);
void add_fuzz_tests (void);

/* It must load. */
WickProfile *load_text (const char *text);
/* NULL, with the test skipped, if the sample is absent. */
WickProfile *load_sample (const char *name);

guint64 get_total_periods (WickProfile *profile, const char *function);

/* Each takes its profiles and sides. add_run() returns the side. */
GPtrArray *new_side (void);
GPtrArray *add_run (GPtrArray *side, WickProfile *profile);
WickComparison *compare_sides (GPtrArray *before, GPtrArray *after, gboolean as_shares);
WickComparison *compare (WickProfile *before, WickProfile *after, gboolean as_shares);
const WickDeltaRow *get_row (WickComparison *comparison, guint index);
/* Whether any row clearly grew by more than that share. */
gboolean trips (WickComparison *comparison, double share);

/* The text of a fixture with threads, modules, inlined frames, labels and time off the CPU. */
char *make_random_fixture (GRand *rand);
