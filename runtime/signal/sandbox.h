/* Keeps the runtime from violating the seccomp filters that the program has installed.
 *
 * A filter may kill the process for a system call that the program itself never makes. So the
 * runtime keeps a copy of each filter, interprets the copies before each of its own system calls,
 * and skips the calls that a filter would not allow. A filter that one thread installs is assumed
 * to apply to all threads. */
#pragma once

#include "channel/common.h"

#include <linux/filter.h>

WICK_SIGNAL_SAFE bool wick_sandbox_allows (long number, const long arguments[6]);
/* Like wick_sandbox_allows, but also true if the call would only fail with an errno. */
WICK_SIGNAL_SAFE bool wick_sandbox_survives (long number, const long arguments[6]);
WICK_SIGNAL_SAFE bool wick_sandbox_is_active (void);

/* Call this before the kernel gets the filter, and from one thread at a time. A NULL filter forbids
 * every call. */
void wick_sandbox_add_filter (const struct sock_fprog *filter);
/* Removes the filter that was added last, for example because the kernel has refused it. */
void wick_sandbox_remove_filter (void);
