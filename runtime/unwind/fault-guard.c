#include "unwind/fault-guard.h"

#include <glib.h>
#include <setjmp.h>
#include <signal.h>

static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };
static struct sigaction previous_actions[NSIG];
/* The guarded call that is running on this thread, or NULL. */
static __thread sigjmp_buf *volatile jump_target;

static void
on_fault (int number)
{
  if (jump_target != NULL)
    siglongjmp (*jump_target, 1);
  /* When this handler returns, the fault happens again and gets the previous action. */
  sigaction (number, &previous_actions[number], NULL);
}

void
wick_fault_guard_install (void)
{
  struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };

  for (size_t i = 0; i < G_N_ELEMENTS (faults); i++)
    sigaction (faults[i], &action, &previous_actions[faults[i]]);
}

bool
wick_fault_guard_call (void (*function) (void *data), void *data)
{
  sigjmp_buf start;

  if (sigsetjmp (start, 0) != 0)
    {
      jump_target = NULL;
      return false;
    }
  jump_target = &start;
  function (data);
  jump_target = NULL;
  return true;
}
