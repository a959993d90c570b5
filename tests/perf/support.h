/* What the tests of perf.data share. */
#pragma once

#include "core/formats/load.h"
#include "support/asserts.h"
#include "support/files.h"
#include "support/perf-data.h"

void add_model_tests (void);
void add_name_tests (void);
void add_record_tests (void);

/* Finishes the file, and loads it without opening binaries. */
WickProfile *load_perf_file (PerfFile *file);
/* Installs a new file with the build of workload.c whose function is named `leaf`. */
void install_workload (const char *leaf, const char *path);

/* A line `THREAD TID;outermost;…;innermost WEIGHT` for each distinct stack, sorted. */
char *fold_threads (WickProfile *profile, const char *measure);
/* The sum of those lines that match the regular expression before their weight. */
guint64 sum_matching (WickProfile *profile, const char *measure, const char *pattern);
/* The same text from a table of guint64 weights by stack. */
char *join_weights (GHashTable *weights);
GHashTable *new_weights (void);
void add_weight (GHashTable *weights, const char *stack, guint64 weight);
