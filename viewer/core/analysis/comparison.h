/* What changed between two profiles, ranges or threads. docs/comparing.md has the method.
 * It never changes, but like any call tree it belongs to one thread at a time. */
#pragma once

#include "core/analysis/call-tree.h"

typedef struct
{
  guint64 before_ns;
  guint64 after_ns;
  /* Growth as a share of the total before; or, when comparing shares, the growth of the share. */
  double growth;
  double score; /* in standard deviations */
  gboolean beyond_noise;
} WickDelta;

typedef enum
{
  WICK_DELTA_FUNCTION,
  WICK_DELTA_LABEL,
  WICK_DELTA_MARKER,
} WickDeltaKind;

typedef struct
{
  WickDeltaKind kind;
  const char *name;
  const char *short_name;
  const char *namesake_place; /* see wick_place_namesakes() */
  const char *module;         /* or NULL */
  guint32 function;           /* of the tree's profile; WICK_NONE for a marker */
  WickDelta self;             /* zeros for a marker */
  /* For a marker: mean durations, and the growth of as many spans as there were before. */
  WickDelta total;
  guint32 n_before, n_after; /* of a marker's spans */
} WickDeltaRow;

#define WICK_TYPE_COMPARISON (wick_comparison_get_type ())
G_DECLARE_FINAL_TYPE (WickComparison, wick_comparison, WICK, COMPARISON, GObject)

struct _WickComparison
{
  GObject parent_instance;

  WickAnalysis *before, *after;
  gboolean as_shares; /* also when only one side is measured in time */
  WickDelta overall;  /* always in time */
  GArray *rows;       /* of WickDeltaRow: changes beyond noise first, regressions before gains */
  guint n_beyond_noise;
  WickCallTree *tree; /* of both sides together */

  /* private */
  WickCallTree *before_tree, *after_tree;
  GPtrArray *namesake_places;
  guint32 *function_nodes;
  double node_threshold;
};

/* Fails if a side has no samples. */
WickComparison *wick_comparison_new (WickAnalysis *before, WickAnalysis *after, gboolean as_shares,
                                     GError **error);

/* The change in the total of a node of `tree`. */
WickDelta wick_comparison_get_node (WickComparison *comparison, guint32 node);
/* The node of that function whose total changed most, or WICK_NONE. */
guint32 wick_comparison_find_node (WickComparison *comparison, guint32 function);
/* Whether the row grew by more than that share of the total, and beyond noise. */
gboolean wick_delta_row_exceeds (const WickDeltaRow *row, double share);

/* For people: `412 ms`, or `24.1%` when comparing shares; `+96 ms`; `+5.8%`. */
char *wick_comparison_format_before (WickComparison *comparison, const WickDelta *change);
char *wick_comparison_format_after (WickComparison *comparison, const WickDelta *change);
char *wick_comparison_format_change (WickComparison *comparison, const WickDelta *change);
/* `Total: 1.66 s → 1.92 s (+15.7%)`, and a caution if the clocks differ. */
char *wick_comparison_describe (WickComparison *comparison);
/* `slower`, `faster` or `noise`, translated. */
const char *wick_delta_describe (const WickDelta *change);
/* The change that decides the row's place: its self time if that is beyond noise, or its total. */
const WickDelta *wick_delta_row_get_main (const WickDeltaRow *row);
/* Its short name, with its place if it has a namesake. */
char *wick_delta_row_format_name (const WickDeltaRow *row);
/* Its module, or translated words for a label or marker. */
const char *wick_delta_row_get_place (const WickDeltaRow *row);
