/* Finds the jitdumps and the perf map of a process, wherever it runs.
 *
 * A jitdump is found among the process's mappings. The perf map is /tmp/perf-PID.map, with the /tmp
 * and the pid that the process itself sees. That folder is kept open, so a map that is written as
 * the process exits is still found after its sandbox has gone. */
#pragma once

#include "collector/credentials.h"
#include "collector/jit-file.h"
#include "collector/proc.h"
#include "unwind/target.h"

typedef struct
{
  GPtrArray *files; /* the WickJitFiles that were found */

  /* Private. */
  const WickProc *proc;
  WickTaskIds ids;
  WickCredentials credentials;
  bool has_begun;
  int folder_fd; /* the process's /tmp until the map is found; or -1 */
  uint64_t start_ns;
  GArray *dump_inodes;
} WickJitSearch;

void wick_jit_search_init (WickJitSearch *self, const WickProc *proc, WickTaskIds ids,
                           const WickCredentials *credentials);
void wick_jit_search_clear (WickJitSearch *self);

/* Returns the pid in a path that ends in `jit-PID.dump`, or 0. */
pid_t wick_jit_parse_dump_name (const char *path);

/* Looks for jitdumps in the maps that `target` has read. The first call also opens /tmp. */
void wick_jit_search_in_process (WickJitSearch *self, const WickTarget *target);
/* This works even after the process has ended. */
void wick_jit_search_for_map (WickJitSearch *self);
