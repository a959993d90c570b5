#include "core/formats/json-formats.h"

#include "core/formats/common/other-tools.h"
#include "core/formats/firefox/firefox-reader.h"
#include "core/formats/speedscope/speedscope-reader.h"
#include "core/formats/trace/trace-reader.h"
#include "core/formats/v8/v8-reader.h"

#include <glib/gi18n.h>

/* Keys can come in any order, so only the parsed document tells the format. */
static const WickJsonFormat *
find_format (const WickJson *root)
{
  static const WickJsonFormat *const formats[] = {
    &wick_trace_format,
    &wick_speedscope_format,
    &wick_firefox_format,
    &wick_v8_format,
  };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++)
    if (formats[i]->recognize (root))
      return formats[i];
  return NULL;
}

static gboolean
read_json (WickInput *input, GError **error)
{
  g_auto (WickJsonDocument) document = { 0 };
  g_autoptr (GHashTable) columns = g_hash_table_new (NULL, NULL);
  WickJsonReader reader = { input, input->builder, &document, columns,
                            .progress = WICK_JSON_PARSE_SHARE };
  const WickJsonFormat *format;

  wick_json_parse (input, &document, &reader.error);
  wick_input_release_content (input);
  format = find_format (document.root);

  if (format == NULL && reader.error == NULL && !document.is_cut)
    wick_check_json_of_other_tools (document.root, &reader.error);
  if (document.is_cut && (format == NULL || !format->reads_cut))
    wick_json_fail (&reader, WICK_ERROR_CORRUPT, _ ("The JSON is cut off at byte %zu."),
                    document.text_size);
  else if (format == NULL)
    wick_json_fail (&reader, WICK_ERROR_FOREIGN,
                    _ ("This is JSON, but not in a format that Wick reads: a V8 CPU profile, trace "
                       "events, a Firefox Profiler file or a speedscope file."));
  else if (reader.error == NULL)
    format->read (&reader, document.root);

  if (reader.error == NULL)
    return TRUE;
  if (format != NULL && reader.error->domain == WICK_ERROR)
    g_prefix_error (&reader.error, "%s: ", _ (format->name));
  g_propagate_error (error, reader.error);
  return FALSE;
}

const WickReader wick_json_formats_reader = { wick_starts_like_json, read_json };
