/* Finds a function's unwind entry in an image.
 *
 * Nearly all are found through the linker's search table, .eh_frame_hdr. The first address that is
 * not there has the other tables read and sorted: .eh_frame if it has no search table, and
 * .debug_frame of the file or of its debug file. Addresses are ELF virtual addresses. */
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

/* `table` is valid as long as the image. Without `search`, only tables that are at hand count. */
bool wick_file_frames_find (WickImage *image, const WickDebugSearch *search, uintptr_t address,
                            WickCfiTable *table, WickCfiEntry *entry);
