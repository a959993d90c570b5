/* `wick record --keep-last`: holds the recent past and saves it when asked to. */
#pragma once

#include "cli/record/session.h"

void wick_record_flight (const WickRecordOptions *options, WickRecordResult *result);
