/* Stores the names of sampled functions whose files have been deleted, or never had a path, as a
 * memfd. No reader of the profile could look those up.
 *
 * A file can be deleted at any time, so the addresses in every file are kept until the stream ends.
 * The names go into the process's own stream: a flight recorder then keeps them with the samples.
 */
#pragma once

#include "format/chunk.h"
#include "unwind/target.h"

typedef struct WickDeletedNames WickDeletedNames;

WickDeletedNames *wick_deleted_names_new (void);
void wick_deleted_names_free (WickDeletedNames *self);

/* For each new frame in a module that has an image. `address` is an ELF virtual address. */
void wick_deleted_names_add (WickDeletedNames *self, const WickModule *module, uintptr_t address);
/* Writes the names that are due. */
void wick_deleted_names_write (WickDeletedNames *self, WickChunkWriter *chunks);
