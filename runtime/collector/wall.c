/* Each poll that finds a thread off the CPU charges the time since the last poll to its stack.
 * That estimate is held within a few milliseconds of the thread's lifetime. */
#include "collector/wall.h"

#include "collector/clocks.h"
#include "collector/proc.h"
#include "collector/recording.h"
#include "collector/samples.h"
#include "signal/handler.h"
#include "signal/program-signal.h"

#include <stdlib.h>

/* Polling takes at most this share of a core, however many threads there are. */
#define COST_FACTOR 10
/* A long wait is written in fewer, heavier samples: none covers more than this part of it. */
#define WAIT_PARTS 16
/* In a virtual machine a brief run can go unaccounted, so a waiter's stack is taken again after as
 * long as it has waited, within these bounds. */
#define MIN_LOOK_NS (16 * WICK_MILLISECOND)
#define MAX_LOOK_NS WICK_SECOND

static uint64_t
poll_interval (void)
{
  return WICK_MIN (WICK_MAX (wick_tick_settings.period_ns, WICK_MILLISECOND),
                   10 * WICK_MILLISECOND);
}

/* How far samples on the CPU may lead or lag. */
static int64_t
slack (void)
{
  return (int64_t) (wick_tick_settings.period_ns + wick_tick_settings.kernel_tick_ns);
}

/* The thread may run again at any moment, so its labels are read like a stranger's. */
static uint32_t
read_labels (const WickThread *thread, WickStackLabel *labels)
{
  static WickLabel_ pushed[WICK_MAX_LABELS];
  static char texts[WICK_MAX_LABELS][WICK_MAX_LABEL_BYTES + 2];
  uintptr_t offset = (uintptr_t) &wick_local.labels - (uintptr_t) __builtin_thread_pointer ();
  uintptr_t stack = 0;
  size_t depth = 0;

  if (thread->thread_pointer != 0)
    wick_proc_read_memory (thread->thread_pointer + offset, &stack, sizeof stack);
  if (stack == 0 || wick_proc_read_memory (stack, &depth, sizeof depth) == 0 || depth == 0)
    return 0;
  depth = wick_proc_read_memory (stack + offsetof (WickLabelStack_, labels), pushed,
                                 WICK_MIN (depth, WICK_MAX_LABELS) * sizeof *pushed)
          / sizeof *pushed;
  for (size_t i = 0; i < depth; i++)
    {
      size_t size = wick_proc_read_memory ((uintptr_t) pushed[i].text, texts[i], sizeof *texts - 1);

      texts[i][size] = '\0';
      labels[i] =
          (WickStackLabel){ { (uintptr_t) pushed[i].cfa, (uintptr_t) pushed[i].return_address,
                              (uintptr_t) pushed[i].pc,
                              wick_text_size (texts[i], WICK_MAX_LABEL_BYTES) },
                            texts[i] };
    }
  return depth;
}

/* Returns 0 if the thread is running, or has run meanwhile. */
static uint32_t
take_blocked_stack (const WickThread *thread, uint64_t cpu_ns)
{
  static WickStackLabel labels[WICK_MAX_LABELS];
  WickRegisters registers = { .fp = WICK_UNKNOWN_FP, .interrupted = true };
  WickStackSource source = { .is_live = true };
  WickStack stack = { .labels = labels };
  char text[256], *last;
  WickWalk walk;

  /* "running", or the call and its arguments, then sp and pc. Only root may read it after setuid.
   */
  if (wick_proc_read_thread (thread->tid, "syscall", text, sizeof text) > 0)
    {
      if ((last = strrchr (text, ' ')) == NULL)
        return 0;
      registers.pc = strtoull (last, NULL, 16);
      *last = '\0';
      last = strrchr (text, ' ');
      registers.sp = last != NULL ? strtoull (last, NULL, 16) : 0;
    }
  if (registers.pc != 0)
    {
      walk = wick_samples_new_walk (registers);
      stack.is_complete = wick_unwind (&walk, &source);
      stack.pcs = walk.pcs;
      stack.cfas = walk.cfas;
      stack.sp = registers.sp;
      stack.n_frames = walk.n_frames;
      stack.n_labels = read_labels (thread, labels);
    }
  if (wick_clocks_read (thread) != cpu_ns)
    return 0;
  wick_recording_prepare ();
  return wick_stacks_intern (&stack);
}

/* Where the thread waits or, failing that, where it last ran. */
static uint32_t
find_node (WickThread *thread)
{
  WickWallState *wall = &thread->wall;

  wick_recording_prepare ();
  if (wall->node != 0 && wall->generation == wick_generation)
    return wall->node;
  if (thread->cpu_node != 0 && thread->cpu_generation == wick_generation && !wall->is_blocked)
    return thread->cpu_node;
  /* A new generation has begun since it was last looked at. */
  wall->node = wall->is_blocked ? take_blocked_stack (thread, wall->cpu_ns) : 0;
  wall->generation = wick_generation;
  return wall->node != 0 ? wall->node : wick_stacks_intern (&(WickStack){ 0 });
}

static void
pay (WickThread *thread, uint64_t until_ns)
{
  uint64_t period_ns = wick_tick_settings.period_ns;
  uint64_t weight = thread->wall.owed_ns / period_ns;

  if (weight == 0)
    return;
  thread->wall.owed_ns -= weight * period_ns;
  wick_recording_add_sample (thread, find_node (thread), weight,
                             WICK_MAX (until_ns - (weight - 1) * period_ns / 2, thread->start_ns),
                             true);
}

static int64_t
count_missing (const WickThread *thread, uint64_t now_ns)
{
  return (int64_t) (now_ns - thread->start_ns - thread->wall.emitted_ns - thread->wall.owed_ns);
}

/* What ticks have missed, and will not make up, would otherwise pass for waiting. */
static void
add_cpu_time (WickThread *thread, uint64_t used_ns, uint64_t now_ns)
{
  WickWallState *wall = &thread->wall;
  int64_t allowed_ns =
      (int64_t) (WICK_MAX_MADE_UP_TICKS * wick_tick_settings.kernel_tick_ns) + slack ();
  int64_t weight;

  wall->unsampled_ns = WICK_MAX (wall->unsampled_ns + (int64_t) used_ns, -allowed_ns);
  weight = (wall->unsampled_ns - allowed_ns) / (int64_t) wick_tick_settings.period_ns;
  if (weight > 0)
    wick_recording_add_unseen (thread, weight, now_ns);
}

static void
poll_thread (WickThread *thread)
{
  WickWallState *wall = &thread->wall;
  uint64_t cpu_ns = wick_clocks_read (thread), now_ns = wick_now ();
  int64_t elapsed_ns = (int64_t) (now_ns - WICK_MAX (wall->polled_ns, thread->start_ns));
  bool has_run = cpu_ns != wall->cpu_ns || wall->look_due_ns == 0;
  int64_t missing_ns, charge_ns;

  if (cpu_ns == 0 && syscall (SYS_tgkill, wick_own_pid, thread->tid, 0) < 0)
    return;
  if (cpu_ns > wall->cpu_ns && wall->look_due_ns != 0)
    add_cpu_time (thread, cpu_ns - wall->cpu_ns, now_ns);
  if (has_run)
    wall->waiting_since_ns = now_ns;
  if (has_run || now_ns >= wall->look_due_ns)
    {
      uint32_t node;

      pay (thread, wall->polled_ns);
      /* After a late poll, it is known that this much was not spent waiting. */
      if (elapsed_ns > 2 * (int64_t) poll_interval () && wall->polled_ns != 0)
        elapsed_ns -= (int64_t) (cpu_ns - wall->cpu_ns);
      node = take_blocked_stack (thread, cpu_ns);
      wall->node = node;
      wall->generation = wick_generation;
      wall->is_blocked = node != 0;
      wall->look_due_ns =
          now_ns + WICK_MIN (WICK_MAX (now_ns - wall->waiting_since_ns, MIN_LOOK_NS), MAX_LOOK_NS);
      wall->cpu_ns = cpu_ns;
    }
  wall->polled_ns = now_ns;

  /* One that is neither blocked nor has run is waiting for a CPU. */
  missing_ns = count_missing (thread, now_ns);
  charge_ns = wall->is_blocked || !has_run ? WICK_MIN (elapsed_ns, missing_ns + slack ()) : 0;
  charge_ns = WICK_MAX (charge_ns, missing_ns - slack ());
  wall->owed_ns += WICK_MAX (charge_ns, 0);
  if (wall->owed_ns >= (now_ns - wall->waiting_since_ns) / WAIT_PARTS)
    pay (thread, now_ns);
}

static bool
is_sampled (const WickThread *thread)
{
  /* A filter must run on the thread, which would wake it. */
  return !thread->opted_out && wick_ticks.filter == NULL;
}

uint64_t
wick_wall_poll (void)
{
  uint64_t cost_ns = wick_read_clock (CLOCK_THREAD_CPUTIME_ID);

  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    {
      WickThread *thread = &wick_threads[i];

      if (thread->state != WICK_THREAD_LIVE)
        continue;
      if (is_sampled (thread))
        poll_thread (thread);
      else
        {
          thread->wall.polled_ns = wick_now ();
          thread->wall.emitted_ns = thread->wall.polled_ns - thread->start_ns;
          thread->wall.owed_ns = thread->wall.look_due_ns = 0;
        }
    }
  cost_ns = wick_read_clock (CLOCK_THREAD_CPUTIME_ID) - cost_ns;
  return wick_now ()
         + WICK_MAX (poll_interval (), WICK_MIN (cost_ns * COST_FACTOR, 50 * WICK_MILLISECOND));
}

void
wick_wall_flush (void)
{
  for (uint32_t i = 0; i < wick_n_thread_slots; i++)
    if (wick_threads[i].state == WICK_THREAD_LIVE)
      pay (&wick_threads[i], wick_threads[i].wall.polled_ns);
}

void
wick_wall_settle (WickThread *thread, uint64_t end_ns)
{
  /* Parts of a period pass from thread to thread, so that brief ones add up. */
  static uint64_t carried_ns;
  WickWallState *wall = &thread->wall;
  int64_t missing_ns = count_missing (thread, end_ns) + (int64_t) wall->owed_ns;

  if (!is_sampled (thread))
    return;
  /* Its time on the CPU is accounted by chance, in whole periods. */
  if (wall->emitted_ns == 0 && end_ns - thread->start_ns > thread->final_cpu_ns / 2)
    missing_ns -= (int64_t) thread->final_cpu_ns;
  wall->owed_ns = carried_ns + WICK_MAX (missing_ns, 0);
  pay (thread, end_ns);
  carried_ns = wall->owed_ns;
  wall->owed_ns = 0;
}
