#include "outside/perf-samples.h"

#include "collector/outside-threads.h"

#define MAX_KERNEL_FRAMES 128

static WickStack
unwind_copy (WickClient *client, const WickPerfSample *sample, WickStackView view,
             uintptr_t *unreadable)
{
  WickRun *run = client->run;
  WickWalk walk = { .registers = wick_arch_pick_registers (sample->registers),
                    .pcs = run->pcs,
                    .cfas = run->cfas };
  WickStackSource source = { .target = client->target,
                             .view = view,
                             .leaf_registers = sample->registers,
                             .fp_chain = sample->user_chain,
                             .n_fp_chain = sample->n_user_chain };
  WickStack stack = { .pcs = run->pcs, .cfas = run->cfas, .sp = walk.registers.sp };

  stack.is_complete = wick_unwind (&walk, &source);
  stack.n_frames = walk.n_frames;
  *unreadable = source.was_too_short ? walk.unreadable : 0;
  return stack;
}

static WickStack
unwind (WickClient *client, const WickPerfSample *sample)
{
  uintptr_t sp = sample->registers[WICK_REGISTER_SP], unreadable;
  uintptr_t *longer = (uintptr_t *) client->run->sample;
  WickStackView view = { sp, sp + sample->n_stack_bytes, (uintptr_t) sample->stack - sp };
  WickStack stack = unwind_copy (client, sample, view, &unreadable);

  if (unreadable >= sp || sp - unreadable > WICK_RED_ZONE_BYTES)
    return stack;
  /* The function's epilogue has restored the frame pointer, and its unwind rule still looks for it
   * below the stack pointer, which the kernel does not copy. */
  for (size_t i = 0; i * sizeof *longer != WICK_RED_ZONE_BYTES; i++)
    longer[i] = sample->registers[WICK_REGISTER_FP];
  memcpy ((char *) longer + WICK_RED_ZONE_BYTES, sample->stack, sample->n_stack_bytes);
  view.low -= WICK_RED_ZONE_BYTES;
  view.shift = (uintptr_t) longer - view.low;
  return unwind_copy (client, sample, view, &unreadable);
}

/* Fills `names` from the outermost frame on, up to the first frame without a name. */
static void
name_kernel_frames (const WickKernelSymbols *symbols, const WickPerfSample *sample,
                    const char *names[MAX_KERNEL_FRAMES + 1])
{
  size_t n_names = 0;

  for (size_t i = MIN (sample->n_kernel_chain, MAX_KERNEL_FRAMES); symbols != NULL && i-- > 0;)
    {
      /* A caller's address is a return address, which can lie just past its function. */
      const WickKernelSymbol *symbol =
          wick_kernel_symbols_find (symbols, sample->kernel_chain[i] - (i > 0));

      if (symbol == NULL)
        break;
      names[n_names++] = symbol->name;
    }
  names[n_names] = NULL;
}

void
wick_perf_sample_write (const WickPerfSampling *sampling, WickClient *client,
                        WickClientThread *thread, const WickPerfRecord *record)
{
  bool is_in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
  const char *kernel_names[MAX_KERNEL_FRAMES + 1];
  WickStack stack = { 0 };
  WickPerfSample sample;
  uint32_t weight = wick_outside_thread_weigh (
      client, thread, (WickTick){ .is_from_perf = true, .perf_period_ns = sampling->period_ns });

  if (weight == 0 || !wick_perf_sample_parse (record, &sample))
    return;
  /* During exec the registers are those of the previous program, whose code is gone. */
  if (sample.has_registers
      && (!is_in_kernel
          || wick_target_find_module (client->target, sample.registers[WICK_REGISTER_PC]) != NULL))
    stack = unwind (client, &sample);
  name_kernel_frames (sampling->kernel_symbols, &sample, kernel_names);
  wick_outside_thread_write (client, thread, &stack, is_in_kernel ? kernel_names : NULL, weight,
                             record->time_ns);
}
