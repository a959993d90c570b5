#include "collector/deleted-names.h"

#include "format/records.h"
#include "unwind/go-frames.h"
#include "unwind/symbols.h"

#include <inttypes.h>

/* Each File keeps a descriptor open. At this limit, the oldest file that is not deleted is
 * forgotten. */
#define MAX_FILES 256
#define MAX_ADDRESSES_IN_FILE 200000
#define MAX_NAME_BYTES 16384
/* A group of records is ended at this size. With one more function it still fits into a chunk. */
#define GROUP_BYTES 16384
/* An address of Go code with more inlined frames, or with more text in them, gets only its name. */
#define MAX_GO_FRAMES 128
#define MAX_GO_TEXT_BYTES 16384

/* Values from "Stored symbols" in docs/file-format.md. */
enum
{
  TAG_MODULE = WICK_TAG_FIRST_SYMBOLS,
  N_TAGS = 4,
  ADDRESS_KIND_ELF = 0,
  STATUS_FINE = 0,
  STATUS_STRIPPED = 1,
  DETAIL_EXPORTS = 1,
  DETAIL_SYMBOLS = 2,
  DETAIL_LINES = 3,
  NAME_MADE_UP = 0,
  NAME_NATIVE = 2,
  FLAG_RAW_NAMES = 1,
};

typedef struct
{
  uintptr_t address;
  WickImageFunction function;
} Place;

typedef struct
{
  WickImage *image;
  char *path;
  uintptr_t bias;
  bool is_hidden;        /* readers would not find it at its path, as in a container */
  GHashTable *addresses; /* the set of sampled addresses whose names are not written yet */
  /* Places: the addresses with their functions. Filled at once for an image that has no file, and
   * otherwise when the names are written. */
  GArray *places;
} File;

struct WickDeletedNames
{
  GPtrArray *files; /* oldest first */
};

/* The four records that name some addresses of one file. */
typedef struct
{
  GByteArray *module, *strings, *functions, *addresses;
  uint32_t n_strings, n_functions;
  uintptr_t last_address, last_start;
  GHashTable *ids; /* of the strings from Go's table, by their address */
} Group;

static void
free_file (void *data)
{
  File *file = data;

  wick_image_unref (file->image);
  g_hash_table_unref (file->addresses);
  g_array_unref (file->places);
  g_free (file->path);
  g_free (file);
}

WickDeletedNames *
wick_deleted_names_new (void)
{
  WickDeletedNames *self = g_new (WickDeletedNames, 1);

  self->files = g_ptr_array_new_with_free_func (free_file);
  return self;
}

void
wick_deleted_names_free (WickDeletedNames *self)
{
  g_ptr_array_unref (self->files);
  g_free (self);
}

static bool
needs_names (const File *file)
{
  return file->is_hidden || wick_image_is_deleted (file->image);
}

static File *
get_file (WickDeletedNames *self, const WickModule *module)
{
  File *file;

  for (guint i = 0; i < self->files->len; i++)
    {
      file = self->files->pdata[i];
      if (file->image == module->image && g_str_equal (file->path, module->path))
        return file;
    }
  for (guint i = 0; i < self->files->len && self->files->len == MAX_FILES; i++)
    if (!needs_names (self->files->pdata[i]))
      g_ptr_array_remove_index (self->files, i);
  if (self->files->len == MAX_FILES)
    return NULL;
  file = g_new (File, 1);
  *file = (File){ .image = wick_image_ref (module->image),
                  .path = g_strdup (module->path),
                  .bias = module->bias,
                  .is_hidden = !wick_image_is_at (module->image, module->path),
                  .addresses = g_hash_table_new (NULL, NULL),
                  .places = g_array_new (FALSE, FALSE, sizeof (Place)) };
  g_ptr_array_add (self->files, file);
  return file;
}

static void
add_place (File *file, uintptr_t address)
{
  Place place = { .address = address };

  wick_symbols_load (file->image, file->bias);
  place.function = wick_symbols_find (file->image, address);
  g_array_append_val (file->places, place);
}

void
wick_deleted_names_add (WickDeletedNames *self, const WickModule *module, uintptr_t address)
{
  /* Skip the vDSO: it has no file, but readers can use their own copy. */
  File *file = module->path[0] == '/' ? get_file (self, module) : NULL;

  if (file == NULL || g_hash_table_size (file->addresses) == MAX_ADDRESSES_IN_FILE
      || !g_hash_table_add (file->addresses, GSIZE_TO_POINTER (address)))
    return;
  /* An image without a file may be unloaded before the names are written, so look the name up
   * now. */
  if (!wick_image_has_file (file->image))
    add_place (file, address);
}

static void
put (GByteArray *record, uint64_t value)
{
  uint8_t bytes[WICK_UINT_MAX_BYTES];

  g_byte_array_append (record, bytes, wick_encode_uint (bytes, value) - bytes);
}

static void
put_bytes (GByteArray *record, const void *bytes, size_t size)
{
  put (record, size);
  g_byte_array_append (record, bytes, size);
}

static void
begin_group (Group *group, const File *file, bool has_lines)
{
  WickSymbolsKind kind = wick_symbols_load (file->image, file->bias);

  *group = (Group){ .module = g_byte_array_new (),
                    .strings = g_byte_array_new (),
                    .functions = g_byte_array_new (),
                    .addresses = g_byte_array_new (),
                    .ids = g_hash_table_new (NULL, NULL) };
  put (group->module, ADDRESS_KIND_ELF);
  put (group->module, has_lines || kind.has_all ? STATUS_FINE : STATUS_STRIPPED);
  put (group->module, has_lines ? DETAIL_LINES : kind.has_all ? DETAIL_SYMBOLS : DETAIL_EXPORTS);
  put (group->module, file->image->file_size);
  put (group->module, file->image->mtime_ns);
  put (group->module, 0); /* the pid and the start, which only JIT code has */
  put (group->module, 0);
  put_bytes (group->module, file->image->build_id, file->image->build_id_size);
  put_bytes (group->module, file->path, strnlen (file->path, WICK_MAX_STRING_BYTES));
  put (group->module, kind.is_of_go ? 0 : FLAG_RAW_NAMES);
  put (group->strings, 1); /* the first ids */
  put (group->functions, 1);
}

static size_t
measure_group (const Group *group)
{
  return group->module->len + group->strings->len + group->functions->len + group->addresses->len;
}

/* Writes the group's records into one chunk. If they were split and the first chunk were lost, a
 * reader would attach the remaining records to the previous group. */
static void
end_group (Group *group, WickChunkWriter *chunks)
{
  GByteArray *records[N_TAGS] = { group->module, group->strings, group->functions,
                                  group->addresses };

  if (chunks->size + measure_group (group) > WICK_RECORD_MAX_BYTES)
    wick_chunk_writer_flush (chunks);
  for (int i = 0; i < N_TAGS; i++)
    {
      wick_chunk_writer_add (chunks, TAG_MODULE + i, records[i]->data, records[i]->len);
      g_byte_array_unref (records[i]);
    }
  g_hash_table_unref (group->ids);
}

/* Returns the id of the string, or 0 if `text` is NULL. */
static uint32_t
add_string (Group *group, const char *text, size_t max_size)
{
  if (text == NULL)
    return 0;
  put_bytes (group->strings, text, strnlen (text, max_size));
  return ++group->n_strings;
}

static void
add_function (Group *group, const File *file, const WickImageFunction *function)
{
  g_autofree char *made_up = NULL;

  if (function->name == NULL)
    made_up = g_strdup_printf ("%s+0x%" PRIxPTR, strrchr (file->path, '/') + 1, function->start);
  put (group->functions, made_up != NULL ? NAME_MADE_UP : NAME_NATIVE);
  put (group->functions,
       add_string (group, made_up != NULL ? made_up : function->name, MAX_NAME_BYTES));
  put (group->functions, add_string (group, function->unit, WICK_MAX_STRING_BYTES));
  put (group->functions, 0); /* no line */
  group->n_functions++;
  group->last_start = function->start;
}

static void
add_address (Group *group, const File *file, const Place *place)
{
  if (group->n_functions == 0 || place->function.start != group->last_start
      || (place->function.name == NULL) != (place[-1].function.name == NULL))
    add_function (group, file, &place->function);
  put (group->addresses, place->address - group->last_address);
  put (group->addresses, 1); /* one frame */
  put (group->addresses, group->n_functions);
  put (group->addresses, 0); /* no file and no line */
  put (group->addresses, 0);
  group->last_address = place->address;
}

/* Go's table has lines and inlined functions. Returns the number of frames, which may be 0. */
static size_t
find_go_frames (const File *file, uintptr_t address, WickGoFrame frames[MAX_GO_FRAMES])
{
  WickGoTable *table = wick_image_has_file (file->image) ? wick_go_get_table (file->image) : NULL;
  size_t n_frames = 0, n_bytes = 0;
  WickGoFunction function;

  if (table != NULL && wick_go_table_find_function (table, address, &function))
    n_frames = wick_go_table_find_frames (table, &function, address, frames, MAX_GO_FRAMES);
  for (size_t i = 0; i < n_frames; i++)
    n_bytes += strlen (frames[i].name) + strlen (frames[i].file ?: "")
               + strlen (frames[i].function_file ?: "");
  return n_bytes <= MAX_GO_TEXT_BYTES ? n_frames : 0;
}

static uint32_t
add_go_string (Group *group, const char *text)
{
  if (!g_hash_table_contains (group->ids, text))
    g_hash_table_insert (group->ids, (void *) text,
                         GUINT_TO_POINTER (add_string (group, text, MAX_NAME_BYTES)));
  return GPOINTER_TO_UINT (g_hash_table_lookup (group->ids, text));
}

/* Each frame gets a row of its own in the list of functions. Readers merge equal rows. */
static void
add_go_address (Group *group, uintptr_t address, const WickGoFrame *frames, size_t n_frames)
{
  put (group->addresses, address - group->last_address);
  put (group->addresses, n_frames);
  for (size_t i = 0; i < n_frames; i++)
    {
      put (group->functions, NAME_NATIVE);
      put (group->functions, add_go_string (group, frames[i].name));
      put (group->functions, add_go_string (group, frames[i].function_file));
      put (group->functions, frames[i].function_line);
      put (group->addresses, ++group->n_functions);
      put (group->addresses, add_go_string (group, frames[i].file));
      put (group->addresses, frames[i].line);
    }
  group->last_address = address;
}

/* Writes places from number `first` on, which all have lines or all have none. Returns the number
 * of the next. */
static guint
write_group (const File *file, guint first, WickChunkWriter *chunks)
{
  const Place *places = (const Place *) file->places->data;
  WickGoFrame frames[MAX_GO_FRAMES];
  bool has_lines = find_go_frames (file, places[first].address, frames) > 0;
  guint next = first;
  Group group;

  begin_group (&group, file, has_lines);
  for (; next < file->places->len && measure_group (&group) < GROUP_BYTES; next++)
    {
      size_t n_frames = find_go_frames (file, places[next].address, frames);

      if ((n_frames > 0) != has_lines && next > first)
        break;
      if (n_frames > 0)
        add_go_address (&group, places[next].address, frames, n_frames);
      else
        add_address (&group, file, &places[next]);
    }
  end_group (&group, chunks);
  return next;
}

static int
compare_places (const void *a, const void *b)
{
  const Place *x = a, *y = b;

  return x->address < y->address ? -1 : x->address > y->address;
}

static void
write_file (File *file, WickChunkWriter *chunks)
{
  GHashTableIter iter;
  gpointer address;

  /* A file that was overwritten holds the names of another build. */
  if (wick_image_has_changed (file->image))
    return;
  g_hash_table_iter_init (&iter, file->addresses);
  while (wick_image_has_file (file->image) && g_hash_table_iter_next (&iter, &address, NULL))
    add_place (file, GPOINTER_TO_SIZE (address));
  g_array_sort (file->places, compare_places);
  for (guint i = 0; i < file->places->len;)
    i = write_group (file, i, chunks);
}

void
wick_deleted_names_write (WickDeletedNames *self, WickChunkWriter *chunks)
{
  for (guint i = self->files->len; i-- > 0;)
    if (needs_names (self->files->pdata[i]))
      {
        write_file (self->files->pdata[i], chunks);
        g_ptr_array_remove_index (self->files, i);
      }
}
