#include "collector/recording.h"

#include "collector/proc.h"
#include "collector/threads.h"
#include "format/memory.h"
#include "signal/handler.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/random.h>

#define NAME_LIFE_NS (WICK_SECOND / 2)
#define MAX_QUEUED_NS (100 * WICK_MILLISECOND)
/* An idle process still says now and then that it lives. */
#define IDLE_STATUS_NS (5 * WICK_SECOND)

WickRecording wick_recording;

static struct
{
  bool has_generation;
  bool has_failed; /* definitions are lost, so the generation is of no more use */
  uint64_t generation_start_ns;
  uint64_t status_ns;
  uint64_t cpu_ns;
  bool has_news;
} stream;

static uint64_t
read_program_cpu (void)
{
  uint64_t own_ns = wick_read_clock (CLOCK_THREAD_CPUTIME_ID);
  uint64_t all_ns = wick_read_clock (CLOCK_PROCESS_CPUTIME_ID);

  return all_ns > own_ns ? all_ns - own_ns : 0;
}

static void
count_lost_record (unsigned tag, WickDecoder *body)
{
  WickStatusRecord status;

  if (tag == WICK_TAG_SAMPLES)
    for (WickWireSample sample = { 0 }; wick_decode_next_sample (body, &sample);)
      {
        wick_ticks.lost_samples++;
        wick_ticks.lost_weight += sample.weight;
      }
  else if (tag == WICK_TAG_EVENTS)
    for (WickWireEvent event = { 0 }; wick_decode_next_event (body, &event);)
      wick_ticks.lost_events++;
  else if (tag == WICK_TAG_STATUS && wick_decode_status (body, &status))
    {
      wick_ticks.lost_samples += status.lost_samples;
      wick_ticks.lost_weight += status.lost_weight;
      wick_ticks.lost_events += status.lost_events;
      stream.cpu_ns -= status.cpu_ns;
    }
}

/* The next status that reaches the file tells what the line held. */
static void
count_lost_line (WickBytes line)
{
  static WickChunk chunk;
  WickDecoder body;
  unsigned tag;

  if (wick_chunk_read (&line, &chunk) == WICK_LINE_CHUNK)
    while (wick_chunk_next_record (&chunk, &tag, &body))
      count_lost_record (tag, &body);
}

static void
append_line (const char *line, size_t size)
{
  int result = 0;

  if (!wick_output_is_open () && wick_recording.options.output.kind == WICK_OUTPUT_IF_USED)
    result = wick_output_open (&wick_recording.options.output);
  if (result == 0)
    result = wick_output_append (line, size);
  if (result < 0)
    {
      stream.has_failed = true;
      wick_recording.status_flags |= WICK_STATUS_WRITE_FAILED;
      if (wick_recording.write_error == 0)
        wick_recording.write_error = result;
    }
}

static void
write_line (const char *line, size_t size, void *data)
{
  if (!stream.has_failed)
    append_line (line, size);
  if (stream.has_failed)
    count_lost_line ((WickBytes){ line, size });
}

static void
begin_generation (void)
{
  static char command[WICK_MAX_COMMAND_BYTES], directory[PATH_MAX];
  ssize_t command_size = wick_proc_read_own ("cmdline", command, sizeof command);
  long directory_size = syscall (SYS_getcwd, directory, sizeof directory);
  WickProcessRecord process = {
    .pid = getpid (),
    .parent_pid = getppid (),
    .period_ns = wick_tick_settings.period_ns,
    .clock = wick_tick_settings.is_wall ? WICK_CLOCK_WALL : WICK_CLOCK_CPU,
    .start_ns = wick_recording.start_ns,
    .start_unix_ns = wick_recording.start_unix_ns,
    .generation_start_ns = stream.generation_start_ns,
    .name = wick_bytes_of (program_invocation_short_name),
    .command = { command, WICK_MAX (command_size, 0) },
    .directory = { directory, WICK_MAX (directory_size - 1, 0) },
  };

  wick_stream_writer_begin (&wick_stream, &process);
  wick_stacks_reset ();
  stream.has_generation = true;
}

static void
end_generation (uint64_t now_ns)
{
  stream.has_generation = false;
  stream.generation_start_ns = now_ns;
}

/* A flight recorder drops old generations whole, so nothing may be added to an old one. */
static void
end_old_generation (void)
{
  uint64_t limit_ns = wick_recording.options.generation_ns;
  uint64_t now_ns = limit_ns != 0 && !stream.has_news ? wick_now () : 0;

  if (now_ns != 0 && now_ns - stream.generation_start_ns >= limit_ns)
    end_generation (WICK_MAX (stream.status_ns, now_ns - MAX_QUEUED_NS));
}

void
wick_recording_prepare (void)
{
  end_old_generation ();
  if (stream.has_generation && wick_stacks_are_full ())
    {
      wick_recording_flush ();
      end_generation (wick_now ());
    }
  if (!stream.has_generation)
    begin_generation ();
  /* pprof takes the first module for the program. */
  if (wick_stream.n_modules == 0)
    wick_stacks_announce_module (getauxval (AT_ENTRY));
  stream.has_news = true;
}

int
wick_recording_begin (const WickRecordingOptions *options)
{
  uint64_t key = wick_hash_step (wick_now (), getpid ());
  int result = 0;

  wick_recording = (WickRecording){ .options = *options };
  if (options->output.kind != WICK_OUTPUT_IF_USED)
    result = wick_output_open (&wick_recording.options.output);
  if (result < 0)
    return result;

  (void) !getrandom (&key, sizeof key, GRND_NONBLOCK);
  wick_stream_writer_init (&wick_stream, key | 1, write_line, NULL);
  wick_recording.is_active = true;
  wick_recording.start_ns = wick_now ();
  wick_recording.start_unix_ns = wick_read_clock (CLOCK_REALTIME);
  memset (&stream, 0, sizeof stream);
  stream.generation_start_ns = wick_recording.start_ns;
  wick_recording_restart_accounts ();

  wick_ticks.lost_samples = wick_ticks.lost_weight = wick_ticks.lost_events = 0;
  wick_ticks.recorded_weight = 0;
  wick_ticks.filter = options->filter;
  wick_ticks.filter_arg = options->filter_arg;
  return 0;
}

void
wick_recording_restart_accounts (void)
{
  stream.cpu_ns = read_program_cpu ();
}

uint32_t
wick_recording_announce (WickThread *thread, uint64_t now_ns)
{
  if (now_ns > thread->named_ns + NAME_LIFE_NS)
    wick_threads_read_name (thread, now_ns);
  if (thread->announced_generation != wick_generation || thread->is_changed)
    {
      char name[WICK_THREAD_NAME_BYTES];
      WickThreadRecord record = { thread->serial, thread->tid, .name = { name, 0 } };

      wick_lock (&wick_threads_lock);
      thread->is_changed = false;
      record.start_ns = thread->start_ns;
      record.end_ns = thread->end_ns;
      record.name.size = stpcpy (name, thread->name) - name;
      wick_unlock (&wick_threads_lock);
      wick_stream_writer_add_thread (&wick_stream, &record);
      thread->announced_generation = wick_generation;
    }
  return thread->serial;
}

void
wick_recording_add_sample (WickThread *thread, uint32_t node, uint32_t weight, uint64_t time_ns,
                           bool off_cpu)
{
  WickWireSample sample = { wick_recording_announce (thread, time_ns), node, weight, off_cpu,
                            time_ns / 1000 };

  wick_stream_writer_add_sample (&wick_stream, &sample);
  thread->wall.emitted_ns += weight * wick_tick_settings.period_ns;
  if (!off_cpu)
    thread->wall.unsampled_ns -= (int64_t) (weight * wick_tick_settings.period_ns);
}

void
wick_recording_add_unseen (WickThread *thread, uint32_t weight, uint64_t time_ns)
{
  wick_recording_prepare ();
  wick_recording_add_sample (thread, wick_stacks_intern (&(WickStack){ 0 }), weight, time_ns,
                             false);
}

void
wick_recording_add_event (WickThread *thread, WickWireEvent *event)
{
  event->thread = wick_recording_announce (thread, event->time_ns);
  wick_stream_writer_add_event (&wick_stream, event);
}

static bool
is_unused (void)
{
  return wick_recording.options.output.kind == WICK_OUTPUT_IF_USED && !wick_output_is_open ()
         && !stream.has_news;
}

static void
write_status (uint64_t now_ns, const WickEndRecord *end)
{
  uint64_t cpu_ns = read_program_cpu ();
  WickStatusRecord status = {
    .time_ns = now_ns,
    .cpu_ns = cpu_ns > stream.cpu_ns ? cpu_ns - stream.cpu_ns : 0,
    .lost_samples = atomic_exchange (&wick_ticks.lost_samples, 0),
    .lost_weight = atomic_exchange (&wick_ticks.lost_weight, 0),
    .lost_events = atomic_exchange (&wick_ticks.lost_events, 0),
    .flags = wick_recording.status_flags,
  };

  end_old_generation ();
  if (!stream.has_generation)
    begin_generation ();
  stream.cpu_ns += status.cpu_ns;
  wick_stream_writer_add_status (&wick_stream, &status);
  if (end != NULL)
    wick_stream_writer_add_end (&wick_stream, end);
  wick_stream_writer_flush (&wick_stream);

  if (stream.has_failed)
    end_generation (now_ns);
  stream.has_failed = stream.has_news = false;
  stream.status_ns = now_ns;
}

void
wick_recording_flush (void)
{
  uint64_t now_ns = wick_now ();

  if (is_unused ()
      || (!stream.has_news && wick_ticks.lost_samples == 0 && stream.status_ns != 0
          && now_ns - stream.status_ns < IDLE_STATUS_NS))
    return;
  write_status (now_ns, NULL);
}

int
wick_recording_end (WickEndReason reason)
{
  WickEndRecord end = { wick_now (), reason };

  if (is_unused ())
    return 0;
  write_status (end.time_ns, &end);
  end_generation (end.time_ns);
  return wick_output_seal ();
}

void
wick_recording_close (void)
{
  wick_output_close ();
  wick_stacks_reset ();
  wick_recording.is_active = false;
}
