/* Reads the perf.data files that `perf record` writes. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_perf_data_reader;
