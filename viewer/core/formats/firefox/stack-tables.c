#include "core/formats/firefox/stack-tables.h"

#include "core/formats/common/imported-names.h"
#include "core/formats/common/scripts.h"
#include "core/formats/common/span.h"
#include "core/formats/firefox/rows.h"

#include <glib/gi18n.h>

/* Newer versions say with these flags whether a cell has a value. Older ones leave it null. */
#define FUNCTION_IS_JS (1 << 0)
#define FUNCTION_HAS_RESOURCE (1 << 2)
#define FUNCTION_HAS_SOURCE (1 << 3)
#define FUNCTION_HAS_LINE (1 << 4)
#define FUNCTION_HAS_COLUMN (1 << 5)
#define FRAME_IS_INLINED (1 << 0)
#define FRAME_HAS_ADDRESS (1 << 1) /* and a library */
#define FRAME_HAS_CATEGORY (1 << 2)
#define FRAME_HAS_LINE (1 << 4)

#define RESOURCE_IS_LIBRARY 1

/* Where a function comes from. Newer versions give the index of its library in each frame that has
 * an address, and only the name here. */
typedef struct
{
  guint32 library;          /* or WICK_NONE */
  const char *library_name; /* or NULL */
} Resource;

typedef struct
{
  const char *name;
  const char *file;
  guint32 line, column;
  Resource resource;
  gboolean is_script;
} Function;

/* The two differ for an address of a Gecko profile, which in a caller is a return address. */
typedef struct
{
  guint32 as_leaf, as_caller; /* frames of the builder, or numbers of addresses */
  gboolean is_address;
} Frame;

typedef struct
{
  guint32 parent; /* in the builder, like the next */
  guint32 as_caller;
  guint32 frame; /* in `frames` */
} Stack;

struct _WickStackTables
{
  const WickSharedTables *shared;
  const WickJson *stack_table;
  GPtrArray *strings;
  GArray *frames;
  GArray *stacks; /* NULL until the first is needed */
};

static gboolean
parse_address (const char *text, guint64 *address)
{
  return g_str_has_prefix (text, "0x")
         && wick_span_to_number (wick_bytes_of (text + 2), 16, address);
}

/* As in `0x4a20` or `libz.so.1+0x4a20`. */
static gboolean
is_only_an_address (const char *name)
{
  const char *plus = strrchr (name, '+');
  guint64 address;

  return parse_address (plus != NULL ? plus + 1 : name, &address);
}

static void
append_frame (WickStackTables *self, const WickFrame *frame)
{
  guint32 index = wick_profile_builder_add_frame (self->shared->reader->builder, frame);

  g_array_append_vals (self->frames, &(Frame){ index, index, FALSE }, 1);
}

/* Empties the cell unless the row has that flag, or has no flags at all. */
static void
apply_flag (WickRows *rows, guint flags_column, guint32 flag, guint column)
{
  const WickJson *flags = rows->cells[flags_column];

  if (flags != NULL && !(wick_json_to_id (flags) & flag))
    rows->cells[column] = NULL;
}

/* Not as rows, since in old files the column `lib` stops after its last library. */
static GArray *
read_resources (WickStackTables *self, const WickJson *table, guint32 n_libraries)
{
  WickJsonReader *reader = self->shared->reader;
  GArray *resources = g_array_new (FALSE, FALSE, sizeof (Resource));
  const WickJson *library = wick_json_first (wick_json_get (table, "lib"));
  const WickJson *name = wick_json_first (wick_json_get (table, "name"));
  const WickJson *type = wick_json_first (wick_json_get (table, "type"));

  for (; library != NULL || name != NULL; library = wick_json_next (library),
                                          name = wick_json_next (name),
                                          type = wick_json_next (type))
    {
      Resource resource = { wick_json_take_index (reader, library, "lib", n_libraries), NULL };
      guint32 string = wick_json_take_index (reader, name, "name", self->strings->len);

      if (string != WICK_NONE && wick_json_to_id (type) == RESOURCE_IS_LIBRARY)
        resource.library_name = wick_json_to_string (self->strings->pdata[string]);
      g_array_append_val (resources, resource);
    }
  return resources;
}

static GArray *
read_functions (WickStackTables *self, const WickJson *owner, guint32 n_libraries)
{
  enum
  {
    NAME,
    IS_JS,
    RESOURCE,
    FILE_NAME,
    SOURCE,
    LINE,
    COLUMN,
    FLAGS,
  };
  static const char *const keys[] = { "name",         "isJS",   "resource",
                                      "fileName",     "source", "lineNumber",
                                      "columnNumber", "flags",  NULL };
  WickJsonReader *reader = self->shared->reader;
  const GPtrArray *source_files = self->shared->source_files;
  g_autoptr (GArray) resources =
      read_resources (self, wick_json_get (owner, "resourceTable"), n_libraries);
  WickRows rows = wick_rows_of (reader, wick_json_get (owner, "funcTable"), keys);
  GArray *functions = g_array_new (FALSE, FALSE, sizeof (Function));

  while (wick_rows_next (&rows))
    {
      Function function = { .name = wick_rows_need_string (&rows, NAME, self->strings) };
      guint32 resource, source;

      apply_flag (&rows, FLAGS, FUNCTION_HAS_RESOURCE, RESOURCE);
      apply_flag (&rows, FLAGS, FUNCTION_HAS_SOURCE, SOURCE);
      apply_flag (&rows, FLAGS, FUNCTION_HAS_LINE, LINE);
      apply_flag (&rows, FLAGS, FUNCTION_HAS_COLUMN, COLUMN);
      resource = wick_rows_take_index (&rows, RESOURCE, WICK_NONE);
      source = wick_rows_take_index (&rows, SOURCE, source_files->len);
      function.resource = resource < resources->len ? g_array_index (resources, Resource, resource)
                                                    : (Resource){ WICK_NONE, NULL };
      function.file = source != WICK_NONE ? source_files->pdata[source]
                                          : wick_rows_take_string (&rows, FILE_NAME, self->strings);
      function.line = wick_json_to_id (rows.cells[LINE]);
      function.column = wick_json_to_id (rows.cells[COLUMN]);
      function.is_script = wick_json_is_true (rows.cells[IS_JS])
                           || wick_json_to_id (rows.cells[FLAGS]) & FUNCTION_IS_JS;
      g_array_append_val (functions, function);
    }
  return functions;
}

/* `frame` has its line and whether it is inlined. */
static void
append_named_frame (WickStackTables *self, const Function *function, guint32 library,
                    gboolean is_label, WickFrame frame)
{
  WickProfileBuilder *builder = self->shared->reader->builder;
  g_autofree char *file = wick_script_url_to_file (function->file);
  WickFunction row = {
    .name = function->name,
    .file = file,
    .line = function->line,
    .module = WICK_NONE,
  };

  if (library != WICK_NONE)
    row.module = wick_libraries_get_module (self->shared->libraries, library);
  else if (function->resource.library_name != NULL)
    row.module = wick_profile_builder_add_module (
        builder, &(WickModule){ .path = function->resource.library_name });
  if (is_label || is_only_an_address (row.name))
    {
      row.kind = is_label ? WICK_FUNCTION_LABEL : WICK_FUNCTION_UNNAMED;
      frame.function = wick_profile_builder_add_function (builder, &row);
    }
  else if (function->is_script)
    frame.function =
        wick_add_script_function (self->shared->reader, row.name, file, row.line, function->column);
  else
    frame.function = wick_add_foreign_function (builder, &row);
  frame.line = file != NULL ? frame.line : 0;
  frame.file = frame.line != 0 ? file : NULL;
  append_frame (self, &frame);
}

static void
read_processed_frames (WickStackTables *self, const WickJson *owner, guint32 n_libraries)
{
  enum
  {
    FUNCTION,
    ADDRESS,
    LINE,
    INLINE_DEPTH,
    CATEGORY,
    LIBRARY,
    FLAGS,
  };
  static const char *const keys[] = { "func",     "address", "line",  "inlineDepth",
                                      "category", "lib",     "flags", NULL };
  g_autoptr (GArray) functions = read_functions (self, owner, n_libraries);
  WickRows rows = wick_rows_of (self->shared->reader, wick_json_get (owner, "frameTable"), keys);

  while (wick_rows_next (&rows))
    {
      guint32 index = wick_rows_need_index (&rows, FUNCTION, functions->len), library;
      const Function *function;
      guint64 shown_address;
      gint64 address;

      if (index == WICK_NONE)
        return;
      apply_flag (&rows, FLAGS, FRAME_HAS_ADDRESS, ADDRESS);
      apply_flag (&rows, FLAGS, FRAME_HAS_LINE, LINE);
      apply_flag (&rows, FLAGS, FRAME_HAS_CATEGORY, CATEGORY);
      apply_flag (&rows, FLAGS, FRAME_HAS_ADDRESS, LIBRARY);
      function = &g_array_index (functions, Function, index);
      library = wick_rows_has_column (&rows, LIBRARY)
                    ? wick_rows_take_index (&rows, LIBRARY, n_libraries)
                    : function->resource.library;
      address = wick_json_scale_or (rows.cells[ADDRESS], 0, -1);

      if (library != WICK_NONE && address >= 0 && parse_address (function->name, &shown_address))
        {
          guint32 number = wick_libraries_add_relative (self->shared->libraries, library, address);

          g_array_append_vals (self->frames, &(Frame){ number, number, TRUE }, 1);
          continue;
        }
      append_named_frame (
          self, function, library,
          self->shared->is_from_wick
              && wick_json_to_id (rows.cells[CATEGORY]) == WICK_CATEGORY_LABEL,
          (WickFrame){ .line = wick_json_to_id (rows.cells[LINE]),
                       .inlined = wick_json_to_id (rows.cells[INLINE_DEPTH]) > 0
                                  || wick_json_to_id (rows.cells[FLAGS]) & FRAME_IS_INLINED });
    }
}

/* Removes `prefix`, digits and `suffix` from the end of the text, if it ends in those. */
static gboolean
take_last_number (WickBytes *text, const char *prefix, const char *suffix, guint64 *number)
{
  WickBytes rest = *text;
  const char *end;

  if (!wick_span_take_suffix (&rest, suffix))
    return FALSE;
  for (end = rest.data + rest.size; rest.size > 0 && g_ascii_isdigit (rest.data[rest.size - 1]);)
    rest.size--;
  if (!wick_span_to_number (wick_span_between (rest.data + rest.size, end), 10, number)
      || !wick_span_take_suffix (&rest, prefix))
    return FALSE;
  *text = rest;
  return TRUE;
}

/* A location is `name (in library)`, `name (url:line:column)[source]` or just a name. Older ones
 * lack the column and the source. */
static void
append_location (WickStackTables *self, const char *location, guint32 running_line)
{
  WickProfileBuilder *builder = self->shared->reader->builder;
  WickBytes text = wick_bytes_of (location);
  const char *open = strstr (location, " (in ");
  guint64 last, line, source;

  take_last_number (&text, "[", "]", &source);
  if (open != NULL && strchr (open, ')') != NULL)
    {
      g_autofree char *name = g_strndup (location, open - location), *place = NULL;
      WickFunction function = { .name = name };

      open += strlen (" (in ");
      place = g_strndup (open, strchr (open, ')') - open);
      function.module = wick_profile_builder_add_module (builder, &(WickModule){ .path = place });
      append_frame (self,
                    &(WickFrame){ .function = wick_add_foreign_function (builder, &function) });
    }
  else if (take_last_number (&text, ":", ")", &last) && wick_span_find (text, " (") != NULL)
    {
      gboolean has_column = take_last_number (&text, ":", "", &line);
      const char *url = wick_span_find (text, " (") + 2;
      g_autofree char *name = g_strndup (location, url - 2 - location);
      g_autofree char *file = g_strndup (url, text.data + text.size - url);
      Function function = { name, file, .line = MIN (has_column ? line : last, G_MAXUINT32),
                            .column = has_column ? MIN (last, G_MAXUINT32) : 0, .is_script = TRUE };

      append_named_frame (self, &function, WICK_NONE, FALSE, (WickFrame){ .line = running_line });
    }
  else
    append_named_frame (self, &(Function){ .name = location }, WICK_NONE, FALSE, (WickFrame){ 0 });
}

static void
read_gecko_frames (WickStackTables *self, const WickJson *table)
{
  static const char *const keys[] = { "location", "line", NULL };
  WickLibraries *libraries = self->shared->libraries;
  WickRows rows = wick_rows_of (self->shared->reader, table, keys);

  while (wick_rows_next (&rows))
    {
      const char *location = wick_rows_need_string (&rows, 0, self->strings);
      Frame frame = { .is_address = TRUE };
      guint64 runtime_pc;

      if (!parse_address (location, &runtime_pc))
        {
          append_location (self, location, wick_json_to_id (rows.cells[1]));
          continue;
        }
      frame.as_leaf = wick_libraries_add_runtime_pc (libraries, runtime_pc);
      frame.as_caller = wick_libraries_add_runtime_pc (libraries, MAX (runtime_pc, 1) - 1);
      g_array_append_val (self->frames, frame);
    }
}

WickStackTables *
wick_stack_tables_new (const WickSharedTables *shared, const WickJson *owner, const WickJson *libs)
{
  WickStackTables *self = g_new0 (WickStackTables, 1);
  const WickJson *frames = wick_json_need (shared->reader, owner, "frameTable", WICK_JSON_OBJECT);
  gboolean is_gecko = wick_json_get (frames, "schema") != NULL;
  guint32 n_libraries = wick_libraries_use_list (shared->libraries, libs);

  self->shared = shared;
  self->stack_table = wick_json_need (shared->reader, owner, "stackTable", WICK_JSON_OBJECT);
  self->strings =
      shared->strings->len > 0
          ? g_ptr_array_ref (shared->strings)
          : wick_json_list (wick_json_get (owner, is_gecko ? "stringTable" : "stringArray"));
  self->frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  if (is_gecko)
    read_gecko_frames (self, frames);
  else
    read_processed_frames (self, owner, n_libraries);
  return self;
}

void
wick_stack_tables_free (WickStackTables *self)
{
  g_ptr_array_unref (self->strings);
  g_array_unref (self->frames);
  g_clear_pointer (&self->stacks, g_array_unref);
  g_free (self);
}

const GPtrArray *
wick_stack_tables_get_strings (const WickStackTables *self)
{
  return self->strings;
}

static guint32
push_frame (WickStackTables *self, guint32 stack, const Frame *frame, guint32 number)
{
  return frame->is_address
             ? wick_chains_push (wick_addresses_get_chains (self->shared->addresses), stack, number,
                                 0)
             : wick_profile_builder_add_stack (self->shared->reader->builder, stack, number);
}

/* A stack's caller comes before it. It is given by its index, or by how far back it is. */
static void
read_stacks (WickStackTables *self)
{
  enum
  {
    FRAME,
    PREFIX,
    PREFIX_OFFSET,
  };
  static const char *const keys[] = { "frame", "prefix", "prefixOffset", NULL };
  WickRows rows = wick_rows_of (self->shared->reader, self->stack_table, keys);

  self->stacks = g_array_new (FALSE, FALSE, sizeof (Stack));
  for (guint32 index = 0; wick_rows_next (&rows); index++)
    {
      Stack stack = { WICK_NONE, 0, wick_rows_need_index (&rows, FRAME, self->frames->len) };
      guint32 caller;
      const Frame *frame;

      if (wick_rows_has_column (&rows, PREFIX))
        caller = wick_rows_take_index (&rows, PREFIX, index);
      else
        caller = index - wick_rows_need_index (&rows, PREFIX_OFFSET, index + 1);
      if (self->shared->reader->error != NULL)
        return;
      if (caller < index)
        stack.parent = g_array_index (self->stacks, Stack, caller).as_caller;
      frame = &g_array_index (self->frames, Frame, stack.frame);
      stack.as_caller = push_frame (self, stack.parent, frame, frame->as_caller);
      g_array_append_val (self->stacks, stack);
    }
}

guint32
wick_stack_tables_get_stack (WickStackTables *self, const WickJson *value)
{
  const Stack *stack;
  const Frame *frame;
  guint32 index;

  if (self->stacks == NULL)
    read_stacks (self);
  index = wick_json_take_index (self->shared->reader, value, "stack", self->stacks->len);
  if (index == WICK_NONE)
    return WICK_NONE;
  stack = &g_array_index (self->stacks, Stack, index);
  frame = &g_array_index (self->frames, Frame, stack->frame);
  return frame->as_leaf == frame->as_caller
             ? stack->as_caller
             : push_frame (self, stack->parent, frame, frame->as_leaf);
}
