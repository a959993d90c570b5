/* Keeps a builder within its limits. The first limit that is passed becomes the builder's error,
 * and from then on each of these returns FALSE. Private to this folder. */
#pragma once

#include "core/profile/builder-state.h"

#include <glib/gi18n.h>

/* `message` is marked with N_(), and may have a `%s` for the limit. */
void wick_builder_fail (WickProfileBuilder *builder, const char *message, guint64 limit);
/* Gives the column that `column_pointer` points to another size in bytes. */
gboolean wick_builder_resize (WickProfileBuilder *builder, gpointer column_pointer, gsize size);

static inline gboolean
wick_builder_require (WickProfileBuilder *builder, gboolean is_within, const char *message,
                      guint64 limit)
{
  if (G_UNLIKELY (!is_within) && builder->error == NULL)
    wick_builder_fail (builder, message, limit);
  return builder->error == NULL;
}

static inline gboolean
wick_builder_has_room (WickProfileBuilder *builder, guint32 n_rows, guint32 limit,
                       const char *message)
{
  return wick_builder_require (builder, n_rows < limit, message, limit);
}

/* Widens the profile's range of time to include that one. */
static inline gboolean
wick_builder_cover_time (WickProfileBuilder *builder, gint64 time_ns)
{
  if (!wick_builder_require (builder, time_ns > -WICK_MAX_NS / 4 && time_ns < WICK_MAX_NS / 4 * 3,
                             N_ ("A time in the profile is past the limit of %s years."), 100))
    return FALSE;
  builder->start_ns = MIN (builder->start_ns, time_ns);
  builder->end_ns = MAX (builder->end_ns, time_ns);
  return TRUE;
}
