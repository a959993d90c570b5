#include "collector/stream.h"

#include "format/cursor.h"

#define MAX_QUEUED_NS (100 * WICK_MILLISECOND)
/* An idle process gets a STATUS record this often, to show that it is still alive. */
#define IDLE_STATUS_NS (5 * WICK_SECOND)

static void
count_lost_record (WickStream *stream, unsigned tag, WickDecoder *body)
{
  WickStatusRecord *next = &stream->status, status;
  WickHeapRecord heap;

  if (tag == WICK_TAG_SAMPLES)
    for (WickWireSample sample = { 0 }; wick_decode_next_sample (body, &sample);)
      {
        next->lost_samples++;
        next->lost_weight += sample.weight;
      }
  else if (tag == WICK_TAG_EVENTS)
    for (WickWireEvent event = { 0 }; wick_decode_next_event (body, &event);)
      /* The collector's own counters have no thread, and are written again in the next generation.
       */
      next->lost_events += event.thread != 0;
  else if (tag == WICK_TAG_STATUS && wick_decode_status (body, &status))
    {
      next->lost_samples += status.lost_samples;
      next->lost_weight += status.lost_weight;
      next->lost_events += status.lost_events;
      next->cpu_ns += status.cpu_ns;
    }
  else if (tag == WICK_TAG_HEAP_EVENTS || tag == WICK_TAG_OLDER_BLOCK)
    for (WickWireHeapEvent event = { 0 }; wick_decode_next_heap_event (body, &event);)
      stream->heap.n_lost++;
  else if (tag == WICK_TAG_HEAP && wick_decode_heap (body, &heap))
    stream->heap.n_lost += heap.n_lost;
}

/* Counts the samples and events in a line that could not be written, so that the next STATUS record
 * reports them as lost. */
static void
count_lost_line (WickStream *stream, WickBytes line)
{
  g_autoptr (WickCursor) cursor = wick_cursor_new (line);

  while (wick_cursor_next_record (cursor))
    count_lost_record (stream, cursor->tag, &cursor->body);
}

static void
write_line (const char *line, size_t size, void *data)
{
  WickStream *stream = data;
  int result = 0;

  if (stream->older_blocks != NULL)
    wick_older_blocks_read (stream->older_blocks, (WickBytes){ line, size });
  else if (!stream->has_failed && !stream->run->discards_output)
    result = wick_output_append (stream->output, line, size);
  if (result < 0)
    {
      stream->has_failed = true;
      stream->status.flags |= WICK_STATUS_WRITE_FAILED;
      if (stream->write_error == 0)
        stream->write_error = result;
    }
  if (stream->has_failed)
    count_lost_line (stream, (WickBytes){ line, size });
}

WickStream *
wick_stream_new (WickRun *run, WickOutput *output, pid_t pid, pid_t parent_pid, WickTitle title,
                 const char *directory)
{
  WickStream *stream = g_new (WickStream, 1);

  memset (stream, 0, offsetof (WickStream, stacks));
  stream->run = run;
  stream->output = wick_output_ref (output);
  stream->pid = pid;
  stream->parent_pid = parent_pid;
  stream->title = title;
  stream->status.flags =
      WICK_STATUS_HAS_STATES | (run->options.is_wall ? WICK_STATUS_HAS_HOLDS : 0);
  stream->directory = g_strdup (directory);
  if (run->discards_output && run->options.heap_interval > 0)
    stream->older_blocks = wick_older_blocks_new ();
  output->n_open_streams++;
  wick_stream_writer_init (&stream->writer, (uint64_t) g_random_int () << 32 | g_random_int () | 1,
                           write_line, stream);
  wick_stacks_init (&stream->stacks, &stream->writer);
  wick_stream_set_start (stream, wick_monotonic_ns ());
  return stream;
}

void
wick_stream_free (WickStream *stream)
{
  stream->output->n_open_streams -= !stream->has_ended;
  wick_output_unref (stream->output);
  wick_stacks_clear (&stream->stacks);
  g_clear_pointer (&stream->older_blocks, wick_older_blocks_free);
  wick_title_clear (&stream->title);
  g_free (stream->directory);
  g_free (stream);
}

void
wick_stream_set_start (WickStream *stream, uint64_t start_ns)
{
  stream->start_ns = stream->generation_start_ns = start_ns;
  stream->start_unix_ns = wick_read_clock_ns (CLOCK_REALTIME) - (wick_monotonic_ns () - start_ns);
}

static WickTitleRecord
describe_title (const WickTitle *title)
{
  WickTitleRecord record = { .name = wick_bytes_of (title->name) };

  record.command.data = g_bytes_get_data (title->command, &record.command.size);
  return record;
}

void
wick_stream_set_title (WickStream *stream, WickTitle title)
{
  WickTitleRecord record = describe_title (&title);

  /* A process that has ended has an empty title, which must not replace the real one. */
  if (record.command.size == 0 || g_bytes_equal (title.command, stream->title.command))
    {
      wick_title_clear (&title);
      return;
    }
  wick_title_clear (&stream->title);
  stream->title = title;
  if (stream->stacks.generation == 0)
    return;
  wick_stream_prepare (stream);
  wick_stream_writer_add_title (&stream->writer, &record);
}

bool
wick_stream_is_used (const WickStream *stream)
{
  return wick_output_exists (stream->output) || stream->has_news;
}

static void
write_heap (WickStream *stream)
{
  WickHeapRecord heap = stream->heap;

  stream->heap.n_lost = 0;
  if (heap.interval > 0)
    wick_stream_writer_add_heap (&stream->writer, &heap);
}

static void
write_older_blocks (WickStream *stream, const WickProcessRecord *process)
{
  WickOlderBlocks *blocks = stream->older_blocks;

  wick_stream_writer_flush (&stream->writer);
  stream->older_blocks = NULL;
  wick_older_blocks_write (blocks, process, write_line, stream);
  wick_older_blocks_free (blocks);
}

static void
begin_generation (WickStream *stream)
{
  WickTitleRecord title = describe_title (&stream->title);
  WickProcessRecord process = {
    .pid = stream->pid,
    .parent_pid = stream->parent_pid,
    .period_ns = stream->run->period_ns,
    .clock = stream->run->options.is_wall ? WICK_CLOCK_WALL : WICK_CLOCK_CPU,
    .start_ns = stream->start_ns,
    .start_unix_ns = stream->start_unix_ns,
    .generation_start_ns = stream->generation_start_ns,
    .name = title.name,
    .command = title.command,
    .directory = wick_bytes_of (stream->directory),
  };

  if (stream->older_blocks != NULL && !stream->run->discards_output)
    write_older_blocks (stream, &process);
  wick_stream_writer_begin (&stream->writer, &process);
  if (stream->first_stream != 0)
    wick_stream_writer_add_lineage (&stream->writer, stream->first_stream);
  write_heap (stream);
  wick_stacks_begin_generation (&stream->stacks);
  stream->has_generation = true;
}

static void
end_generation (WickStream *stream, uint64_t now_ns)
{
  stream->has_generation = false;
  stream->generation_start_ns = now_ns;
}

/* A flight recorder drops old generations whole, so nothing may be added to an old one. */
static void
ensure_generation (WickStream *stream)
{
  uint64_t limit_ns = stream->run->options.generation_ns;
  uint64_t now_ns = limit_ns != 0 && !stream->has_news ? wick_monotonic_ns () : 0;

  if (now_ns != 0 && now_ns - stream->generation_start_ns >= limit_ns)
    end_generation (stream, MAX (stream->status_ns, now_ns - MAX_QUEUED_NS));
  if (!stream->has_generation)
    begin_generation (stream);
}

static void
write_jit_names (WickStream *stream, bool is_last)
{
  if (stream->stacks.jit_names != NULL)
    wick_jit_names_write (stream->stacks.jit_names, &stream->writer.chunks,
                          stream->generation_start_ns, is_last);
}

static void
write_status (WickStream *stream, uint64_t now_ns, const WickEndRecord *end)
{
  WickStatusRecord status = stream->status;

  stream->status = (WickStatusRecord){ .flags = status.flags };
  status.time_ns = now_ns;
  ensure_generation (stream);
  wick_deleted_names_write (stream->stacks.deleted_names, &stream->writer.chunks);
  if (stream->heap.n_lost > 0)
    write_heap (stream);
  write_jit_names (stream, false);
  wick_stream_writer_add_status (&stream->writer, &status);
  if (stream->exit_status.kind != WICK_EXIT_STATUS_UNKNOWN)
    wick_stream_writer_add_exit (&stream->writer, stream->exit_status);
  if (end != NULL)
    wick_stream_writer_add_end (&stream->writer, end);
  wick_stream_writer_flush (&stream->writer);

  if (stream->has_failed)
    end_generation (stream, now_ns);
  stream->has_failed = stream->has_news = false;
  stream->status_ns = now_ns;
}

void
wick_stream_prepare (WickStream *stream)
{
  if (stream->has_generation && wick_stacks_are_full (&stream->stacks))
    {
      write_status (stream, wick_monotonic_ns (), NULL);
      end_generation (stream, stream->status_ns);
    }
  ensure_generation (stream);
  stream->has_news = true;
}

uint32_t
wick_stream_announce_thread (WickStream *stream, WickStreamThread *thread)
{
  if (thread->serial == 0)
    thread->serial = ++stream->last_serial;
  if (thread->announced_generation != stream->stacks.generation || thread->is_changed)
    {
      WickThreadRecord record = { thread->serial, thread->tid, thread->start_ns, thread->end_ns,
                                  wick_bytes_of (thread->name) };

      wick_stream_writer_add_thread (&stream->writer, &record);
      thread->announced_generation = stream->stacks.generation;
      thread->is_changed = false;
    }
  return thread->serial;
}

void
wick_stream_update_thread (WickStream *stream, WickStreamThread *thread)
{
  if (thread->serial == 0 || !thread->is_changed)
    return;
  wick_stream_prepare (stream);
  wick_stream_announce_thread (stream, thread);
}

void
wick_stream_add_sample (WickStream *stream, WickStreamThread *thread, uint32_t node,
                        uint32_t weight, uint64_t time_ns, bool off_cpu)
{
  WickWireSample sample = { wick_stream_announce_thread (stream, thread), node, weight, off_cpu,
                            time_ns / 1000 };

  wick_stream_writer_add_sample (&stream->writer, &sample);
  stream->cpu_weight += off_cpu ? 0 : weight;
}

void
wick_stream_add_event (WickStream *stream, WickStreamThread *thread, WickWireEvent *event)
{
  event->thread = wick_stream_announce_thread (stream, thread);
  wick_stream_writer_add_event (&stream->writer, event);
}

void
wick_stream_add_span_sums (WickStream *stream, WickStreamThread *thread, WickSpanSumsRecord *sums,
                           const WickSpanBin *bins, size_t n_bins)
{
  sums->thread = wick_stream_announce_thread (stream, thread);
  wick_stream_writer_add_span_sums (&stream->writer, sums, bins, n_bins);
}

void
wick_stream_add_counter (WickStream *stream, const char *name, double value, uint64_t time_ns)
{
  WickWireEvent event = { WICK_EVENT_COUNTER, .time_ns = time_ns, .value = value };

  wick_stream_prepare (stream);
  event.name = wick_stacks_intern_string (&stream->stacks, wick_bytes_of (name));
  wick_stream_writer_add_event (&stream->writer, &event);
}

static void
add_without_stack (WickStream *stream, WickStreamThread *thread, WickNoStackReason reason,
                   uint64_t weight, uint64_t end_ns)
{
  uint64_t middle_ns = wick_excess (end_ns, weight * stream->run->period_ns / 2);

  if (weight == 0)
    return;
  wick_stream_prepare (stream);
  wick_stream_add_sample (stream, thread, wick_stacks_intern_none (&stream->stacks, reason),
                          MIN (weight, UINT32_MAX), MAX (middle_ns, thread->start_ns), false);
}

void
wick_stream_add_unseen (WickStream *stream, WickStreamThread *thread, uint64_t weight,
                        uint64_t end_ns)
{
  add_without_stack (stream, thread, WICK_NO_STACK_UNSEEN, weight, end_ns);
}

void
wick_stream_add_unsampled (WickStream *stream, WickStreamThread *thread, WickNoStackReason reason,
                           uint64_t cpu_ns, uint64_t end_ns)
{
  WickRun *run = stream->run;
  uint64_t weight = (run->carried_ns + cpu_ns) / run->period_ns;

  run->carried_ns = (run->carried_ns + cpu_ns) % run->period_ns;
  add_without_stack (stream, thread, reason, weight, end_ns);
  stream->status.cpu_ns += cpu_ns;
  if (reason == WICK_NO_STACK_START_UP)
    stream->status.start_up_ns += weight * run->period_ns;
  else
    stream->status.not_recorded_ns += weight * run->period_ns;
}

/* A flight recorder saves a process's older blocks only if it holds a generation of that process.
 */
static uint64_t
get_idle_status_ns (const WickStream *stream)
{
  uint64_t generation_ns = stream->heap.interval > 0 ? stream->run->options.generation_ns : 0;

  return generation_ns != 0 ? MIN (generation_ns, IDLE_STATUS_NS) : IDLE_STATUS_NS;
}

void
wick_stream_flush (WickStream *stream)
{
  uint64_t now_ns = wick_monotonic_ns ();

  if (wick_stream_is_used (stream) && !stream->has_ended
      && (stream->has_news || stream->status.lost_samples > 0 || stream->status.lost_events > 0
          || stream->status_ns == 0 || now_ns - stream->status_ns >= get_idle_status_ns (stream)))
    write_status (stream, now_ns, NULL);
}

void
wick_stream_set_exit_status (WickStream *stream, WickExitStatus status)
{
  if (status.kind == WICK_EXIT_STATUS_UNKNOWN
      || (status.kind == stream->exit_status.kind && status.value == stream->exit_status.value))
    return;
  stream->exit_status = status;
  if (!stream->has_ended || !wick_stream_is_used (stream))
    return;
  /* This continues the last generation, because a new one would take back the END record. */
  wick_stream_writer_add_exit (&stream->writer, status);
  wick_stream_writer_flush (&stream->writer);
}

void
wick_stream_end (WickStream *stream, const WickEndRecord *end)
{
  uint64_t now_ns = end != NULL ? end->time_ns : wick_monotonic_ns ();

  if (wick_stream_is_used (stream))
    {
      ensure_generation (stream);
      write_jit_names (stream, true);
      write_status (stream, now_ns, end);
    }
  end_generation (stream, now_ns);
  stream->has_ended = true;
  stream->output->n_open_streams--;
}

void
wick_stream_end_generation (WickStream *stream)
{
  end_generation (stream, wick_monotonic_ns ());
  /* An idle process must appear in the file too, if its heap is recorded. */
  stream->status_ns = stream->heap.interval > 0 ? 0 : stream->generation_start_ns;
}

void
wick_stream_add_late_names (WickStream *stream)
{
  write_jit_names (stream, true);
  wick_stream_writer_flush (&stream->writer);
}

void
wick_stream_resume (WickStream *stream)
{
  stream->has_ended = false;
  stream->output->n_open_streams++;
  /* A new generation tells readers that the stream continues after its END record. */
  if (wick_stream_is_used (stream))
    wick_stream_prepare (stream);
}
