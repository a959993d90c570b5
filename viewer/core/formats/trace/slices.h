/* A slice is a stretch of time that one event gives whole, or that a pair of events, its edges,
 * begins and ends. The slices of a thread nest, and so form its stacks. */
#pragma once

#include "core/formats/common/json-reader.h"

#define WICK_SLICE_OPEN G_MAXINT64

typedef struct
{
  gint64 start_ns;
  gint64 end_ns;         /* WICK_SLICE_OPEN if the trace ends first */
  const WickJson *event; /* the one that begins it */
} WickSlice;

typedef struct
{
  gint64 time_ns;
  const WickJson *event;
  guint32 group; /* only edges of one group form pairs */
  gboolean is_end;
} WickEdge;

/* Sorts the edges, and appends a slice for each beginning. Returns the number of ends that have
 * none. */
guint wick_pair_edges (GArray *edges, GArray *slices);

/* Whether they are in the order of their ends and not of their starts. */
gboolean wick_slices_are_by_end (const GArray *slices);
/* Sorts by start, with outer slices first. Of two with the same times, the outer is the earlier in
 * the file, or the later if the file has them `by_end`. */
void wick_sort_slices (GArray *slices, gboolean by_end);

/* Turns the slices of one thread into samples, one for each stretch in which the stack stays the
 * same. Fill in the first three members, and zero the rest. */
typedef struct
{
  WickJsonReader *reader;
  guint32 thread;
  guint32 measure; /* the last of the profile's, which are three at most */

  GArray *levels;
  gint64 time_ns; /* until which samples were added */
  gint64 spare_moves;
} WickSliceStack;

/* Call it for each frame in turn, in the order of wick_sort_slices(). */
void wick_slice_stack_push (WickSliceStack *stack, gint64 start_ns, gint64 end_ns, guint32 frame);
/* Ends all frames, and frees what the stack holds. */
void wick_slice_stack_finish (WickSliceStack *stack);
