/* Makes a stopped thread run one system call for the tracer. */
#pragma once

#include "outside/tracee.h"

#define WICK_CALL_DATA_BYTES 64
/* As an argument, these stand for the address of `data`, and for that of a word to write to. */
#define WICK_CALL_DATA UINT64_C (0xda7a00000000da7a)
#define WICK_CALL_OUTPUT UINT64_C (0x0c7b000000000c7b)

typedef struct
{
  WickCallPurpose purpose;
  long number;
  uint64_t arguments[6];
  uint8_t data[WICK_CALL_DATA_BYTES];
} WickCallRequest;

/* Whether the collector can make system calls in a thread that has this many seccomp filters,
 * without the risk that a filter kills the process. */
bool wick_remote_call_is_allowed (const WickRun *run, unsigned n_seccomp_filters);

/* Sets the thread up to make the call once it is resumed. Returns false if it cannot, and the
 * thread is then unchanged. The thread must not be stopped inside a system call. */
bool wick_remote_call_begin (WickTracee *tracee, const WickCallRequest *request);
/* Puts the thread and its memory back, at any stop before the call or at its end. If the call has
 * been made, returns its result, and sets `output`. The result of a call to finish a transfer is
 * also added to that of the thread's own call. */
long wick_remote_call_end (WickTracee *tracee, uint64_t *output);
