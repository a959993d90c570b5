/* Writes the fixed parts of a profile, and marks a file as being recorded to. Functions that
 * return an int return 0 or -errno. */
#pragma once

#include "format/records.h"

#include <glib.h>
#include <limits.h>
#include <sys/types.h>

#define WICK_HEADER_SLOTS 5
#define WICK_TRAILER_SLOTS 3

int wick_write_all (int fd, const void *data, size_t size);
/* Gives the path that the open file has now or, if it is deleted, had last. */
int wick_file_get_path (int fd, char path[PATH_MAX]);

/* Marks the file as being recorded to, until this open file is closed. */
void wick_file_claim (int fd);
/* Whether another open file has that mark. */
bool wick_file_is_claimed (int fd);

int wick_file_write_header (int fd, uint64_t period_us);
int wick_file_write_trailer (int fd);
void wick_file_append_record (GString *text, const WickFileRecord *record);
int wick_file_write_record (int fd, const WickFileRecord *record);
/* Writes the header, the trailer and the FILE record. The result is a valid profile without
 * samples, to which chunks can be appended. */
int wick_file_begin (int fd, uint64_t period_us, uint64_t run_id);

/* Removes a folder and the files in it, as far as that is possible. */
void wick_remove_folder (const char *path);
