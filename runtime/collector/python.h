/* Adds Python frames to the stacks of a process that has CPython in it. */
#pragma once

#include "collector/client.h"

/* Looks for an interpreter in the module at `pc`. Interpreters in the modules of stacks are found
 * without this call, but only after their first samples have been taken. */
void wick_python_look_at (WickClient *client, uintptr_t pc);
/* Looks in all modules. Returns whether there is an interpreter whose frames can be read. */
bool wick_python_is_loaded (WickClient *client);
void wick_python_clear (WickClient *client);
/* For a process that stays with the perf rings. `client` may be NULL. */
void wick_python_note_untraced (WickClient *client);
/* Writes why the stacks have no Python frames, unless they have or the file says so already. */
void wick_python_write_problem (WickClient *client);

/* Call one of the next two for each stack, which must have its CFAs if there are Python frames.
 * What they add to the stack is valid until the next call for any client. */

/* Adds the frames that the process has taken itself. There may be none. */
void wick_python_add_taken_frames (WickClient *client, WickClientThread *thread, WickStack *stack,
                                   const WickPythonStack *frames);
/* Reads the frames from outside. The thread must be stopped or blocked. */
void wick_python_add_frames (WickClient *client, WickClientThread *thread, WickStack *stack);

/* Whether a thread that sleeps on `futex` with that stack waits for `stack->gil`. */
bool wick_python_waits_for_gil (const WickClient *client, const WickStack *stack, uintptr_t futex);
/* Returns NULL if no thread holds it. */
WickClientThread *wick_python_find_holder (WickClient *client, uintptr_t gil);
