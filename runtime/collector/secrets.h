/* A profile gets passed around, so what looks like a secret in a command line is never stored. */
#pragma once

#include <glib.h>

/* `arguments` are separated by NULs. Returns a copy with *** in place of each secret. */
GString *wick_mask_secrets (const char *arguments, size_t size);
