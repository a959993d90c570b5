/* Tells which paths of several builds name the same file, although the tree that holds the files
 * may have moved. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The last `n_parts` parts of the path, or all of it. */
const char *wick_path_get_tail (const char *path, guint n_parts);
/* The number of parts at their ends in which two paths agree. */
guint wick_paths_count_shared_parts (const char *a, const char *b);

typedef struct _WickPathMatcher WickPathMatcher;

WickPathMatcher *wick_path_matcher_new (void);
void wick_path_matcher_free (WickPathMatcher *matcher);

/* Takes the paths of one more build, which must outlive the matcher. Sets each of `ids`
 * that is G_MAXUINT32 to the id of the earlier path that it matches, if there is one. */
void wick_path_matcher_match (WickPathMatcher *matcher, GPtrArray *paths, guint32 *ids);
/* Gives new ids to the paths that still have none, and remembers all for the next build. */
void wick_path_matcher_add (WickPathMatcher *matcher, GPtrArray *paths, guint32 *ids);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickPathMatcher, wick_path_matcher_free)

G_END_DECLS
