/* Time by function, by line and by thread. A stack counts once in a total, however it recurses. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

typedef struct
{
  guint32 function;
  WickAmount self;
  WickAmount total;
} WickFunctionRow;

/* The functions with any weight: by self weight, then total, then name. */
GArray *wick_list_functions (WickAnalysis *analysis);

/* The first level of wick_call_tree_new_callers() and _callees() for far less, as WickFunctionRow
 * without a self amount, heaviest first. */
void wick_list_neighbours (WickAnalysis *analysis, guint32 function, GArray **callers,
                           GArray **callees);

/* In these, the weight of a label counts as self weight of the code that pushed it. */
typedef struct
{
  const char *file; /* NULL, with line 0, for code without line information */
  guint32 line;
  guint64 address; /* only from wick_list_addresses() */
  WickAmount self;
  WickAmount total;
} WickLineRow;

/* Each returns WickLineRow by total, heaviest first. */
GArray *wick_list_function_lines (WickAnalysis *analysis, guint32 function);
/* Weight in functions inlined at an address is self weight of that address. */
GArray *wick_list_addresses (WickAnalysis *analysis, guint32 function);

typedef struct
{
  guint32 thread;
  WickAmount total;
} WickThreadRow;

/* The threads that ran `function`, or anything if it is WICK_NONE; busiest first. */
GArray *wick_list_threads (WickAnalysis *analysis, guint32 function);

/* Weight in other code, charged to the innermost line of own code: `physics.c:16 → sin`. */
typedef struct
{
  guint32 caller;   /* an own function */
  const char *file; /* or NULL */
  guint32 line;
  guint32 callee; /* the library or system function that it called */
  WickAmount total;
} WickLibraryCallRow;

/* Heaviest first, and the same whether or not the filter has only_my_code. */
GArray *wick_list_library_calls (WickAnalysis *analysis);
/* `physics.c:16 → sin`, or `step → sin` without a line. */
char *wick_library_call_describe (const WickLibraryCallRow *row, const WickProfile *profile);

/* For each module, the samples that have it anywhere in their stack. */
WickAmount *wick_sum_modules (WickAnalysis *analysis);

/* Sorts WickFunctionRow by self weight, then total, then name. */
void wick_sort_function_rows (GArray *rows, WickProfile *profile);

G_END_DECLS
