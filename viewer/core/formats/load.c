#include "core/formats/load.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/folded/folded-reader.h"
#include "core/formats/heap/heap-reader.h"
#include "core/formats/json-formats.h"
#include "core/formats/perf/perf-data-reader.h"
#include "core/formats/perf/perf-script-reader.h"
#include "core/formats/pprof/pprof-reader.h"
#include "core/formats/wick/cpuprofile.h"
#include "core/profile/copy.h"

#include <glib/gi18n.h>

/* The first reader that recognizes a file reads it. Formats with a fixed header come first. Folded
 * stacks come last, because any text whose lines end in numbers looks like them. */
static const WickReader *const readers[] = {
  &wick_cpuprofile_reader, &wick_perf_data_reader,   &wick_json_formats_reader, &wick_heap_reader,
  &wick_pprof_reader,      &wick_perf_script_reader, &wick_folded_reader,       NULL,
};

/* The part of the progress that reading takes when the files must be merged afterwards. */
#define SHARE_BEFORE_MERGE 0.8

WickProfile *
wick_load_bytes (GBytes *bytes, const char *name, const WickLoadOptions *options,
                 GCancellable *cancellable, GError **error)
{
  WickProfile *profile = wick_input_load (wick_input_make (name, options, cancellable), readers,
                                          g_bytes_ref (bytes), error);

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
  WickInput input = wick_input_make (NULL, options, cancellable);

  g_return_val_if_fail (n_paths > 0, NULL);

  input.progress_span = n_paths > 1 ? SHARE_BEFORE_MERGE / n_paths : 1;
  for (guint i = 0; i < n_paths; i++, input.progress_start += input.progress_span)
    {
      g_autofree char *name = g_utf8_make_valid (paths[i], -1);
      WickProfile *profile = NULL;
      GBytes *bytes;

      input.name = name;
      input.mtime_ns = wick_read_mtime_ns (paths[i]);
      wick_input_report_progress (&input, _ ("Reading"), 0);
      bytes = wick_read_file (paths[i], cancellable, error);
      if (bytes != NULL)
        profile = wick_input_load (input, readers, bytes, error);
      if (profile == NULL)
        {
          g_prefix_error (error, "%s: ", name);
          return NULL;
        }
      g_ptr_array_add (profiles, profile);
    }

  if (n_paths == 1)
    return g_object_ref (profiles->pdata[0]);
  wick_input_report_progress (&input, _ ("Merging"), 0);
  return wick_profile_merge ((WickProfile **) profiles->pdata, profiles->len, error);
}
