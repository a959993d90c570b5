/* What libwick-jit.so has asked of node. */
#pragma once

#include <stdbool.h>

/* Whether V8 writes its perf map, or its log, only because of the options that Wick added. */
bool wick_jit_options_caused_map (void);
bool wick_jit_options_caused_log (void);
