#include "core/formats/common/writer.h"

#include "core/formats/common/span.h"

#define NEAR_START_BYTES 4096

gboolean
wick_has_near_start (GBytes *content, const char *text)
{
  WickBytes start = wick_span_of_bytes (content);

  start.size = MIN (start.size, NEAR_START_BYTES);
  return wick_span_find (start, text) != NULL;
}
