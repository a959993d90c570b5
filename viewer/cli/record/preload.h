/* Whether a program can take the runtime, and the environment that gives it to it. */
#pragma once

#include <glib.h>

/* Fails if it cannot be run. Sets `obstacle` to a sentence if it cannot be preloaded. */
gboolean wick_preload_check (const char *name, char **obstacle, GError **error);
void wick_preload_set_run_error (GError **error, const char *name, const char *cause);

/* A path to the runtime that LD_PRELOAD can hold. If `*is_temporary` is set, it is a copy that is
 * to be removed after the recording. */
char *wick_preload_find_runtime (gboolean *is_temporary, GError **error);
char **wick_preload_make_environment (const char *runtime, const char *collector_address);
