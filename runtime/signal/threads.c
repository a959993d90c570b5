#include "signal/threads.h"

#include "signal/pool.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#define GUARD_BYTES (64 * 1024)

static WickThread *free_threads;
static uint32_t n_in_use;
static uint32_t n_found; /* live threads that will not report their end */

WICK_SIGNAL_SAFE static void
arm_timer (WickThread *thread)
{
  clockid_t clock = wick_cpu_clock (thread->tid, WICK_CPU_TICKED);
  struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                            .sigev_signo = wick_settings.signal,
                            .sigev_value.sival_ptr = WICK_TIMER_VALUE,
                            ._sigev_un._tid = thread->tid };
  /* The timer fires at every kernel tick that finds the thread running, including the first.
   * Otherwise a thread that lives for less than a period would never be sampled. */
  struct itimerspec schedule = { .it_value.tv_nsec = 1,
                                 .it_interval.tv_nsec = WICK_MILLISECOND / 2 };

  if (wick_syscall (SYS_timer_create, clock, &event, &thread->timer) < 0)
    thread->timer = -1;
  else
    wick_syscall (SYS_timer_settime, thread->timer, 0, &schedule, NULL);
}

WICK_SIGNAL_SAFE static void
delete_timer (WickThread *thread)
{
  if (thread->timer >= 0)
    wick_syscall (SYS_timer_delete, thread->timer);
  thread->timer = -1;
}

WICK_SIGNAL_SAFE static void
start_account (WickThread *thread)
{
  thread->account = wick_account_start ((WickClockReadings){
      .exact_ns = wick_read_clock (wick_cpu_clock (thread->tid, WICK_CPU_EXACT)),
      .ticked_ns = wick_read_clock (wick_cpu_clock (thread->tid, WICK_CPU_TICKED)),
      .ticked_user_ns = wick_read_clock (wick_cpu_clock (thread->tid, WICK_CPU_TICKED_USER)) });
}

WICK_SIGNAL_SAFE void
wick_threads_publish (const WickThread *thread)
{
  WickThreadSlot *slot = wick_thread_get_slot (thread);

  if (slot == NULL)
    return;
  slot->is_opted_out = thread->is_opted_out;
  slot->reports_end = thread->reports_end;
  slot->thread_pointer = thread->thread_pointer;
  if (thread->thread_pointer != 0)
    slot->labels_address = thread->thread_pointer + wick_get_labels_offset ();
  if (thread->own_name[0] != '\0')
    {
      memcpy (slot->name, thread->own_name, sizeof slot->name);
      slot->has_own_name = true;
    }
}

WICK_SIGNAL_SAFE void
wick_threads_ask_for_perf (WickThreadSlot *slot)
{
  if (!atomic_compare_exchange_strong (&slot->perf_state, &(uint32_t){ WICK_PERF_OFF },
                                       WICK_PERF_WANTED))
    return;
  wick_process.channel->wants_perf = true;
  wick_wake_collector ();
}

/* Gives the thread a slot and tells the collector. If the pool is empty, the thread's next tick
 * tries again. */
WICK_SIGNAL_SAFE static void
announce (WickThread *thread)
{
  WickBlock *block, *start;

  if (!wick_process.is_recording || thread->slot != NULL)
    return;
  wick_pool_grow (n_in_use);
  block = wick_pool_take ();
  start = wick_pool_take ();
  if (block == NULL || start == NULL)
    {
      wick_pool_release (block);
      wick_pool_release (start);
      return;
    }
  *(WickThreadSlot *) block->words = (WickThreadSlot){
    .tid = thread->tid,
    .start_ns = wick_now (),
    .start_cpu_ns = thread->account.start_ns - thread->unseen_ns,
    .accounted_cpu_ns = thread->account.accounted_ns,
    .unseen_ns = thread->unseen_ns + (thread->account.accounted_ns - thread->account.start_ns),
  };
  thread->has_queued_last_stack = false;
  thread->rested_weight = 0;
  thread->last_stack.n_steps = 0;
  wick_pool_queue (start, WICK_BLOCK_THREAD_START, block);
  thread->slot = block;
  thread->random = wick_thread_get_slot (thread)->start_ns;
  wick_threads_publish (thread);
  if (wick_process.channel->gives_perf_early)
    wick_threads_ask_for_perf (wick_thread_get_slot (thread));
}

WICK_SIGNAL_SAFE static void
make_free (WickThread *thread)
{
  thread->state = WICK_THREAD_FREE;
  thread->next_free = free_threads;
  free_threads = thread;
}

WICK_SIGNAL_SAFE static void
give_back (WickThread *thread)
{
  n_in_use--;
  make_free (thread);
}

WICK_SIGNAL_SAFE static void
remove_thread (WickThread *thread)
{
  delete_timer (thread);
  if (thread->slot != NULL)
    wick_pool_queue (thread->slot, WICK_BLOCK_THREAD_END, thread->slot);
  thread->slot = thread->events = NULL;
  n_found -= !thread->reports_end;
  give_back (thread);
}

WICK_SIGNAL_SAFE static WickThread *
allocate (void)
{
  WickThread *thread = free_threads;
  char *pages;

  if (thread != NULL)
    free_threads = thread->next_free;
  else if (n_in_use < WICK_MAX_THREADS
           && (pages = wick_map_pages (GUARD_BYTES + sizeof *thread)) != NULL)
    {
      wick_syscall (SYS_mprotect, pages, GUARD_BYTES, PROT_NONE);
      thread = (WickThread *) (pages + GUARD_BYTES);
      thread->next = wick_all_threads;
      wick_all_threads = thread;
    }
  else
    return NULL;

  memset (&thread->is_in_handler, 0, (char *) &thread->launch - (char *) &thread->is_in_handler);
  thread->timer = -1;
  thread->state = WICK_THREAD_RESERVED;
  n_in_use++;
  return thread;
}

/* Until it is marked with `reports_end`, the thread counts as found. */
WICK_SIGNAL_SAFE static void
make_live (WickThread *thread, pid_t tid)
{
  thread->tid = tid;
  thread->state = WICK_THREAD_LIVE;
  n_found++;
  if (!wick_process.is_ticking)
    return;
  announce (thread);
  arm_timer (thread);
}

WICK_SIGNAL_SAFE static bool
is_gone (pid_t tid)
{
  return wick_syscall (SYS_tgkill, wick_process.pid, tid, 0) == -ESRCH;
}

WICK_SIGNAL_SAFE WickThread *
wick_threads_find (pid_t tid)
{
  FOR_EACH_LIVE_THREAD (thread)
    if (thread->tid == tid)
      return thread;
  return NULL;
}

WICK_SIGNAL_SAFE static void
remove_gone_threads (void)
{
  FOR_EACH_LIVE_THREAD (thread)
    if (!thread->reports_end && is_gone (thread->tid))
      remove_thread (thread);
}

/* Returns the entry of a thread that is already running, and adds one if needed. If ticks are on,
 * the CPU time that a new entry's thread has used so far counts as unseen. */
WICK_SIGNAL_SAFE static WickThread *
find_or_add (pid_t tid)
{
  WickThread *thread = wick_threads_find (tid);

  if (thread != NULL || tid <= 0 || (tid != wick_process.pid && is_gone (tid)))
    return thread;
  if (wick_process.is_ticking)
    remove_gone_threads ();
  if ((thread = allocate ()) == NULL)
    return NULL;
  thread->tid = tid;
  if (wick_process.is_ticking)
    {
      start_account (thread);
      thread->unseen_ns = thread->account.start_ns;
    }
  make_live (thread, tid);
  return thread;
}

WICK_SIGNAL_SAFE static void
bind_to_caller (WickThread *thread)
{
  thread->thread_pointer = (uintptr_t) __builtin_thread_pointer ();
  thread->takes_program_signal = !wick_local.blocks_program_signal;
  wick_local.thread = thread;
  wick_threads_publish (thread);
}

WickThread *
wick_threads_reserve (void)
{
  WickThread *thread;

  wick_lock (&wick_process.threads_lock);
  thread = allocate ();
  wick_unlock (&wick_process.threads_lock);
  return thread;
}

void
wick_threads_unreserve (WickThread *thread)
{
  wick_lock (&wick_process.threads_lock);
  give_back (thread);
  wick_unlock (&wick_process.threads_lock);
}

WickThread *
wick_threads_enter (WickThread *reserved)
{
  pid_t tid = wick_gettid ();
  WickThread *thread = reserved, *earlier;

  wick_lock (&wick_process.threads_lock);
  if (reserved == NULL || wick_local.thread != NULL)
    {
      thread = find_or_add (tid);
      /* A tick came before this call, and has given the thread another entry and its signal
       * stack. */
      if (reserved != NULL)
        give_back (reserved);
    }
  else
    {
      /* Remove an older entry with this id. Either this thread was found before it got here, or the
       * entry is left from a found thread that has ended. */
      if (n_found > 0 && (earlier = wick_threads_find (tid)) != NULL)
        remove_thread (earlier);
      make_live (reserved, tid);
    }
  if (thread != NULL)
    {
      n_found -= !thread->reports_end;
      thread->reports_end = true;
      bind_to_caller (thread);
    }
  wick_unlock (&wick_process.threads_lock);
  return thread;
}

void
wick_threads_publish_end (bool has_ended)
{
  WickThreadSlot *slot =
      wick_local.thread != NULL ? wick_thread_get_slot (wick_local.thread) : NULL;

  if (slot == NULL)
    return;
  if (!slot->has_own_name)
    wick_syscall (SYS_prctl, PR_GET_NAME, slot->name);
  slot->end_cpu_ns = wick_read_clock (CLOCK_THREAD_CPUTIME_ID);
  slot->end_ns = has_ended ? wick_now () : 0;
}

void
wick_threads_leave (void)
{
  WickThread *thread;
  stack_t current = { 0 };

  wick_lock (&wick_process.threads_lock);
  thread = wick_local.thread;
  if (thread != NULL && wick_process.pid != 0)
    {
      if (wick_process.is_recording)
        wick_threads_publish_end (true);
      wick_syscall (SYS_sigaltstack, NULL, &current);
      if (current.ss_sp == thread->signal_stack)
        wick_syscall (SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL);
      remove_thread (thread);
    }
  wick_local.has_ended = true;
  wick_local.thread = NULL;
  wick_unlock (&wick_process.threads_lock);
}

WICK_SIGNAL_SAFE WickThread *
wick_threads_bind_caller (void)
{
  WickThread *thread;

  if (wick_local.has_ended || !wick_try_lock (&wick_process.threads_lock))
    return NULL;
  thread = wick_process.is_ticking ? find_or_add (wick_gettid ()) : NULL;
  if (thread != NULL)
    bind_to_caller (thread);
  if (thread != NULL && wick_process.is_recording)
    wick_wake_collector ();
  wick_unlock (&wick_process.threads_lock);
  return thread;
}

WICK_SIGNAL_SAFE void
wick_threads_add_found (void)
{
  if (!wick_try_lock (&wick_process.threads_lock))
    return;
  if (wick_process.is_recording && wick_process.is_ticking)
    {
      announce (wick_local.thread);
      wick_process.channel->has_found_threads = false;
      for (size_t i = 0; i < WICK_N_FOUND_THREADS; i++)
        find_or_add (atomic_exchange (&wick_process.channel->found_tids[i], 0));
    }
  wick_unlock (&wick_process.threads_lock);
}

void
wick_threads_add_existing (pid_t tid)
{
  find_or_add (tid);
}

void
wick_threads_start_timers (void)
{
  remove_gone_threads ();
  FOR_EACH_LIVE_THREAD (thread)
    {
      WickThreadSlot *slot = wick_thread_get_slot (thread);

      start_account (thread);
      thread->unseen_ns = 0;
      if (slot != NULL)
        {
          slot->accounted_cpu_ns = thread->account.accounted_ns;
          slot->has_perf_ticks = false;
          slot->perf_state = WICK_PERF_OFF;
        }
      announce (thread);
      arm_timer (thread);
    }
}

void
wick_threads_stop_timers (void)
{
  FOR_EACH_LIVE_THREAD (thread)
    delete_timer (thread);
}

void
wick_threads_forget_slots (void)
{
  FOR_EACH_LIVE_THREAD (thread)
    thread->slot = thread->events = NULL;
}

void
wick_threads_reset_after_fork (void)
{
  WickThread *self = wick_local.thread;

  free_threads = NULL;
  for (WickThread *thread = wick_all_threads; thread != NULL; thread = thread->next)
    if (thread != self)
      make_free (thread);
  n_in_use = self != NULL;
  n_found = self != NULL && !self->reports_end;
  if (self == NULL)
    return;
  self->tid = wick_gettid ();
  self->timer = -1;
  self->slot = self->events = NULL;
  self->has_pending_signal = false;
  self->copy_limited_until_ns = 0;
}
