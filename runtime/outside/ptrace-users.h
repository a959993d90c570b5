/* A thread can have only one tracer. So a program that uses ptrace itself would fail if Wick traced
 * it: a debugger could not trace its child, and LeakSanitizer could not stop the program's threads
 * for its check at exit. This recognizes such programs by the names in their files. */
#pragma once

#include "collector/run.h"

bool wick_process_uses_ptrace (const WickRun *run, pid_t pid);
