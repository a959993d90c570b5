#include "outside/tracer-samples.h"

#include "collector/outside-threads.h"
#include "collector/python.h"
#include "collector/waits.h"

/* The processor sets this flag when it is to repeat an instruction, as after a page fault. */
#define RESUME_FLAG 0x10000
/* Reading the maps to look for unloaded code may take one part in this many of the time. */
#define MAPS_COST_FACTOR 20

/* A tick in the kernel stops the thread when it returns from a system call or a page fault. A long
 * string instruction that is interrupted looks like the second, so then the process's own count of
 * ticks in the kernel decides. */
static bool
is_in_kernel (WickTracedProcess *process, const WickTraceeRegisters *registers, uint64_t ticked_ns)
{
  uint64_t system_ns, tick_ns = process->run->kernel_tick_ns;
  bool is_after_call = wick_registers_end_system_call (registers), is_after_fault;

  if (!is_after_call && !(registers->eflags & RESUME_FLAG))
    return false;
  system_ns = wick_read_clock_ns (wick_process_cpu_clock (process->pid, WICK_CPU_TICKED));
  system_ns = wick_excess (
      system_ns, wick_read_clock_ns (wick_process_cpu_clock (process->pid, WICK_CPU_TICKED_USER)));
  /* Ticks that no timer has passed on must not count for later samples. */
  process->system_ns =
      MAX (process->system_ns, wick_excess (system_ns, ticked_ns * process->run->n_cpus));
  is_after_fault = system_ns > process->system_ns + tick_ns / 2;
  if (is_after_call || is_after_fault)
    process->system_ns = MIN (process->system_ns + ticked_ns, system_ns);
  return is_after_call || is_after_fault;
}

static WickStack
unwind (WickClient *client, const WickTraceeRegisters *r)
{
  const uintptr_t by_dwarf_number[WICK_N_REGISTERS] = {
    r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8,
    r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->rip,
  };
  WickRun *run = client->run;
  WickWalk walk = { .registers = wick_arch_pick_registers (by_dwarf_number),
                    .pcs = run->pcs,
                    .cfas = run->cfas };
  WickStackSource source = { .target = client->target,
                             .leaf_registers = by_dwarf_number,
                             .window = (uint8_t *) run->sample };
  WickStack stack = { .pcs = run->pcs, .cfas = run->cfas, .sp = r->rsp, .labels = run->labels };

  wick_target_begin_round (client->target, false);
  wick_stack_source_load (&source, r->rsp);
  stack.is_complete = wick_unwind (&walk, &source);
  stack.n_frames = walk.n_frames;
  return stack;
}

WickTracedSample
wick_traced_sample_take (WickTracee *tracee, WickClient *client, const siginfo_t *tick)
{
  WickTracedSample sample = { .client = client, .time_ns = wick_monotonic_ns () };
  uint64_t ticked_ns = (1 + (uint64_t) MAX (tick->si_overrun, 0)) * tracee->timer_interval_ns;
  WickTraceeRegisters registers;
  WickClockReadings *clocks;

  if (client == NULL || (sample.thread = wick_outside_threads_find (client, tracee->tid)) == NULL
      || !wick_tracee_get_registers (tracee, &registers)
      || !wick_outside_thread_read (client, sample.thread))
    return (WickTracedSample){ 0 };
  sample.is_in_kernel = is_in_kernel (tracee->process, &registers, ticked_ns);
  clocks = &sample.thread->outside->clocks;
  /* The first timer of a thread may have been started long after the thread. */
  if (!sample.thread->outside->account.has_ticked)
    wick_outside_thread_skip (sample.thread, tracee->ticked_cpu_ns);
  clocks->exact_ns = tracee->ticked_cpu_ns = sample.thread->cpu_ns;
  clocks->ticked_ns += ticked_ns;
  clocks->ticked_user_ns += sample.is_in_kernel ? 0 : ticked_ns;
  sample.weight =
      wick_outside_thread_weigh (client, sample.thread, (WickTick){ .clocks = *clocks });
  if (sample.weight > 0)
    {
      sample.stack = unwind (client, &registers);
      wick_python_add_frames (client, sample.thread, &sample.stack);
    }
  return sample;
}

static void
write_stack (WickTracee *tracee, const WickTracedSample *sample, uint64_t now_ns)
{
  if (now_ns >= tracee->process->maps_due_ns)
    {
      uint64_t cost_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID);

      wick_target_begin_round (sample->client->target, true);
      cost_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) - cost_ns;
      tracee->process->maps_due_ns = now_ns + cost_ns * MAPS_COST_FACTOR;
    }
  wick_outside_thread_write (sample->client, sample->thread, &sample->stack,
                             sample->is_in_kernel ? (const char *const[]){ NULL } : NULL,
                             sample->weight, sample->time_ns);
  wick_target_end_round (sample->client->target);
}

void
wick_traced_sample_write (WickTracee *tracee, const WickTracedSample *sample)
{
  uint64_t now_ns = wick_monotonic_ns ();

  if (sample->thread == NULL)
    return;
  if (sample->weight > 0)
    write_stack (tracee, sample, now_ns);
  wick_waits_add_stop (sample->client, sample->thread, sample->time_ns, now_ns);
  /* This shortens the thread's next stop. */
  wick_waits_keep_schedule_open (sample->client, sample->thread);
}
