/* Which children the runtime starts again in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool wick_is_followed_clone (uint64_t flags);
