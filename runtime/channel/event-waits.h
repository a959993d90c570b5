/* What the runtime tells the collector about each call of poll, select or epoll_wait. The collector
 * finds the turns of event loops in these calls; see collector/loop-finder.c. */
#pragma once

#include "channel/common.h"

/* Kinds of events in a channel, beside those of WickEventKind. The file does not have these. */
#define WICK_EVENT_WAIT_BEGIN 16
#define WICK_EVENT_WAIT_END 17

typedef enum
{
  WICK_WAIT_POLL,
  WICK_WAIT_SELECT,
  WICK_WAIT_EPOLL,
} WickWaitFunction;

typedef struct
{
  uint64_t pc; /* the return address of the call */
  uint64_t sp; /* the caller's stack pointer, less one for each Python call that it is in */
  /* If the call's array of descriptors or events is in the caller's frame, its size; otherwise 0.
   */
  uint32_t n_array_bytes;
  uint16_t function;  /* WickWaitFunction */
  uint16_t polls_one; /* not 0 if it is a poll of a single descriptor */
} WickWaitPlace;

/* The text of a WICK_EVENT_WAIT_BEGIN. */
typedef struct
{
  WickWaitPlace place;
  uint64_t last_sample_ns; /* the time of the thread's latest sample, or 0 */
  uint64_t follows_loss;   /* not 0 if the thread's wait before this one could not be recorded */
} WickWaitBegin;

/* The text of a WICK_EVENT_WAIT_END. */
typedef struct
{
  uint64_t sp; /* as in the WickWaitBegin */
  /* Tells the set of descriptors from others: the epoll descriptor, poll's first one, or select's
   * count. -1 if the set is empty or the call has failed. */
  int64_t descriptor;
} WickWaitEnd;
