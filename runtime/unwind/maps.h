/* A process's mappings, as /proc/PID/maps lists them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct
{
  uintptr_t start;
  uintptr_t end;
  uint64_t file_offset;
  dev_t device;
  uint64_t inode;   /* 0 unless a file is mapped */
  const char *path; /* empty if it has none, and without " (deleted)" */
  bool is_readable;
  bool is_code;
} WickMapping;

/* A zeroed struct is an empty list. */
typedef struct
{
  WickMapping *mappings; /* sorted by address */
  size_t n_mappings;
  char *text;                /* holds the paths that were read */
  GStringChunk *added_paths; /* NULL until a mapping is inserted */
} WickMaps;

/* Reads all of `fd`. That file is empty once the process has exited or called exec, and in that
 * case this returns false and leaves `maps` unchanged. */
bool wick_maps_read (WickMaps *maps, int fd);
/* Adds a copy of the mapping, in place of whatever was mapped in its range. */
void wick_maps_insert (WickMaps *maps, const WickMapping *mapping);
/* Removes the words with which the kernel ends the path of a deleted file. */
void wick_maps_strip_deleted (char *path);
void wick_maps_clear (WickMaps *maps);
const WickMapping *wick_maps_find (const WickMaps *maps, uintptr_t address);
