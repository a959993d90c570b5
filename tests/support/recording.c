#include "support/recording.h"

#include "format/heap-records.h"

#include "core/symbols/symbolizer.h"
#include "format/file.h"
#include "format/seal.h"
#include "support/fixture.h"

#include <sys/mman.h>
#include <unistd.h>

#define MODULE_PATH "/opt/app"

void
fixture_recording_restart (FixtureRecording *self)
{
  WickModuleRecord module = {
    .is_program = true,
    .bias = 0x400000,
    .start = 0x400000,
    .end = 0x500000,
    .build_id = { (const char *) &self->process.pid, sizeof self->process.pid },
    .path = wick_bytes_of (MODULE_PATH),
  };

  wick_stream_writer_begin (&self->writer, &self->process);
  wick_stream_writer_add_module (&self->writer, &module);
  wick_stream_writer_add_thread (
      &self->writer,
      &(WickThreadRecord){ 1, self->process.pid, FIXTURE_START_NS, 0, wick_bytes_of ("main") });
}

FixtureRecording *
fixture_recording_new (guint32 pid, guint64 period_ns)
{
  FixtureRecording *self = g_new0 (FixtureRecording, 1);

  self->lines = g_string_new (NULL);
  self->chains = g_ptr_array_new_with_free_func (g_free);
  self->process = (WickProcessRecord){
    .pid = pid,
    .period_ns = period_ns,
    .start_ns = FIXTURE_START_NS,
    .generation_start_ns = FIXTURE_START_NS,
    .name = wick_bytes_of ("app"),
    .command = { "./app\0two words", sizeof "./app\0two words" },
    .directory = wick_bytes_of ("/opt"),
  };
  wick_stream_writer_init (&self->writer, pid, wick_append_line, self->lines);
  fixture_recording_restart (self);
  return self;
}

void
fixture_recording_free (FixtureRecording *self)
{
  g_string_free (self->lines, TRUE);
  g_ptr_array_unref (self->chains);
  g_free (self);
}

static guint64
get_address (FixtureRecording *self, const char *chain)
{
  guint index;

  if (g_ptr_array_find_with_equal_func (self->chains, chain, g_str_equal, &index))
    return index + 1;
  g_ptr_array_add (self->chains, g_strdup (chain));
  return self->chains->len;
}

guint32
fixture_recording_stack (FixtureRecording *self, const char *stack)
{
  g_autofree char *copy = g_strdup (stack);
  guint32 node = 0;
  char *rest = NULL;

  for (char *text = strtok_r (copy, ";", &rest); text != NULL; text = strtok_r (NULL, ";", &rest))
    {
      WickWireFrame frame = { .module = 1 };

      if (*text == '#')
        {
          char *place = strchr (text, '@');

          frame.kind = WICK_WIRE_FRAME_LABEL;
          frame.text = wick_stream_writer_add_string (&self->writer,
                                                      (WickBytes){ text + 1, place - text - 1 });
          text = place + 1;
        }
      frame.address = get_address (self, text);
      node = wick_stream_writer_add_node (&self->writer, node,
                                          wick_stream_writer_add_frame (&self->writer, &frame));
    }
  return node;
}

void
fixture_recording_sample (FixtureRecording *self, guint32 thread, const char *stack, guint32 weight,
                          guint32 time_ms)
{
  WickWireSample sample = { thread, fixture_recording_stack (self, stack), weight, false,
                            (FIXTURE_START_NS + time_ms * FIXTURE_MS) / 1000 };

  wick_stream_writer_add_sample (&self->writer, &sample);
}

void
fixture_recording_use_wall_clock (FixtureRecording *self)
{
  self->process.clock = WICK_CLOCK_WALL;
  fixture_recording_restart (self);
}

static void
add_sample (FixtureRecording *self, guint32 node, WickWireState state, guint32 weight,
            gboolean off_cpu, guint64 time_ns)
{
  if (state != WICK_WIRE_STATE_PLAIN)
    wick_stream_writer_add_state (&self->writer, node, state);
  wick_stream_writer_add_sample (
      &self->writer,
      &(WickWireSample){ 1, node, weight, off_cpu, (FIXTURE_START_NS + time_ns) / 1000 });
}

void
fixture_recording_kernel_sample (FixtureRecording *self, const char *stack, guint32 weight,
                                 guint32 time_ms)
{
  add_sample (self, fixture_recording_stack (self, stack), WICK_WIRE_STATE_KERNEL, weight, FALSE,
              time_ms * FIXTURE_MS);
}

void
fixture_recording_wait (FixtureRecording *self, const char *stack, WickWireState state,
                        guint32 from_ms, guint32 to_ms)
{
  guint64 period_ns = self->process.period_ns;
  guint32 weight = (to_ms - from_ms) * FIXTURE_MS / period_ns;

  add_sample (self, fixture_recording_stack (self, stack), state, weight, TRUE,
              from_ms * FIXTURE_MS + (weight + 1) * period_ns / 2);
}

void
fixture_recording_no_stack (FixtureRecording *self, WickNoStackReason reason, guint32 weight,
                            guint32 time_ms)
{
  guint32 frame = wick_stream_writer_add_frame (
      &self->writer, &(WickWireFrame){ .kind = WICK_WIRE_FRAME_NO_STACK, .address = reason });

  add_sample (self, wick_stream_writer_add_node (&self->writer, 0, frame), WICK_WIRE_STATE_PLAIN,
              weight, FALSE, time_ms * FIXTURE_MS);
}

void
fixture_recording_status (FixtureRecording *self, WickStatusFlags flags, guint32 cpu_ms,
                          guint32 time_ms)
{
  wick_stream_writer_add_status (&self->writer,
                                 &(WickStatusRecord){
                                     .time_ns = FIXTURE_START_NS + time_ms * FIXTURE_MS,
                                     .cpu_ns = cpu_ms * FIXTURE_MS,
                                     .flags = flags,
                                 });
}

void
fixture_recording_span (FixtureRecording *self, const char *name, guint32 from_ms, guint32 to_ms)
{
  WickWireEvent event = {
    .kind = WICK_EVENT_SPAN_BEGIN,
    .thread = 1,
    .time_ns = FIXTURE_START_NS + from_ms * FIXTURE_MS,
    .name = wick_stream_writer_add_string (&self->writer, wick_bytes_of (name)),
    .span = from_ms,
  };

  wick_stream_writer_add_event (&self->writer, &event);
  event.kind = WICK_EVENT_SPAN_END;
  event.time_ns = FIXTURE_START_NS + to_ms * FIXTURE_MS;
  wick_stream_writer_add_event (&self->writer, &event);
}

static void
put_record (WickChunkWriter *chunks, unsigned tag, const guint64 *fields, guint n_fields,
            const WickBytes *texts, guint n_texts)
{
  guint8 body[1024], *at = body;

  for (guint i = 0; i < n_fields; i++)
    at = wick_encode_uint (at, fields[i]);
  for (guint i = 0; i < n_texts; i++)
    at = wick_encode_bytes (at, texts[i], 256);
  wick_chunk_writer_add (chunks, tag, body, at - body);
}

/* The records and their fields are those of "Stored symbols" in docs/file-format.md. */
static void
write_symbols (FixtureRecording *self)
{
  g_autofree WickChunkWriter *chunks = g_new (WickChunkWriter, 1);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  WickBytes identity[] = { { (const char *) &self->process.pid, sizeof self->process.pid },
                           wick_bytes_of (MODULE_PATH) };

  wick_chunk_writer_init (chunks, ~(guint64) self->process.pid, wick_append_line, self->lines);
  put_record (chunks, 32, (guint64[]){ 0, 0, 3, 0, 0, 0, 0 }, 7, identity, 2);
  put_record (chunks, 33, (guint64[]){ 1 }, 1, (WickBytes[]){ wick_bytes_of ("/src/app.c") }, 1);
  for (guint address = 1; address <= self->chains->len; address++)
    {
      g_auto (GStrv) frames = g_strsplit (self->chains->pdata[address - 1], "/", 0);
      guint64 fields[32] = { address, g_strv_length (frames) };

      for (guint i = 0; frames[i] != NULL; i++)
        {
          char *colon = strchrnul (frames[i], ':');
          guint index;

          fields[2 + 3 * i + 2] = *colon == ':' ? g_ascii_strtoull (colon + 1, NULL, 10) : 0;
          *colon = '\0';
          if (!g_ptr_array_find_with_equal_func (names, frames[i], g_str_equal, &index))
            {
              index = names->len;
              g_ptr_array_add (names, g_strdup (frames[i]));
              put_record (chunks, 33, (guint64[]){ index + 2 }, 1,
                          (WickBytes[]){ wick_bytes_of (frames[i]) }, 1);
              put_record (chunks, 34, (guint64[]){ index + 1, 1, index + 2, 1, 0 }, 5, NULL, 0);
            }
          fields[2 + 3 * i] = index + 1;
          fields[2 + 3 * i + 1] = 1;
        }
      put_record (chunks, 35, fields, 2 + 3 * fields[1], NULL, 0);
    }
  wick_chunk_writer_flush (chunks);
}

GBytes *
fixture_recording_finish (FixtureRecording *self, gboolean sealed)
{
  int fd = memfd_create ("recording", 0), sealed_fd = memfd_create ("sealed", 0);
  g_autoptr (GMappedFile) file = NULL;

  if (!self->is_killed)
    wick_stream_writer_add_end (&self->writer, &(WickEndRecord){ FIXTURE_START_NS, WICK_END_EXIT });
  wick_stream_writer_flush (&self->writer);
  write_symbols (self);

  g_assert_cmpint (wick_file_begin (fd, self->process.period_ns / 1000, 1), ==, 0);
  g_assert_cmpint (wick_write_all (fd, self->lines->str, self->lines->len), ==, 0);
  if (sealed)
    g_assert_cmpint (wick_seal_into (fd, sealed_fd), ==, 0);
  file = g_mapped_file_new_from_fd (sealed ? sealed_fd : fd, FALSE, NULL);
  close (fd);
  close (sealed_fd);
  return g_bytes_new (g_mapped_file_get_contents (file), g_mapped_file_get_length (file));
}

void
fixture_recording_block (FixtureRecording *recording, guint64 serial, const char *stack,
                         guint64 size, guint32 from_ms, guint32 to_ms)
{
  WickWireHeapEvent end = { true, serial, .time_ns = FIXTURE_START_NS + to_ms * FIXTURE_MS };
  WickWireHeapEvent start = { false,
                              serial,
                              FIXTURE_START_NS + from_ms * FIXTURE_MS,
                              1,
                              fixture_recording_stack (recording, stack),
                              size };

  /* The free comes first, as it can from another thread. */
  if (to_ms != 0)
    wick_stream_writer_add_heap_event (&recording->writer, &end);
  wick_stream_writer_add_heap_event (&recording->writer, &start);
}
