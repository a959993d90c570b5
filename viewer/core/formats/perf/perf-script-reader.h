/* Reads the output of `perf script`. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_perf_script_reader;
