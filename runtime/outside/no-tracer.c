/* Stands in for tracer.c on processors for which no stub is written. See remote-call.c. */
#include "outside/tracer.h"

#include <errno.h>

WickTracer *
wick_tracer_new (WickProcesses *processes)
{
  return NULL;
}

void
wick_tracer_free (WickTracer *tracer)
{
}

int
wick_tracer_get_fd (const WickTracer *tracer)
{
  return -1;
}

uint64_t
wick_tracer_get_due_time (const WickTracer *tracer)
{
  return UINT64_MAX;
}

void
wick_tracer_work (WickTracer *tracer)
{
}

int
wick_tracer_attach (WickTracer *tracer, pid_t pid)
{
  return -EOPNOTSUPP;
}

int
wick_tracer_follow (WickTracer *tracer, pid_t pid)
{
  return -EOPNOTSUPP;
}

int
wick_tracer_follow_children (WickTracer *tracer, pid_t pid)
{
  return -EOPNOTSUPP;
}

void
wick_tracer_leave (WickTracer *tracer)
{
}
