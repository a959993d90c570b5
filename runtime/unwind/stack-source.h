/* The stack that is being unwound: a copy of its top, or the memory of a thread that stands still.
 */
#pragma once

#include "signal/walk.h"
#include "unwind/target.h"

#define WICK_STACK_WINDOW_BYTES (16 * 1024)

typedef struct
{
  WickTarget *target;
  WickStackView view;
  WickStackView
      other_view; /* a copy of a goroutine's stack, or empty; see wick_stack_source_load */
  const uintptr_t *leaf_registers; /* all registers, if the view starts at the leaf; or NULL */
  /* For a blocked thread, a buffer of WICK_STACK_WINDOW_BYTES into which its stack is read on
   * demand. Otherwise NULL. */
  uint8_t *window;
  /* What the kernel found by following frame pointers in the same sample: the pc, then return
   * addresses. May be empty. It leads from Go's system stack to the goroutine's. */
  const uint64_t *fp_chain;
  size_t n_fp_chain;
  bool was_too_short; /* set if the walk needed bytes outside the view */

  /* Private, and zero at first. */
  uintptr_t first_fp;
  uint32_t n_guesses;
  uint32_t n_iterations;
  uint32_t n_reads_left;
} WickStackSource;

/* Returns whether the view holds `address`. For a blocked thread it first reads that part of the
 * stack, if necessary. If only the other view holds the address, the two change places. */
bool wick_stack_source_load (WickStackSource *source, uintptr_t address);
/* Returns 0 if the word cannot be read. */
uintptr_t wick_stack_source_read_word (WickStackSource *source, uintptr_t address);
