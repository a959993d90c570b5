/* The reader of all formats that are JSON. It parses the text, and then picks the format. */
#pragma once

#include "core/formats/common/reader.h"

extern const WickReader wick_json_formats_reader;
