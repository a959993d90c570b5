#include "core/formats/perf/perf-data-kernel.h"

#include "core/formats/perf/perf-data-maps.h"
#include "unwind/kernel-symbols.h"

#include <elf.h>
#include <glib/gi18n.h>

#define OWN_PATH "[kernel.kallsyms]"
#define NOTES_PATH "/sys/kernel/notes"
#define MAX_PARTS 65536
/* Some kernels have padding before each function, with a symbol of this prefix. */
#define PADDING_PREFIX "__pfx_"

/* Code outside the kernel's own image. */
typedef struct
{
  char *name; /* of the module as the list of symbols spells it, or of the function */
  gboolean is_function;
  guint64 start;
} Part;

struct _WickPerfKernel
{
  const WickPerfDataHeader *header;
  WickInput *input;
  WickPerfMaps *maps; /* the owner of a mapping is an index into `parts` */
  GArray *parts;

  /* The kernel's own image. */
  char *anchor_name; /* a symbol such as `_text`, or NULL */
  guint64 anchor;
  guint64 end;
  WickPerfBuildId build_id;

  gboolean has_searched;
  WickKernelSymbols *symbols; /* or NULL */
  guint64 shift;              /* from a recorded address in the image to one in `symbols` */
};

static void
clear_part (gpointer part)
{
  g_free (((Part *) part)->name);
}

WickPerfKernel *
wick_perf_kernel_new (const WickPerfDataHeader *header, WickInput *input)
{
  WickPerfKernel *self = g_new0 (WickPerfKernel, 1);

  self->header = header;
  self->input = input;
  self->parts = g_array_new (FALSE, FALSE, sizeof (Part));
  g_array_set_clear_func (self->parts, clear_part);
  return self;
}

void
wick_perf_kernel_free (WickPerfKernel *self)
{
  g_clear_pointer (&self->symbols, wick_kernel_symbols_free);
  wick_perf_maps_unref (self->maps);
  g_array_unref (self->parts);
  g_free (self->anchor_name);
  g_free (self);
}

/* Takes the part's name. */
static void
add_part (WickPerfKernel *self, Part part, guint64 end)
{
  if (part.start >= end || self->parts->len == MAX_PARTS)
    {
      g_free (part.name);
      return;
    }
  wick_perf_maps_insert (&self->maps, &(WickPerfMapping){ part.start, end, 0, self->parts->len });
  g_array_append_val (self->parts, part);
}

/* perf gives a module as `/lib/modules/…/snd-hda.ko.xz`, or as `[snd_hda]`. */
static char *
get_module_name (const char *path)
{
  g_autofree char *name = g_path_get_basename (path + (*path == '['));

  return g_strdelimit (g_strndup (name, strcspn (name, ".]")), "-", '_');
}

void
wick_perf_kernel_add_mapping (WickPerfKernel *self, const WickPerfDataMapping *mapping)
{
  g_autofree char *path = wick_perf_copy_text (mapping->path);

  if (g_str_has_prefix (path, OWN_PATH))
    {
      g_free (self->anchor_name);
      self->anchor_name = g_strdup (path + strlen (OWN_PATH));
      self->anchor = mapping->file_offset;
      self->end = mapping->end;
      self->build_id = mapping->file.build_id;
    }
  /* Other records, such as those for the entry code of x86, lie in the kernel's own image. */
  else if (*path == '/' || *path == '[')
    add_part (self, (Part){ get_module_name (path), FALSE, mapping->start }, mapping->end);
}

void
wick_perf_kernel_add_symbol (WickPerfKernel *self, const WickPerfDataRecord *record)
{
  WickPerfCursor cursor = { record->body, FALSE };
  guint64 start = wick_perf_take_u64 (&cursor), size = wick_perf_take_u32 (&cursor);

  wick_perf_take_u16 (&cursor); /* the kind of code */
  if (!(wick_perf_take_u16 (&cursor) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) && !cursor.has_failed)
    add_part (self, (Part){ wick_perf_copy_text (cursor.rest), TRUE, start }, start + size);
}

guint32
wick_perf_kernel_find_owner (const WickPerfKernel *self, guint64 address)
{
  const WickPerfMapping *mapping = wick_perf_maps_find (self->maps, address);

  return mapping != NULL ? mapping->owner : WICK_NONE;
}

static gboolean
is_running_build (const WickPerfBuildId *id)
{
  const Elf64_Nhdr header = { sizeof ELF_NOTE_GNU, id->size, NT_GNU_BUILD_ID };
  g_autoptr (GString) note = g_string_new_len ((const char *) &header, sizeof header);
  g_autofree char *notes = NULL;
  gsize size;

  g_string_append_len (note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
  g_string_append_len (note, id->bytes, id->size);
  return g_file_get_contents (NOTES_PATH, &notes, &size, NULL)
         && memmem (notes, size, note->str, note->len) != NULL;
}

/* Without a build ID, the size of the image must be the recorded one. */
static void
try_symbols (WickPerfKernel *self, const char *path, gboolean has_build_id)
{
  g_autoptr (WickKernelSymbols) symbols =
      self->symbols == NULL ? wick_kernel_symbols_read (path) : NULL;
  guint64 anchor =
      symbols != NULL ? wick_kernel_symbols_get_address (symbols, self->anchor_name) : 0;
  guint64 shift = anchor - self->anchor;

  if (anchor == 0
      || (!has_build_id && wick_kernel_symbols_get_address (symbols, "_etext") != self->end + shift
          && wick_kernel_symbols_get_address (symbols, "_edata") != self->end + shift))
    return;
  self->symbols = g_steal_pointer (&symbols);
  self->shift = shift;
}

static void
try_copies (WickPerfKernel *self, const WickPerfBuildId *id)
{
  const char *const *folders = self->input->options->symbol_paths;
  g_autoptr (GString) name = g_string_new (NULL);

  for (guint i = 0; i < id->size; i++)
    g_string_append_printf (name, i == 0 ? "%02x/" : "%02x", (guint8) id->bytes[i]);
  for (; folders != NULL && *folders != NULL; folders++)
    {
      g_autofree char *path = g_build_filename (*folders, ".build-id", name->str, "kallsyms", NULL);

      try_symbols (self, path, TRUE);
    }
}

static void
find_symbols (WickPerfKernel *self)
{
  const WickPerfBuildId *id = self->build_id.size > 0
                                  ? &self->build_id
                                  : g_hash_table_lookup (self->header->build_ids, OWN_PATH);
  gboolean has_build_id = id != NULL && id->size > 0;

  self->has_searched = TRUE;
  if (self->input->options->skip_binaries)
    return;
  if (self->anchor != 0
      && (has_build_id ? is_running_build (id)
                       : !wick_perf_data_is_from_other_kernel (self->header)))
    try_symbols (self, WICK_KERNEL_SYMBOLS_PATH, has_build_id);
  if (self->anchor != 0 && has_build_id)
    try_copies (self, id);
  if (self->symbols == NULL)
    wick_profile_builder_add_notice (
        self->input->builder, WICK_NOTICE_OTHER, WICK_NONE,
        _ ("%s: The kernel’s functions have no names, because another kernel is running or it "
           "hides its addresses from this user."),
        self->input->name);
}

static guint32
add_frame (WickPerfKernel *self, const char *name, WickFunctionKind kind)
{
  WickProfileBuilder *builder = self->input->builder;
  WickFunction function = {
    .name = name,
    .module = wick_profile_builder_add_module (builder, &(WickModule){ .path = WICK_KERNEL_NAME }),
    .kind = kind,
  };

  return wick_profile_builder_add_frame (
      builder, &(WickFrame){ .function = wick_profile_builder_add_function (builder, &function) });
}

guint32
wick_perf_kernel_add_outer_frame (WickPerfKernel *self)
{
  return add_frame (self, WICK_KERNEL_NAME, WICK_FUNCTION_CODE);
}

static const WickKernelSymbol *
find_in_module (const WickPerfKernel *self, const char *module, guint64 address)
{
  const WickKernelSymbol *symbol = wick_kernel_symbols_find (self->symbols, address);

  /* An interrupt at a function's first instruction looks like a call that ends just before it. */
  if (symbol != NULL && g_str_has_prefix (symbol->name, PADDING_PREFIX))
    symbol = wick_kernel_symbols_find (self->symbols, address + 1);
  return symbol != NULL && g_strcmp0 (symbol->module, module) == 0 ? symbol : NULL;
}

static gboolean
is_at_recorded_place (const WickPerfKernel *self, const Part *module)
{
  const WickKernelSymbol *first = find_in_module (self, module->name, module->start);

  return self->shift == 0 && first != NULL && first->start == module->start;
}

guint32
wick_perf_kernel_add_frame (WickPerfKernel *self, guint32 owner, guint64 address)
{
  const Part *part = owner != WICK_NONE ? &g_array_index (self->parts, Part, owner) : NULL;
  const WickKernelSymbol *symbol = NULL;
  g_autofree char *unnamed = NULL;

  if (part != NULL && part->is_function)
    return add_frame (self, part->name, WICK_FUNCTION_CODE);
  if (!self->has_searched)
    find_symbols (self);
  if (self->symbols == NULL)
    return WICK_NONE;
  if (part == NULL)
    symbol = find_in_module (self, NULL, address + self->shift);
  else if (is_at_recorded_place (self, part))
    symbol = find_in_module (self, part->name, address);
  if (symbol != NULL)
    return add_frame (self, symbol->name, WICK_FUNCTION_CODE);
  unnamed = g_strdup_printf ("[%s]", part != NULL ? part->name : "unknown");
  return add_frame (self, unnamed, WICK_FUNCTION_UNNAMED);
}
