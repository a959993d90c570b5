/* The seccomp filters that the program has installed.
 *
 * A filter may kill the process for a system call that the program itself never makes. So the
 * runtime keeps a copy of each filter, runs it on each of its own calls beforehand, and leaves out
 * the calls that it would not allow. A filter of one thread is taken to hold for all. */
#pragma once

#include "channel/common.h"

#include <linux/filter.h>

WICK_SIGNAL_SAFE bool wick_sandbox_allows (long number, const long arguments[6]);
/* The same, but also true if the call would only fail with an errno. */
WICK_SIGNAL_SAFE bool wick_sandbox_survives (long number, const long arguments[6]);
WICK_SIGNAL_SAFE bool wick_sandbox_is_active (void);

/* One thread at a time. Call it before the kernel gets the filter; NULL forbids every call. */
void wick_sandbox_add_filter (const struct sock_fprog *filter);
/* The kernel has refused the filter that was added last. */
void wick_sandbox_remove_filter (void);
