/* Decides where Python frames stand among the native frames of a stack. */
#pragma once

#include "collector/python-interpreter.h"
#include "collector/stacks.h"

/* `frames` are innermost first. For each it sets `owners` to the index of the native frame that
 * evaluates it, or to the number of native frames if the stack lacks that one. `callers` is a set
 * of addresses that belongs to this function, and is kept for as long as the interpreter. */
void wick_python_place_frames (const WickFoundPython *python, GHashTable *callers,
                               const WickStack *stack, const WickPythonStack *frames,
                               uint32_t *owners);
