/* The stacks of a heap profile end inside the allocator. Like pprof, Wick cuts that part off, so
 * that the innermost frame is the code that asked for the memory. */
#pragma once

#include "core/profile/builder.h"

/* Whether the builder's function is `malloc` or the like, or lies in an allocator's library. */
gboolean wick_is_allocator_function (WickProfileBuilder *builder, guint32 function);
