#include "collector/unrecorded.h"

#include <fcntl.h>
#include <unistd.h>

bool
wick_unrecorded_is_starting (const WickRun *run, WickTaskIds ids)
{
  int fd = wick_proc_open (&run->proc, ids.in_proc, 0, "maps", O_RDONLY);
  WickMaps maps = { 0 };
  bool has_runtime = false;

  if (fd < 0)
    return false;
  wick_maps_read (&maps, fd);
  for (size_t i = 0; i < maps.n_mappings; i++)
    has_runtime |= strstr (maps.mappings[i].path, "libwick.so") != NULL;
  wick_maps_clear (&maps);
  close (fd);
  return has_runtime;
}

static void
begin (WickUnrecorded *unrecorded, WickStream *stream, pid_t tid, uint64_t start_ns)
{
  *unrecorded = (WickUnrecorded){ stream, .thread = { .tid = tid, .start_ns = start_ns } };
  g_strlcpy (unrecorded->thread.name, stream->title.name, sizeof unrecorded->thread.name);
  wick_stream_set_start (stream, start_ns);
}

void
wick_unrecorded_begin (WickUnrecorded *unrecorded, WickRun *run, WickOutput *output,
                       WickTaskIds ids, uint64_t cpu_ns)
{
  uint64_t now_ns = wick_monotonic_ns ();
  g_autofree char *directory = wick_proc_read_link (&run->proc, ids.in_proc, "cwd");
  WickTitle title = wick_title_read (&run->proc, ids.in_proc, 0);

  begin (unrecorded,
         wick_stream_new (run, output, ids.in_collector,
                          wick_proc_read_parent (&run->proc, ids.in_proc), title, directory),
         ids.in_collector, MAX (wick_excess (now_ns, cpu_ns), run->start_ns));
}

void
wick_unrecorded_add (WickUnrecorded *unrecorded, WickRun *run, WickTaskIds ids, uint64_t cpu_ns)
{
  uint64_t now_ns = wick_monotonic_ns ();

  wick_stream_add_unsampled (unrecorded->stream, &unrecorded->thread, WICK_NO_STACK_NOT_RECORDED,
                             cpu_ns, now_ns);
  wick_resident_memory_read (&unrecorded->resident_memory, run, ids.in_proc);
  wick_resident_memory_write (&unrecorded->resident_memory, unrecorded->stream);
}

uint64_t
wick_unrecorded_end (WickUnrecorded *unrecorded, WickEndReason reason)
{
  WickStream *stream = g_steal_pointer (&unrecorded->stream);
  uint64_t written_ns;

  if (stream == NULL)
    return 0;
  written_ns = stream->cpu_weight * stream->run->period_ns;
  wick_stream_end (stream, &(WickEndRecord){ wick_monotonic_ns (), reason });
  wick_stream_free (stream);
  return written_ns;
}

void
wick_unrecorded_write_rest (WickRun *run, WickOutput *output, uint64_t cpu_ns)
{
  /* Like the names of frames, this name is not translated, because it ends up in exported files. */
  WickTitle title = { g_strdup ("[other processes]"), g_bytes_new (NULL, 0) };
  WickUnrecorded rest;

  begin (&rest, wick_stream_new (run, output, 0, 0, title, NULL), 0, run->start_ns);
  wick_stream_add_unsampled (rest.stream, &rest.thread, WICK_NO_STACK_NOT_RECORDED, cpu_ns,
                             wick_monotonic_ns ());
  wick_unrecorded_end (&rest, WICK_END_EXIT);
}
