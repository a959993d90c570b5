#include "core/formats/perf/perf-data-unwinder.h"

#include "core/symbols/elf-file.h"
#include "unwind/fault-guard.h"
#include "unwind/libunwind.h"
#include "unwind/perf-unwind.h"

/* Each target has a rule cache of 1 MiB. Past this many, the one that was used least recently is
 * freed. Making it again is quick, because the images keep their rules. */
#define MAX_TARGETS 64
#define MAX_COPY_BYTES 65536
/* The loader's entry point has no unwind data. It makes its calls within this distance. */
#define ENTRY_CODE_BYTES 64

typedef struct
{
  guint32 process;
  WickTarget *target; /* NULL if the slot is free */
  WickRules *rules;
  guint64 last_use;
} Slot;

struct _WickPerfUnwinder
{
  WickPerfBinaries *binaries;
  WickImages *images;
  WickLibunwind *libunwind;
  Slot slots[MAX_TARGETS];
  guint64 n_uses;
  uintptr_t pcs[WICK_MAX_FRAMES];
  uintptr_t cfas[WICK_MAX_FRAMES];
  uintptr_t spare[(MAX_COPY_BYTES + WICK_RED_ZONE_BYTES) / sizeof (uintptr_t)];
};

WickPerfUnwinder *
wick_perf_unwinder_new (WickPerfBinaries *binaries)
{
  WickPerfUnwinder *self = g_new0 (WickPerfUnwinder, 1);
  static gsize is_guarded;

  if (g_once_init_enter (&is_guarded))
    {
      wick_fault_guard_install ();
      g_once_init_leave (&is_guarded, TRUE);
    }
  self->binaries = binaries;
  self->images = wick_images_new ();
  self->libunwind = wick_libunwind_new ();
  return self;
}

static void
clear_slot (Slot *slot)
{
  g_clear_pointer (&slot->target, wick_target_free);
  g_aligned_free (slot->rules);
  *slot = (Slot){ 0 };
}

void
wick_perf_unwinder_free (WickPerfUnwinder *self)
{
  for (guint i = 0; i < MAX_TARGETS; i++)
    clear_slot (&self->slots[i]);
  wick_libunwind_free (self->libunwind);
  wick_images_free (self->images);
  g_free (self);
}

static size_t
read_no_memory (void *data, uintptr_t address, void *bytes, size_t size)
{
  return 0;
}

/* In a target's maps, the inode is the index of the binary plus one. */
static int
open_file (void *data, const WickMapping *mapping)
{
  WickPerfUnwinder *self = data;
  WickPerfBinary *binary = wick_perf_binaries_get (self->binaries, mapping->inode - 1);

  return wick_perf_binaries_locate (self->binaries, binary) ? wick_perf_binary_open (binary) : -1;
}

static int
open_path (void *data, const char *path)
{
  return wick_open_stored_file (path);
}

static WickMapping
convert_mapping (WickPerfUnwinder *self, const WickPerfMapping *mapping)
{
  WickPerfBinary *binary = wick_perf_binaries_get (self->binaries, mapping->owner);
  gboolean has_no_file =
      binary->path == NULL
      || (g_str_equal (binary->path, "[vdso]") && wick_perf_binaries_locate (self->binaries, binary)
          && wick_perf_binary_is_own_vdso (binary));

  return (WickMapping){ .start = mapping->start,
                        .end = mapping->end,
                        .file_offset = mapping->file_offset,
                        .inode = has_no_file ? 0 : binary->index + 1,
                        .path = binary->path != NULL ? binary->path : "",
                        .is_code = TRUE };
}

/* Returns the slot of the process, or else the one to use for it. */
static Slot *
find_slot (WickPerfUnwinder *self, guint32 process)
{
  Slot *oldest = self->slots;

  for (Slot *slot = self->slots; slot < self->slots + MAX_TARGETS; slot++)
    if (slot->target != NULL && slot->process == process)
      return slot;
    else if (slot->last_use < oldest->last_use)
      oldest = slot;
  return oldest;
}

static WickTarget *
get_target (WickPerfUnwinder *self, guint32 process, const WickPerfMaps *maps)
{
  const WickTargetAccess access = { .maps_fd = -1,
                                    .has_given_maps = TRUE,
                                    .read_memory = read_no_memory,
                                    .open_file = open_file,
                                    .open_path = open_path,
                                    .data = self };
  Slot *slot = find_slot (self, process);

  if (slot->target == NULL || slot->process != process)
    {
      guint n_mappings = maps != NULL ? maps->mappings->len : 0;
      WickMapping *mappings = g_new (WickMapping, n_mappings);

      for (guint i = 0; i < n_mappings; i++)
        mappings[i] = convert_mapping (self, &g_array_index (maps->mappings, WickPerfMapping, i));
      clear_slot (slot);
      slot->process = process;
      slot->rules = g_aligned_alloc0 (1, sizeof (WickRules), _Alignof(WickRules));
      slot->target = wick_target_new (&access, self->images, self->libunwind, slot->rules);
      wick_target_set_first_maps (slot->target, mappings, n_mappings);
    }
  slot->last_use = ++self->n_uses;
  return slot->target;
}

void
wick_perf_unwinder_add_mapping (WickPerfUnwinder *self, guint32 process,
                                const WickPerfMapping *mapping)
{
  const Slot *slot = find_slot (self, process);
  WickMapping converted;

  if (slot->target == NULL || slot->process != process)
    return;
  converted = convert_mapping (self, mapping);
  wick_target_add_mapping (slot->target, &converted);
}

static gboolean
is_at_entry (const WickPerfBinary *binary, const WickPerfMapping *mapping, uintptr_t pc)
{
  guint64 address;

  return binary->is_found && binary->entry != 0
         && wick_perf_binary_translate (binary, pc - mapping->start + mapping->file_offset,
                                        &address)
         && address - binary->entry < ENTRY_CODE_BYTES;
}

/* Removes the frames that the unwinder can only have guessed: those in no code, and the callers of
 * a frame whose binary is missing. */
static void
check_frames (WickPerfUnwinder *self, const WickPerfMaps *maps, WickPerfUnwound *stack)
{
  const WickPerfMapping *mapping = NULL;
  WickPerfBinary *binary = NULL;

  for (guint32 i = 0; i < stack->n_frames; i++)
    {
      if (mapping != NULL && stack->pcs[i] - mapping->start < mapping->end - mapping->start)
        continue;
      mapping = wick_perf_maps_find (maps, stack->pcs[i]);
      binary = mapping != NULL ? wick_perf_binaries_get (self->binaries, mapping->owner) : NULL;
      if (binary == NULL
          || (binary->path != NULL && !wick_perf_binaries_locate (self->binaries, binary)))
        {
          stack->n_frames = binary == NULL && i > 0 ? i : i + 1;
          stack->is_complete = FALSE;
          return;
        }
    }
  if (!stack->is_complete && binary != NULL)
    stack->is_complete = is_at_entry (binary, mapping, stack->pcs[stack->n_frames - 1]);
}

WickPerfUnwound
wick_perf_unwinder_unwind (WickPerfUnwinder *self, guint32 process, const WickPerfMaps *maps,
                           const WickPerfSample *sample)
{
  WickTarget *target = get_target (self, process, maps);
  WickWalk walk = { .pcs = self->pcs, .cfas = self->cfas };
  WickPerfUnwound stack = { .pcs = self->pcs };

  stack.is_complete = wick_perf_sample_unwind (sample, target, &walk, self->spare);
  stack.n_frames = walk.n_frames;
  wick_target_end_round (target);
  check_frames (self, maps, &stack);
  stack.needs_longer_copy =
      !stack.is_complete && stack.n_frames == walk.n_frames && sample->n_stack_bytes > 0
      && walk.unreadable - sample->registers[WICK_REGISTER_SP] - sample->n_stack_bytes
             < MAX_COPY_BYTES;
  return stack;
}
