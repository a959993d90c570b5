#include "outside/perf-samples.h"

#include "collector/outside-threads.h"
#include "unwind/perf-unwind.h"

#define MAX_KERNEL_FRAMES 128
/* Freeing the memory of a large program can take this long. */
#define MAX_EXEC_NS WICK_SECOND

static WickStack
unwind (WickClient *client, const WickPerfSample *sample)
{
  WickRun *run = client->run;
  WickWalk walk = { .pcs = run->pcs, .cfas = run->cfas };
  WickStack stack = { .pcs = run->pcs,
                      .cfas = run->cfas,
                      .sp = sample->registers[WICK_REGISTER_SP] };

  stack.is_complete =
      wick_perf_sample_unwind (sample, client->target, &walk, (uintptr_t *) run->sample);
  stack.n_frames = walk.n_frames;
  return stack;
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

/* During exec the registers are those of the previous program, and do not change. So a sample in
 * user code, or a second address, shows that the new program has started. */
static bool
may_be_in_exec (WickClient *client, const WickPerfSample *sample, bool is_in_kernel,
                uint64_t time_ns)
{
  uintptr_t pc = sample->registers[WICK_REGISTER_PC];

  if (client->outside.pc_in_exec == 0)
    client->outside.pc_in_exec = pc;
  if (!is_in_kernel || pc != client->outside.pc_in_exec
      || time_ns > client->outside.exec_ns + MAX_EXEC_NS)
    client->outside.exec_ns = 0;
  return client->outside.exec_ns != 0;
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
  if (sample.has_registers && !may_be_in_exec (client, &sample, is_in_kernel, record->time_ns))
    stack = unwind (client, &sample);
  name_kernel_frames (sampling->kernel_symbols, &sample, kernel_names);
  wick_outside_thread_write (client, thread, &stack, is_in_kernel ? kernel_names : NULL, weight,
                             record->time_ns);
}
