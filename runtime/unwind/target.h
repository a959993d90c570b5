/* A process whose stacks are to be unwound: its memory, its mappings and the modules in them.
 *
 * The caller works in rounds. A round first takes the queued samples and then checks the modules,
 * so it knows of every unload that could make one of them wrong. An unloaded module still names
 * that round's samples, unless other code has taken its place: nothing tells which of the two they
 * were in. */
#pragma once

#include "unwind/registered-frames.h"

/* One range of code. Addresses are those in the process. */
typedef struct
{
  uintptr_t start;
  uintptr_t end;
  uintptr_t bias;       /* minus the ELF virtual address */
  uint64_t file_offset; /* of `start` */
  WickImage *image;     /* NULL for generated code, of which only the range is known */
  char *path;
  bool is_program;
  bool is_gone;   /* unloaded since the last round */
  bool is_unsure; /* and other code has taken its place */

  /* For whoever writes the samples. */
  uint32_t stream_id;
  uint32_t stream_generation;

  /* Private. */
  uintptr_t low, high; /* the part of the range that no neighbour claims */
  WickMapping anchor;  /* by which it was found; without its path */
} WickModule;

struct unw_addr_space;

/* How to reach the process. */
typedef struct
{
  pid_t pid;
  int maps_fd; /* its /proc/PID/maps, or -1; stays the caller's */
  /* May read nothing: only generated code and deleted files depend on it. */
  WickMemoryReader read_memory;
  /* Opens the very file that is mapped, or returns -1. */
  int (*open_file) (void *data, const WickMapping *mapping);
  /* Opens a regular file that the process could open itself, or returns -1. May be NULL. */
  int (*open_path) (void *data, const char *path);
  void *data;

  uintptr_t entry; /* of the program */
  uintptr_t main_stack_high;
  uintptr_t fiber_exit;   /* where the function of a makecontext fiber returns to, or 0 */
  uintptr_t frame_tables; /* the address of its WickFrameTables, or 0 */
  WickUsedFrameTables *used_frame_tables;
} WickTargetAccess;

typedef struct
{
  WickTargetAccess access;
  struct unw_addr_space *libunwind;
  WickRules *rules;       /* the cache that unwinding fills; the caller's */
  uint32_t epoch;         /* changes whenever an address may have changed its meaning */
  bool has_ended;         /* it has exited or run exec, so the maps are the last that were read */
  GByteArray *entry_copy; /* the unwind entry that libunwind is reading */

  /* Private. */
  WickImages *images;
  WickMaps maps;
  bool maps_are_current;
  GPtrArray *modules; /* sorted */
  WickModule *last_found;
  bool has_seen_generated_code;
  WickRegisteredFrames *registered; /* NULL until generated code has to be unwound */
} WickTarget;

WickTarget *wick_target_new (const WickTargetAccess *access, WickImages *images,
                             struct unw_addr_space *libunwind, WickRules *rules);
void wick_target_free (WickTarget *target);

/* With `checks_modules` the maps are read now, and otherwise only for an unknown address. */
void wick_target_begin_round (WickTarget *target, bool checks_modules);
void wick_target_end_round (WickTarget *target);

/* NULL if no code is there, or if it is unsure which. Valid until the round ends. */
WickModule *wick_target_find_module (WickTarget *target, uintptr_t pc);
/* Valid until the round ends. */
const WickMapping *wick_target_find_mapping (WickTarget *target, uintptr_t address);

/* The unwind entry for `pc`, which is in `module`. Its addresses lack the module's bias. */
bool wick_target_find_entry (WickTarget *target, const WickModule *module, uintptr_t pc,
                             WickCfiTable *table, WickCfiEntry *entry);

/* Whether all of it could be read. Code comes from the module's file if it has one. */
bool wick_target_read_code (WickTarget *target, uintptr_t address, void *bytes, size_t size);

static inline size_t
wick_target_read_memory (const WickTarget *target, uintptr_t address, void *bytes, size_t size)
{
  return target->access.read_memory (target->access.data, address, bytes, size);
}
