/* The tick handler: turns clock signals into weights, samples and callbacks. */
#pragma once

#include "signal/system.h"

WICK_SIGNAL_SAFE void wick_handle_signal (int number, siginfo_t *info, void *context);
/* Whether the signal comes from one of Wick's timers or perf clocks. */
WICK_SIGNAL_SAFE bool wick_is_tick (const siginfo_t *info);
