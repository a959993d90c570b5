/* The flight recorder, `wick record --keep-last`: saves only the last seconds of a long run.
 *
 * The collector appends to a temporary file as it would to a profile. Every 100 ms the flight
 * recorder moves the new chunks from that file into memory (chunk-history.h) and checks them for
 * slow spans (triggers.h). On a trigger, on the save signal and when the program ends, it writes
 * the chunks in memory to a new numbered profile. */
#pragma once

#include "cli/record/session.h"

void wick_flight_recorder_run (const WickRecordOptions *options, WickRecordResult *result);
