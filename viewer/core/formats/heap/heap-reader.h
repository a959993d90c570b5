/* Reads the text heap profiles of gperftools and jemalloc. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_heap_reader;
