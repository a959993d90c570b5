#include "core/formats/own-output.h"

#include "core/formats/common/file-bytes.h"
#include "core/formats/common/span.h"
#include "core/formats/exchange.h"
#include "core/formats/wick/cpuprofile.h"

#define NEAR_START_BYTES 4096
#define CPUPROFILE_HEADER_BYTES 20 /* five slots of 32 bits */

static WickBytes
view (GBytes *content)
{
  return (WickBytes){ g_bytes_get_data (content, NULL), g_bytes_get_size (content) };
}

gboolean
wick_has_near_start (GBytes *content, const char *text)
{
  WickBytes start = view (content);

  start.size = MIN (start.size, NEAR_START_BYTES);
  return wick_span_find (start, text) != NULL;
}

gboolean
wick_is_cpuprofile_output (GBytes *content, const WickExportSource *source)
{
  return g_bytes_get_size (content) >= CPUPROFILE_HEADER_BYTES
         && wick_cpuprofile_reader.recognize (view (content));
}

static gboolean
names_a_function (WickBytes name, const WickProfile *profile)
{
  for (guint32 i = 0; i < profile->n_functions; i++)
    if (wick_span_equal (name, wick_bytes_of (profile->functions[i].name)))
      return TRUE;
  return FALSE;
}

/* A list such as `eggs 12` has the same form. So there must also be a stack of several frames, with
 * no space after the `;` as in prose, or the first line must name a function of this profile. */
gboolean
wick_is_folded_output (GBytes *content, const WickExportSource *source)
{
  WickBytes file = view (content);
  const char *end = file.data + file.size;
  gboolean has_stack = FALSE;

  for (const char *at = file.data, *line_end; at < end; at = line_end + 1)
    {
      line_end = memchr (at, '\n', end - at);
      if (line_end == NULL)
        return FALSE;

      WickBytes stack = wick_span_trim (wick_span_between (at, line_end));
      WickBytes count = wick_span_take_last_word (&stack);
      const char *separator = wick_span_find (stack, ";");
      guint64 number;

      if (stack.size == 0 || !wick_span_to_number (count, 10, &number))
        return FALSE;
      has_stack |= separator != NULL && separator[1] != ' ';
      if (at == file.data && !has_stack)
        has_stack = names_a_function (stack, wick_analysis_get_profile (source->analysis));
    }
  return has_stack;
}

gboolean
wick_is_pprof_output (GBytes *content, const WickExportSource *source)
{
  gboolean is_cut;
  g_autoptr (GBytes) unpacked =
      wick_is_gzip (content) ? wick_gunzip (content, &is_cut, NULL, NULL) : NULL;

  if (unpacked == NULL || g_bytes_get_size (unpacked) == 0
      || !wick_pprof_reader.recognize (view (unpacked)))
    return FALSE;

  g_autoptr (WickProfile) profile =
      wick_load_bytes (unpacked, "", &(WickLoadOptions){ .skip_binaries = TRUE }, NULL, NULL);
  return profile != NULL;
}

gboolean
wick_is_firefox_output (GBytes *content, const WickExportSource *source)
{
  return view (content).data[0] == '{'
         && wick_has_near_start (content, "\"importedFrom\":\"Wick\"");
}
