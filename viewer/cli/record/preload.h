/* Gets the runtime into the program through LD_PRELOAD.
 *
 * The dynamic loader ignores LD_PRELOAD for static, 32-bit and privileged programs, so this module
 * reads the program's ELF header and file mode first, and warns. It also finds a path to the
 * runtime that LD_PRELOAD can hold and that stays readable if the program changes its user. */
#pragma once

#include <glib.h>

/* Fails if the program cannot be run. Sets `warning` if it can be run but not preloaded. */
gboolean wick_preload_check (const char *name, char **warning, GError **error);
void wick_preload_set_run_error (GError **error, const char *name, const char *cause);

/* A path to the runtime that LD_PRELOAD can hold. If `*is_temporary` is set, it is a copy that is
 * to be removed after the recording. */
char *wick_preload_find_runtime (gboolean *is_temporary, GError **error);
char **wick_preload_make_environment (const char *runtime, const char *collector_address);
