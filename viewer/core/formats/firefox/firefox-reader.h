/* Reads the Firefox Profiler's Gecko format and its processed format. */
#pragma once

#include "core/formats/common/json-reader.h"

extern const WickJsonFormat wick_firefox_format;
