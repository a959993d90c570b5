/* The running processes that `wick record -p` records. */
#pragma once

#include "cli/record/collector.h"

typedef struct WickAttached WickAttached;

/* Each text is a process id, or several with commas or spaces between. Returns an array of pid_t.
 */
GArray *wick_attach_parse_pids (const char *const *texts, GError **error);

/* Makes the collector record all of them. Fails if one cannot be attached. */
WickAttached *wick_attached_new (WickCollector *collector, const GArray *pids, GError **error);
void wick_attached_free (WickAttached *attached);
gboolean wick_attached_have_ended (const WickAttached *attached);

/* Says why the process cannot be recorded from outside, and what to do about it. */
char *wick_attach_explain (pid_t pid, WickAttachResult result);
