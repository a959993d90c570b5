#include "support/build.h"

#include "support/fixture.h"
#include "support/recording.h"

typedef struct
{
  guint32 pid, parent_pid;
  const char *command; /* with a space after each argument */
  guint from_ms, to_ms;
  const char *stack; /* NULL for no samples */
  WickExitStatus status;
} Job;

static void
add_job (GByteArray *file, const Job *job)
{
  g_autoptr (FixtureRecording) recording = fixture_recording_new (job->pid, FIXTURE_MS);
  g_autofree char *command = g_strdelimit (g_strdup (job->command), " ", '\0');
  g_autoptr (GBytes) bytes = NULL;

  /* Starts the stream again, since its first PROCESS record is the one that counts. */
  g_string_truncate (recording->lines, 0);
  wick_stream_writer_init (&recording->writer, job->pid, wick_append_line, recording->lines);
  recording->process.parent_pid = job->parent_pid;
  recording->process.start_ns = recording->process.generation_start_ns =
      FIXTURE_START_NS + job->from_ms * FIXTURE_MS;
  recording->process.name = wick_bytes_of (command);
  recording->process.command = (WickBytes){ command, strlen (job->command) };
  fixture_recording_restart (recording);
  if (job->stack != NULL)
    fixture_recording_sample (recording, 1, job->stack, job->to_ms - job->from_ms, job->to_ms);
  fixture_recording_status (recording, 0, 0, job->to_ms);
  wick_stream_writer_add_exit (&recording->writer, job->status);
  recording->is_killed = job->status.kind == WICK_EXIT_STATUS_SIGNAL;

  /* The first job gives the start of the file, and the others only their chunks. */
  bytes = fixture_recording_finish (recording, file->len == 0);
  if (file->len > 0)
    g_byte_array_append (file, (const guint8 *) recording->lines->str, recording->lines->len);
  else
    g_byte_array_append (file, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

GBytes *
fixture_build (guint n_files, guint slow_file)
{
  const WickExitStatus success = { WICK_EXIT_STATUS_CODE, 0 };
  const WickExitStatus failure = { WICK_EXIT_STATUS_CODE, 4 };
  const WickExitStatus crash = { WICK_EXIT_STATUS_SIGNAL, SIGSEGV };
  GByteArray *file = g_byte_array_new ();

  add_job (file, &(Job){ 1, 0, "make -k ", 0, 10 * n_files + 50, NULL, success });
  for (guint i = 0; i < n_files; i++)
    {
      guint from_ms = 10 * i + 1, to_ms = from_ms + (i == slow_file ? 40 : 5);
      g_autofree char *driver = g_strdup_printf ("cc -c src/file%u.c ", i);
      g_autofree char *stack = g_strdup_printf ("main:1;parse%u:2", i);
      g_autofree char *compiler = g_strdup_printf (
          "cc1 -quiet -I include -D _FILE_OFFSET_BITS=64 -D _GNU_SOURCE src/file%u.c -Wall ", i);

      add_job (file, &(Job){ 100 + 2 * i, 1, driver, from_ms - 1, to_ms + 1, NULL,
                             i == 0 ? failure : success });
      add_job (file, &(Job){ 101 + 2 * i, 100 + 2 * i, compiler, from_ms, to_ms, stack,
                             i == 0 ? crash : success });
    }
  return g_byte_array_free_to_bytes (file);
}
