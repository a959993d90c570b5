/* Adds the samples of the measure `blocking` to a builder: the time for which threads waited for a
 * lock, at the stacks of the threads that held it. */
#pragma once

#include "core/profile/builder.h"

G_BEGIN_DECLS

/* A WickWireHold in the builder's terms. */
typedef struct
{
  guint32 process;
  WickHoldKind kind;
  guint64 lock;
  guint32 thread; /* or WICK_NONE */
  guint32 stack;  /* or WICK_NONE */
  gint64 start_ns;
  gint64 end_ns;
} WickHold;

/* Call this once, after all other samples have been added. `holds` is of WickHold.
 * The two stacks get the time whose holder is unknown, and the time whose holder is known but has
 * no sample. The measure's total is exactly that of the waits for locks. */
void wick_profile_builder_add_blocking (WickProfileBuilder *builder, const GArray *holds,
                                        guint32 unknown_stack, guint32 unsampled_stack);

G_END_DECLS
