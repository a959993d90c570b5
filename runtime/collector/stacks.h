/* Gives ids to the strings, frames and stacks of one stream, and writes each to the stream when it
 * is first seen.
 *
 * A stack is a node in a tree: the pair of its parent node and its innermost frame. A sample is
 * then written as one node id. The outer frames that a stack shares with the previous one are not
 * looked up again. The tables have a size limit; when they reach it, the caller starts a new
 * generation, which empties them. */
#pragma once

#include "channel/messages.h"
#include "collector/deleted-names.h"
#include "collector/jit-names.h"
#include "collector/pair-map.h"
#include "format/stream-writer.h"
#include "unwind/target.h"

typedef struct
{
  WickCapturedLabel place;
  const char *text;
} WickStackLabel;

/* A function of an interpreted language. */
typedef struct
{
  WickBytes name;
  WickBytes file;
  uint32_t first_line;
  uint32_t name_id; /* these two are 0 at first, and belong to wick_stacks_intern */
  uint32_t file_id;
} WickScriptFunction;

typedef struct
{
  WickScriptFunction *function;
  uint32_t line;
  uint32_t owner; /* the native frame that evaluates it, or `n_frames` if that is missing */
} WickScriptFrame;

typedef struct
{
  const uintptr_t *pcs;  /* leaf first */
  const uintptr_t *cfas; /* needed only with labels or script frames */
  uintptr_t sp;
  uint32_t n_frames;
  bool is_complete;
  const WickStackLabel *labels; /* outermost first */
  uint32_t n_labels;
  const WickScriptFrame *script_frames; /* outermost first */
  uint32_t n_script_frames;
  uintptr_t evaluator_pc; /* the start of the function that evaluates them */
  uintptr_t gil;          /* the address of Python's GIL, or 0 */
  bool holds_gil;
} WickStack;

/* This struct is large, but only the pages that are used take memory. */
typedef struct
{
  uint32_t generation; /* ids are valid only within one generation; 0 before the first */
  WickDeletedNames *deleted_names;
  WickJitNames *jit_names; /* owned; NULL if the process's files cannot be reached */

  /* Private. */
  WickStreamWriter *writer;
  WickPairMap strings;         /* by hash and size */
  WickPairMap frames;          /* by place and label text */
  WickPairMap script_frames;   /* by function and line */
  WickPairMap nodes;           /* by place or frame, and parent */
  WickPairMap wait_nodes;      /* by the hash of a WickWireWait, and the plain node */
  GHashTable *function_starts; /* by pc */
  GArray *node_rows;           /* the parent and frame of each node, from id 1 on */
  uint32_t functions_epoch;
  /* The frames of the previous stack, root first. The next stack usually shares most of them. */
  struct
  {
    uint32_t epoch;
    bool is_complete;
    uint32_t n_frames;
    struct
    {
      uintptr_t pc;
      uint32_t node;
    } frames[WICK_MAX_FRAMES];
  } previous;
} WickStacks;

void wick_stacks_init (WickStacks *stacks, WickStreamWriter *writer);
void wick_stacks_clear (WickStacks *stacks);
/* Forgets all ids. */
void wick_stacks_begin_generation (WickStacks *stacks);
/* Whether one more stack might not fit. */
bool wick_stacks_are_full (const WickStacks *stacks);

uint32_t wick_stacks_intern_string (WickStacks *stacks, WickBytes text);
/* The functions below return a node. A stack with no frames becomes `[no stack]`. */
uint32_t wick_stacks_intern (WickStacks *stacks, WickTarget *target, const WickStack *stack);
/* Returns the node that has the same stack as `node`, for samples in `state`. */
uint32_t wick_stacks_intern_state (WickStacks *stacks, uint32_t node, WickWireState state);
/* Returns the node that has the same stack as `wait.node`, for samples that wait for that. */
uint32_t wick_stacks_intern_wait (WickStacks *stacks, WickWireWait wait);
/* Returns the node of a function of the kernel below `parent`, which may be 0. */
uint32_t wick_stacks_intern_kernel (WickStacks *stacks, uint32_t parent, const char *name);
uint32_t wick_stacks_intern_none (WickStacks *stacks, WickNoStackReason reason);
