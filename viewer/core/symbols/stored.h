/* Reads and writes the records that store symbols in a profile, so that it keeps its names when the
 * binaries change or are on another machine. docs/file-format.md specifies the records. */
#pragma once

#include "core/symbols/module-table.h"
#include "format/chunk.h"

typedef struct _WickStoredReader WickStoredReader;

WickStoredReader *wick_stored_reader_new (WickModuleTables *tables);
void wick_stored_reader_free (WickStoredReader *reader);
gboolean wick_stored_reader_add (WickStoredReader *reader, const WickChunkId *id, unsigned tag,
                                 WickDecoder *body);

/* Writes the entries of all tables as one new stream. */
void wick_stored_write (const WickModuleTables *tables, gboolean only_new, WickLineSink sink,
                        void *sink_data);
