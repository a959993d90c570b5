/* Checks whether the runtime can be preloaded into a program.
 *
 * The dynamic loader ignores LD_PRELOAD for static, 32-bit and privileged programs, so this module
 * examines the program's file first. A static program is recorded from outside, and the others get
 * a warning. */
#pragma once

#include <glib.h>

/* Fails if the program cannot be run. Sets `warning` if it can be run but not recorded. */
gboolean wick_preload_check (const char *name, gboolean *is_static, char **warning, GError **error);
void wick_preload_set_run_error (GError **error, const char *name, const char *cause);
