/* What the tests of the JSON and heap readers share. */
#pragma once

#include "core/analysis/analysis.h"
#include "exchange/fuzz/import-seeds.h"
#include "exchange/support.h"

#define N_SEEDS 40
#define MAX_DEPTH 6
#define N_FUNCTIONS 5

void add_json_tests (void);
void add_v8_tests (void);
void add_trace_tests (void);
void add_speedscope_tests (void);
void add_firefox_tests (void);
void add_heap_tests (void);
void add_other_tools_tests (void);

/* These take the bytes, or text as for make_json(). It must load. */
WickProfile *load_seed (GBytes *bytes);
WickProfile *load_json (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* It must be refused with that code, and a message that contains `message`. */
void assert_refused (const char *text, WickError code, const char *message);

/* As fixture_fold(), but in nanoseconds, bytes or counts. `measure` may be NULL for the default. */
char *fold_exactly (WickProfile *profile, const char *measure);
/* A line `thread name start end kind text` for each marker, with the times in nanoseconds. */
char *list_markers (WickProfile *profile);
/* The total of a range, in the profile's measure. `during` is a marker's name or NULL. */
guint64 weigh_range (WickProfile *profile, gint64 from_ns, gint64 to_ns, const char *during);

#define assert_text(call, expected)                                                                \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autofree char *actual_ = (call);                                                             \
    g_assert_cmpstr (actual_, ==, expected);                                                       \
  }                                                                                                \
  G_STMT_END

/* The truth for the property tests: what one thread did. Each test writes it in its format, and
 * must read back the same sums. Function N is named `fN`. */
typedef struct
{
  guint depth; /* at least 1 */
  guint functions[MAX_DEPTH];
  gint64 start_us; /* where the step before ends */
  gint64 duration_us;
} Step;

GArray *make_random_steps (GRand *rand);
/* The text that fold_exactly() must give if a microsecond weighs `weight_per_us`. */
char *fold_steps (const GArray *steps, guint64 weight_per_us);
/* When the step of that index starts. One past the last step, it is when that ends. */
gint64 get_boundary_us (const GArray *steps, guint index);
/* The number of outer frames that two steps share. Either may be NULL. */
guint count_shared_frames (const Step *a, const Step *b);

/* The steps' stacks as a tree, in which a caller comes before its callees. */
typedef struct
{
  int parent; /* or -1 */
  guint function;
} TreeNode;

/* Fills `leaves` with the node of each step, as an int. */
GArray *make_tree (const GArray *steps, GArray *leaves);

/* Appends to a JSON list, with a comma unless the text ends in a bracket that opens. */
void append_item (GString *text, const char *format, ...) G_GNUC_PRINTF (2, 3);
