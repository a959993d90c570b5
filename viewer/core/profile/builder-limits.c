#include "core/profile/builder-limits.h"

#include "core/util/error.h"
#include "core/util/text.h"

void
wick_builder_fail (WickProfileBuilder *builder, const char *message, guint64 limit)
{
  g_autofree char *count = wick_format_count (limit);

  builder->error = g_error_new (WICK_ERROR, WICK_ERROR_LIMIT, _ (message), count);
}

gboolean
wick_builder_resize (WickProfileBuilder *builder, gpointer column_pointer, gsize size)
{
  gpointer *column = column_pointer;
  gpointer resized = wick_column_try_resize (*column, size);

  if (resized != NULL)
    *column = resized;
  return wick_builder_require (builder, resized != NULL,
                               N_ ("The profile needs more memory than there is."), 0);
}
