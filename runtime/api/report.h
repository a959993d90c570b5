/* The runtime's messages to the user. */
#pragma once

#define N_(message) message

/* Prints "wick: " and the translated `format`, which takes `path` and the text of `error`, a
 * negated errno. */
void wick_report (const char *format, const char *path, int error);
