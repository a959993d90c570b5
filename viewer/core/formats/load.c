#include "core/formats/common/file-bytes.h"
#include "core/formats/common/foreign.h"
#include "core/formats/exchange.h"
#include "core/formats/wick/cpuprofile.h"
#include "core/profile/copy.h"
#include "core/symbols/elf-file.h"

#include <glib/gi18n.h>

/* Those with the surest signs come first. */
static const WickReader *const readers[] = {
  &wick_cpuprofile_reader,
  &wick_pprof_reader,
  &wick_perf_script_reader,
  &wick_folded_reader,
};

/* Of a file's progress, the part that its reader reports. */
#define READER_SHARE 0.8

static void
report_progress (const WickInput *input, const char *stage, double fraction)
{
  if (input->options->progress != NULL)
    input->options->progress (stage, input->progress_start + input->progress_span * fraction,
                              input->options->progress_data);
}

gboolean
wick_input_advance (WickInput *input, const char *stage, double fraction, GError **error)
{
  report_progress (input, stage != NULL ? stage : _ ("Reading"), fraction * READER_SHARE);
  return !g_cancellable_set_error_if_cancelled (input->cancellable, error)
         && wick_profile_builder_check (input->builder, error);
}

static gboolean
read_content (WickInput *input, GError **error)
{
  if (input->bytes.size == 0)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_EMPTY, _ ("The file is empty."));
      return FALSE;
    }
  if (!wick_check_foreign (input->bytes, error))
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (readers); i++)
    if (readers[i]->recognize (input->bytes))
      return readers[i]->read (input, error);
  wick_set_unknown_format_error (input->bytes, error);
  return FALSE;
}

/* Takes `bytes`, to free them before the builder needs the most memory. */
static WickProfile *
load_content (WickInput input, GBytes *bytes, GError **error)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  gboolean is_cut = FALSE, is_read;

  if (wick_is_gzip (bytes))
    {
      g_autoptr (GBytes) packed = bytes;

      report_progress (&input, _ ("Unpacking"), 0);
      bytes = wick_gunzip (packed, &is_cut, input.cancellable, error);
      if (bytes == NULL)
        return NULL;
    }
  input.builder = builder;
  input.bytes.data = g_bytes_get_data (bytes, &input.bytes.size);
  is_read = read_content (&input, error);
  g_bytes_unref (bytes);

  if (is_cut && is_read)
    wick_profile_builder_add_notice (builder, WICK_NOTICE_CUT_OFF, WICK_NONE,
                                     _ ("%s: The gzip data is cut off; what came before is shown."),
                                     input.name);
  else if (is_cut && error != NULL && (*error)->domain == WICK_ERROR)
    {
      g_clear_error (error);
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT, _ ("The gzip data is cut off."));
    }
  if (!is_read || !wick_input_advance (&input, _ ("Sorting"), 1, error))
    return NULL;
  return wick_profile_builder_finish (builder, error);
}

static WickInput
make_input (const char *name, const WickLoadOptions *options, GCancellable *cancellable)
{
  static const WickLoadOptions defaults;

  return (WickInput){
    .name = name,
    .options = options != NULL ? options : &defaults,
    .cancellable = cancellable,
    .progress_span = 1,
  };
}

WickProfile *
wick_load_bytes (GBytes *bytes, const char *name, const WickLoadOptions *options,
                 GCancellable *cancellable, GError **error)
{
  WickProfile *profile =
      load_content (make_input (name, options, cancellable), g_bytes_ref (bytes), error);

  if (profile == NULL)
    g_prefix_error (error, "%s: ", name);
  return profile;
}

WickProfile *
wick_load (const char *const *paths, const WickLoadOptions *options, GCancellable *cancellable,
           GError **error)
{
  g_autoptr (GPtrArray) profiles = g_ptr_array_new_with_free_func (g_object_unref);
  guint n_paths = g_strv_length ((char **) paths);
  WickInput input = make_input (NULL, options, cancellable);

  g_return_val_if_fail (n_paths > 0, NULL);

  input.progress_span = n_paths > 1 ? READER_SHARE / n_paths : 1;
  for (guint i = 0; i < n_paths; i++, input.progress_start += input.progress_span)
    {
      g_autofree char *name = g_utf8_make_valid (paths[i], -1);
      WickProfile *profile = NULL;
      struct stat status;
      GBytes *bytes;

      input.name = name;
      input.mtime_ns = stat (paths[i], &status) == 0 ? wick_mtime_ns (&status) : 0;
      report_progress (&input, _ ("Reading"), 0);
      bytes = wick_read_file (paths[i], cancellable, error);
      if (bytes != NULL)
        profile = load_content (input, bytes, error);
      if (profile == NULL)
        {
          g_prefix_error (error, "%s: ", name);
          return NULL;
        }
      g_ptr_array_add (profiles, profile);
    }

  if (n_paths == 1)
    return g_object_ref (profiles->pdata[0]);
  report_progress (&input, _ ("Merging"), 0);
  return wick_profile_merge ((WickProfile **) profiles->pdata, profiles->len, error);
}

WickLoadOptions *
wick_load_options_copy_places (const WickLoadOptions *options)
{
  WickLoadOptions copy = {
    .sysroot = g_strdup (options->sysroot),
    .symbol_paths = (const char *const *) g_strdupv ((GStrv) options->symbol_paths),
  };

  return g_memdup2 (&copy, sizeof copy);
}

void
wick_load_options_free (WickLoadOptions *options)
{
  g_free ((char *) options->sysroot);
  g_strfreev ((GStrv) options->symbol_paths);
  g_free (options);
}
