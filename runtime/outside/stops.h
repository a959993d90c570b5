/* Handles the stops of traced threads, and resumes them. */
#pragma once

#include "outside/tracees.h"

/* Handles one stop or exit. Returns false if there was none. */
bool wick_stops_handle_next (WickTracees *tracees);
