/* Reads speedscope's own file format. */
#pragma once

#include "core/formats/common/json-reader.h"

extern const WickJsonFormat wick_speedscope_format;
