/* Reads the cpuprofile files of Wick and of gperftools. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_cpuprofile_reader;
