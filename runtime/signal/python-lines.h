/* Finds the source line of a Python instruction in the line table of its code object. */
#pragma once

#include "channel/common.h"

/* `minor` is the version's, and `offset` counts bytes from the first instruction. Returns 0 if the
 * table has no line for that instruction. */
WICK_SIGNAL_SAFE uint32_t wick_python_find_line (unsigned minor, const uint8_t *table, size_t size,
                                                 uint32_t first_line, uint32_t offset);
