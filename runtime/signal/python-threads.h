/* Finds the interpreter's state of a thread, and the thread that holds the GIL. */
#pragma once

#include "signal/python-objects.h"

#include <sys/types.h>

/* Where a thread's state was last found. Addresses are those in the process. */
typedef struct WickPythonThread
{
  pid_t tid;            /* in the process's PID namespace; set this first */
  uint64_t state;       /* its PyThreadState; 0 if it runs no Python code */
  uint64_t pthread;     /* as that struct had it */
  uint64_t interpreter; /* that of the state, or else the main interpreter */
  WickCacheHints hints;
} WickPythonThread;

/* Brings `thread` up to date. Returns whether it runs Python code. */
WICK_SIGNAL_SAFE bool wick_python_find_thread (WickPythonMemory *memory, WickPythonThread *thread);
/* Whether the PyThreadState at `state` is that of the thread `tid`. */
WICK_SIGNAL_SAFE bool wick_python_state_is_of (WickPythonMemory *memory, uint64_t state, pid_t tid);
/* Returns the address of the interpreter's GIL. */
WICK_SIGNAL_SAFE uint64_t wick_python_find_gil (WickPythonMemory *memory, uint64_t interpreter);
/* Returns the PyThreadState that holds the GIL, or 0. */
WICK_SIGNAL_SAFE uint64_t wick_python_find_gil_holder (WickPythonMemory *memory, uint64_t gil);
