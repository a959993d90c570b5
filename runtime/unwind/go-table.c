#include "unwind/go-table.h"

#include <string.h>

#define BUFFER_BYTES 64
#define MAX_STRING_BYTES 16384
#define MAX_BYTES_OF_ALL_STRINGS (256 * 1024 * 1024)
/* The most rows that are read to find one value. */
#define MAX_ROWS (256 * 1024)
#define NO_OFFSET UINT32_MAX

/* Go's numbers for a function's flags, its table of inlined calls by address, and those calls. */
#define FLAG_TOP_FRAME 1
#define FLAG_SP_WRITE 2
#define FLAG_ASSEMBLY 4
#define INLINE_INDEX_TABLE 2
#define INLINE_TREE_DATA 3

/* From Go 1.18 a function's data is relative to `gofunc`, one of these words of `moduledata`. */
#define FIRST_GOFUNC_WORD 38
#define LAST_GOFUNC_WORD 48
#define N_TRIAL_FUNCTIONS 16

struct WickGoTable
{
  WickGoModule module;
  bool has_sought_gofunc;
  uintptr_t gofunc;    /* 0 if it was not found */
  GHashTable *strings; /* by address */
  size_t n_string_bytes;
};

/* Reading past `end` sets `has_failed` and yields zeros. */
typedef struct
{
  const WickGoModule *module;
  uintptr_t at, end;
  bool has_failed;
  size_t n_read, n_buffered;
  uint8_t buffer[BUFFER_BYTES];
} Cursor;

typedef struct
{
  uint32_t name;
  uint32_t line;        /* of the declaration, or 0 */
  uint32_t call_offset; /* from the function's start to an instruction that has the call's line */
} InlinedCall;

static uint8_t
read_byte (Cursor *cursor)
{
  if (cursor->n_read == cursor->n_buffered && !cursor->has_failed)
    {
      cursor->n_read = 0;
      cursor->n_buffered = MIN (BUFFER_BYTES, cursor->end - cursor->at);
      cursor->has_failed =
          cursor->at >= cursor->end
          || !wick_go_module_read (cursor->module, cursor->at, cursor->buffer, cursor->n_buffered);
      cursor->at += cursor->n_buffered;
    }
  return cursor->has_failed ? 0 : cursor->buffer[cursor->n_read++];
}

static uint32_t
read_varint (Cursor *cursor)
{
  uint32_t value = 0;

  for (int shift = 0; shift < 32; shift += 7)
    {
      uint8_t byte = read_byte (cursor);

      value |= (uint32_t) (byte & 0x7f) << shift;
      if (byte < 0x80)
        return value;
    }
  cursor->has_failed = true;
  return 0;
}

static uint32_t
read_offset (const WickGoTable *table, uintptr_t address)
{
  uint32_t offset;

  return wick_go_module_read (&table->module, address, &offset, sizeof offset) ? offset : NO_OFFSET;
}

/* A table of values is a list of rows: the change of the value, which starts at -1, and the length
 * of the code that has the new value. */
static bool
find_value (const WickGoTable *table, const WickGoFunction *function, uint32_t offset,
            uintptr_t address, WickGoValue *found)
{
  const WickGoModule *module = &table->module;
  Cursor cursor = { .module = module, .at = module->values + offset, .end = module->functions };
  uintptr_t end = function->start;
  uint32_t value = UINT32_MAX;

  for (size_t n_rows = 0; offset != 0 && n_rows < MAX_ROWS; n_rows++)
    {
      uint32_t change = read_varint (&cursor);
      uintptr_t start = end;

      if (change == 0 && n_rows > 0)
        return false;
      value += (change >> 1) ^ -(change & 1);
      end += (uintptr_t) read_varint (&cursor) * module->instruction_bytes;
      if (cursor.has_failed || end > function->end)
        return false;
      if (address < end)
        {
          *found = (WickGoValue){ (int32_t) value, start, end };
          return true;
        }
    }
  return false;
}

/* The list of functions has a row for each, with its start and the offset of its description. A
 * last row has the end of the code. */
static uintptr_t
get_row (const WickGoTable *table, uint32_t index)
{
  return table->module.functions
         + (uintptr_t) index * (table->module.layout == WICK_GO_1_16 ? 16 : 8);
}

static uintptr_t
read_code_address (const WickGoTable *table, uintptr_t address)
{
  return table->module.layout == WICK_GO_1_16
             ? wick_go_module_read_pointer (&table->module, address)
             : table->module.text + read_offset (table, address);
}

static bool
read_function (const WickGoTable *table, uint32_t index, WickGoFunction *function)
{
  const WickGoModule *module = &table->module;
  size_t start_bytes = module->layout == WICK_GO_1_16 ? 8 : 4;
  uintptr_t row = get_row (table, index);
  uintptr_t address = module->functions + read_offset (table, row + start_bytes);
  struct
  {
    uint32_t name, argument_bytes, defer_return, sp_values, file_values, line_values,
        n_value_tables, first_file;
  } fields;
  struct
  {
    uint8_t kind, flags, padding, n_data;
  } last;
  uintptr_t after_fields = address + start_bytes + sizeof fields;
  uintptr_t last_address = after_fields + (module->layout == WICK_GO_1_20 ? 4 : 0);

  if (!wick_go_module_read (module, address + start_bytes, &fields, sizeof fields)
      || !wick_go_module_read (module, last_address, &last, sizeof last))
    return false;
  *function = (WickGoFunction){
    .start = read_code_address (table, row),
    .end = read_code_address (table, get_row (table, index + 1)),
    .name = fields.name,
    .line = module->layout == WICK_GO_1_20 ? read_offset (table, after_fields) : 0,
    .is_outermost = last.flags & FLAG_TOP_FRAME,
    .writes_sp = last.flags & FLAG_SP_WRITE,
    .is_assembly = last.flags & FLAG_ASSEMBLY,
    .sp_values = fields.sp_values,
    .file_values = fields.file_values,
    .line_values = fields.line_values,
    .first_file = fields.first_file,
    .n_value_tables = fields.n_value_tables,
    .n_data = last.n_data,
    .value_tables = last_address + sizeof last,
  };
  return function->start == read_code_address (table, address) && function->start < function->end;
}

WickGoTable *
wick_go_table_new (const WickGoFile *file)
{
  WickGoTable table = { 0 };

  /* The two ends differ if the linker has split the code into sections and moved them apart. The
   * starts of the functions are then not their addresses. */
  if (!wick_go_module_find (&table.module, file)
      || read_code_address (&table, get_row (&table, table.module.n_functions))
             != table.module.text_end)
    return NULL;
  table.strings = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return g_memdup2 (&table, sizeof table);
}

void
wick_go_table_free (WickGoTable *table)
{
  g_hash_table_unref (table->strings);
  g_free (table);
}

bool
wick_go_table_find_function (WickGoTable *table, uintptr_t address, WickGoFunction *function)
{
  uint32_t low = 0, high = table->module.n_functions;
  WickGoValue size;

  while (low < high)
    if (read_code_address (table, get_row (table, (low + high) / 2)) <= address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low > 0 && read_function (table, low - 1, function)
         && wick_go_table_find_frame_size (table, function, address, &size);
}

bool
wick_go_table_find_frame_size (WickGoTable *table, const WickGoFunction *function,
                               uintptr_t address, WickGoValue *size)
{
  return address >= function->start
         && find_value (table, function, function->sp_values, address, size) && size->value >= 0;
}

/* Returns NULL unless a string begins at that offset in the part from `start` to `end`. */
static const char *
get_string (WickGoTable *table, uintptr_t start, uintptr_t end, uint32_t offset)
{
  Cursor cursor = { .module = &table->module, .at = start + offset - (offset > 0), .end = end };
  char *known = g_hash_table_lookup (table->strings, GSIZE_TO_POINTER (start + offset));
  char text[MAX_STRING_BYTES];
  size_t size = 0;

  if (known != NULL || table->n_string_bytes > MAX_BYTES_OF_ALL_STRINGS
      || (offset > 0 && read_byte (&cursor) != '\0'))
    return known;
  while (size < sizeof text && (text[size] = (char) read_byte (&cursor)) != '\0')
    size++;
  if (cursor.has_failed || size == 0)
    return NULL;
  known = g_strndup (text, size);
  table->n_string_bytes += size;
  g_hash_table_insert (table->strings, GSIZE_TO_POINTER (start + offset), known);
  return known;
}

const char *
wick_go_table_get_name (WickGoTable *table, uint32_t name)
{
  return get_string (table, table->module.names, table->module.unit_files, name);
}

const char *
wick_go_table_get_file (WickGoTable *table, uint32_t file)
{
  return get_string (table, table->module.file_names, table->module.values, file);
}

/* Returns the index of the innermost call that is inlined at `address`, or -1. */
static int32_t
find_inline_index (const WickGoTable *table, const WickGoFunction *function, uintptr_t address)
{
  WickGoValue index;

  return function->n_value_tables > INLINE_INDEX_TABLE
                 && find_value (
                     table, function,
                     read_offset (table, function->value_tables + 4 * INLINE_INDEX_TABLE), address,
                     &index)
             ? MAX (index.value, -1)
             : -1;
}

/* Returns the address of the function's list of inlined calls, or 0. */
static uintptr_t
find_inline_tree (const WickGoTable *table, const WickGoFunction *function)
{
  uintptr_t data = function->value_tables + 4 * (uintptr_t) function->n_value_tables;
  uint32_t offset;

  if (function->n_data <= INLINE_TREE_DATA)
    return 0;
  if (table->module.layout == WICK_GO_1_16)
    return wick_go_module_read_pointer (&table->module, (data + 7) / 8 * 8 + 8 * INLINE_TREE_DATA);
  offset = read_offset (table, data + 4 * INLINE_TREE_DATA);
  return offset != NO_OFFSET && table->gofunc != 0 ? table->gofunc + offset : 0;
}

static bool
read_inlined_call (WickGoTable *table, const WickGoFunction *function, int32_t index,
                   InlinedCall *call)
{
  uintptr_t tree = find_inline_tree (table, function);
  bool is_short = table->module.layout == WICK_GO_1_20;
  size_t size = is_short ? 16 : 20;
  uint32_t words[5];

  if (tree == 0 || !wick_go_module_read (&table->module, tree + index * size, words, size))
    return false;
  *call = is_short ? (InlinedCall){ words[1], words[3], words[2] }
                   : (InlinedCall){ words[3], 0, words[4] };
  /* Callers come first in the list, so following them always ends. */
  return call->call_offset < function->end - function->start
         && find_inline_index (table, function, function->start + call->call_offset) < index
         && wick_go_table_get_name (table, call->name) != NULL;
}

/* Whether the first inlined calls of some functions make sense with the table's `gofunc`. */
static bool
has_valid_inline_trees (WickGoTable *table)
{
  size_t n_valid = 0;

  for (uint32_t i = 0; i < table->module.n_functions && n_valid < N_TRIAL_FUNCTIONS; i++)
    {
      WickGoFunction function;
      InlinedCall call;

      if (!read_function (table, i, &function) || find_inline_tree (table, &function) == 0)
        continue;
      if (!read_inlined_call (table, &function, 0, &call))
        return false;
      /* Zeros would pass for a call of the first function. */
      n_valid += call.name != 0;
    }
  return n_valid > 0;
}

/* Releases of Go add fields to `moduledata` without a new layout number, so each word is tried. */
static void
find_gofunc (WickGoTable *table)
{
  table->has_sought_gofunc = true;
  for (size_t word = FIRST_GOFUNC_WORD; word <= LAST_GOFUNC_WORD; word++)
    {
      table->gofunc =
          wick_go_module_read_pointer (&table->module, table->module.address + 8 * word);
      if (table->gofunc != 0 && has_valid_inline_trees (table))
        return;
    }
  table->gofunc = 0;
}

static WickGoPlace
find_place (const WickGoTable *table, const WickGoFunction *function, uintptr_t address)
{
  const WickGoModule *module = &table->module;
  WickGoPlace place = { function->name, function->line, NO_OFFSET, 0 };
  WickGoValue file, line;

  if (find_value (table, function, function->file_values, address, &file) && file.value >= 0
      && find_value (table, function, function->line_values, address, &line) && line.value >= 0)
    {
      uintptr_t entry = module->unit_files + 4 * ((uintptr_t) function->first_file + file.value);

      place.file = entry < module->file_names ? read_offset (table, entry) : NO_OFFSET;
      place.line = line.value;
    }
  return place;
}

size_t
wick_go_table_find_places (WickGoTable *table, const WickGoFunction *function, uintptr_t address,
                           WickGoPlace *places, size_t max_places)
{
  if (!table->has_sought_gofunc && table->module.layout != WICK_GO_1_16)
    find_gofunc (table);
  for (size_t i = 0; i < max_places; i++)
    {
      int32_t index = find_inline_index (table, function, address);
      InlinedCall call;

      places[i] = find_place (table, function, address);
      if (index < 0)
        return i + 1;
      if (!read_inlined_call (table, function, index, &call))
        return 0;
      places[i].name = call.name;
      places[i].function_line = call.line;
      address = function->start + call.call_offset;
    }
  return 0;
}
