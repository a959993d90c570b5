#include "api/own-thread.h"

#include "signal/program-signal.h"
#include "signal/threads.h"

#include <limits.h>
#include <pthread.h>

/* Language runtimes put guard pages at the low end of a stack, so the handler never reads that end
 * directly. */
#define STACK_MARGIN_BYTES (32 * 1024)

static pthread_key_t exit_key;
static _Atomic bool has_exit_key;

static void
on_thread_exit (void *round)
{
  WickLabelStack_ *labels = wick_local.labels;

  /* The destructors of other keys should be sampled too, so set the key again to be called in a
   * later round of destructors. The last round is left to sanitizers. */
  if ((uintptr_t) round < PTHREAD_DESTRUCTOR_ITERATIONS - 2)
    {
      pthread_setspecific (exit_key, (char *) round + 1);
      return;
    }
  wick_threads_leave ();
  wick_local.labels = NULL;
  if (labels != NULL)
    wick_syscall (SYS_munmap, labels, sizeof *labels);
}

void
wick_own_thread_hook_exit (void)
{
  int saved_errno = errno;

  /* pthread_once is avoided, because a sanitizer may not be ready for it on a new thread. */
  if (!has_exit_key)
    {
      wick_lock (&wick_process.threads_lock);
      has_exit_key = has_exit_key || pthread_key_create (&exit_key, on_thread_exit) == 0;
      wick_unlock (&wick_process.threads_lock);
    }
  if (has_exit_key)
    pthread_setspecific (exit_key, (void *) 1);
  errno = saved_errno;
}

WickThread *
wick_own_thread_attach (void)
{
  WickThread *thread = wick_local.thread;

  if (wick_local.has_ended || wick_process.pid == 0)
    return NULL;
  if (thread != NULL && thread->reports_end)
    return thread;
  wick_own_thread_hook_exit ();
  return wick_threads_enter (NULL);
}

static void
prepare_signals (WickThread *thread)
{
  stack_t ours = wick_thread_get_signal_stack (thread), current;

  if (wick_syscall (SYS_sigaltstack, NULL, &current) == 0
      && current.ss_size < WICK_MIN_SIGNAL_STACK_BYTES
      && wick_syscall (SYS_sigaltstack, &ours, NULL) == 0)
    wick_local.program_stack = current;
  wick_program_signal_take_over_mask ();
}

void
wick_own_thread_start (WickThread *reserved, uintptr_t stack_high, size_t stack_size)
{
  if (stack_size > STACK_MARGIN_BYTES)
    {
      reserved->stack_low = stack_high - stack_size + STACK_MARGIN_BYTES;
      reserved->stack_high = stack_high;
    }
  wick_own_thread_hook_exit ();
  prepare_signals (wick_threads_enter (reserved));
}

void
wick_own_thread_prepare_for_ticks (void)
{
  WickThread *thread = wick_own_thread_attach ();

  if (thread != NULL)
    prepare_signals (thread);
}
