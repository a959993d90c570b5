/* Profiles are shared with other people, so anything in a command line that looks like a secret is
 * masked before it is stored. */
#pragma once

#include <glib.h>

/* `arguments` are separated by NULs. Returns a copy with *** in place of each secret. */
GString *wick_mask_secrets (const char *arguments, size_t size);
