/* Stores the names and lines of the sampled addresses in generated code.
 *
 * A JIT compiler may announce code long after it first ran, and may put other code at the same
 * address later. A sample therefore cannot be named when it is read. Instead, this keeps the
 * sampled addresses and the announced code, and writes a JIT_CODE record whenever one of them meets
 * the other. The records have times, from which a reader finds the code that each sample was in.
 * Code that was never sampled stays out of the profile. */
#pragma once

#include "collector/jit-search.h"
#include "format/chunk.h"

typedef struct WickJitNames WickJitNames;

/* `target` must last until the last call of wick_jit_names_write. */
WickJitNames *wick_jit_names_new (const WickTarget *target, const WickProc *proc, WickTaskIds ids,
                                  const WickCredentials *credentials);
void wick_jit_names_free (WickJitNames *self);

/* Call this for each new frame outside any file, and again in each generation. */
void wick_jit_names_add (WickJitNames *self, uintptr_t address);
/* Reads what the compiler has announced since the last call, for a moment or, if `is_last`, to the
 * end, and writes the new records. `generation_start_ns` tells which old code no longer matters. */
void wick_jit_names_write (WickJitNames *self, WickChunkWriter *chunks,
                           uint64_t generation_start_ns, bool is_last);
