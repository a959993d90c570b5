/* A file in which a JIT compiler announces its code: a jitdump or a perf map. The compiler keeps
 * appending to it, and each call here reads on from where the last one stopped. The process may
 * have written anything into the file. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct WickJitFile WickJitFile;

/* One piece of code. Its name and lines stay in the file until they are needed. */
typedef struct
{
  uint64_t start; /* 0 for code that was freed */
  uint64_t size;
  /* The code came to `start` at some moment in this range. */
  uint64_t earliest_ns, latest_ns;
  uint64_t first_start; /* where the code was when it was first announced */
  WickJitFile *file;
  off_t name_offset;  /* -1 if it has no name */
  off_t lines_offset; /* 0 if it has no lines */
} WickJitCode;

typedef struct
{
  uint64_t offset; /* from the start of the code; the line holds up to the next offset */
  uint32_t line;
  const char *file;
  /* For a line of an inlined function: its name, and the index of the line that calls it, which is
   * lower. Otherwise `function` is NULL. */
  const char *function;
  guint caller;
} WickJitLine;

typedef struct
{
  char *name;
  GArray *lines; /* of WickJitLine, sorted by offset; or NULL */
  char *text;    /* holds their files and functions */
} WickJitDescription;

/* `moved_from` is 0 for new code. Otherwise the code that was at that address has moved, and only
 * the start and the times in `code` are set. For a part of the file that announces nothing, `code`
 * is NULL. Returns whether to read on. */
typedef bool (*WickJitCodeFunc) (const WickJitCode *code, uint64_t moved_from, void *data);

/* Each format's own struct starts with this one. g_free() frees it. */
struct WickJitFile
{
  int fd;
  void (*read) (WickJitFile *file, uint64_t now_ns, WickJitCodeFunc func, void *data);
  /* Leaves the name NULL if the file no longer holds that code. */
  void (*describe) (const WickJitCode *code, WickJitDescription *description);
};

/* What the times in a jitdump must agree with. All are on the collector's CLOCK_MONOTONIC. */
typedef struct
{
  uint64_t start_ns; /* of the process */
  int64_t offset_ns; /* how far the process's own clock is ahead */
  bool is_inherited; /* the file is that of a parent, whose later code this process does not have */
} WickJitClock;

/* Both take ownership of `fd`. */
WickJitFile *wick_jitdump_new (int fd, WickJitClock clock);
WickJitFile *wick_jit_map_new (int fd);
