/* Stores the names of sampled functions whose files have been deleted or, like a memfd, never had a
 * path. A reader of the profile could not look those names up.
 *
 * A file can be deleted at any time, so the sampled addresses of every file are kept until the
 * stream ends. The names go into the process's own stream, so that a flight recorder keeps them
 * with the samples. */
#pragma once

#include "format/chunk.h"
#include "unwind/target.h"

typedef struct WickDeletedNames WickDeletedNames;

WickDeletedNames *wick_deleted_names_new (void);
void wick_deleted_names_free (WickDeletedNames *self);

/* Call this for each new frame in a module that has an image. `address` is an ELF virtual
 * address. */
void wick_deleted_names_add (WickDeletedNames *self, const WickModule *module, uintptr_t address);
/* Writes the names for each file that has been deleted by now, and forgets those files. */
void wick_deleted_names_write (WickDeletedNames *self, WickChunkWriter *chunks);
