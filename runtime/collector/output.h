/* A file that streams are appended to. Ints are 0 or -errno. */
#pragma once

#include "collector/credentials.h"

#include <stdint.h>

typedef struct
{
  bool may_seal;        /* false for as long as that is the job of `wick record` */
  bool is_dirty;        /* something was appended that no seal covers */
  guint n_open_streams; /* that have not ended */

  /* Private. */
  guint n_references;
  int fd; /* -1 until it is created */
  bool is_regular;
  uint64_t run_id;
  uint64_t period_us;
  char *lazy_path;
  WickCredentials owner;
} WickOutput;

/* These two take over `fd`, and on failure set `*error` and return NULL. */
/* A file that `wick record` has begun. */
WickOutput *wick_output_join (int fd, int *error);
/* Empties the file, unless `may_continue` and it has the same `run_id`. */
WickOutput *wick_output_begin (int fd, uint64_t period_us, uint64_t run_id, bool may_continue,
                               int *error);
/* A file that is created with the first line, and with the rights of `owner`. NULL if that owner
 * may not write in its folder. */
WickOutput *wick_output_new_lazy (const char *path, uint64_t period_us, uint64_t run_id,
                                  const WickCredentials *owner);
WickOutput *wick_output_ref (WickOutput *output);
void wick_output_unref (WickOutput *output);

bool wick_output_exists (const WickOutput *output);
int wick_output_append (WickOutput *output, const char *line, size_t size);
/* Does nothing where that is needless, impossible or someone else's job. */
int wick_output_seal (WickOutput *output);
