/* The profile file that streams append their lines to. Functions that return an int return 0 or
 * -errno. */
#pragma once

#include "collector/credentials.h"

#include <stdint.h>

typedef struct
{
  bool may_seal;        /* false while sealing is the job of `wick record` */
  bool is_dirty;        /* something was appended since the last sealing */
  guint n_open_streams; /* how many streams have not ended */

  /* Private. */
  guint n_references;
  int fd; /* -1 until the file is created */
  bool is_regular;
  uint64_t run_id;
  uint64_t period_us;
  char *lazy_path;
  WickCredentials owner;
} WickOutput;

/* The next two functions take ownership of `fd`. On failure they set `*error` and return NULL. */
/* Appends to a file that `wick record` has begun. */
WickOutput *wick_output_join (int fd, int *error);
/* Empties the file, unless `may_continue` is set and the file has the same `run_id`. */
WickOutput *wick_output_begin (int fd, uint64_t period_us, uint64_t run_id, bool may_continue,
                               int *error);
/* The file is created only when the first line is appended, and with the rights of `owner`. Returns
 * NULL if `owner` may not write in the file's folder. */
WickOutput *wick_output_new_lazy (const char *path, uint64_t period_us, uint64_t run_id,
                                  const WickCredentials *owner);
WickOutput *wick_output_ref (WickOutput *output);
void wick_output_unref (WickOutput *output);

bool wick_output_exists (const WickOutput *output);
int wick_output_append (WickOutput *output, const char *line, size_t size);
/* Does nothing if the file is already sealed, is not a regular file, or is sealed by `wick
 * record`. */
int wick_output_seal (WickOutput *output);
