/* Decides whether the runtime restarts in a child that is cloned with given flags. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool wick_is_followed_clone (uint64_t flags);
