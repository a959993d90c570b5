/* Reads trace events, as Chrome, clang and many other tools write them. */
#pragma once

#include "core/formats/common/json-reader.h"

extern const WickJsonFormat wick_trace_format;
