/* What changed between two sides, each of one or more runs. A run is a profile, or a range or
 * thread of one. docs/comparing.md has the method. It never changes, but like any call tree it
 * belongs to one thread at a time. */
#pragma once

#include "core/analysis/runs.h"

/* The share by which two runs of one build can differ on a machine that others use too. */
#define WICK_DEFAULT_RUN_NOISE 0.25

typedef enum
{
  WICK_BEFORE,
  WICK_AFTER,
} WickComparedSide;

typedef struct
{
  guint64 before_weight; /* the mean of the side's runs */
  guint64 after_weight;
  /* Growth as a share of the total before; or, when comparing shares, the growth of the share. */
  double growth;
  double score;          /* in standard deviations */
  double clear_score;    /* of what exceeds the allowance for the machine's speed */
  gboolean beyond_noise; /* of sampling, and of the spread between the runs of a side */
  gboolean is_clear;     /* also beyond that allowance */
  gboolean is_speed;     /* more is slower; not so for bytes or a count of objects */
  gboolean is_unknown;   /* the side with less weight has a run that did not finish */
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
  /* For a marker: mean durations, and the growth of as many spans as a run before has. */
  WickDelta total;
  guint32 n_before, n_after; /* of a marker's spans in all runs */
} WickDeltaRow;

typedef struct
{
  WickComparedSide side;
  guint run;    /* of that side */
  char *reason; /* a translated sentence */
} WickUnfinishedRun;

typedef struct
{
  gboolean as_shares;
  double run_noise; /* the allowance for the machine's speed, as a share */
  gboolean allow_unfinished;
} WickComparisonOptions;

#define WICK_TYPE_COMPARISON (wick_comparison_get_type ())
G_DECLARE_FINAL_TYPE (WickComparison, wick_comparison, WICK, COMPARISON, GObject)

struct _WickComparison
{
  GObject parent_instance;

  WickProfile *profiles[2]; /* of each side's first run, for its measure */
  guint n_runs[2];
  gboolean as_shares; /* also when only one side is measured in time */
  double run_noise;   /* 0 for parts of one profile, and for a measure that speed does not change */
  gboolean has_sampling_noise; /* if not, amounts are taken as they are */
  WickDelta overall;           /* never as a share */
  GArray *rows; /* of WickDeltaRow: changes beyond noise first, regressions before gains */
  guint n_beyond_noise;
  GArray *unfinished; /* of WickUnfinishedRun; empty if they are allowed */
  WickCallTree *tree; /* of all runs together */

  /* private */
  GPtrArray *analyses; /* the runs before, then those after */
  WickRuns *runs;
  WickObservation *observations; /* room for one of each run */
  gboolean has_unfinished[2];
  GPtrArray *namesake_places;
  guint32 *function_nodes;
  double node_threshold, clear_threshold;
};

/* Each side is an array of WickAnalysis. Fails if a side has no samples, if its runs are in
 * different measures, or if the measures of the two sides cannot be compared. */
WickComparison *wick_comparison_new (GPtrArray *before, GPtrArray *after,
                                     const WickComparisonOptions *options, GError **error);
/* Fails unless the two can be runs of one side. */
gboolean wick_comparison_check_alike (WickAnalysis *run, WickAnalysis *other, GError **error);

/* The change in the total of a node of `tree`. */
WickDelta wick_comparison_get_node (WickComparison *comparison, guint32 node);
/* The node of that function whose total changed most, or WICK_NONE. */
guint32 wick_comparison_find_node (WickComparison *comparison, guint32 function);
/* The change that decides the row's place and verdict: its self weight if that is beyond noise and
 * no less clear than its total; else its total. */
const WickDelta *wick_delta_row_get_main (const WickDeltaRow *row);
/* The change by which the row clearly grew by more than that share of the total, or NULL. */
const WickDelta *wick_delta_row_find_excess (const WickDeltaRow *row, double share);
