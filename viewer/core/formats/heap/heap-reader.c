/* The memory map comes last in the file, and addresses are named all at once. So the reader first
 * finds the map, then collects the addresses, and in a last pass adds the samples. The measures and
 * their noise are those of the pprof file that pprof would make of this one. */
#include "core/formats/heap/heap-reader.h"

#include "core/formats/common/lines.h"
#include "core/formats/heap/allocator-frames.h"
#include "core/formats/heap/heap-syntax.h"
#include "core/formats/pprof/sample-types.h"
#include "core/formats/wick/memory-map.h"

#include <glib/gi18n.h>

#define ALL_THREADS G_MAXUINT64
#define LINES_PER_PROGRESS 1024

typedef enum
{
  FUNCTION_UNKNOWN,
  FUNCTION_OF_PROGRAM,
  FUNCTION_OF_ALLOCATOR,
} FunctionKind;

/* One stack of the file. Its threads take their parts of it in turn. */
typedef struct
{
  guint32 stack;
  WickHeapCounts total, taken;
} Entry;

typedef struct
{
  WickInput *input;
  WickHeapHeader header;
  WickLines records; /* at the header, and ending before the memory map */
  WickAddresses *addresses;
  WickMemoryMap *map;
  WickPprofTypes *types;
  gboolean has_allocated;
  GArray *runtime_pcs;
  GByteArray *function_kinds;
  guint32 process;
  GHashTable *threads;                 /* the builder's for each of jemalloc's numbers, plus one */
  guint64 n_blocks[WICK_HEAP_N_PAIRS]; /* of all stacks, as sampled */
  gboolean is_too_large;
} Reader;

static gboolean
recognize (WickBytes bytes)
{
  WickLines lines = wick_lines_of (bytes);

  return wick_lines_next (&lines) && wick_heap_starts_like_header (lines.line);
}

/* Ends the records before the memory map, and returns a copy of that with LF as its line end. It is
 * NULL if there is none. */
static char *
split_off_map (WickLines *records)
{
  WickLines lines = *records;

  while (wick_lines_next (&lines))
    if (wick_heap_is_map_heading (lines.line))
      {
        records->rest = wick_span_between (records->rest.data, lines.line.data);
        return g_strdelimit (g_strndup (lines.rest.data, lines.rest.size), "\r", '\n');
      }
  return NULL;
}

static void
add_measures (Reader *self)
{
  static const WickPprofType heap[] = { { "alloc_objects", "count" },
                                        { "alloc_space", "bytes" },
                                        { "inuse_objects", "count" },
                                        { "inuse_space", "bytes" } };
  static const WickPprofType growth[] = { { "objects", "count" }, { "space", "bytes" } };
  const WickHeapPair *totals = self->header.totals.pairs;
  const WickHeapPair *allocated = &totals[WICK_HEAP_ALLOCATED];
  WickPprofHead head = { .default_name = "",
                         .period_type = { "space", "bytes" },
                         .period = self->header.period_bytes };

  /* A writer that does not know the second pair leaves it at 0, or repeats the first. */
  self->has_allocated = !self->header.is_growth && allocated->bytes != 0
                        && (self->header.is_jemalloc || head.period == 1
                            || allocated->bytes != totals[WICK_HEAP_IN_USE].bytes);
  head.types = self->header.is_growth ? growth : heap + (self->has_allocated ? 0 : 2);
  head.n_types = self->has_allocated ? 4 : 2;
  self->types = wick_pprof_types_new (&head, self->input->builder, self->input->name);
}

static guint32
find_thread (Reader *self, guint64 number, WickBytes name)
{
  WickProfileBuilder *builder = self->input->builder;
  guint32 thread = GPOINTER_TO_UINT (g_hash_table_lookup (self->threads, &number)) - 1;
  g_autofree char *text = NULL;

  if (thread != WICK_NONE)
    return thread;
  text = number == ALL_THREADS ? g_strdup ("all")
         : name.size > 0       ? g_strndup (name.data, name.size)
                               : g_strdup_printf ("t%" G_GUINT64_FORMAT, number);
  thread = wick_profile_builder_add_thread (builder, &(WickThread){ self->process, .name = text });
  g_hash_table_insert (self->threads, g_memdup2 (&number, sizeof number),
                       GUINT_TO_POINTER (thread + 1));
  return thread;
}

/* The lines before jemalloc's first stack have the totals, and the names of the threads. */
static void
read_jemalloc_summary (Reader *self)
{
  for (WickLines lines = self->records; wick_lines_next (&lines); self->records = lines)
    {
      WickBytes text = wick_span_trim (lines.line);
      WickHeapCounts counts;
      guint64 number;

      if (!wick_heap_take_thread (&text, &number) || !wick_heap_take_counts (&text, &counts))
        return;
      if (number == ALL_THREADS)
        self->header.totals = counts;
      else
        find_thread (self, number, text);
    }
}

/* Every address is a return address, which lies after the call instruction. */
static guint32
get_address (Reader *self, guint level)
{
  return wick_memory_map_add_address (
      self->map, MAX (g_array_index (self->runtime_pcs, guint64, level), 1) - 1);
}

static gboolean
advance (Reader *self, const WickLines *lines, double from, double to, GError **error)
{
  double share = (double) (lines->line.data - lines->file.data) / (double) lines->file.size;

  return lines->number % LINES_PER_PROGRESS != 0
         || wick_input_advance (self->input, NULL, from + (to - from) * share, error);
}

static gboolean
collect_addresses (Reader *self, GError **error)
{
  for (WickLines lines = self->records; wick_lines_next (&lines);)
    {
      const char *at = wick_span_find (lines.line, "@");

      if (!advance (self, &lines, 0, 0.3, error))
        return FALSE;
      if (at != NULL
          && wick_heap_parse_stack (wick_span_between (at, lines.line.data + lines.line.size),
                                    self->runtime_pcs))
        for (guint level = 0; level < self->runtime_pcs->len; level++)
          get_address (self, level);
    }
  return wick_addresses_resolve (self->addresses, 0.3, 0.7, error);
}

static gboolean
is_allocator (Reader *self, guint32 function)
{
  GByteArray *kinds = self->function_kinds;

  while (kinds->len <= function)
    g_byte_array_append (kinds, &(guint8){ FUNCTION_UNKNOWN }, 1);
  if (kinds->data[function] == FUNCTION_UNKNOWN)
    kinds->data[function] = wick_is_allocator_function (self->input->builder, function)
                                ? FUNCTION_OF_ALLOCATOR
                                : FUNCTION_OF_PROGRAM;
  return kinds->data[function] == FUNCTION_OF_ALLOCATOR;
}

/* It ends where the program calls the allocator. If there is no such call, it stays whole. */
static guint32
make_stack (Reader *self)
{
  const WickChains *chains = wick_addresses_get_chains (self->addresses);
  gboolean is_in_program = FALSE;
  guint32 stack = WICK_NONE;

  for (guint level = self->runtime_pcs->len; level-- > 0;)
    {
      const WickChain *chain = &chains->chains[get_address (self, level)];

      for (guint32 i = 0; i < chain->length; i++)
        {
          WickChainLink link = g_array_index (chains->links, WickChainLink, chain->first_link + i);

          if (!is_allocator (self, link.function))
            is_in_program = TRUE;
          else if (is_in_program)
            return stack;
          stack = wick_profile_builder_add_stack (self->input->builder, stack, link.frame);
        }
    }
  return stack;
}

/* Moves `taken` on by `part`. The results are rounded so that the parts of an entry add up to what
 * the whole would give. */
static gint64
take_scaled (Reader *self, guint64 *taken, guint64 part, guint64 total, double scale)
{
  guint64 from = *taken, to = MIN (from + part, total);

  *taken = to;
  if (scale == 1)
    return (gint64) (to - from);
  self->is_too_large |= (double) to * scale >= (double) WICK_MAX_NS;
  return self->is_too_large ? 0 : (gint64) ((double) to * scale) - (gint64) ((double) from * scale);
}

static void
add_part (Reader *self, Entry *entry, guint64 thread, const WickHeapCounts *part)
{
  WickAmount amounts[2 * WICK_HEAP_N_PAIRS];
  gint64 values[2 * WICK_HEAP_N_PAIRS], *value = values, any = 0;

  for (int i = self->has_allocated ? WICK_HEAP_ALLOCATED : WICK_HEAP_IN_USE; i >= 0; i--)
    {
      WickHeapPair total = entry->total.pairs[i], *taken = &entry->taken.pairs[i];
      double scale = wick_heap_get_scale (total, self->header.period_bytes);

      any |= *value++ =
          take_scaled (self, &taken->blocks, part->pairs[i].blocks, total.blocks, scale);
      any |= *value++ = take_scaled (self, &taken->bytes, part->pairs[i].bytes, total.bytes, scale);
    }
  if (any != 0
      && wick_pprof_types_convert (self->types, values, 0, amounts) == WICK_PPROF_VALUES_OK)
    wick_profile_builder_add_measured_sample (
        self->input->builder,
        &(WickSample){ .stack = entry->stack,
                       .thread = find_thread (self, thread, (WickBytes){ NULL, 0 }) },
        amounts);
}

/* Adds what no thread has taken, and starts an entry with another total. */
static void
set_total (Reader *self, Entry *entry, const WickHeapCounts *total)
{
  add_part (self, entry, ALL_THREADS, &entry->total);
  entry->total = *total;
  entry->taken = (WickHeapCounts){ 0 };
  for (guint i = 0; i < WICK_HEAP_N_PAIRS; i++)
    self->n_blocks[i] += total->pairs[i].blocks;
}

static gboolean
start_entry (Reader *self, Entry *entry, WickBytes stack, const WickHeapCounts *total)
{
  gboolean is_valid = wick_heap_parse_stack (stack, self->runtime_pcs);

  set_total (self, entry, is_valid ? total : &(WickHeapCounts){ 0 });
  entry->stack = is_valid ? make_stack (self) : WICK_NONE;
  return is_valid;
}

/* FALSE if the line is damaged. */
static gboolean
read_line (Reader *self, Entry *entry, WickBytes text)
{
  WickHeapCounts counts = { 0 };
  guint64 thread;

  if (!self->header.is_jemalloc)
    return wick_heap_take_counts (&text, &counts) && start_entry (self, entry, text, &counts);
  if (*text.data == '@')
    return start_entry (self, entry, text, &counts);
  if (!wick_heap_take_thread (&text, &thread) || !wick_heap_take_counts (&text, &counts))
    return FALSE;
  if (thread == ALL_THREADS)
    set_total (self, entry, &counts);
  else
    add_part (self, entry, thread, &counts);
  return TRUE;
}

static gboolean
read_records (Reader *self, GError **error)
{
  WickLines lines = self->records;
  Entry entry = { .stack = WICK_NONE };

  while (wick_lines_next (&lines))
    {
      if (!advance (self, &lines, 0.7, 1, error))
        return FALSE;
      if (!read_line (self, &entry, wick_span_trim (lines.line)))
        wick_lines_reject (&lines);
    }
  set_total (self, &entry, &(WickHeapCounts){ 0 });
  wick_lines_report (&lines, self->input);
  if (self->is_too_large)
    g_set_error_literal (error, WICK_ERROR, WICK_ERROR_LIMIT,
                         _ ("The samples add up to more than Wick can count."));
  return !self->is_too_large;
}

static gboolean
lacks_blocks (const Reader *self)
{
  for (guint i = 0; i < WICK_HEAP_N_PAIRS; i++)
    if (self->n_blocks[i] < self->header.totals.pairs[i].blocks)
      return TRUE;
  return FALSE;
}

static void
clear_reader (Reader *self)
{
  g_clear_pointer (&self->map, wick_memory_map_free);
  g_clear_pointer (&self->addresses, wick_addresses_free);
  g_clear_pointer (&self->types, wick_pprof_types_free);
  g_array_unref (self->runtime_pcs);
  g_byte_array_unref (self->function_kinds);
  g_hash_table_unref (self->threads);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reader, clear_reader)

static gboolean
read_heap (WickInput *input, GError **error)
{
  g_auto (Reader) self = {
    .input = input,
    .records = wick_lines_of (input->bytes),
    .runtime_pcs = g_array_new (FALSE, FALSE, sizeof (guint64)),
    .function_kinds = g_byte_array_new (),
    .process = wick_profile_builder_add_process (input->builder, &(WickProcess){ .ended = TRUE }),
    .threads = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL),
  };
  g_autofree char *map = NULL;

  wick_lines_next (&self.records);
  if (!wick_heap_parse_header (self.records.line, &self.header))
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                           _ ("This is a heap profile, but its first line is damaged or does not "
                              "say how it was sampled."));
      return FALSE;
    }
  map = split_off_map (&self.records);
  if (self.header.is_jemalloc)
    read_jemalloc_summary (&self);
  add_measures (&self);
  self.addresses = wick_addresses_new (input);
  self.map = wick_memory_map_new (wick_bytes_of (map != NULL ? map : ""), self.addresses);
  if (!collect_addresses (&self, error) || !read_records (&self, error))
    return FALSE;

  /* Not every writer adds a map, so its absence alone says nothing. */
  if (map == NULL && lacks_blocks (&self))
    wick_profile_builder_add_notice (
        input->builder, WICK_NOTICE_CUT_OFF, WICK_NONE,
        _ ("%s: The file is cut off at byte %zu; whatever is whole before that is shown."),
        input->name, input->bytes.size);
  /* gperftools leaves out the stacks that do not fit its buffer. jemalloc's totals are rounded. */
  else if (!self.header.is_jemalloc && lacks_blocks (&self))
    wick_profile_builder_add_notice (
        input->builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: The stacks add up to less than the first line says, so some are missing."),
        input->name);
  return TRUE;
}

const WickReader wick_heap_reader = { recognize, read_heap };
