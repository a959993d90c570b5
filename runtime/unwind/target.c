#include "unwind/target.h"

#include "channel/protocol.h"

#include "unwind/file-frames.h"

#include <unistd.h>

#define MAX_MODULES 4096
/* For code in anonymous memory, this many mappings to either side are searched for the file that
 * the code was copied from. */
#define MAX_NEIGHBOURS 2
#define MAX_FORMER_CODE 256

struct WickCodeRange
{
  uintptr_t start, end;
};

static void
free_module (gpointer data)
{
  WickModule *module = data;

  g_clear_pointer (&module->image, wick_image_unref);
  g_free (module->path);
  g_free (module);
}

WickTarget *
wick_target_new (const WickTargetAccess *access, WickImages *images,
                 struct unw_addr_space *libunwind, WickRules *rules)
{
  WickTarget *target = g_new0 (WickTarget, 1);

  target->access = *access;
  target->images = images;
  target->libunwind = libunwind;
  target->rules = rules;
  target->modules = g_ptr_array_new_with_free_func (free_module);
  target->entry_copy = g_byte_array_new ();
  return target;
}

void
wick_target_free (WickTarget *target)
{
  g_ptr_array_unref (target->modules);
  g_free (target->former_code);
  g_byte_array_unref (target->entry_copy);
  g_clear_pointer (&target->registered, wick_registered_frames_free);
  wick_maps_clear (&target->maps);
  g_free (target);
}

static bool
is_same_file (const WickMapping *a, const WickMapping *b)
{
  return a->inode == b->inode && a->device == b->device;
}

/* Computes the bias, and returns whether `mapping` maps that segment of its file. */
static bool
find_bias (const WickMapping *mapping, const Elf64_Phdr *segment, uintptr_t *bias)
{
  *bias = mapping->start - (segment->p_vaddr + mapping->file_offset - segment->p_offset);
  return segment->p_type == PT_LOAD
         && mapping->file_offset >= (segment->p_offset & -(uint64_t) getpagesize ())
         && mapping->file_offset < segment->p_offset + segment->p_filesz
         && (!mapping->is_code || segment->p_flags & PF_X);
}

/* Part of the module's code may have been moved to anonymous memory, so it counts as loaded while
 * any of its segments is mapped from its file. */
static bool
is_still_loaded (const WickTarget *target, const WickModule *module)
{
  const WickMapping *source_mapping = wick_maps_find (&target->maps, module->source_mapping.start);
  uintptr_t bias;

  if (source_mapping != NULL && is_same_file (source_mapping, &module->source_mapping)
      && (source_mapping->inode != 0
              ? source_mapping->start - source_mapping->file_offset
                    == module->source_mapping.start - module->source_mapping.file_offset
              : source_mapping->start == module->source_mapping.start
                    && source_mapping->end == module->source_mapping.end
                    && source_mapping->is_code))
    return true;
  for (size_t i = 0; module->image != NULL && i < module->image->n_segments; i++)
    {
      const Elf64_Phdr *segment = &module->image->segments[i];
      const WickMapping *mapping = wick_maps_find (&target->maps, module->bias + segment->p_vaddr);

      if (mapping != NULL && is_same_file (mapping, &module->source_mapping)
          && find_bias (mapping, segment, &bias) && bias == module->bias)
        return true;
    }
  return false;
}

static bool
overlaps_code (const WickMaps *maps, const WickModule *module)
{
  for (size_t i = 0; i < maps->n_mappings; i++)
    if (maps->mappings[i].is_code && maps->mappings[i].start < module->end
        && module->start < maps->mappings[i].end)
      return true;
  return false;
}

/* Queued samples can be in generated code that the maps no longer list: Python unmaps its code as
 * it exits, and V8 makes a page unexecutable while it writes to it. */
static bool
was_generated_code (const WickTarget *target, uintptr_t start, uintptr_t end)
{
  for (guint i = 0; i < MIN (target->n_former_code, MAX_FORMER_CODE); i++)
    if (target->former_code[i].start <= start && end <= target->former_code[i].end)
      return true;
  return false;
}

static void
remember_generated_code (WickTarget *target, const WickModule *module)
{
  if (module->image != NULL || was_generated_code (target, module->start, module->end))
    return;
  if (target->former_code == NULL)
    target->former_code = g_new (struct WickCodeRange, MAX_FORMER_CODE);
  target->former_code[target->n_former_code++ % MAX_FORMER_CODE] =
      (struct WickCodeRange){ module->start, module->end };
}

static void
update_maps (WickTarget *target)
{
  if (target->maps_are_current || target->has_ended || target->access.maps_fd < 0
      || target->access.has_given_maps)
    return;
  target->maps_are_current = true;
  target->has_ended = !wick_maps_read (&target->maps, target->access.maps_fd);
  target->last_found = NULL;
  for (guint i = target->modules->len; i-- > 0;)
    {
      WickModule *module = target->modules->pdata[i];

      if (module->is_replaced || is_still_loaded (target, module))
        continue;
      target->epoch++;
      module->is_stale = true;
      remember_generated_code (target, module);
      /* Generated code has no names that could be wrong. */
      module->is_replaced = module->image != NULL && overlaps_code (&target->maps, module);
    }
}

void
wick_target_begin_round (WickTarget *target, bool checks_modules)
{
  target->maps_are_current = false;
  if (target->registered != NULL)
    target->epoch += wick_registered_frames_update (target->registered, target->rules);
  if (!checks_modules)
    return;
  update_maps (target);
  /* No caller holds a module of this round yet, so stale generated code can be removed at once. */
  for (guint i = target->modules->len; i-- > 0;)
    {
      const WickModule *module = target->modules->pdata[i];

      if (module->is_stale && module->image == NULL)
        g_ptr_array_remove_index (target->modules, i);
    }
}

void
wick_target_end_round (WickTarget *target)
{
  bool is_full = target->modules->len == MAX_MODULES;

  for (guint i = target->modules->len; i-- > 0;)
    {
      const WickModule *module = target->modules->pdata[i];

      if (!module->is_stale && !is_full)
        continue;
      if (module->image != NULL)
        wick_rules_forget (target->rules, module->start, module->end);
      g_ptr_array_remove_index (target->modules, i);
      target->last_found = NULL;
      target->epoch++;
    }
}

void
wick_target_set_first_maps (WickTarget *target, WickMapping *mappings, size_t n_mappings)
{
  target->maps = (WickMaps){ .mappings = mappings, .n_mappings = n_mappings };
}

void
wick_target_add_mapping (WickTarget *target, const WickMapping *mapping)
{
  wick_maps_insert (&target->maps, mapping);
  for (guint i = 0; i < target->modules->len; i++)
    {
      WickModule *module = target->modules->pdata[i];

      module->is_stale |= module->start < mapping->end && mapping->start < module->end;
    }
  wick_target_end_round (target);
}

void
wick_target_read_given_maps (WickTarget *target)
{
  target->access.has_given_maps = false;
  wick_target_begin_round (target, true);
  wick_target_end_round (target);
  target->access.has_given_maps = true;
}

void
wick_target_copy_maps (WickTarget *target, const WickTarget *parent)
{
  for (size_t i = 0; i < parent->maps.n_mappings; i++)
    if (parent->maps.mappings[i].is_code)
      wick_target_add_mapping (target, &parent->maps.mappings[i]);
}

const WickMapping *
wick_target_find_mapping (WickTarget *target, uintptr_t address)
{
  update_maps (target);
  return wick_maps_find (&target->maps, address);
}

static WickImage *
open_image (WickTarget *target, const WickMapping *mapping)
{
  int fd;

  if (mapping->inode == 0)
    return g_str_equal (mapping->path, "[vdso]") ? wick_images_get_vdso (target->images) : NULL;
  fd = target->access.open_file (target->access.data, mapping);
  if (fd >= 0)
    return wick_images_get_file (target->images, fd);
  return wick_images_get_mapped (target->images, &target->maps, mapping, target->access.read_memory,
                                 target->access.data);
}

/* Gives the module the range of the whole segment that contains `pc`, because mprotect may have
 * split that segment into several mappings. */
static bool
set_code_range (WickModule *module, const WickImage *image, uintptr_t bias, uintptr_t pc)
{
  uintptr_t page = getpagesize ();

  for (size_t i = 0; i < image->n_segments; i++)
    {
      const Elf64_Phdr *segment = &image->segments[i];
      uintptr_t start = (bias + segment->p_vaddr) & -page;
      uintptr_t end = (bias + segment->p_vaddr + segment->p_memsz + page - 1) & -page;

      if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && start <= pc && pc < end)
        {
          module->bias = bias;
          module->start = start;
          module->end = end;
          module->file_offset = segment->p_offset & -page;
          return true;
        }
    }
  return false;
}

/* Fills the module from the file in `mapping`. Returns false unless that file has code at `pc`. */
static bool
try_file (WickTarget *target, WickModule *module, const WickMapping *mapping, uintptr_t pc)
{
  WickImage *image = open_image (target, mapping);
  uintptr_t bias;

  for (size_t i = 0; image != NULL && i < image->n_segments; i++)
    if (find_bias (mapping, &image->segments[i], &bias) && set_code_range (module, image, bias, pc))
      {
        module->image = image;
        module->source_mapping = *mapping;
        module->path = g_strdup (mapping->path);
        module->is_wrapper = g_str_has_prefix (basename (mapping->path), WICK_WRAPPER_PREFIX);
        module->is_program = target->access.entry - module->start < module->end - module->start;
        return true;
      }
  g_clear_pointer (&image, wick_image_unref);
  return false;
}

static WickModule *
read_module (WickTarget *target, const WickMapping *mapping, uintptr_t pc)
{
  const WickMapping *first = target->maps.mappings, *end = first + target->maps.n_mappings;
  WickModule *module = g_new0 (WickModule, 1);

  *module =
      (WickModule){ .start = mapping->start, .end = mapping->end, .source_mapping = *mapping };
  if (try_file (target, module, mapping, pc))
    return module;
  /* Huge-page loaders copy a file's code to other memory at the same address. */
  for (ptrdiff_t distance = 1; distance <= MAX_NEIGHBOURS; distance++)
    if ((mapping - first >= distance && mapping[-distance].inode != 0
         && try_file (target, module, mapping - distance, pc))
        || (end - mapping > distance && mapping[distance].inode != 0
            && try_file (target, module, mapping + distance, pc)))
      break;
  return module;
}

/* `index` is that of the first module that ends after `pc`. */
static bool
insert_module (WickTarget *target, uintptr_t pc, guint index)
{
  const WickMapping *mapping = wick_target_find_mapping (target, pc);
  WickModule **modules = (WickModule **) target->modules->pdata;
  bool is_mapped = mapping != NULL && mapping->is_code;
  uintptr_t page = pc & -(uintptr_t) getpagesize ();
  WickModule *module;

  if ((!is_mapped && !was_generated_code (target, pc, pc + 1))
      || target->modules->len == MAX_MODULES)
    return false;
  module = is_mapped ? read_module (target, mapping, pc)
                     : g_memdup2 (&(WickModule){ .start = page, .end = page + getpagesize () },
                                  sizeof *module);
  if (module->image != NULL && target->has_seen_generated_code)
    wick_rules_forget (target->rules, module->start, module->end);
  target->has_seen_generated_code |= module->image == NULL;

  /* A neighbouring module may overlap this one if it is stale or its mapping has grown. It keeps
   * its range for now. */
  module->low = index > 0 ? MAX (module->start, modules[index - 1]->high) : module->start;
  module->high =
      index < target->modules->len ? MIN (module->end, modules[index]->low) : module->end;
  /* A module that was clipped is removed after this round, so that it can later be found again with
   * its whole range. */
  module->is_stale = !is_mapped || module->low != module->start || module->high != module->end;
  g_ptr_array_insert (target->modules, (int) index, module);
  target->n_found_modules++;
  return true;
}

WickModule *
wick_target_find_module (WickTarget *target, uintptr_t pc)
{
  WickModule *module = target->last_found;

  if (module == NULL || pc < module->low || pc >= module->high)
    {
      WickModule **modules = (WickModule **) target->modules->pdata;
      guint low = 0, high = target->modules->len;

      while (low < high)
        if (modules[(low + high) / 2]->high <= pc)
          low = (low + high) / 2 + 1;
        else
          high = (low + high) / 2;
      if ((low == target->modules->len || pc < modules[low]->low)
          && !insert_module (target, pc, low))
        return NULL;
      module = target->last_found = target->modules->pdata[low];
    }
  return module->is_replaced ? NULL : module;
}

const WickModule *
wick_target_find_module_of_data (const WickTarget *target, uintptr_t address)
{
  for (guint m = 0; m < target->modules->len; m++)
    {
      const WickModule *module = target->modules->pdata[m];

      for (size_t i = 0; module->image != NULL && i < module->image->n_segments; i++)
        {
          const Elf64_Phdr *segment = &module->image->segments[i];

          if (!module->is_stale && segment->p_type == PT_LOAD
              && address - module->bias - segment->p_vaddr < segment->p_memsz)
            return module;
        }
    }
  return NULL;
}

bool
wick_target_find_entry (WickTarget *target, const WickModule *module, uintptr_t pc,
                        WickCfiTable *table, WickCfiEntry *entry)
{
  const WickTargetAccess *access = &target->access;

  if (module->image != NULL)
    return wick_file_frames_find (
        module->image, &(WickDebugSearch){ module->path, access->open_path, access->data },
        pc - module->bias, table, entry);
  if (access->frame_tables == 0)
    return false;
  if (target->registered == NULL)
    {
      target->registered =
          wick_registered_frames_new (access->frame_tables, access->read_memory, access->data);
      wick_registered_frames_update (target->registered, target->rules);
    }
  if (!wick_registered_frames_find (target->registered, pc, table, entry))
    return false;
  access->used_frame_tables->words[entry->table_number / 64] |= 1ull << entry->table_number % 64;
  return true;
}

bool
wick_target_read_code (WickTarget *target, uintptr_t address, void *bytes, size_t size)
{
  const WickModule *module = wick_target_find_module (target, address);

  if (module != NULL && module->image != NULL)
    return wick_image_read (module->image, address - module->bias, bytes, size);
  return wick_target_read_memory (target, address, bytes, size) == size;
}
