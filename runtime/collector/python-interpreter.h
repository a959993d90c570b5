/* Recognizes CPython among the modules of a process, and finds its version and its variables. It
 * reads only the modules' files, so it needs no right to read the process. */
#pragma once

#include "channel/python.h"
#include "format/python-records.h"
#include "unwind/target.h"

typedef struct
{
  WickNoPythonRecord problem; /* if it has a reason, the interpreter's frames cannot be read */
  WickPythonInterpreter interpreter;
  uintptr_t evaluator_start; /* the function _PyEval_EvalFrameDefault */
  uintptr_t evaluator_end;
} WickFoundPython;

/* Returns false if the module is not an interpreter. `program` may be NULL. */
bool wick_python_recognize (const WickModule *module, const WickModule *program,
                            WickFoundPython *found);
