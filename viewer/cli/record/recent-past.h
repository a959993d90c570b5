/* The flight recorder's memory: the latest generations of every process, each of which stands
 * alone. It empties the file that the collector appends to, so that file stays small. */
#pragma once

#include "cli/record/triggers.h"

typedef struct _WickRecentPast WickRecentPast;

WickRecentPast *wick_recent_past_new (guint64 duration_ns);
void wick_recent_past_free (WickRecentPast *past);

/* Moves the chunks out of the profile `fd`, shows them to the triggers, and forgets old ones. */
void wick_recent_past_absorb (WickRecentPast *past, int fd, WickTriggers *triggers, guint64 now_ns);
/* Whether any process has written, however long ago. */
gboolean wick_recent_past_has_begun (const WickRecentPast *past);
/* Returns 0 or -errno. */
int wick_recent_past_write (const WickRecentPast *past, int fd);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickRecentPast, wick_recent_past_free)
