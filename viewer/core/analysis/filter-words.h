/* Writes a filter as the options of `wick report`, and reads the argument of --path. */
#pragma once

#include "core/analysis/filter.h"

G_BEGIN_DECLS

/* Adds options of the form `--name=value` that stand for exactly this filter. They are not quoted.
 */
void wick_filter_to_words (const WickFilter *filter, const WickProfile *profile,
                           GStrvBuilder *words);

/* Adds the transform for `WAY:a;b`. WAY is `calls` or `callers`, with `own-` in front for a path
 * that leaves out other code than the user's. A backslash makes the next character part of a name.
 * Each name must stand for one function. */
gboolean wick_filter_add_written_path (WickFilter *filter, const WickProfile *profile,
                                       const char *text, GError **error);

G_END_DECLS
