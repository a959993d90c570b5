/* What a user's search finds, in names and in the texts of markers alike. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Ignores case. A text matches if it contains `search`, or if `search` is a regular expression that
 * matches it; so `operator[]` and `^sqlite3_(step|exec)` both work. */
typedef struct _WickMatcher WickMatcher;

WickMatcher *wick_matcher_new (const char *search);
void wick_matcher_free (WickMatcher *matcher);

/* `text` may be NULL. */
gboolean wick_matcher_matches (const WickMatcher *matcher, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickMatcher, wick_matcher_free)

G_END_DECLS
