/* Finishes a stack walk that the signal handler could not finish with the cached rules.
 *
 * It walks as the handler does, on a copy of the stack. Where a rule is missing, it derives the
 * rule and adds it to the cache, so that the handler gets further next time. Where code has no
 * unwind data, it searches the stack for a return address. The time for one stack is bounded,
 * whatever the stack, the cache and the tables contain. */
#pragma once

#include "unwind/stack-source.h"

/* Returns whether it reached the thread's entry point. In either case the walk holds every frame
 * that was found. */
bool wick_unwind (WickWalk *walk, WickStackSource *source);
