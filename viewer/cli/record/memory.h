/* The option `--memory[=BYTES]` of `wick record`, and what the command says about it. */
#pragma once

#include <glib.h>

/* GLib would take the program's name for the optional BYTES. So call the first function before the
 * options are parsed, to give a bare --memory its default value, and the second on the arguments
 * that are left, which belong to the program. */
void wick_memory_option_complete (char **argv);
void wick_memory_option_restore (char **argv);
/* `text` is the option's value, or NULL without the option, which gives an interval of 0. Returns
 * an exit status, after saying what is wrong. */
int wick_memory_option_parse (const char *text, guint32 *interval);
/* Takes `environment`, and returns it with the interval for the wrappers, unless that is 0. */
char **wick_memory_add_to_environment (char **environment, guint32 interval);

/* Says what the file at `fd` holds about memory, and whose allocations are missing. */
void wick_print_memory_summary (int fd);
