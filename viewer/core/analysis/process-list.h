/* The rows of a table of processes: the tree in the order of time, or a flat list that is sorted or
 * searched. */
#pragma once

#include "core/analysis/analysis.h"

G_BEGIN_DECLS

typedef enum
{
  WICK_PROCESS_KEY_COMMAND,
  WICK_PROCESS_KEY_PID,
  WICK_PROCESS_KEY_STATUS,
  WICK_PROCESS_KEY_AMOUNT,
  WICK_PROCESS_KEY_ELAPSED,
  WICK_PROCESS_KEY_START,
} WickProcessKey;

typedef struct
{
  WickProcessKey key; /* WICK_PROCESS_KEY_START without a search gives the tree */
  gboolean descending;
  const char *search; /* in the command, the pid and the status; may be empty */
} WickProcessQuery;

typedef struct
{
  guint32 process;
  guint32 depth;
  guint32 n_descendants; /* they are the rows that follow; 0 in a flat list */
} WickProcessRow;

typedef struct
{
  WickProfile *profile;
  GArray *rows;     /* of WickProcessRow */
  guint32 *parents; /* this and the next are indexed by process */
  /* In the profile's measure if that is of the heap. Otherwise CPU time, or NULL without any. */
  WickAmount *amounts;
  guint64 max_weight;
} WickProcessList;

/* Lists the processes that lived in the filter's range. The filter's own choice of processes and
 * threads is ignored, so that the user can choose others. */
WickProcessList *wick_process_list_new (WickAnalysis *analysis, const WickProcessQuery *query);
void wick_process_list_free (WickProcessList *list);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickProcessList, wick_process_list_free)

G_END_DECLS
