/* The versions of CPython whose frames Wick can read. */
#pragma once

#include "channel/python.h"

/* Where the table of offsets at the start of _PyRuntime has those of WickPythonLayout with the same
 * names. All 0 before 3.13. */
typedef struct
{
  uint32_t free_threaded; /* a flag, not an offset */
  uint32_t runtime_interpreters;
  uint32_t interpreter_next;
  uint32_t interpreter_threads;
  uint32_t interpreter_gil;
  uint32_t thread_pthread;
  uint32_t thread_tid;
  uint32_t thread_frame;
  uint32_t frame_instruction;
  uint32_t frame_entry;
  uint32_t code_lines;
} WickPythonDebugTable;

typedef struct
{
  WickPythonLayout layout;
  WickPythonDebugTable debug_table;
} WickPythonVersion;

extern const WickPythonVersion wick_python_versions[];
extern const size_t wick_n_python_versions;
