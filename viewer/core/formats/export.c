#include "core/formats/export.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/firefox/firefox-writer.h"
#include "core/formats/folded/folded-writer.h"
#include "core/formats/pprof/pprof-writer.h"
#include "core/formats/wick/attachment-records.h"
#include "core/formats/wick/cpuprofile-writer.h"
#include "core/formats/wick/tables-writer.h"
#include "format/file.h"

#include <fcntl.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_BYTES (1 << 16)

static const WickExportFormat formats[] = {
  { "cpuprofile", "cpuprofile", N_ ("Wick profile with its symbols"), wick_write_cpuprofile,
    wick_is_cpuprofile_output, TRUE },
  { "folded", "folded", N_ ("Folded stacks"), wick_write_folded, wick_is_folded_output, FALSE },
  { "pprof", "pb.gz", N_ ("pprof profile"), wick_write_pprof, wick_is_pprof_output, TRUE },
  { "firefox", "json", N_ ("Firefox Profiler profile"), wick_write_firefox, wick_is_firefox_output,
    TRUE },
};

static const WickExportFormat converted_format = {
  "cpuprofile", "cpuprofile", NULL, wick_write_converted, wick_is_cpuprofile_output, TRUE,
};

const WickExportFormat *
wick_export_get_formats (guint *n_formats)
{
  *n_formats = G_N_ELEMENTS (formats);
  return formats;
}

static gboolean
is_same_file (const struct stat *a, const struct stat *b)
{
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static gboolean
is_source (const WickExportSource *source, const struct stat *output)
{
  struct stat input;

  for (guint i = 0; source->paths != NULL && source->paths[i] != NULL; i++)
    if (stat (source->paths[i], &input) == 0 && is_same_file (&input, output))
      return TRUE;
  return FALSE;
}

static gboolean
keeps_everything (const WickExportFormat *format, const WickExportSource *source, const char *path)
{
  if (format == &converted_format)
    {
      g_autoptr (GBytes) content = wick_read_file (path, NULL, NULL);

      return content != NULL && wick_is_converted (content);
    }
  return format->write == wick_write_cpuprofile
         && wick_filter_is_empty (wick_analysis_get_filter (source->analysis));
}

static gboolean
check_replaceable (const WickExportFormat *format, const WickExportSource *source, const char *path,
                   const struct stat *status, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);
  g_autoptr (GBytes) content = NULL;

  if (is_source (source, status) && !keeps_everything (format, source, path))
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("%s is the profile itself, and would be overwritten."), name);
      return FALSE;
    }
  if (S_ISREG (status->st_mode))
    {
      content = wick_read_file (path, NULL, error);
      if (content == NULL)
        {
          g_prefix_error (error, "%s: ", name);
          return FALSE;
        }
      if (is_source (source, status) || g_bytes_get_size (content) == 0
          || format->recognize (content, source))
        return TRUE;
    }
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
               _ ("%s exists and is not an export in the format “%s”, so it is left as it is. "
                  "Remove it, or choose another name."),
               name, format->name);
  return FALSE;
}

/* Interpreters and JITs put paths into names, as in `JS:*draw /home/ann/app.js:3`. */
static gboolean
has_path_in_a_name (const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_functions; i++)
    {
      const char *name = profile->functions[i].name;

      for (const char *slash = name; (slash = strchr (slash, '/')) != NULL; slash++)
        if (slash == name || !g_ascii_isalnum (slash[-1]))
          return TRUE;
    }
  return FALSE;
}

static GOutputStream *
open_stdout (gboolean is_private)
{
  struct stat status;

  /* An empty regular file is one that the shell made for `> FILE`. A failure to set its mode is
   * ignored. */
  if (is_private && fstat (STDOUT_FILENO, &status) == 0 && S_ISREG (status.st_mode)
      && status.st_size == 0)
    fchmod (STDOUT_FILENO, status.st_mode & S_IRWXU);
  return g_unix_output_stream_new (STDOUT_FILENO, FALSE);
}

/* The file takes the place of an old one only when the stream is closed. */
static GOutputStream *
open_replacement (const char *path, gboolean is_private, GCancellable *cancellable, GError **error)
{
  /* GIO would write through a symbolic link in place, or else replace the link. */
  g_autofree char *target = realpath (path, NULL);
  g_autoptr (GFile) file =
      g_vfs_get_file_for_path (g_vfs_get_local (), target != NULL ? target : path);
  /* Without the second flag, the mode of the old file would stay. */
  GFileCreateFlags flags = is_private && target != NULL
                               ? G_FILE_CREATE_PRIVATE | G_FILE_CREATE_REPLACE_DESTINATION
                           : is_private ? G_FILE_CREATE_PRIVATE
                                        : G_FILE_CREATE_NONE;

  return G_OUTPUT_STREAM (g_file_replace (file, NULL, FALSE, flags, cancellable, error));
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

GPtrArray *
wick_export_list_kept_sources (const WickExportFormat *format, const WickExportSource *source)
{
  return format->write == wick_write_cpuprofile && wick_cpuprofile_keeps_sources (source)
             ? wick_profile_list_sources (wick_analysis_get_profile (source->analysis))
             : g_ptr_array_new ();
}

gboolean
wick_export (const WickExportFormat *format, const WickExportSource *source, const char *path,
             GCancellable *cancellable, GError **error)
{
  g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), path);
  g_autoptr (GOutputStream) stream = NULL;
  gboolean is_stdout = g_str_equal (path, "-");
  gboolean is_private =
      format->holds_paths || has_path_in_a_name (wick_analysis_get_profile (source->analysis));
  struct stat status;
  gboolean existed = is_stdout || stat (path, &status) == 0;

  if (is_stdout)
    stream = open_stdout (is_private);
  else if (existed && !S_ISREG (status.st_mode) && !S_ISBLK (status.st_mode))
    stream = G_OUTPUT_STREAM (g_file_append_to (file, G_FILE_CREATE_NONE, cancellable, error));
  else if (!existed || check_replaceable (format, source, path, &status, error))
    stream = open_replacement (path, is_private, cancellable, error);

  if (stream == NULL)
    return FALSE;
  if (write_and_close (format, source, stream, cancellable, error))
    return TRUE;
  if (!existed)
    g_file_delete (file, NULL, NULL);
  return FALSE;
}

static gboolean
is_being_recorded (const char *path)
{
  int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  gboolean is_claimed = fd >= 0 && wick_file_is_claimed (fd);

  if (fd >= 0)
    close (fd);
  return is_claimed;
}

gboolean
wick_save_with_view (WickProfile *profile, const char *const *paths, const WickLoadOptions *options,
                     GPtrArray *sources, GBytes *view, const char *destination, GError **error)
{
  g_autoptr (WickAnalysis) whole = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GString) attachments = g_string_new (NULL);
  WickExportSource source = { whole, NULL, paths, options, attachments };
  /* The chunks of a recording are copied from its file, if that can be read again. */
  gboolean can_copy = profile->is_one_cpuprofile && g_file_test (paths[0], G_FILE_TEST_IS_REGULAR);

  if (is_being_recorded (destination))
    {
      g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED,
                   _ ("%s is still being recorded. Choose another name."), destination);
      return FALSE;
    }
  wick_write_attachments (sources, view, attachments);
  return wick_export (can_copy ? &formats[0] : &converted_format, &source, destination, NULL,
                      error);
}
