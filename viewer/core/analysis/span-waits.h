/* What slow spans waited for, and what the threads that kept them waiting were doing. Times are
 * means for one span. */
#pragma once

#include "core/analysis/waits.h"

G_BEGIN_DECLS

/* The threads of one name that held the lock, or that were joined. */
typedef struct
{
  const char *name; /* NULL for the time whose holder is unknown */
  guint32 tid;      /* 0 if there were several */
  double slow_ns;
  /* WickFunction, outermost first: the longest path that holds at least half of that time. */
  GPtrArray *functions;
} WickAwaitedThread;

typedef struct
{
  WickWaitTarget target;
  double typical_ns;
  double slow_ns;
  GArray *threads; /* of WickAwaitedThread, longest first */
} WickSpanWait;

/* Both lists are of WickMarker. `n_typical` and `n_slow` also count summed spans. Returns the
 * WickSpanWait that have an object and take at least `min_extra_ns` longer in a slow span, by that
 * extra time. They point into the profile of `analysis`, which is in its default measure. */
GArray *wick_list_span_waits (WickAnalysis *analysis, const GPtrArray *typical, guint n_typical,
                              const GPtrArray *slow, guint n_slow, double min_extra_ns);

/* The innermost of its functions that is the program's own, or else the innermost; or NULL. */
const WickFunction *wick_awaited_thread_get_function (const WickAwaitedThread *awaited);
/* Translated sentences, one on each line. */
char *wick_span_wait_describe (const WickSpanWait *wait);

G_END_DECLS
