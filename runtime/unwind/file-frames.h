/* Finds a function's unwind entry in an image.
 *
 * Nearly all entries are found through the linker's search table, .eh_frame_hdr. When an address is
 * first missing from it, the other tables are read and sorted: .eh_frame if it has no search table,
 * and .debug_frame of the file or of its debug file. All addresses are ELF virtual addresses. */
#pragma once

#include "unwind/cfi.h"
#include "unwind/image.h"

/* How to look for a separate debug file. */
typedef struct
{
  const char *image_path;
  /* Opens a regular file that the process could open itself, or returns -1. May be NULL. */
  int (*open_path) (void *data, const char *path);
  void *data;
} WickDebugSearch;

/* `table` stays valid as long as the image. If `search` is NULL, no further tables are read. */
bool wick_file_frames_find (WickImage *image, const WickDebugSearch *search, uintptr_t address,
                            WickCfiTable *table, WickCfiEntry *entry);
