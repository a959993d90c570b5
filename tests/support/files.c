#include "support/files.h"

#include "core/formats/export.h"
#include "support/fixture.h"

WickProfile *
load_file (const char *path)
{
  g_autoptr (GError) error = NULL;
  WickProfile *profile = wick_load ((const char *[]){ path, NULL }, NULL, NULL, &error);

  g_assert_no_error (error);
  return profile;
}

WickProfile *
load_bytes (GBytes *bytes, GError **error)
{
  return wick_load_bytes (bytes, "input", &(WickLoadOptions){ .skip_binaries = TRUE }, NULL, error);
}

GBytes *
export_profile (WickProfile *profile, const char *format)
{
  g_autoptr (WickAnalysis) analysis = wick_analysis_new (profile, NULL, NULL);
  g_autoptr (GOutputStream) stream = g_memory_output_stream_new_resizable ();
  g_autoptr (GError) error = NULL;
  guint n_formats, i = 0;
  const WickExportFormat *formats = wick_export_get_formats (&n_formats);

  while (strcmp (formats[i].name, format) != 0)
    g_assert_true (++i < n_formats);
  formats[i].write (&(WickExportSource){ .analysis = analysis }, stream, NULL, &error);
  g_assert_no_error (error);
  g_output_stream_close (stream, NULL, NULL);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (stream));
}

static GBytes *
convert_bytes (GBytes *bytes, GConverter *converter)
{
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) stream = g_converter_output_stream_new (memory, converter);

  g_assert_true (g_output_stream_write_all (stream, g_bytes_get_data (bytes, NULL),
                                            g_bytes_get_size (bytes), NULL, NULL, NULL));
  g_assert_true (g_output_stream_close (stream, NULL, NULL));
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}

GBytes *
gzip_bytes (GBytes *bytes)
{
  g_autoptr (GZlibCompressor) gzip = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);

  return convert_bytes (bytes, G_CONVERTER (gzip));
}

GBytes *
gunzip_bytes (GBytes *bytes)
{
  g_autoptr (GZlibDecompressor) gunzip = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP);

  return convert_bytes (bytes, G_CONVERTER (gunzip));
}

GBytes *
read_file_bytes (const char *name)
{
  char *data;
  gsize size;

  g_assert_true (g_file_get_contents (name, &data, &size, NULL));
  return g_bytes_new_take (data, size);
}

void
write_bytes (const char *name, GBytes *bytes)
{
  g_assert_true (
      g_file_set_contents (name, g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), NULL));
}

void
write_fixture (const char *name, const char *format, const char *text)
{
  g_autoptr (WickProfile) profile = fixture_profile (text);
  g_autoptr (GBytes) bytes = export_profile (profile, format);

  write_bytes (name, bytes);
}

char *
fixture_sample_path (const char *name)
{
  const char *root = g_getenv ("WICK_TEST_SOURCE_ROOT");
  char *path = g_build_filename (root != NULL ? root : ".", "..", "shared", "samples", name, NULL);

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    {
      g_test_skip_printf ("it needs another tool's sample file, and %s is absent", path);
      g_clear_pointer (&path, g_free);
    }
  return path;
}
