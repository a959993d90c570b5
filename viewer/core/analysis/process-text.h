/* Processes as people read them. The results may hold control characters. */
#pragma once

#include "core/profile/profile.h"

G_BEGIN_DECLS

/* Whether it is known to have been killed, or to have exited with a code other than 0. */
gboolean wick_process_has_failed (const WickProcess *process);
/* `exit 1`, `SIGSEGV`, `exec`, `running` or `unknown`, translated. */
char *wick_process_describe_status (const WickProcess *process);
/* All arguments, or the name if they are unknown. */
char *wick_process_get_command (const WickProcess *process);
/* The name, and the arguments that tell most: `cc1 … ../src/parser.c …`. */
char *wick_process_get_short_command (const WickProcess *process);

G_END_DECLS
