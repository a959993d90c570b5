#include "collector/keeper.h"

#include "collector/collector.h"
#include "collector/engine.h"
#include "collector/proc.h"
#include "signal/program-signal.h"

#include <sys/prctl.h>

#define MAX_PAUSE_NS (100 * WICK_MILLISECOND)

static const WickKeeperHooks *control;
static pthread_key_t main_key;
static bool has_key;
static bool is_needed;

static void
on_main_thread_exit (void *value)
{
  control->main_thread_ends ();
}

void
wick_keeper_init (const WickKeeperHooks *hooks)
{
  control = hooks;
  if (!has_key)
    has_key = pthread_key_create (&main_key, on_main_thread_exit) == 0;
  is_needed =
      !has_key || wick_gettid () != wick_own_pid || pthread_setspecific (main_key, &main_key) != 0;
}

void
wick_keeper_require (void)
{
  is_needed = true;
}

int
wick_keeper_is_alone (void *data)
{
  /* The main thread stays in the count after its end. */
  return wick_proc_count_threads () <= 3 && wick_proc_thread_has_ended (wick_own_pid);
}

static void *
keep (void *data)
{
  wick_local.has_ended = true;
  prctl (PR_SET_NAME, "wick-keeper");
  wick_keeper_tid = wick_gettid ();
  for (uint64_t pause_ns = WICK_MILLISECOND; !control->release_if_alone ();)
    {
      wick_sleep (pause_ns);
      pause_ns = WICK_MIN (2 * pause_ns, MAX_PAUSE_NS);
    }
  return NULL;
}

void
wick_keeper_start_if_needed (void)
{
  pthread_t thread;

  if (!is_needed || wick_keeper_tid != 0)
    return;
  /* The collector must not take it for a thread of the program. */
  wick_lock (&wick_collector_lock);
  if (wick_start_own_thread (&thread, keep) == 0)
    {
      pthread_detach (thread);
      while (wick_keeper_tid == 0)
        wick_sleep (10000);
    }
  wick_unlock (&wick_collector_lock);
}
