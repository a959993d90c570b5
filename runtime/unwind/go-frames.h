/* Unwinds Go code.
 *
 * Frame pointers alone skip the caller of a function that has no frame, or none yet. Go's table has
 * the size of the frame at every instruction, which gives an exact rule. Two kinds of function need
 * more than a rule:
 *
 * - The runtime makes it look as if an interrupted instruction had called asyncPreempt or sigpanic.
 *   Their return address is that instruction, and not the one after a call.
 * - systemstack, asmcgocall and the calls into the vDSO move to the thread's system stack. The
 *   frame pointer still leads to the goroutine's stack. A copy of the system stack does not hold
 *   that, so the runtime's handler copies both. For a perf sample the walk goes on with the return
 *   addresses that the kernel has found by frame pointers.
 *
 * The scheduler, which mcall and morestack enter, runs for no goroutine. Its stacks end there. */
#pragma once

#include "unwind/go-table.h"
#include "unwind/stack-source.h"

/* Returns NULL unless the image is of a Go program. The image owns the table. */
WickGoTable *wick_go_get_table (WickImage *image);

/* Derives the rule for a frame at `pc`. Returns false if no Go code is there. */
bool wick_go_learn (WickTarget *target, uintptr_t pc, WickRuleRange *range);

typedef enum
{
  WICK_GO_OTHER_CODE, /* the frame is not of Go code */
  WICK_GO_STEPPED,
  WICK_GO_STUCK,
} WickGoStep;

/* Unwinds the walk's next frame, whose rule is WICK_RULE_SLOW. It may add several frames. */
WickGoStep wick_go_step (WickWalk *walk, WickStackSource *source);
