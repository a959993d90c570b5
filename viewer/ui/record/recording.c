#include "config.h"

#include "ui/record/recording.h"

#include <errno.h>
#include <gio/gunixinputstream.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

#include "core/util/locations.h"

#define KEPT_OUTPUT_BYTES 16384
/* Laying out more lines would keep the window from reading the pipe, and the program would
 * block. */
#define SHOWN_OUTPUT_LINES 100

struct _WickRecording
{
  GObject parent_instance;
  GSubprocess *process;
  pid_t process_group; /* It is 0 once the process has ended. */
  gboolean is_attached;
  int output_fd;
  GString *output;
  gboolean has_new_output;
  GFile *profile;
};

G_DEFINE_FINAL_TYPE (WickRecording, wick_recording, G_TYPE_OBJECT)

static guint finished_signal;

WickRecordRequest *
wick_record_request_copy (const WickRecordRequest *request)
{
  WickRecordRequest *copy = g_memdup2 (request, sizeof *request);

  copy->command = g_strdupv (request->command);
  copy->directory = g_strdup (request->directory);
  copy->environment = g_strdupv (request->environment);
  return copy;
}

void
wick_record_request_free (WickRecordRequest *request)
{
  g_strfreev (request->command);
  g_free (request->directory);
  g_strfreev (request->environment);
  g_free (request);
}

static void
wick_recording_finalize (GObject *object)
{
  WickRecording *self = WICK_RECORDING (object);

  g_clear_object (&self->process);
  g_clear_object (&self->profile);
  g_string_free (self->output, TRUE);
  G_OBJECT_CLASS (wick_recording_parent_class)->finalize (object);
}

static void
wick_recording_class_init (WickRecordingClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = wick_recording_finalize;
  finished_signal = g_signal_new ("finished", WICK_TYPE_RECORDING, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void
wick_recording_init (WickRecording *self)
{
  self->output = g_string_new (NULL);
}

/* The buffer is as large as a pipe, so one read empties it. Returns FALSE when all writers have
 * closed the pipe. */
static gboolean
read_output (int fd, GIOCondition condition, gpointer data)
{
  WickRecording *self = data;
  char bytes[65536];
  gssize size = read (fd, bytes, sizeof bytes);

  if (size <= 0)
    return size < 0 && (errno == EAGAIN || errno == EINTR);
  g_string_append_len (self->output, bytes, size);
  if (self->output->len > KEPT_OUTPUT_BYTES)
    g_string_erase (self->output, 0, self->output->len - KEPT_OUTPUT_BYTES);
  self->has_new_output = TRUE;
  return TRUE;
}

static void
on_exited (GObject *process, GAsyncResult *result, gpointer data)
{
  g_autoptr (WickRecording) self = data;
  GStatBuf file;

  self->process_group = 0;
  read_output (self->output_fd, G_IO_IN, self);
  if (g_stat (g_file_peek_path (self->profile), &file) != 0 || file.st_size == 0)
    {
      g_file_delete (self->profile, NULL, NULL);
      g_clear_object (&self->profile);
    }
  g_signal_emit (self, finished_signal, 0);
}

/* Returns a path that no earlier recording has, so that earlier runs stay available for
 * comparison. */
static GFile *
choose_profile_path (const char *program, GError **error)
{
  g_autofree char *folder = g_build_filename (g_get_user_cache_dir (), "wick", NULL);
  g_autofree char *name = g_path_get_basename (program);

  if (g_mkdir_with_parents (folder, 0700) != 0)
    {
      g_set_error (error, G_IO_ERROR, g_io_error_from_errno (errno),
                   _ ("Cannot create the folder “%s”: %s"), folder, g_strerror (errno));
      return NULL;
    }
  for (guint run = 1;; run++)
    {
      g_autofree char *path = g_strdup_printf ("%s/%s-%u.cpuprofile", folder, name, run);

      if (!g_file_test (path, G_FILE_TEST_EXISTS))
        return g_file_new_for_path (path);
    }
}

static void
start_own_group (gpointer data)
{
  setsid ();
}

static GSubprocess *
spawn (const WickRecordRequest *request, GFile *profile, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autofree char *wick = wick_locate (WICK_LOCATION_CLI);
  g_autofree char *rate = g_strdup_printf ("%u", request->rate_hz);
  g_autofree char *pid = g_strdup_printf ("%u", request->process.pid);

  g_strv_builder_add_many (builder, wick, "record", "-o", g_file_peek_path (profile), "-F", rate,
                           NULL);
  if (request->wall)
    g_strv_builder_add (builder, "--wall");
  if (request->memory)
    g_strv_builder_add (builder, "--memory");
  if (request->jit)
    g_strv_builder_add (builder, "--jit");
  if (request->process.pid != 0)
    g_strv_builder_add_many (builder, "-p", pid, NULL);
  else
    {
      g_strv_builder_add (builder, "--");
      g_strv_builder_addv (builder, (const char **) request->command);
    }

  for (char **setting = request->environment; *setting != NULL; setting++)
    {
      g_auto (GStrv) parts = g_strsplit (*setting, "=", 2);

      if (g_strv_length (parts) == 2)
        g_subprocess_launcher_setenv (launcher, parts[0], parts[1], TRUE);
    }
  if (*request->directory != '\0')
    g_subprocess_launcher_set_cwd (launcher, request->directory);
  g_subprocess_launcher_set_child_setup (launcher, start_own_group, NULL, NULL);

  g_auto (GStrv) argv = g_strv_builder_end (builder);
  return g_subprocess_launcher_spawnv (launcher, (const char *const *) argv, error);
}

WickRecording *
wick_recording_start (const WickRecordRequest *request, GError **error)
{
  g_return_val_if_fail (request->command[0] != NULL, NULL);

  g_autoptr (WickRecording) self = g_object_new (WICK_TYPE_RECORDING, NULL);

  self->is_attached = request->process.pid != 0;
  if (self->is_attached && !wick_process_is_running (request->process))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("Process %u has ended."),
                   request->process.pid);
      return NULL;
    }
  self->profile = choose_profile_path (request->command[0], error);
  if (self->profile == NULL)
    return NULL;
  self->process = spawn (request, self->profile, error);
  if (self->process == NULL)
    return NULL;

  const char *pid = g_subprocess_get_identifier (self->process);
  self->process_group = pid != NULL ? (pid_t) g_ascii_strtoll (pid, NULL, 10) : 0;
  self->output_fd = g_unix_input_stream_get_fd (
      G_UNIX_INPUT_STREAM (g_subprocess_get_stdout_pipe (self->process)));
  g_unix_set_fd_nonblocking (self->output_fd, TRUE, NULL);
  /* The pipe is still read after `wick record` ends, so that a child that lives longer gets no
   * SIGPIPE. The low priority keeps heavy output from blocking redraws. */
  g_unix_fd_add_full (G_PRIORITY_LOW, self->output_fd, G_IO_IN | G_IO_HUP, read_output,
                      g_object_ref (self), g_object_unref);
  g_subprocess_wait_async (self->process, NULL, on_exited, g_object_ref (self));
  return g_steal_pointer (&self);
}

void
wick_recording_stop (WickRecording *self, gboolean force)
{
  if (!force)
    g_subprocess_send_signal (self->process, SIGTERM);
  else if (self->process_group > 0)
    killpg (self->process_group, SIGKILL);
}

char *
wick_recording_take_output (WickRecording *self)
{
  if (!self->has_new_output)
    return NULL;
  self->has_new_output = FALSE;

  gsize start = self->output->len;
  for (guint n_lines = 0; start > 0; start--)
    if (self->output->str[start - 1] == '\n' && ++n_lines > SHOWN_OUTPUT_LINES)
      break;

  g_autofree char *text = g_utf8_make_valid (self->output->str + start, self->output->len - start);
  g_autoptr (GRegex) controls =
      g_regex_new ("\\e\\[[0-9;?]*[A-Za-z]|[\\x01-\\x08\\x0b\\x0c\\x0e-\\x1f]", 0, 0, NULL);
  return g_regex_replace_literal (controls, text, -1, 0, "", 0, NULL);
}

int
wick_recording_get_status (WickRecording *self)
{
  return g_subprocess_get_if_exited (self->process)
             ? g_subprocess_get_exit_status (self->process)
             : 128 + g_subprocess_get_term_sig (self->process);
}

GFile *
wick_recording_get_profile (WickRecording *self)
{
  return self->profile;
}
