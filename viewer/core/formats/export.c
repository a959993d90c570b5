#include "core/formats/export.h"

#include "core/formats/cpuprofile-writer.h"
#include "core/formats/exchange.h"

#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_BYTES (1 << 16)

static const WickExportFormat formats[] = {
  { "cpuprofile", "cpuprofile", N_ ("Wick profile with its symbols"), wick_write_cpuprofile },
  { "folded", "folded", N_ ("Folded stacks"), wick_write_folded },
  { "pprof", "pb.gz", N_ ("pprof profile"), wick_write_pprof },
  { "firefox", "json", N_ ("Firefox Profiler profile"), wick_write_firefox },
};

const WickExportFormat *
wick_export_get_formats (guint *n_formats)
{
  *n_formats = G_N_ELEMENTS (formats);
  return formats;
}

static gboolean
is_source (const WickExportSource *source, const struct stat *output)
{
  struct stat input;

  for (guint i = 0; source->paths != NULL && source->paths[i] != NULL; i++)
    if (stat (source->paths[i], &input) == 0 && input.st_dev == output->st_dev
        && input.st_ino == output->st_ino)
      return TRUE;
  return FALSE;
}

static gboolean
keeps_everything (const WickExportFormat *format, const WickExportSource *source)
{
  return format->write == wick_write_cpuprofile
         && wick_filter_is_empty (wick_analysis_get_filter (source->analysis));
}

static gboolean
write_and_close (const WickExportFormat *format, const WickExportSource *source,
                 GOutputStream *stream, GCancellable *cancellable, GError **error)
{
  g_autoptr (GOutputStream) buffered = g_buffered_output_stream_new_sized (stream, BUFFER_BYTES);
  g_autoptr (GCancellable) cancelled = g_cancellable_new ();

  g_filter_output_stream_set_close_base_stream (G_FILTER_OUTPUT_STREAM (buffered), FALSE);
  if (format->write (source, buffered, cancellable, error)
      && g_output_stream_close (buffered, cancellable, error))
    return g_output_stream_close (stream, cancellable, error);

  /* A cancelled close drops the new file and leaves the old one in place. */
  g_cancellable_cancel (cancelled);
  g_output_stream_close (stream, cancelled, NULL);
  return FALSE;
}

gboolean
wick_export (const WickExportFormat *format, const WickExportSource *source, const char *path,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), path);
  g_autoptr (GOutputStream) stream = NULL;
  gboolean is_stdout = g_str_equal (path, "-");
  struct stat status;
  gboolean existed = is_stdout || stat (path, &status) == 0;

  if (is_stdout)
    stream = g_unix_output_stream_new (STDOUT_FILENO, FALSE);
  else if (existed && !S_ISREG (status.st_mode))
    stream = G_OUTPUT_STREAM (g_file_append_to (file, G_FILE_CREATE_NONE, cancellable, error));
  else if (existed && is_source (source, &status) && !keeps_everything (format, source))
    g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                 _ ("%s is the profile itself, and would be overwritten."), path);
  else
    stream = G_OUTPUT_STREAM (
        g_file_replace (file, NULL, FALSE, G_FILE_CREATE_NONE, cancellable, error));

  if (stream == NULL)
    return FALSE;
  if (write_and_close (format, source, stream, cancellable, error))
    return TRUE;
  if (!existed)
    g_file_delete (file, NULL, NULL);
  return FALSE;
}
