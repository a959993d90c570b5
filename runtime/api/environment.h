/* Settings from the environment, and the recording that they may ask for at start-up. */
#pragma once

#include "api/recording.h"

/* Initializes the runtime once. Entry points call this, because they may run before the runtime's
 * constructor. */
void wick_ensure_init (void);
/* Installs the tick handler, and readies the calling thread for ticks. */
void wick_prepare_for_ticks (void);

/* Fills in the settings from the environment, and the path, which is resolved against the current
 * directory. Returns 0 or -errno. */
int wick_prepare_options (WickRecordingOptions *options, const char *path);
