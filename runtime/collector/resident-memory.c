#include "collector/resident-memory.h"

#include <unistd.h>

void
wick_resident_memory_read (WickResidentMemory *memory, const WickRun *run, pid_t pid)
{
  char text[160];
  const char *second_field;
  uint64_t n_bytes;

  if (run->options.output_kind != WICK_OUTPUT_SHARED
      || wick_proc_read (&run->proc, pid, 0, "statm", text, sizeof text) <= 0
      || (second_field = strchr (text, ' ')) == NULL)
    return;
  n_bytes = g_ascii_strtoull (second_field, NULL, 10) * getpagesize ();
  /* The kernel says 0 for a process that is exiting, or whose main thread has ended. */
  if (n_bytes != 0 && n_bytes != memory->n_bytes)
    {
      memory->n_bytes = n_bytes;
      memory->read_ns = wick_monotonic_ns ();
    }
}

void
wick_resident_memory_write (WickResidentMemory *memory, WickStream *stream)
{
  /* A flight recorder drops old generations, so each one needs a value. */
  if (memory->read_ns == 0 && memory->n_bytes != 0 && stream->has_news
      && memory->generation != stream->stacks.generation)
    memory->read_ns = wick_monotonic_ns ();
  if (memory->read_ns == 0)
    return;
  wick_stream_add_counter (stream, WICK_RESIDENT_MEMORY_NAME, (double) memory->n_bytes,
                           MAX (memory->read_ns, stream->generation_start_ns));
  memory->generation = stream->stacks.generation;
  memory->read_ns = 0;
}
