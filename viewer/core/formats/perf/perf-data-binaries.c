#include "core/formats/perf/perf-data-binaries.h"

#include "core/formats/common/symbol-terms.h"
#include "core/formats/perf/perf-data-records.h"
#include "core/symbols/locate.h"
#include "unwind/maps.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MAX_CODE_SEGMENTS 64
/* As a `file_size` or a `profile_mtime_ns`, it fits no file. */
#define FITS_NO_FILE 1

struct _WickPerfBinaries
{
  const WickPerfDataHeader *header;
  const WickLoadOptions *options;
  guint64 mtime_ns;
  GCancellable *cancellable;
  GPtrArray *all;
  GHashTable *by_key;
  GHashTable *replaced_paths; /* a set of those that have led to several files */
};

static void
free_binary (gpointer data)
{
  WickPerfBinary *binary = data;

  g_free (binary->path);
  g_free (binary->found_path);
  g_free (binary->build_id);
  g_clear_pointer (&binary->code_segments, g_array_unref);
  g_free (binary);
}

static gboolean
differ_if_known (guint64 a, guint64 b)
{
  return a != 0 && b != 0 && a != b;
}

static void
find_replaced_paths (WickPerfBinaries *self)
{
  g_autoptr (GHashTable) files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_auto (WickPerfDataRecords) records = wick_perf_data_records_of (self->header);
  guint64 n_left = 2 * wick_perf_data_get_max_rows (self->header);
  WickPerfDataMapping mapping;
  WickPerfDataRecord record;

  while (n_left-- > 0 && wick_perf_data_records_next (&records, &record)
         && !g_cancellable_is_cancelled (self->cancellable))
    {
      g_autofree char *path = wick_perf_data_parse_mapping (&record, &mapping)
                                  ? wick_perf_copy_text (mapping.path)
                                  : NULL;
      const WickPerfFileId *first;

      if (path == NULL || !g_hash_table_contains (self->header->build_ids, path))
        continue;
      first = g_hash_table_lookup (files, path);
      if (first == NULL)
        g_hash_table_insert (files, g_steal_pointer (&path),
                             g_memdup2 (&mapping.file, sizeof mapping.file));
      else if (differ_if_known (first->inode, mapping.file.inode)
               || differ_if_known (first->generation, mapping.file.generation))
        g_hash_table_add (self->replaced_paths, g_steal_pointer (&path));
    }
}

WickPerfBinaries *
wick_perf_binaries_new (const WickPerfDataHeader *header, const WickLoadOptions *options,
                        guint64 mtime_ns, GCancellable *cancellable)
{
  WickPerfBinaries *self = g_new (WickPerfBinaries, 1);

  *self = (WickPerfBinaries){
    .header = header,
    .options = options,
    .mtime_ns = mtime_ns,
    .cancellable = cancellable,
    .all = g_ptr_array_new_with_free_func (free_binary),
    .by_key =
        g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL),
    .replaced_paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
  };
  if (g_hash_table_size (header->build_ids) > 0)
    find_replaced_paths (self);
  return self;
}

void
wick_perf_binaries_free (WickPerfBinaries *self)
{
  g_hash_table_unref (self->replaced_paths);
  g_hash_table_unref (self->by_key);
  g_ptr_array_unref (self->all);
  g_free (self);
}

static gboolean
is_generated_code (const char *path)
{
  static const char *const prefixes[] = { "//anon", "/anon_hugepage", "/dev/zero", "/memfd:",
                                          "/SYSV",  "[anon",          "[heap",     "[stack" };

  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (path, prefixes[i]))
      return TRUE;
  return *path == '\0';
}

WickPerfBinary *
wick_perf_binaries_add (WickPerfBinaries *self, const WickPerfDataMapping *mapping)
{
  g_autofree char *path = wick_perf_copy_text (mapping->path);
  const WickPerfFileId *file = &mapping->file;
  GString *text = g_string_new (NULL);
  g_autoptr (GBytes) key = NULL;
  WickPerfBinary *binary;

  wick_maps_strip_deleted (path);
  if (is_generated_code (path))
    g_clear_pointer (&path, g_free);
  else
    {
      g_string_printf (text, "%s %lx %lx %lx ", path, file->device, file->inode, file->generation);
      g_string_append_len (text, file->build_id.bytes, file->build_id.size);
    }
  key = g_string_free_to_bytes (text);
  binary = g_hash_table_lookup (self->by_key, key);
  if (binary != NULL)
    return binary;
  binary = g_new (WickPerfBinary, 1);
  *binary = (WickPerfBinary){ .index = self->all->len, .file = *file };
  binary->is_program = path != NULL && *path == '/' && strstr (strrchr (path, '/'), ".so") == NULL;
  binary->path = g_steal_pointer (&path);
  g_ptr_array_add (self->all, binary);
  g_hash_table_insert (self->by_key, g_steal_pointer (&key), binary);
  return binary;
}

WickPerfBinary *
wick_perf_binaries_get (const WickPerfBinaries *self, guint32 index)
{
  return self->all->pdata[index];
}

typedef enum
{
  FILE_UNKNOWN, /* there is none, or nothing to compare it by */
  FILE_MAPPED,
  FILE_OTHER,
  FILE_OTHER_IN_TIME_FOR_PERF, /* perf has listed the build ID of this other file */
} FileAtPath;

static FileAtPath
examine_path (const WickPerfBinaries *self, const WickPerfBinary *binary)
{
  int fd = binary->file.inode != 0 ? wick_open_stored_file (binary->path) : -1;
  struct stat status = { 0 };
  long generation = 0;

  if (fd < 0)
    return FILE_UNKNOWN;
  fstat (fd, &status);
  ioctl (fd, FS_IOC_GETVERSION, &generation);
  close (fd);
  if (status.st_ino == binary->file.inode
      && !differ_if_known ((guint32) generation, (guint32) binary->file.generation))
    return FILE_MAPPED;
  return wick_perf_data_is_from_this_host (self->header) && status.st_dev == binary->file.device
                 && wick_mtime_ns (&status) <= self->mtime_ns
             ? FILE_OTHER_IN_TIME_FOR_PERF
             : FILE_OTHER;
}

static gboolean
has_listed_id_at_path (const WickPerfBinary *binary, const WickPerfBuildId *listed)
{
  gboolean exists;
  g_autoptr (WickElfFile) file = wick_elf_file_open (binary->path, &exists);

  return file != NULL && file->build_id.size >= listed->size
         && memcmp (file->build_id.data, listed->bytes, listed->size) == 0;
}

/* Sets what the file must be like. */
static void
describe_build (const WickPerfBinaries *self, WickPerfBinary *binary)
{
  const WickPerfDataHeader *header = self->header;
  const WickPerfBuildId *id = g_hash_table_lookup (header->build_ids, binary->path);
  FileAtPath at_path = examine_path (self, binary);
  gboolean may_be_same;

  if (binary->file.build_id.size > 0)
    id = &binary->file.build_id;
  else if (id != NULL && id->size > 0
           && (g_hash_table_contains (self->replaced_paths, binary->path)
               || (at_path == FILE_OTHER_IN_TIME_FOR_PERF && has_listed_id_at_path (binary, id))))
    id = NULL;
  if (id != NULL)
    binary->symbols.build_id = (WickBytes){ id->bytes, id->size };

  if (binary->file.inode != 0)
    may_be_same = at_path == FILE_MAPPED;
  else
    may_be_same =
        wick_perf_data_is_from_this_host (header) && !wick_perf_data_is_from_other_kernel (header);
  binary->symbols.profile_mtime_ns = may_be_same ? self->mtime_ns : FITS_NO_FILE;
}

/* From here on the binary is identified as Wick's own recordings would identify that file. */
static void
accept_file (WickPerfBinary *binary, WickElfFile *file)
{
  GElf_Ehdr header = { 0 };
  GElf_Phdr segment;

  binary->is_found = TRUE;
  binary->found_path = g_strdup (file->path);
  binary->build_id = g_memdup2 (file->build_id.data, file->build_id.size);
  binary->symbols = (WickSymbolModule){ .address_kind = WICK_ADDRESS_ELF,
                                        .path = binary->path,
                                        .build_id = { binary->build_id, file->build_id.size },
                                        .file_size = file->info.st_size,
                                        .mtime_ns = wick_mtime_ns (&file->info) };
  gelf_getehdr (file->elf, &header);
  binary->entry = header.e_entry;
  binary->code_segments = g_array_new (FALSE, FALSE, sizeof segment);
  for (int i = 0; gelf_getphdr (file->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X
        && binary->code_segments->len < MAX_CODE_SEGMENTS)
      g_array_append_val (binary->code_segments, segment);
}

gboolean
wick_perf_binaries_locate (WickPerfBinaries *self, WickPerfBinary *binary)
{
  WickSymbolOptions options = wick_load_options_for_symbols (self->options);
  g_autoptr (WickModuleFiles) files = NULL;

  if (binary->was_searched || binary->path == NULL)
    return binary->is_found;
  binary->was_searched = TRUE;
  binary->symbols.path = binary->path;
  if (!self->options->skip_binaries)
    {
      describe_build (self, binary);
      files = wick_module_files_find (&binary->symbols, &options, TRUE, self->cancellable);
    }
  if (files != NULL && files->image != NULL)
    accept_file (binary, files->image);
  else
    {
      binary->symbols.address_kind = WICK_ADDRESS_FILE_OFFSET;
      binary->symbols.file_size = FITS_NO_FILE;
    }
  return binary->is_found;
}

gboolean
wick_perf_binary_translate (const WickPerfBinary *binary, guint64 file_offset, guint64 *address)
{
  *address = file_offset;
  for (guint i = 0; binary->is_found && i < binary->code_segments->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (binary->code_segments, GElf_Phdr, i);

      if (file_offset - segment->p_offset < segment->p_filesz)
        {
          *address = file_offset - segment->p_offset + segment->p_vaddr;
          return TRUE;
        }
    }
  return !binary->is_found;
}

gboolean
wick_perf_binary_is_own_vdso (const WickPerfBinary *binary)
{
  return binary->is_found && binary->found_path == NULL;
}

int
wick_perf_binary_open (const WickPerfBinary *binary)
{
  return binary->found_path != NULL ? wick_open_stored_file (binary->found_path) : -1;
}
