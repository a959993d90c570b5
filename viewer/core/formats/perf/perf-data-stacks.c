#include "core/formats/perf/perf-data-stacks.h"

#include "core/formats/common/addresses.h"
#include "core/formats/perf/perf-data-kernel.h"
#include "core/formats/perf/perf-data-unwinder.h"
#include "core/util/columns.h"
#include "core/util/interner.h"

#include <glib/gi18n.h>

#define MAX_MAPPINGS_OF_PROCESS 65536
#define MAX_MAPPINGS 20000000
#define NOTABLE_PERCENT 5
/* perf can take this long from its last record until it closes the file. */
#define CLOSING_NS (60 * WICK_SECOND)

/* A place is a kind, an owner and an address. */
typedef enum
{
  PLACE_IN_BINARY,    /* the owner is the index of the binary, and the address a file offset */
  PLACE_IN_GENERATED, /* the owner is the index of the process */
  PLACE_IN_KERNEL,    /* the owner is from wick_perf_kernel_find_owner() */
  PLACE_KERNEL,       /* this one and the rest have neither */
  PLACE_UNKNOWN,
  PLACE_TRUNCATED,
  PLACE_GUEST,
  PLACE_HYPERVISOR,
} PlaceKind;

struct _WickPerfStacks
{
  const WickPerfDataHeader *header;
  WickInput *input;
  WickPerfTasks *tasks;
  WickPerfBinaries *binaries;
  WickPerfKernel *kernel;
  WickPerfUnwinder *unwinder; /* NULL until a sample needs it */
  gboolean cannot_unwind;
  guint64 n_mappings;
  guint64 n_unwound, n_past_copy;
  WickInterner places;
  WickInterner nodes; /* the parent and the place */
};

/* How a place is shown. */
typedef struct
{
  guint32 address; /* its number in a WickAddresses, or WICK_NONE */
  guint32 frame;   /* if it has no address; WICK_NONE if it is left out */
} Name;

WickPerfStacks *
wick_perf_stacks_new (const WickPerfDataHeader *header, WickInput *input, WickPerfTasks *tasks)
{
  WickPerfStacks self = { .header = header,
                          .input = input,
                          .tasks = tasks,
                          .binaries = wick_perf_binaries_new (header, input->options,
                                                              input->mtime_ns, input->cancellable),
                          .kernel = wick_perf_kernel_new (header, input),
                          .places = WICK_INTERNER_INIT (2),
                          .nodes = WICK_INTERNER_INIT (1) };

  return g_memdup2 (&self, sizeof self);
}

void
wick_perf_stacks_free (WickPerfStacks *self)
{
  wick_interner_clear (&self->nodes);
  wick_interner_clear (&self->places);
  g_clear_pointer (&self->unwinder, wick_perf_unwinder_free);
  wick_perf_kernel_free (self->kernel);
  wick_perf_binaries_free (self->binaries);
  g_free (self);
}

static gboolean
add_mapping (WickPerfStacks *self, const WickPerfDataMapping *parsed, GError **error)
{
  WickPerfProcess *process = wick_perf_tasks_get_process (self->tasks, parsed->pid);
  const WickPerfBinary *binary = wick_perf_binaries_add (self->binaries, parsed);
  const WickPerfMapping *old = wick_perf_maps_find (process->maps, parsed->start);
  WickPerfMapping mapping = { parsed->start, parsed->end, parsed->file_offset, binary->index };

  /* A JIT compiler makes its pages executable again and again. */
  if (binary->path == NULL && old != NULL && old->owner == binary->index && old->end >= mapping.end)
    return TRUE;
  self->n_mappings += wick_perf_maps_insert (&process->maps, &mapping);
  if (self->unwinder != NULL)
    wick_perf_unwinder_add_mapping (self->unwinder, process->index, &mapping);
  if (process->maps->mappings->len <= MAX_MAPPINGS_OF_PROCESS && self->n_mappings <= MAX_MAPPINGS)
    return TRUE;
  g_set_error (error, WICK_ERROR, WICK_ERROR_LIMIT,
               _ ("The perf.data file is past the limit of %d mappings of code in a process, or of "
                  "%d in all."),
               MAX_MAPPINGS_OF_PROCESS, MAX_MAPPINGS);
  return FALSE;
}

gboolean
wick_perf_stacks_add_code (WickPerfStacks *self, const WickPerfDataRecord *record, GError **error)
{
  WickPerfDataMapping mapping;

  if (record->type == PERF_RECORD_KSYMBOL)
    wick_perf_kernel_add_symbol (self->kernel, record);
  if (!wick_perf_data_parse_mapping (record, &mapping))
    return TRUE;
  if (!mapping.is_in_kernel)
    return add_mapping (self, &mapping, error);
  wick_perf_kernel_add_mapping (self->kernel, &mapping);
  return TRUE;
}

static guint32
push (WickPerfStacks *self, guint32 parent, PlaceKind kind, guint32 owner, guint64 address)
{
  guint32 place =
      wick_interner_add (&self->places, (const guint64[]){ wick_pack (kind, owner), address });

  /* Frame pointers that lead astray give many addresses in no code. */
  if (kind == PLACE_UNKNOWN && parent != WICK_NONE
      && (guint32) *wick_interner_get (&self->nodes, parent) == place)
    return parent;
  return wick_interner_add (&self->nodes, (const guint64[]){ wick_pack (parent, place) });
}

static guint32
push_special (WickPerfStacks *self, guint32 parent, PlaceKind kind)
{
  return push (self, parent, kind, 0, 0);
}

static guint32
push_user_code (WickPerfStacks *self, guint32 parent, const WickPerfProcess *process, guint64 pc)
{
  const WickPerfMapping *mapping = wick_perf_maps_find (process->maps, pc);

  if (mapping == NULL)
    return push_special (self, parent, PLACE_UNKNOWN);
  if (wick_perf_binaries_get (self->binaries, mapping->owner)->path == NULL)
    return push (self, parent, PLACE_IN_GENERATED, process->index, pc);
  return push (self, parent, PLACE_IN_BINARY, mapping->owner,
               pc - mapping->start + mapping->file_offset);
}

static guint32
add_unwound (WickPerfStacks *self, const WickPerfProcess *process, const WickPerfDataSample *sample)
{
  guint32 node = WICK_NONE;
  WickPerfUnwound stack;

  /* During exec the registers are those of the previous program, whose code is gone. */
  if (sample->mode != PERF_RECORD_MISC_USER
      && wick_perf_maps_find (process->maps, sample->stack.registers[WICK_REGISTER_PC]) == NULL)
    return WICK_NONE;
  if (self->unwinder == NULL)
    self->unwinder = wick_perf_unwinder_new (self->binaries);
  stack = wick_perf_unwinder_unwind (self->unwinder, process->index, process->maps, &sample->stack);
  self->n_unwound++;
  self->n_past_copy += stack.needs_longer_copy && sample->has_full_copy;
  if (!stack.is_complete)
    node = push_special (self, node, PLACE_TRUNCATED);
  for (guint32 i = stack.n_frames; i-- > 0;)
    node = push_user_code (self, node, process, stack.pcs[i]);
  return node;
}

static guint32
add_user_frames (WickPerfStacks *self, const WickPerfProcess *process,
                 const WickPerfDataSample *sample)
{
  const guint64 *chain = sample->stack.user_chain;
  gsize length = sample->stack.n_user_chain;
  gboolean is_cut = sample->is_chain_cut;
  guint32 node = WICK_NONE;

  if (sample->has_stack_copy && sample->stack.has_registers && !self->cannot_unwind)
    return add_unwound (self, process, sample);
  if (length == 0)
    {
      chain = &sample->pc;
      length = sample->mode == PERF_RECORD_MISC_USER && sample->pc != 0;
      is_cut |= sample->has_stack_copy && length > 0;
    }
  /* A thread's first function has no return address. */
  while (length > 1 && chain[length - 1] == 0)
    length--;

  if (is_cut)
    node = push_special (self, node, PLACE_TRUNCATED);
  for (guint64 i = sample->n_calls; i-- > 0;)
    node = push_user_code (self, node, process, sample->calls[i * WICK_PERF_WORDS_OF_BRANCH]);
  /* A caller's address is a return address, which can lie just past its function. */
  for (gsize i = sample->n_calls > 0 ? MIN (length, 1) : length; i-- > 0;)
    node = push_user_code (self, node, process, chain[i] - (i > 0));
  return node;
}

static guint32
add_kernel_frames (WickPerfStacks *self, guint32 node, const WickPerfDataSample *sample)
{
  gboolean has_chain = sample->stack.n_kernel_chain > 0;
  const guint64 *chain = has_chain ? sample->stack.kernel_chain : &sample->pc;

  node = push_special (self, node, PLACE_KERNEL);
  for (gsize i = has_chain ? sample->stack.n_kernel_chain : sample->pc != 0; i-- > 0;)
    {
      guint64 pc = chain[i] - (i > 0);

      node = push (self, node, PLACE_IN_KERNEL, wick_perf_kernel_find_owner (self->kernel, pc), pc);
    }
  return node;
}

guint32
wick_perf_stacks_add (WickPerfStacks *self, const WickPerfProcess *process,
                      const WickPerfDataSample *sample)
{
  guint32 node;

  if (sample->mode == PERF_RECORD_MISC_HYPERVISOR)
    return push_special (self, WICK_NONE, PLACE_HYPERVISOR);
  if (sample->mode > PERF_RECORD_MISC_HYPERVISOR)
    return push_special (self, WICK_NONE, PLACE_GUEST);
  /* A file from a pipe names its processor in a record, before the first sample. */
  if (self->nodes.n_keys == 0)
    self->cannot_unwind = wick_perf_data_is_from_other_processor (self->header);
  node = add_user_frames (self, process, sample);
  return sample->mode == PERF_RECORD_MISC_KERNEL ? add_kernel_frames (self, node, sample) : node;
}

guint32
wick_perf_stacks_count_nodes (const WickPerfStacks *self)
{
  return self->nodes.n_keys;
}

/* A pid means nothing on another machine, and a perf map from before the process started is of an
 * earlier process. */
static WickSymbolModule
describe_generated_code (const WickPerfStacks *self, const WickProcess *process, gint64 end_ns)
{
  const WickLoadOptions *options = self->input->options;
  guint64 age_ns = end_ns - process->start_ns + CLOSING_NS;
  WickSymbolModule module = { .address_kind = WICK_ADDRESS_JIT };

  if (wick_perf_data_is_from_this_host (self->header) || options->sysroot != NULL)
    module.pid = process->pid;
  if (process->start_ns != 0 && options->sysroot == NULL && self->input->mtime_ns > age_ns)
    module.start_unix_ns = self->input->mtime_ns - age_ns;
  return module;
}

/* `modules` has the number in `addresses` of each binary that has one, plus one. */
static Name
name_in_binary (WickPerfStacks *self, WickAddresses *addresses, GHashTable *modules, guint32 owner,
                guint64 file_offset)
{
  WickPerfBinary *binary = wick_perf_binaries_get (self->binaries, owner);
  guint32 module = GPOINTER_TO_UINT (g_hash_table_lookup (modules, binary)) - 1;
  guint64 address;

  if (module == WICK_NONE)
    {
      wick_perf_binaries_locate (self->binaries, binary);
      module = wick_addresses_add_module (addresses, &binary->symbols, binary->is_program);
      g_hash_table_insert (modules, binary, GUINT_TO_POINTER (module + 1));
    }
  return (Name){ wick_perf_binary_translate (binary, file_offset, &address)
                     ? wick_addresses_add (addresses, module, address)
                     : WICK_NONE,
                 WICK_NONE };
}

static guint32
add_special_frame (WickPerfStacks *self, PlaceKind kind)
{
  WickProfileBuilder *builder = self->input->builder;

  if (kind == PLACE_KERNEL)
    return wick_perf_kernel_add_outer_frame (self->kernel);
  if (kind == PLACE_TRUNCATED)
    return wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_TRUNCATED, NULL);
  if (kind == PLACE_GUEST || kind == PLACE_HYPERVISOR)
    return wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_CODE,
                                                 kind == PLACE_GUEST ? "[guest]" : "[hypervisor]");
  return wick_profile_builder_add_named_frame (builder, WICK_FUNCTION_UNNAMED, "[unknown]");
}

static Name *
name_places (WickPerfStacks *self, WickAddresses *addresses, gint64 end_ns)
{
  g_autoptr (GHashTable) modules = g_hash_table_new (NULL, NULL);
  Name *names = wick_column_new (Name, self->places.n_keys);

  for (guint32 i = 0; i < self->places.n_keys; i++)
    {
      const guint64 *place = wick_interner_get (&self->places, i);
      PlaceKind kind = place[0] >> 32;
      guint32 owner = place[0];

      names[i] = (Name){ WICK_NONE, WICK_NONE };
      if (kind == PLACE_IN_BINARY)
        names[i] = name_in_binary (self, addresses, modules, owner, place[1]);
      else if (kind == PLACE_IN_GENERATED)
        {
          const WickPerfProcess *process = self->tasks->processes->pdata[owner];
          WickSymbolModule module = describe_generated_code (self, &process->row, end_ns);

          names[i].address = wick_addresses_add (
              addresses, wick_addresses_add_module (addresses, &module, FALSE), place[1]);
        }
      if (kind == PLACE_IN_KERNEL)
        names[i].frame = wick_perf_kernel_add_frame (self->kernel, owner, place[1]);
      else if (names[i].address == WICK_NONE)
        names[i].frame = add_special_frame (self, kind);
    }
  return names;
}

guint32 *
wick_perf_stacks_resolve (WickPerfStacks *self, gint64 end_ns, double from, double to,
                          GError **error)
{
  g_autoptr (WickAddresses) addresses = wick_addresses_new (self->input);
  g_autofree Name *names = NULL;
  guint32 *stacks;

  g_clear_pointer (&self->unwinder, wick_perf_unwinder_free);
  if (100 * self->n_past_copy > NOTABLE_PERCENT * self->n_unwound)
    wick_profile_builder_add_notice (
        self->input->builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: Some stacks are deeper than the part that perf has copied. It copies the most with "
           "--call-graph dwarf,65528."),
        self->input->name);
  names = name_places (self, addresses, end_ns);
  if (!wick_addresses_resolve (addresses, from, to, error))
    return NULL;
  stacks = wick_column_new (guint32, self->nodes.n_keys);
  for (guint32 i = 0; i < self->nodes.n_keys; i++)
    {
      guint64 node = *wick_interner_get (&self->nodes, i);
      const Name *name = &names[(guint32) node];

      stacks[i] = node >> 32 != WICK_NONE ? stacks[node >> 32] : WICK_NONE;
      if (name->address != WICK_NONE)
        stacks[i] =
            wick_chains_push (wick_addresses_get_chains (addresses), stacks[i], name->address, 0);
      else if (name->frame != WICK_NONE)
        stacks[i] = wick_profile_builder_add_stack (self->input->builder, stacks[i], name->frame);
    }
  return stacks;
}
