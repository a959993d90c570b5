/* Finds out how a system call on a descriptor of a stopped thread would have behaved. */
#pragma once

#include "outside/tracee.h"

/* Whether a call blocks on the descriptor, and a signal that is not fatal can interrupt it. */
bool wick_descriptor_blocks (const WickTracee *tracee, int fd);
bool wick_descriptor_is_stream_socket (const WickTracee *tracee, int fd);
/* A read blocks until it has this many bytes, or a full buffer. A second read can get the rest. */
size_t wick_descriptor_get_least_read (const WickTracee *tracee, int fd);
/* `option` is SO_RCVTIMEO or SO_SNDTIMEO. Returns false if there is no timeout. */
bool wick_descriptor_get_timeout (const WickTracee *tracee, int fd, int option,
                                  struct timespec *timeout);
