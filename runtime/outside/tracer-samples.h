/* Takes the sample of a thread that a tick has stopped. */
#pragma once

#include "outside/tracee.h"

#include <signal.h>

typedef struct
{
  WickClient *client;
  WickClientThread *thread;
  WickStack stack; /* points into the scratch arrays of the WickRun */
  uint32_t weight; /* 0 if there is nothing to write */
  bool is_in_kernel;
  uint64_t time_ns;
} WickTracedSample;

/* Does only what needs the thread to stand still. `client` may be NULL. */
WickTracedSample wick_traced_sample_take (WickTracee *tracee, WickClient *client,
                                          const siginfo_t *tick);
/* Call it right after the thread has been resumed. */
void wick_traced_sample_write (WickTracee *tracee, const WickTracedSample *sample);
