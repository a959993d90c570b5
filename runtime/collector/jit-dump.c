/* Reads a jitdump as it grows. format/jitdump.h has the layout. */
#include "collector/jit-file.h"

#include "format/jit-records.h"
#include "format/jitdump.h"

#include <sys/stat.h>
#include <unistd.h>

#define MAX_LINES_BYTES (4 << 20)
/* V8 and LLVM add this to the address of each line, to suit old versions of `perf inject`. */
#define LINE_SHIFT 0x40
/* What V8 puts into the header's reserved field. */
#define V8_MARK 0xDEADBEEF

typedef struct
{
  WickJitFile file;
  WickJitClock clock;
  WickJitdumpHeader header;
  off_t offset; /* of the next record; 0 until the header is read */
  uint64_t lines_address;
  off_t lines_offset; /* of the last LINES record, until its code is announced; or 0 */
  bool has_unshifted_lines;
} Jitdump;

typedef union
{
  WickJitdumpRecord record;
  WickJitdumpLoad load;
  WickJitdumpMove move;
  WickJitdumpLines lines;
} Record;

static bool
read_header (Jitdump *self)
{
  if (self->offset == 0
      && pread (self->file.fd, &self->header, sizeof self->header, 0) == sizeof self->header
      && self->header.magic == WICK_JITDUMP_MAGIC && self->header.size >= sizeof self->header)
    self->offset = self->header.size;
  return self->offset != 0;
}

/* If the record's time is from another clock, all that is known is that the code is there now. */
static void
set_times (const Jitdump *self, uint64_t time_ns, uint64_t now_ns, WickJitCode *code)
{
  time_ns -= (uint64_t) self->clock.offset_ns;
  if (time_ns > now_ns)
    now_ns = g_get_monotonic_time () * 1000 + 999;
  if (self->header.flags & WICK_JITDUMP_FLAG_CYCLES || time_ns > now_ns || time_ns == 0
      || (time_ns < self->clock.start_ns && !self->clock.is_inherited))
    code->latest_ns = now_ns;
  else
    code->earliest_ns = code->latest_ns = time_ns;
}

static bool
read_record (Jitdump *self, const Record *record, uint64_t now_ns, WickJitCodeFunc func, void *data)
{
  WickJitCode code = { .file = &self->file, .name_offset = self->offset };
  uint32_t kind = record->record.kind, size = record->record.size;

  set_times (self, record->record.time_ns, now_ns, &code);
  if (self->clock.is_inherited && code.latest_ns > self->clock.start_ns)
    return func (NULL, 0, data);
  if ((kind == WICK_JITDUMP_LINES || kind == WICK_JITDUMP_PLACES) && size >= sizeof record->lines)
    {
      self->lines_address = record->lines.address;
      self->lines_offset = self->offset;
    }
  else if (kind == WICK_JITDUMP_LOAD && size > sizeof record->load)
    {
      code.start = code.first_start = record->load.address;
      code.size = record->load.size;
      code.lines_offset = self->lines_address == code.start ? self->lines_offset : 0;
      self->lines_offset = 0;
      return func (&code, 0, data);
    }
  else if (kind == WICK_JITDUMP_MOVE && size >= sizeof record->move
           && record->move.old_address != 0)
    {
      code.start = record->move.address;
      return func (&code, record->move.old_address, data);
    }
  return func (NULL, 0, data);
}

static void
read_jitdump (WickJitFile *file, uint64_t now_ns, WickJitCodeFunc func, void *data)
{
  Jitdump *self = (Jitdump *) file;
  bool reads_on = true;
  struct stat status;

  if (fstat (file->fd, &status) < 0 || !read_header (self))
    return;
  while (reads_on && self->offset < status.st_size)
    {
      Record record = { 0 };

      /* A record that is not whole yet is read again next time. */
      if (pread (file->fd, &record, sizeof record, self->offset) < (ssize_t) sizeof record.record
          || record.record.size < sizeof record.record
          || record.record.size > status.st_size - self->offset)
        return;
      reads_on = read_record (self, &record, now_ns, func, data);
      self->offset += record.record.size;
    }
}

static int
compare_lines (const void *a, const void *b)
{
  const WickJitLine *x = a, *y = b;

  return (x->offset > y->offset) - (x->offset < y->offset);
}

/* Nothing in the file says whether its lines are shifted. V8 marks its header, and the first line
 * that LLVM gives is at the very start of the code. A line before the shift rules both out. */
static void
undo_shift (Jitdump *self, GArray *lines)
{
  uint64_t first = g_array_index (lines, WickJitLine, 0).offset;

  self->has_unshifted_lines |= first < LINE_SHIFT;
  if (self->has_unshifted_lines || (first != LINE_SHIFT && self->header.reserved != V8_MARK))
    return;
  for (guint i = 0; i < lines->len; i++)
    g_array_index (lines, WickJitLine, i).offset -= LINE_SHIFT;
}

static void
parse_lines (Jitdump *self, const WickJitdumpLines *head, const char *at, const char *end,
             GArray *lines)
{
  const char *file = "";

  for (uint64_t i = 0; i < head->n_entries && end - at > (ptrdiff_t) sizeof (WickJitdumpLine);
       i++, at += strlen (at) + 1)
    {
      WickJitdumpLine entry;

      memcpy (&entry, at, sizeof entry);
      at += sizeof entry;
      file = g_str_equal (at, WICK_JITDUMP_SAME_FILE) ? file : at;
      if (entry.address >= head->address)
        g_array_append_vals (lines,
                             &(WickJitLine){ entry.address - head->address,
                                             entry.line <= INT32_MAX ? entry.line : 0,
                                             .file = file },
                             1);
    }
  g_array_sort (lines, compare_lines);
  if (lines->len > 0)
    undo_shift (self, lines);
}

/* A record with an entry that breaks the rules gives no lines. */
static void
parse_places (const WickJitdumpLines *head, const char *start, const char *end, GArray *lines)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new ();
  WickJitdumpPlace place = { 0 };

  if (head->n_entries > (end - start) / sizeof place)
    return;
  for (const char *at = start + head->n_entries * sizeof place; at < end; at += strlen (at) + 1)
    g_ptr_array_add (texts, (char *) at);
  for (uint64_t i = 0; i < head->n_entries; i++)
    {
      uint32_t last_offset = place.offset;
      const char **function;

      memcpy (&place, start + i * sizeof place, sizeof place);
      if (place.offset < last_offset || place.function >= texts->len / 2 || place.caller > i)
        {
          g_array_set_size (lines, 0);
          return;
        }
      function = (const char **) texts->pdata + 2 * place.function;
      g_array_append_vals (lines,
                           &(WickJitLine){ place.offset, place.line, function[1],
                                           place.caller > 0 ? function[0] : NULL,
                                           place.caller - 1 },
                           1);
    }
}

static void
read_lines (Jitdump *self, const WickJitCode *code, WickJitDescription *description)
{
  WickJitdumpLines head;
  ssize_t size;
  char *text;

  if (pread (self->file.fd, &head, sizeof head, code->lines_offset) != sizeof head
      || head.address != code->first_start || head.record.size - sizeof head > MAX_LINES_BYTES)
    return;
  size = (ssize_t) (head.record.size - sizeof head);
  text = description->text = g_malloc0 (size + 1);
  if (pread (self->file.fd, text, size, code->lines_offset + (off_t) sizeof head) != size)
    return;
  description->lines = g_array_new (FALSE, FALSE, sizeof (WickJitLine));
  if (head.record.kind == WICK_JITDUMP_PLACES)
    parse_places (&head, text, text + size, description->lines);
  else
    parse_lines (self, &head, text, text + size, description->lines);
}

/* For code from its baseline compiler, V8 gives each line at an offset into the bytecode, which
 * says nothing about the machine code. Its optimizing compilers put `*` or `+` into the name. Some
 * versions write freed memory in place of the script's path, which is also part of the name. */
static bool
are_v8_lines_right (const char *name, const GArray *lines)
{
  const char *colon = strchr (name, ':'), *file = g_array_index (lines, WickJitLine, 0).file;
  g_autofree char *as_in_name = g_strconcat (" ", file, ":", NULL);

  return colon != NULL && (colon[1] == '*' || colon[1] == '+') && strstr (name, as_in_name) != NULL;
}

static void
describe (const WickJitCode *code, WickJitDescription *description)
{
  struct
  {
    WickJitdumpLoad load;
    char name[WICK_MAX_JIT_TEXT_BYTES];
  } record;
  Jitdump *self = (Jitdump *) code->file;
  ssize_t size = pread (code->file->fd, &record, sizeof record, code->name_offset);

  if (size <= (ssize_t) sizeof record.load || record.load.record.size <= sizeof record.load
      || record.load.address != code->first_start)
    return;
  description->name =
      g_strndup (record.name, MIN ((size_t) size, record.load.record.size) - sizeof record.load);
  if (code->lines_offset != 0)
    read_lines (self, code, description);
  if (self->header.reserved == V8_MARK && description->lines != NULL && description->lines->len > 0
      && !are_v8_lines_right (description->name, description->lines))
    g_array_set_size (description->lines, 0);
}

WickJitFile *
wick_jitdump_new (int fd, WickJitClock clock)
{
  Jitdump self = { .file = { fd, read_jitdump, describe }, .clock = clock };

  return g_memdup2 (&self, sizeof self);
}
