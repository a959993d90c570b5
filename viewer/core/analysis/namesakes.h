/* Words that tell apart functions which would else look the same in a table. */
#pragma once

#include "core/profile/profile.h"

/* For each function NULL or, if another has its name and the name of its module, as much of its
 * place as differs: `player.js:12`, `a/util.c:3`, or `v1/libz.so` for two copies of a library. */
GPtrArray *wick_place_namesakes (const WickProfile *profile);
/* `update (a/util.c:3)`, or just the name if `place` is NULL. */
char *wick_format_placed_name (const char *name, const char *place);
