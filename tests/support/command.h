/* Runs the built programs as a user does, and reads the JSON that they print. */
#pragma once

#include <json-glib/json-glib.h>

/* g_test_run() in a new folder, which it removes afterwards. `prepare` may put files there. */
int run_command_tests (void (*prepare) (void));

/* The command is split as a shell does; `wick` and `wick-example` are the built ones. Fails the
 * test unless it exits with `status`. Returns standard output; `errors` may be NULL. */
char *run (int status, char **errors, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* The first match of a JSONPath in the text, which must exist. */
JsonNode *query (const char *json, const char *path);
double query_number (const char *json, const char *path);
/* The sum of all matches, of which there must be at least one. */
double query_sum (const char *json, const char *path);
void assert_query (const char *json, const char *path, const char *expected);

void write_file (const char *name, const char *text);
