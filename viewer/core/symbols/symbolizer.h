/* Turns addresses into functions, inlined frames and lines.
 *
 * Names can come from the profile's stored symbols, from the module's binary and debug files, or
 * from a perf map. The symbolizer keeps one entry for each address, and replaces it only if another
 * source has more detail, such as lines in place of bare symbols.
 *
 * One thread at a time may use a symbolizer. It may read large files and ask debuginfod servers, so
 * keep it off the main loop. */
#pragma once

#include "core/symbols/types.h"
#include "format/chunk.h"

typedef struct _WickSymbolizer WickSymbolizer;

WickSymbolizer *wick_symbolizer_new (const WickSymbolOptions *options, GCancellable *cancellable);
void wick_symbolizer_free (WickSymbolizer *self);

/* Takes a record with a tag from 32 to 47 from the chunk `id`. Give it all of them, in file order,
 * before resolving. They come in streams of their own, which have no PROCESS record.
 * FALSE if the record is damaged. */
gboolean wick_symbolizer_add_stored (WickSymbolizer *self, const WickChunkId *id, unsigned tag,
                                     WickDecoder *body);

/* Fills one chain for each address, from the stored symbols unless the module's files have more
 * detail. The addresses may be in any order, and must lie inside the instruction (a return address
 * minus one). What the chains point to lasts as long as the symbolizer. Each call opens the module
 * again, so pass all of its addresses at once. After cancellation it returns early, with nameless
 * chains. */
WickSymbolStatus wick_symbolizer_resolve (WickSymbolizer *self, const WickSymbolModule *module,
                                          const uint64_t *addresses, size_t n_addresses,
                                          WickSymbolChain *chains);

/* Emits, as chunk lines, the symbols of every address resolved so far; with `only_new`, just those
 * that were not stored already. */
void wick_symbolizer_write_stored (WickSymbolizer *self, gboolean only_new, WickLineSink sink,
                                   void *sink_data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickSymbolizer, wick_symbolizer_free)
