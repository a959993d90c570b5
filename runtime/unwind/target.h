/* A target is a process whose stacks are unwound: its memory, its mappings and the modules in them.
 *
 * Samples wait in a queue, and the process may unload a library in the meantime. The caller
 * therefore works in rounds: it first takes the queued samples and then checks the modules, so it
 * sees every unload that could affect those samples. An unloaded module is still used for that
 * round's samples, unless other code is now at its address. In that case a sample could belong to
 * either, and gets no module. */
#pragma once

#include "unwind/registered-frames.h"

/* One range of code. Addresses are those in the process. */
typedef struct
{
  uintptr_t start;
  uintptr_t end;
  uintptr_t bias;       /* an address in the process minus its ELF virtual address */
  uint64_t file_offset; /* of `start` */
  WickImage *image;     /* NULL for generated code, of which only the range is known */
  char *path;
  bool is_program;
  bool is_wrapper;  /* one of the libraries from runtime/preload */
  bool is_stale;    /* it is removed at the end of the round */
  bool is_replaced; /* it was unloaded, and other code is at its address */

  /* The writer of the samples keeps the module's id here. */
  uint32_t stream_id;
  uint32_t stream_generation;
  bool was_searched_for_python;

  /* Private. */
  uintptr_t low, high;        /* the part of the range that no other module has */
  WickMapping source_mapping; /* the mapping in which it was found; its path is not valid */
} WickModule;

struct unw_addr_space;

/* The ways to read the process. */
typedef struct
{
  pid_t pid;
  int maps_fd; /* its /proc/PID/maps, or -1; stays the caller's */
  /* The maps are never read. The caller reports each with wick_target_add_mapping instead. */
  bool has_given_maps;
  /* It may always fail. Only generated code and deleted files need it. */
  WickMemoryReader read_memory;
  /* Opens the file that is mapped, and not another that has its path now. Returns -1 on failure. */
  int (*open_file) (void *data, const WickMapping *mapping);
  /* Opens a regular file that the process could open itself, or returns -1. May be NULL. */
  int (*open_path) (void *data, const char *path);
  void *data;

  uintptr_t entry; /* the program's entry point */
  uintptr_t main_stack_high;
  uintptr_t fiber_exit;   /* where the function of a makecontext fiber returns to, or 0 */
  uintptr_t frame_tables; /* the address of its WickFrameTables, or 0 */
  WickUsedFrameTables *used_frame_tables;
} WickTargetAccess;

typedef struct
{
  WickTargetAccess access;
  struct unw_addr_space *libunwind;
  WickRules *rules;         /* the cache that unwinding fills; the caller's */
  uint32_t epoch;           /* changes whenever other code may be at a known address */
  bool has_ended;           /* it has exited or run exec, so the maps are the last that were read */
  bool has_go_code;         /* some stack has led through it */
  uint32_t n_found_modules; /* grows whenever a module is added */
  GByteArray *entry_copy;   /* the unwind entry that libunwind is reading */

  /* Private. */
  WickImages *images;
  WickMaps maps;
  bool maps_are_current;
  GPtrArray *modules; /* sorted */
  WickModule *last_found;
  bool has_seen_generated_code;
  /* The latest ranges of generated code that have left the maps, as a ring; or NULL. */
  struct WickCodeRange *former_code;
  guint n_former_code;
  WickRegisteredFrames *registered; /* NULL until generated code has to be unwound */
} WickTarget;

WickTarget *wick_target_new (const WickTargetAccess *access, WickImages *images,
                             struct unw_addr_space *libunwind, WickRules *rules);
void wick_target_free (WickTarget *target);

/* With `checks_modules` the maps are read now. Otherwise they are read only if an address is
 * unknown. */
void wick_target_begin_round (WickTarget *target, bool checks_modules);
void wick_target_end_round (WickTarget *target);

/* These four are for a target with `has_given_maps`. Call them between rounds. */
/* For a new target. It takes the sorted array, whose paths must outlive the target. */
void wick_target_set_first_maps (WickTarget *target, WickMapping *mappings, size_t n_mappings);
void wick_target_add_mapping (WickTarget *target, const WickMapping *mapping);
/* Replaces them with what /proc lists now. */
void wick_target_read_given_maps (WickTarget *target);
/* Adds all mappings of a process that has just forked this one. */
void wick_target_copy_maps (WickTarget *target, const WickTarget *parent);

/* Returns NULL if no code is there, or if it could be that of two modules. The result is valid
 * until the round ends. */
WickModule *wick_target_find_module (WickTarget *target, uintptr_t pc);
/* Returns the module whose file has a segment at `address`, among those whose code has been looked
 * up; or NULL. */
const WickModule *wick_target_find_module_of_data (const WickTarget *target, uintptr_t address);
/* The result is valid until the round ends. */
const WickMapping *wick_target_find_mapping (WickTarget *target, uintptr_t address);

/* Finds the unwind entry for `pc`, which is in `module`. Add the module's bias to its addresses. */
bool wick_target_find_entry (WickTarget *target, const WickModule *module, uintptr_t pc,
                             WickCfiTable *table, WickCfiEntry *entry);

/* Returns whether it could read all `size` bytes. It reads the module's file if there is one. */
bool wick_target_read_code (WickTarget *target, uintptr_t address, void *bytes, size_t size);

/* The mappings as they were last read. */
static inline const WickMaps *
wick_target_get_maps (const WickTarget *target)
{
  return &target->maps;
}

static inline size_t
wick_target_read_memory (const WickTarget *target, uintptr_t address, void *bytes, size_t size)
{
  return target->access.read_memory (target->access.data, address, bytes, size);
}
