#include "core/formats/perf/perf-data-header.h"

#include "core/util/error.h"

#include <glib/gi18n.h>
#include <sys/utsname.h>

#define PIPE_HEADER_BYTES 16
#define SECTION_BYTES 16 /* an offset and a size */
#define N_FEATURES 256
#define MAX_EVENTS 4096
#define MAX_EVENT_IDS (4 * 1024 * 1024)
#define MISC_HAS_BUILD_ID_SIZE (1 << 15)
#define UPDATE_OF_NAME 2

enum
{
  RECORD_ATTRIBUTES = 64,
  RECORD_BUILD_ID = 67,
  RECORD_EVENT_UPDATE = 78,
  RECORD_FEATURE = 80,
};

enum
{
  FEATURE_BUILD_IDS = 2,
  FEATURE_HOST_NAME = 3,
  FEATURE_KERNEL_RELEASE = 4,
  FEATURE_MACHINE = 6,
  FEATURE_EVENT_NAMES = 12,
  FEATURE_FOLDER = 24,
};

static void
free_event (gpointer event)
{
  g_free (((WickPerfDataEvent *) event)->name);
  g_free (event);
}

/* The names are at the end of the file, so one that is cut off lacks them. */
static char *
make_up_name (const struct perf_event_attr *attributes)
{
  static const char *const names[][4] = {
    [PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references", "cache-misses" },
    [PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults", "context-switches" },
  };
  const char *mode = attributes->exclude_kernel ? ":u" : attributes->exclude_user ? ":k" : "";

  if (attributes->type < G_N_ELEMENTS (names) && attributes->config < G_N_ELEMENTS (names[0]))
    return g_strconcat (names[attributes->type][attributes->config], mode, NULL);
  return g_strdup_printf ("event-%u-0x%llx%s", attributes->type, attributes->config, mode);
}

static gboolean
add_event (WickPerfDataHeader *self, WickBytes attributes, WickBytes ids)
{
  WickPerfCursor cursor = { ids, FALSE };
  WickPerfDataEvent *event;

  if (self->events->len == MAX_EVENTS || attributes.size < PERF_ATTR_SIZE_VER0
      || g_hash_table_size (self->events_by_id) + ids.size / sizeof (guint64) > MAX_EVENT_IDS)
    return FALSE;
  event = g_new0 (WickPerfDataEvent, 1);
  memcpy (&event->attributes, attributes.data, MIN (attributes.size, sizeof event->attributes));
  event->name = make_up_name (&event->attributes);
  event->index = self->events->len;
  g_ptr_array_add (self->events, event);
  while (cursor.rest.size >= sizeof (guint64))
    g_hash_table_insert (self->events_by_id, GSIZE_TO_POINTER (wick_perf_take_u64 (&cursor)),
                         event);
  return TRUE;
}

static void
set_text (char **text, WickBytes bytes)
{
  if (bytes.size == 0 || *bytes.data == '\0')
    return;
  g_free (*text);
  *text = wick_perf_copy_text (bytes);
}

static WickBytes
take_string (WickPerfCursor *cursor)
{
  return wick_perf_take (cursor, wick_perf_take_u32 (cursor), 1);
}

static void
add_build_id (WickPerfDataHeader *self, const WickPerfDataRecord *record)
{
  guint16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  WickPerfCursor cursor = { record->body, FALSE };
  WickPerfBuildId id = { sizeof id.bytes, { 0 } }, *known;
  g_autofree char *path = NULL;
  WickBytes field;

  wick_perf_take_u32 (&cursor); /* the pid of a guest */
  field = wick_perf_take (&cursor, 24, 1);
  if (cursor.has_failed || (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER))
    return;
  if (record->misc & MISC_HAS_BUILD_ID_SIZE)
    id.size = MIN ((guint8) field.data[sizeof id.bytes], id.size);
  else if (memcmp (field.data + 16, "\0\0\0\0", 4) == 0)
    id.size = 16;
  memcpy (id.bytes, field.data, id.size);
  path = wick_perf_copy_text (cursor.rest);
  known = g_hash_table_lookup (self->build_ids, path);
  if (known == NULL)
    g_hash_table_insert (self->build_ids, g_steal_pointer (&path), g_memdup2 (&id, sizeof id));
  else if (memcmp (known, &id, sizeof id) != 0)
    known->size = 0;
}

static void
read_build_ids (WickPerfDataHeader *self, WickPerfCursor *cursor)
{
  while (cursor->rest.size > 0 && !cursor->has_failed)
    {
      WickPerfDataRecord record = { .type = wick_perf_take_u32 (cursor) };

      record.misc = wick_perf_take_u16 (cursor);
      record.body = wick_perf_take (
          cursor, wick_perf_take_u16 (cursor) - sizeof (struct perf_event_header), 1);
      add_build_id (self, &record);
    }
}

static void
read_event_names (WickPerfDataHeader *self, WickPerfCursor *cursor)
{
  guint32 n_events = wick_perf_take_u32 (cursor), attributes_size = wick_perf_take_u32 (cursor);

  for (guint32 i = 0; n_events == self->events->len && i < n_events; i++)
    {
      guint32 n_ids;

      wick_perf_take (cursor, attributes_size, 1);
      n_ids = wick_perf_take_u32 (cursor);
      set_text (&((WickPerfDataEvent *) self->events->pdata[i])->name, take_string (cursor));
      wick_perf_take (cursor, n_ids, sizeof (guint64));
    }
}

static void
read_feature (WickPerfDataHeader *self, guint64 feature, WickBytes bytes)
{
  WickPerfCursor cursor = { bytes, FALSE };

  if (feature == FEATURE_BUILD_IDS)
    read_build_ids (self, &cursor);
  else if (feature == FEATURE_HOST_NAME)
    set_text (&self->host_name, take_string (&cursor));
  else if (feature == FEATURE_KERNEL_RELEASE)
    set_text (&self->kernel_release, take_string (&cursor));
  else if (feature == FEATURE_MACHINE)
    set_text (&self->machine, take_string (&cursor));
  else if (feature == FEATURE_EVENT_NAMES)
    read_event_names (self, &cursor);
}

void
wick_perf_data_header_add_record (WickPerfDataHeader *self, const WickPerfDataRecord *record)
{
  WickPerfCursor cursor = { record->body, FALSE }, ahead = cursor;
  guint64 first_word = wick_perf_take_u64 (&ahead);
  WickPerfDataEvent *event;

  if (record->type == RECORD_ATTRIBUTES)
    {
      /* The attributes start with their type and their size. */
      WickBytes attributes = wick_perf_take (&cursor, first_word >> 32, 1);

      add_event (self, attributes, cursor.rest);
    }
  else if (record->type == RECORD_BUILD_ID)
    add_build_id (self, record);
  else if (record->type == RECORD_FEATURE)
    read_feature (self, first_word, ahead.rest);
  else if (record->type == RECORD_EVENT_UPDATE && first_word == UPDATE_OF_NAME
           && (event = wick_perf_data_header_find_event (self, wick_perf_take_u64 (&ahead)))
                  != NULL)
    set_text (&event->name, ahead.rest);
}

/* Reads the offset and size of a section. If it is not all in the file, this returns the part that
 * is, and marks the file as cut. */
static WickBytes
take_section (WickPerfDataHeader *self, WickPerfCursor *cursor, WickBytes file)
{
  guint64 offset = wick_perf_take_u64 (cursor), size = wick_perf_take_u64 (cursor);

  self->is_cut |= cursor->has_failed || offset > file.size || size > file.size - offset;
  offset = MIN (offset, file.size);
  return (WickBytes){ file.data + offset, MIN (size, file.size - offset) };
}

static gboolean
read_events (WickPerfDataHeader *self, WickBytes file, WickBytes section, guint64 entry_size)
{
  WickPerfCursor cursor = { section, FALSE };

  while (cursor.rest.size > 0)
    {
      WickBytes attributes = wick_perf_take (&cursor, entry_size - SECTION_BYTES, 1);

      if (!add_event (self, attributes, take_section (self, &cursor, file)))
        return FALSE;
    }
  return self->events->len > 0;
}

static gboolean
has_feature (WickBytes bits, guint feature)
{
  return (guint8) bits.data[feature / 8] >> feature % 8 & 1;
}

/* The list of their sections follows the records. */
static void
read_features (WickPerfDataHeader *self, WickBytes file, WickBytes bits)
{
  const char *start = self->records.data + self->records.size;
  WickPerfCursor cursor = { { start, file.data + file.size - start }, FALSE };

  for (guint feature = 0; feature < N_FEATURES; feature++)
    if (has_feature (bits, feature))
      {
        WickBytes section = take_section (self, &cursor, file);

        if (!self->is_cut)
          read_feature (self, feature, section);
      }
}

static gboolean
read_header (WickPerfDataHeader *self, WickBytes file, GError **error)
{
  WickPerfCursor cursor = { file, FALSE };
  WickBytes magic = wick_perf_take (&cursor, strlen (WICK_PERF_MAGIC), 1), events, features;
  guint64 entry_size;

  if (memcmp (magic.data, WICK_PERF_SWAPPED_MAGIC, magic.size) == 0)
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN,
                           _ ("This perf.data file is from a big-endian machine. Convert it there "
                              "with “perf script > perf.txt”, and open that."));
      return FALSE;
    }
  if (wick_perf_take_u64 (&cursor) == PIPE_HEADER_BYTES)
    {
      self->records = cursor.rest;
      return TRUE;
    }
  entry_size = wick_perf_take_u64 (&cursor);
  events = take_section (self, &cursor, file);
  self->records = take_section (self, &cursor, file);
  wick_perf_take (&cursor, SECTION_BYTES, 1); /* a section that perf no longer writes */
  features = wick_perf_take (&cursor, N_FEATURES / 8, 1);
  if (cursor.has_failed || !read_events (self, file, events, entry_size))
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_CORRUPT,
                           _ ("The header of this perf.data file is cut off or damaged."));
      return FALSE;
    }
  if (has_feature (features, FEATURE_FOLDER))
    {
      g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FOREIGN,
                           _ ("This is one part of a perf.data folder. Record without --threads, "
                              "or convert the folder with “perf script > perf.txt”."));
      return FALSE;
    }
  /* perf writes the size of the records, and the sections after them, when it ends. */
  self->is_unfinished = self->records.size == 0 && !self->is_cut;
  if (self->is_unfinished)
    self->records.size = file.data + file.size - self->records.data;
  else
    read_features (self, file, features);
  return TRUE;
}

WickPerfDataHeader *
wick_perf_data_header_read (WickBytes file, GError **error)
{
  WickPerfDataHeader *self = g_new0 (WickPerfDataHeader, 1);

  self->events = g_ptr_array_new_with_free_func (free_event);
  self->events_by_id = g_hash_table_new (NULL, NULL);
  self->build_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (!read_header (self, file, error))
    g_clear_pointer (&self, wick_perf_data_header_free);
  return self;
}

void
wick_perf_data_header_free (WickPerfDataHeader *self)
{
  g_hash_table_unref (self->build_ids);
  g_hash_table_unref (self->events_by_id);
  g_ptr_array_unref (self->events);
  g_free (self->host_name);
  g_free (self->kernel_release);
  g_free (self->machine);
  g_free (self);
}

WickPerfDataEvent *
wick_perf_data_header_find_event (const WickPerfDataHeader *self, guint64 id)
{
  return g_hash_table_lookup (self->events_by_id, GSIZE_TO_POINTER (id));
}

static struct utsname
describe_this_machine (void)
{
  struct utsname names = { 0 };

  uname (&names);
  return names;
}

gboolean
wick_perf_data_is_from_this_host (const WickPerfDataHeader *self)
{
  return g_strcmp0 (self->host_name, describe_this_machine ().nodename) == 0;
}

gboolean
wick_perf_data_is_from_other_kernel (const WickPerfDataHeader *self)
{
  return self->kernel_release != NULL
         && strcmp (self->kernel_release, describe_this_machine ().release) != 0;
}

gboolean
wick_perf_data_is_from_other_processor (const WickPerfDataHeader *self)
{
  return self->machine != NULL && strcmp (self->machine, describe_this_machine ().machine) != 0;
}
