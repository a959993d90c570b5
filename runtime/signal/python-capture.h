/* Takes the Python stack of the calling thread. */
#pragma once

#include "signal/state.h"

/* Returns NULL if the thread runs no Python code. `walk` is its native stack so far. The result is
 * valid until the thread's next call. */
WICK_SIGNAL_SAFE const WickPythonStack *
wick_capture_python (WickThread *thread, const WickWalk *walk, bool is_complete);
