/* Reads V8's .cpuprofile, as Node.js and Chrome write it. */
#pragma once

#include "core/formats/common/json-reader.h"

extern const WickJsonFormat wick_v8_format;
