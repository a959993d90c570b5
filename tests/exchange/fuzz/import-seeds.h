/* Small files in the JSON and heap formats, which use most of what their readers know. */
#pragma once

#include <glib.h>

/* The text with double quotes in place of its single ones, which are easier to write in C. */
GBytes *make_json (const char *text);

GBytes *seed_v8 (void);
GBytes *seed_trace (void);
GBytes *seed_speedscope (void);
GBytes *seed_gecko (void);
GBytes *seed_firefox (void);
GBytes *seed_heap (void);
GBytes *seed_jemalloc (void);
