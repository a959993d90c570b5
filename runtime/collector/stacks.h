/* Interns the strings, frames and stacks of one stream, in bounded tables. */
#pragma once

#include "channel/messages.h"
#include "collector/deleted-names.h"
#include "collector/pair-map.h"
#include "format/stream-writer.h"
#include "unwind/target.h"

typedef struct
{
  WickCapturedLabel place;
  const char *text;
} WickStackLabel;

typedef struct
{
  const uintptr_t *pcs;  /* leaf first */
  const uintptr_t *cfas; /* needed only with labels */
  uintptr_t sp;
  uint32_t n_frames;
  bool is_complete;
  const WickStackLabel *labels; /* outermost first */
  uint32_t n_labels;
} WickStack;

/* It is large, and touched only as far as it is used. */
typedef struct
{
  uint32_t generation; /* an id is good only while this stays the same; 0 before the first */
  WickDeletedNames *deleted_names;

  /* Private. */
  WickStreamWriter *writer;
  WickPairMap strings;         /* by hash and size */
  WickPairMap frames;          /* by place and label text */
  WickPairMap nodes;           /* by place or frame, and parent */
  GHashTable *function_starts; /* by pc */
  GArray *node_rows;           /* the parent and frame of each node, from id 1 on */
  uint32_t functions_epoch;
  /* The outer frames of the stack before, which the next one mostly shares. Root first. */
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
/* These return a node. A stack with no frames becomes `[no stack]`. */
uint32_t wick_stacks_intern (WickStacks *stacks, WickTarget *target, const WickStack *stack);
/* The node with the same stack, for samples in that state. */
uint32_t wick_stacks_intern_state (WickStacks *stacks, uint32_t node, WickWireState state);
uint32_t wick_stacks_intern_none (WickStacks *stacks, WickNoStackReason reason);
