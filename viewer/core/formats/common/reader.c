#include "core/formats/common/reader.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/common/foreign.h"
#include "core/formats/common/other-tools.h"

#include <glib/gi18n.h>

/* The part of a file's progress that its reader reports. Sorting the samples takes the rest. */
#define READER_SHARE 0.8

void
wick_input_report_progress (const WickInput *input, const char *stage, double fraction)
{
  if (input->options->progress != NULL)
    input->options->progress (stage, input->progress_start + input->progress_span * fraction,
                              input->options->progress_data);
}

gboolean
wick_input_advance (WickInput *input, const char *stage, double fraction, GError **error)
{
  wick_input_report_progress (input, stage != NULL ? stage : _ ("Reading"),
                              fraction * READER_SHARE);
  return !g_cancellable_set_error_if_cancelled (input->cancellable, error)
         && wick_profile_builder_check (input->builder, error);
}

void
wick_input_release_content (WickInput *input)
{
  g_clear_pointer (&input->content, g_bytes_unref);
  input->bytes = (WickBytes){ NULL, 0 };
}

static gboolean
read_content (WickInput *input, const WickReader *const *readers, GError **error)
{
  if (input->bytes.size == 0)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_EMPTY, _ ("The file is empty."));
      return FALSE;
    }
  if (!wick_check_foreign (input->bytes, error)
      || !wick_check_output_of_other_tools (input->bytes, error))
    return FALSE;
  for (guint i = 0; readers[i] != NULL; i++)
    if (readers[i]->recognize (input->bytes))
      return readers[i]->read (input, error);
  wick_set_unknown_format_error (input->bytes, error);
  return FALSE;
}

WickProfile *
wick_input_load (WickInput input, const WickReader *const *readers, GBytes *bytes, GError **error)
{
  g_autoptr (WickProfileBuilder) builder = wick_profile_builder_new ();
  gboolean is_cut = FALSE, is_read;

  if (wick_is_gzip (bytes))
    {
      g_autoptr (GBytes) packed = bytes;

      wick_input_report_progress (&input, _ ("Unpacking"), 0);
      bytes = wick_gunzip (packed, &is_cut, input.cancellable, error);
      if (bytes == NULL)
        return NULL;
    }
  input.builder = builder;
  input.bytes.data = g_bytes_get_data (bytes, &input.bytes.size);
  input.content = bytes;
  is_read = read_content (&input, readers, error);
  wick_input_release_content (&input);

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

WickInput
wick_input_make (const char *name, const WickLoadOptions *options, GCancellable *cancellable)
{
  static const WickLoadOptions defaults;

  return (WickInput){
    .name = name,
    .options = options != NULL ? options : &defaults,
    .cancellable = cancellable,
    .progress_span = 1,
  };
}
