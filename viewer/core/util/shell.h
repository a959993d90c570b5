/* Writes a command for a user to paste into a shell. */
#pragma once

#include <glib.h>

/* Joins the words with spaces, quoted so that each stays one word of plain text. The result is one
 * line of UTF-8 without control characters. A word that holds one, or a backslash, is written as
 * $'...'. A shell that lacks this form gets other text, but still runs nothing. */
char *wick_shell_join (const char *const *words);
