/* Which process started which. A row of the profile is one program in one process, so a process
 * that calls exec has several rows. Each later one is a child of the one that it replaced. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

/* For each process its parent, or WICK_NONE. There are no cycles. */
guint32 *wick_find_process_parents (const WickProfile *profile);
/* All processes, the earliest first. A parent comes before its children. */
guint32 *wick_order_processes_by_start (const WickProfile *profile);
/* The process that started first, which need not be the first row. The profile must have one. */
const WickProcess *wick_find_first_process (const WickProfile *profile);
/* Whether `process` replaced its parent by exec. `parent` may be WICK_NONE. */
gboolean wick_process_replaces (const WickProfile *profile, guint32 process, guint32 parent);

G_END_DECLS
