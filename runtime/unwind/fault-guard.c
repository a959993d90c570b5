#include "unwind/fault-guard.h"

#include <glib.h>
#include <setjmp.h>
#include <signal.h>

static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };
static struct sigaction actions_before[NSIG];
/* A signal handler gets no argument of ours, so this is where it finds the running call. */
static __thread sigjmp_buf *volatile way_out;

static void
on_fault (int number)
{
  if (way_out != NULL)
    siglongjmp (*way_out, 1);
  /* The fault comes again on return, and then meets the action that was there before. */
  sigaction (number, &actions_before[number], NULL);
}

void
wick_fault_guard_install (void)
{
  struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

  for (size_t i = 0; i < G_N_ELEMENTS (faults); i++)
    sigaction (faults[i], &action, &actions_before[faults[i]]);
}

bool
wick_fault_guard_call (void (*function) (void *data), void *data)
{
  sigjmp_buf start;

  if (sigsetjmp (start, 0) != 0)
    {
      way_out = NULL;
      return false;
    }
  way_out = &start;
  function (data);
  way_out = NULL;
  return true;
}
