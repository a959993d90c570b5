/* Reads folded stacks. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_folded_reader;
