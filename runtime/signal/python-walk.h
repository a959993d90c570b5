/* Takes the Python stack of a thread that does not run meanwhile: the handler's own thread, or one
 * that the collector sees stopped or blocked. */
#pragma once

#include "signal/python-threads.h"

/* Lines that the first this many bytes of a function's line table do not cover are unknown. */
#define WICK_MAX_PYTHON_TABLE_BYTES (256 * 1024)

/* A frame as the interpreter has it. */
typedef struct
{
  uint64_t address;
  uint64_t code;
  uint64_t instruction;
  uint32_t next_of_function; /* the index of another frame of the same function, plus one */
  bool is_shown;
} WickPythonRawFrame;

/* A code object as the interpreter has it. */
typedef struct
{
  uint64_t address;
  uint64_t name, file, lines;
  uint32_t first_frame; /* an index plus one */
  bool is_alive;
} WickPythonRawCode;

/* The space that a walk needs. It is large, but only the pages that are used take memory. */
typedef struct
{
  WickPythonStack stack;
  uint64_t gil; /* the address of the GIL that the thread needs, or 0 */

  /* Private. */
  uint16_t functions_by_code[2 * WICK_MAX_PYTHON_FUNCTIONS];
  WickPythonFrame frames[WICK_MAX_PYTHON_FRAMES];
  WickPythonRawFrame raw_frames[WICK_MAX_PYTHON_FRAMES];
  WickPythonFunction functions[WICK_MAX_PYTHON_FUNCTIONS];
  WickPythonRawCode codes[WICK_MAX_PYTHON_FUNCTIONS];
  uint8_t text[WICK_MAX_PYTHON_TEXT_BYTES];
  uint8_t table[WICK_MAX_PYTHON_TABLE_BYTES];
  WickPythonMemory memory;
} WickPythonWalk;

/* Fills `walk->stack`, and returns whether it has any frame. It reads the process only through
 * `gather`, and its time is bounded whatever it reads. */
WICK_SIGNAL_SAFE bool wick_python_walk (WickPythonWalk *walk,
                                        const WickPythonInterpreter *interpreter,
                                        WickPythonThread *thread, WickGather gather, void *data);
