/* Reads pprof profiles. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_pprof_reader;
