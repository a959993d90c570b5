#include "collector/engine.h"

#include "collector/clocks.h"
#include "collector/events.h"
#include "collector/modules.h"
#include "collector/proc.h"
#include "collector/samples.h"
#include "collector/shortfall.h"
#include "collector/threads.h"
#include "collector/wall.h"
#include "signal/callbacks.h"
#include "signal/handler.h"

#include <errno.h>
#include <stdio.h>

/* With the time to wake up and write, a killed process loses less than 100 ms. */
#define FLUSH_INTERVAL_NS (75 * WICK_MILLISECOND)
/* Where one thread had to be found, more tend to follow. */
#define EAGER_SCAN_INTERVAL_NS (10 * WICK_MILLISECOND)
#define EAGER_SCAN_NS WICK_SECOND

_Atomic pid_t wick_keeper_tid;
_Atomic bool wick_engine_is_draining;
const WickThread *wick_engine_caller;

static uint64_t flush_due_ns;
static uint64_t scan_due_ns;
static uint64_t poll_due_ns;
static uint64_t eager_until_ns;
static unsigned n_suspensions;

static struct
{
  bool is_set;
  WickRecordingOptions options;
  unsigned n_started;
  _Atomic unsigned n_pending;
} toggled;

static bool
is_wall (void)
{
  return wick_tick_settings.is_wall && wick_recording.is_active;
}

static void
retire_threads (void)
{
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    {
      WickThread *thread = &wick_threads[i];

      if (thread->state != WICK_THREAD_DRAINED)
        continue;
      wick_shortfall_settle_ended (thread);
      if (wick_recording.is_active && thread->announced_generation != 0)
        {
          wick_recording_prepare ();
          wick_recording_announce (thread, 0);
        }
      wick_threads_free (thread);
    }
}

static void
scan (uint64_t now_ns)
{
  if (wick_threads_scan (wick_keeper_tid, false))
    eager_until_ns = now_ns + EAGER_SCAN_NS;
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_LIVE)
      wick_shortfall_write_unseen (&wick_threads[i], now_ns);
  scan_due_ns = now_ns + (now_ns < eager_until_ns ? EAGER_SCAN_INTERVAL_NS : FLUSH_INTERVAL_NS);
}

static void
drain (bool checks_modules)
{
  bool has_ended_threads = wick_threads_mark_drained ();
  WickBlock *queue;

  wick_engine_is_draining = true;
  queue = wick_samples_collect ();
  checks_modules |= queue != NULL;
  if (checks_modules)
    wick_modules_begin_round ();
  else
    wick_maps_expire ();
  wick_samples_drain (queue);
  wick_engine_is_draining = false;
  if (checks_modules)
    wick_modules_end_round ();
  wick_events_drain ();
  if (has_ended_threads)
    retire_threads ();
}

static void
flush (void)
{
  if (is_wall ())
    wick_wall_flush ();
  wick_recording.status_flags |= wick_clocks_get_status ();
  if (wick_recording.is_active)
    wick_recording_flush ();
}

static void
apply_toggles (void)
{
  for (; toggled.n_pending > 0; toggled.n_pending--)
    if (wick_recording.is_active)
      wick_engine_end_recording (WICK_END_STOP);
    else
      {
        WickRecordingOptions options = toggled.options;
        size_t size = strlen (options.output.path);

        snprintf (options.output.path + size, sizeof options.output.path - size, ".%u",
                  toggled.n_started++);
        wick_engine_start_recording (&options);
      }
}

uint64_t
wick_engine_round (void)
{
  uint64_t now_ns, due_ns;

  apply_toggles ();
  if (!wick_ticks.is_ticking)
    return 0;

  now_ns = wick_now ();
  if (now_ns >= scan_due_ns)
    scan (now_ns);
  drain (is_wall ());
  if (is_wall () && now_ns >= poll_due_ns)
    poll_due_ns = wick_wall_poll ();
  if (now_ns >= flush_due_ns)
    {
      flush ();
      wick_clocks_find_busy ();
      flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
      /* One wake-up serves both. */
      if (now_ns >= eager_until_ns)
        scan_due_ns = flush_due_ns;
    }
  wick_clocks_grant_perf ();
  due_ns = WICK_MIN (flush_due_ns, scan_due_ns);
  return is_wall () ? WICK_MIN (due_ns, poll_due_ns) : due_ns;
}

void
wick_engine_sync (void)
{
  drain (true);
}

void
wick_engine_enter (void)
{
  wick_proc_open ();
  wick_threads_set_collected (true);
  wick_recording_restart_accounts ();
}

void
wick_engine_leave (void)
{
  drain (false);
  flush ();
  wick_threads_set_collected (false);
}

void
wick_engine_settle_ticks (void)
{
  bool is_wanted =
      n_suspensions == 0 && (wick_recording.is_active || wick_callbacks.n_callbacks > 0);

  if (is_wanted && !wick_ticks.is_ticking)
    {
      wick_threads_scan (wick_keeper_tid, true);
      wick_threads_start_ticks ();
      scan_due_ns = flush_due_ns = wick_now () + FLUSH_INTERVAL_NS;
    }
  else if (!is_wanted && wick_ticks.is_ticking)
    wick_threads_stop_ticks (wick_engine_caller);
}

void
wick_engine_suspend (void)
{
  n_suspensions++;
  wick_engine_settle_ticks ();
}

void
wick_engine_resume (void)
{
  n_suspensions--;
  wick_engine_settle_ticks ();
}

int
wick_engine_start_recording (const WickRecordingOptions *options)
{
  int result;

  if (wick_recording.is_active)
    return -EALREADY;
  drain (false);
  wick_threads_scan (wick_keeper_tid, true);
  result = wick_recording_begin (options);
  if (result < 0)
    return result;

  wick_lock (&wick_threads_lock);
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    {
      wick_threads[i].start_ns = wick_recording.start_ns;
      wick_threads[i].announced_generation = 0;
      wick_threads[i].named_ns = 0;
      wick_threads[i].wall = (WickWallState){ 0 };
    }
  wick_unlock (&wick_threads_lock);
  wick_ticks.phase = wick_stream.chunks.id.stream;
  wick_ticks.is_recording = true;
  wick_engine_settle_ticks ();
  return 0;
}

/* Brings each thread's name and wall-clock time up to this moment. */
static void
settle_live_threads (void)
{
  uint64_t now_ns = wick_now ();

  if (is_wall ())
    wick_wall_poll ();
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    {
      WickThread *thread = &wick_threads[i];

      if (thread->state != WICK_THREAD_LIVE)
        continue;
      wick_shortfall_settle (thread, wick_clocks_read (thread),
                             WICK_MAX (now_ns, thread->start_ns));
      if (thread->announced_generation != 0)
        {
          wick_threads_read_name (thread, now_ns);
          wick_recording_prepare ();
          wick_recording_announce (thread, now_ns);
        }
    }
}

int
wick_engine_end_recording (WickEndReason reason)
{
  int result;

  if (!wick_recording.is_active)
    return 0;
  if (reason != WICK_END_EXEC)
    wick_ticks.is_recording = false;
  wick_threads_await_handlers (wick_engine_caller);
  drain (false);
  settle_live_threads ();
  wick_recording.status_flags |= wick_clocks_get_status ();
  result = wick_recording_end (reason);
  if (reason != WICK_END_EXEC)
    wick_recording_close ();
  /* The clocks end with the process. */
  if (reason == WICK_END_STOP)
    wick_engine_settle_ticks ();
  return result;
}

int
wick_engine_flush_recording (void)
{
  if (!wick_recording.is_active)
    return 0;
  drain (false);
  flush ();
  return wick_output_seal ();
}

void
wick_engine_set_toggled (const WickRecordingOptions *options)
{
  toggled.is_set = true;
  toggled.options = *options;
  toggled.n_started = 0;
  toggled.n_pending = 0;
}

bool
wick_engine_is_toggled (void)
{
  return toggled.is_set;
}

WICK_SIGNAL_SAFE void
wick_engine_toggle (void)
{
  toggled.n_pending++;
  wick_ring_collector ();
}

void
wick_engine_reset_after_fork (void)
{
  wick_ticks.is_ticking = wick_ticks.is_recording = false;
  wick_ticks.first_tick_cut_ns = wick_ticks.surplus_ns = 0;
  wick_recording.is_active = false;
  wick_keeper_tid = 0;
  n_suspensions = 0;
  eager_until_ns = 0;
  wick_output_set_fd (-1);
  wick_events_forget ();
  wick_clocks_forget ();
  wick_threads_reset_after_fork ();
}
