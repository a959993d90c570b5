/* Reads the cpuprofile files of Wick and of gperftools.
 *
 * A file in which any chunk comes from a process is read from its chunks alone (see recording.h).
 * Any other file is read from its summed records and its memory map. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_cpuprofile_reader;
