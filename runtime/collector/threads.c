#include "collector/threads.h"

#include "collector/clocks.h"
#include "collector/maps.h"
#include "collector/proc.h"
#include "format/memory.h"
#include "signal/capture.h"
#include "signal/handler.h"
#include "signal/program-signal.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* Runtimes put guard pages at the low end of a stack, so that end is never read directly. */
#define STACK_MARGIN_BYTES (32 * 1024)
#define FIRST_FOREIGN_COPY_BYTES (16 * 1024)
#define GUARD_BYTES (64 * 1024)

WickLock wick_threads_lock;

static uint32_t last_serial;
static uint32_t lowest_free;
static uint32_t n_live;
static uint32_t n_found; /* of the live ones, those that will not report their end */
static _Atomic uint32_t n_ended;
static bool is_collected;
static bool are_armed;
static pthread_key_t exit_key;
static pthread_once_t exit_key_once = PTHREAD_ONCE_INIT;

static WickThreadMemory *
new_memory (void)
{
  char *pages = wick_pages_new (GUARD_BYTES + sizeof (WickThreadMemory));

  if (pages == NULL)
    return NULL;
  mprotect (pages, GUARD_BYTES, PROT_NONE);
  return (WickThreadMemory *) (pages + GUARD_BYTES);
}

/* With the lock. */
static WickThread *
add (pid_t tid)
{
  WickThreadMemory *memory;
  WickThread *thread;

  if (wick_threads == NULL)
    wick_threads = wick_pages_new (WICK_MAX_THREADS * sizeof (WickThread));
  while (lowest_free < wick_n_thread_slots && wick_threads[lowest_free].state != WICK_THREAD_FREE)
    lowest_free++;
  if (wick_threads == NULL || lowest_free == WICK_MAX_THREADS)
    return NULL;
  thread = &wick_threads[lowest_free];
  memory = thread->memory != NULL ? thread->memory : new_memory ();
  if (memory == NULL)
    return NULL;

  *thread = (WickThread){ .memory = memory,
                          .tid = tid,
                          .serial = ++last_serial,
                          .timer = -1,
                          .perf_fd = -1,
                          .foreign_copy_bytes = FIRST_FOREIGN_COPY_BYTES,
                          .start_ns = wick_now () };
  thread->state = WICK_THREAD_LIVE;
  wick_n_thread_slots = WICK_MAX (wick_n_thread_slots, lowest_free + 1);
  n_live++;
  n_found++;
  return thread;
}

/* With the lock. */
static void
make_free (WickThread *thread)
{
  thread->state = WICK_THREAD_FREE;
  lowest_free = WICK_MIN (lowest_free, (uint32_t) (thread - wick_threads));
}

/* With the lock. */
static void
end (WickThread *thread)
{
  wick_clocks_disarm (thread);
  thread->end_ns = wick_now ();
  thread->is_changed = true;
  n_live--;
  n_found -= !thread->reports_end;
  if (!is_collected)
    make_free (thread);
  else
    {
      thread->state = WICK_THREAD_ENDED;
      n_ended++;
    }
}

static void
remove_signal_stack (const WickThread *thread)
{
  stack_t current;

  if (syscall (SYS_sigaltstack, NULL, &current) == 0
      && current.ss_sp == thread->memory->signal_stack)
    syscall (SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static void
on_thread_exit (void *round)
{
  WickLabelStack_ *labels = wick_local.labels;
  WickThread *thread = wick_local.thread;
  int saved_errno = errno;

  /* Other keys' destructors are the program's work too, so this goes on to a later round. The
   * last one is left to sanitizers. */
  if ((uintptr_t) round < PTHREAD_DESTRUCTOR_ITERATIONS - 2)
    {
      pthread_setspecific (exit_key, (char *) round + 1);
      return;
    }

  wick_lock (&wick_threads_lock);
  wick_local.has_ended = true;
  wick_local.labels = NULL;
  wick_local.thread = NULL;
  if (wick_local.events != NULL)
    wick_local.events->closed = true;
  wick_local.events = NULL;
  if (thread != NULL)
    {
      if (!thread->has_own_name)
        prctl (PR_GET_NAME, thread->name);
      thread->final_cpu_ns = wick_read_clock (CLOCK_THREAD_CPUTIME_ID);
      remove_signal_stack (thread);
      end (thread);
    }
  wick_unlock (&wick_threads_lock);
  wick_pages_free (labels, sizeof *labels);
  errno = saved_errno;
}

static void
make_exit_key (void)
{
  pthread_key_create (&exit_key, on_thread_exit);
}

void
wick_threads_hook_exit (void)
{
  pthread_once (&exit_key_once, make_exit_key);
  pthread_setspecific (exit_key, (void *) 1);
}

static WickThread *
attach (uintptr_t stack_high, size_t stack_size)
{
  int saved_errno = errno;
  pid_t tid = wick_gettid ();
  WickThread *thread;

  wick_threads_hook_exit ();
  wick_lock (&wick_threads_lock);
  thread = wick_local.thread;
  for (uint32_t i = 0; thread == NULL && n_found > 0 && i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_LIVE && wick_threads[i].tid == tid)
      thread = &wick_threads[i];
  if (thread == NULL)
    thread = add (tid);

  if (thread != NULL)
    {
      n_found -= !thread->reports_end;
      thread->reports_end = true;
      thread->thread_pointer = (uintptr_t) __builtin_thread_pointer ();
      thread->takes_program_signal = !wick_local.blocks_program_signal;
      if (stack_size > STACK_MARGIN_BYTES)
        {
          thread->stack_low = stack_high - stack_size + STACK_MARGIN_BYTES;
          thread->stack_high = stack_high;
        }
      wick_local.thread = thread;
      if (are_armed)
        wick_clocks_arm (thread, stack_size > 0);
    }
  wick_unlock (&wick_threads_lock);
  errno = saved_errno;
  return thread;
}

WickThread *
wick_threads_attach (void)
{
  WickThread *thread = wick_local.thread;

  if (wick_local.has_ended || wick_local.is_collector || (thread != NULL && thread->reports_end))
    return thread;
  return attach (0, 0);
}

void
wick_threads_enter (uintptr_t stack_high, size_t stack_size)
{
  attach (stack_high, stack_size);
  wick_threads_install_signal_stack ();
}

void
wick_threads_install_signal_stack (void)
{
  int saved_errno = errno;
  stack_t ours, current;

  if (wick_local.thread != NULL && syscall (SYS_sigaltstack, NULL, &current) == 0
      && current.ss_size < WICK_MIN_SIGNAL_STACK_BYTES)
    {
      ours = wick_thread_signal_stack (wick_local.thread);
      if (syscall (SYS_sigaltstack, &ours, NULL) == 0)
        wick_local.program_stack = current;
    }
  errno = saved_errno;
}

void
wick_threads_set_name (WickThread *thread, const char *name)
{
  wick_lock (&wick_threads_lock);
  *(char *) mempcpy (thread->name, name, wick_text_size (name, sizeof thread->name - 1)) = '\0';
  thread->has_own_name = thread->is_changed = true;
  wick_unlock (&wick_threads_lock);
}

void
wick_threads_reset_after_fork (void)
{
  WickThread *self = wick_local.thread;

  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (&wick_threads[i] != self && wick_threads[i].state != WICK_THREAD_FREE)
      make_free (&wick_threads[i]);
  n_live = self != NULL;
  n_found = self != NULL && !self->reports_end;
  n_ended = 0;
  is_collected = are_armed = false;
  wick_local.events = NULL;
  wick_local.has_pending_signal = false;
  if (self != NULL)
    {
      self->tid = wick_gettid ();
      self->timer = -1;
      self->perf_is_open = false;
      self->copy_debt_until_ns = 0;
      self->has_submitted_trail = false;
    }
}

void
wick_threads_set_collected (bool value)
{
  wick_lock (&wick_threads_lock);
  is_collected = value;
  for (uint32_t i = 0; !value && i < wick_n_thread_slots; i++)
    if (wick_threads[i].state > WICK_THREAD_LIVE)
      make_free (&wick_threads[i]);
  wick_unlock (&wick_threads_lock);
}

void
wick_threads_start_ticks (void)
{
  wick_lock (&wick_threads_lock);
  are_armed = true;
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_LIVE)
      wick_clocks_arm (&wick_threads[i], false);
  wick_ticks.is_ticking = true;
  wick_unlock (&wick_threads_lock);
}

void
wick_threads_await_handlers (const WickThread *caller)
{
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    while (&wick_threads[i] != caller && wick_threads[i].state == WICK_THREAD_LIVE
           && wick_threads[i].in_handler)
      wick_sleep (10000);
}

void
wick_threads_stop_ticks (const WickThread *caller)
{
  wick_lock (&wick_threads_lock);
  wick_ticks.is_ticking = are_armed = false;
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_LIVE)
      wick_clocks_disarm (&wick_threads[i]);
  wick_unlock (&wick_threads_lock);
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    wick_clocks_close_perf (&wick_threads[i]);
  wick_threads_await_handlers (caller);
}

typedef struct
{
  WickMap known;
  pid_t own_tid;
  bool is_first;
  bool has_found;
} Scan;

static void
visit_thread (pid_t tid, void *data)
{
  Scan *scan = data;
  WickThread *thread;

  if (tid == scan->own_tid || wick_map_get (&scan->known, tid, 0) != 0
      || (tid == wick_own_pid && wick_proc_thread_has_ended (tid)) || (thread = add (tid)) == NULL)
    return;
  scan->has_found = true;
  if (!are_armed)
    return;
  wick_clocks_arm (thread, false);
  if (!scan->is_first)
    {
      thread->unseen_ns = thread->account.start_ns;
      thread->start_ns -= WICK_MIN (thread->unseen_ns, thread->start_ns);
    }
}

bool
wick_threads_scan (pid_t own_tid, bool is_first)
{
  Scan scan = { .own_tid = own_tid, .is_first = is_first };
  unsigned n_threads = wick_proc_count_threads ();

  wick_lock (&wick_threads_lock);
  for (uint32_t i = 0; n_found > 0 && i < wick_n_thread_slots; i++)
    {
      WickThread *thread = &wick_threads[i];

      if (thread->state == WICK_THREAD_LIVE && !thread->reports_end
          && syscall (SYS_tgkill, wick_own_pid, thread->tid, 0) < 0)
        end (thread);
    }

  /* While the keeper runs there is also the main thread, which may have ended. */
  if (is_first || n_threads != n_live + 1 + (own_tid != 0) || own_tid != 0)
    {
      for (uint32_t i = 0; i < wick_n_thread_slots; i++)
        if (wick_threads[i].state != WICK_THREAD_FREE)
          wick_map_set (&scan.known, wick_threads[i].tid, 0, 1);
      wick_proc_list_threads (visit_thread, &scan);
    }
  wick_unlock (&wick_threads_lock);
  wick_map_clear (&scan.known);
  return scan.has_found;
}

bool
wick_threads_mark_drained (void)
{
  if (atomic_exchange (&n_ended, 0) == 0)
    return false;
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_ENDED)
      wick_threads[i].state = WICK_THREAD_DRAINED;
  return true;
}

void
wick_threads_free (WickThread *thread)
{
  wick_clocks_close_perf (thread);
  wick_lock (&wick_threads_lock);
  make_free (thread);
  wick_unlock (&wick_threads_lock);
}

void
wick_threads_read_name (WickThread *thread, uint64_t now_ns)
{
  char name[WICK_THREAD_NAME_BYTES];
  ssize_t size;

  thread->named_ns = now_ns;
  if (thread->has_own_name || thread->state != WICK_THREAD_LIVE
      || (size = wick_proc_read_thread (thread->tid, "comm", name, sizeof name)) <= 0)
    return;
  name[size - 1] = '\0';
  wick_lock (&wick_threads_lock);
  if (!thread->has_own_name && strcmp (name, thread->name) != 0)
    {
      memcpy (thread->name, name, size);
      thread->is_changed = true;
    }
  wick_unlock (&wick_threads_lock);
}

/* glibc puts a thread's control block at the top of its stack, and a guard right below it. */
void
wick_threads_seek_stack (WickThread *thread)
{
  uintptr_t top = thread->thread_pointer;
  const WickMapping *stack, *guard;

  if (thread->sought_stack || thread->stack_high != 0 || top == 0 || thread->tid == wick_own_pid)
    return;
  thread->sought_stack = true;
  stack = wick_maps_find (top);
  guard = stack != NULL ? wick_maps_find (stack->start - 1) : NULL;
  if (guard != NULL && !guard->is_readable && stack->inode == 0
      && top - stack->start > STACK_MARGIN_BYTES && top - stack->start < 1 << 28)
    {
      thread->stack_low = stack->start + STACK_MARGIN_BYTES;
      thread->stack_high = top;
    }
}
