/* Reads a perf map as it grows. Each line is `START SIZE NAME`, with both numbers in hex.
 *
 * The lines have no times. The code of a line was there when the line was read, but most writers
 * buffer their output, so it may be much older. V8 writes each line at once, so its code is also
 * known to be newer than the last time that the file was read to its end. */
#include "collector/jit-file.h"

#include "format/jit-records.h"

#include <unistd.h>

#define BUFFER_BYTES 65536
#define TAIL_BYTES 64

typedef struct
{
  WickJitFile file;
  off_t offset;      /* of the first byte that is not read yet */
  bool is_in_line;   /* that byte belongs to a line that was longer than the buffer */
  bool is_from_v8;   /* a line had one of the prefixes below */
  uint64_t whole_ns; /* when the file was last read to its end, or 0 */
  size_t n_tail_bytes;
  char tail[TAIL_BYTES]; /* the bytes before `offset` */
} Map;

static const char *const v8_prefixes[] = { "Builtin:", "JS:", "LazyCompile:" };

/* Returns the name, or NULL if this is not a line of a map. */
static char *
parse_line (char *line, uint64_t *start, uint64_t *size)
{
  char *size_text, *name;

  *start = g_ascii_strtoull (line, &size_text, 16);
  *size = g_ascii_strtoull (size_text, &name, 16);
  if (size_text == line || name == size_text || !g_ascii_isspace (*name))
    return NULL;
  return *g_strstrip (name) != '\0' ? name : NULL;
}

static bool
read_line (Map *self, char *line, WickJitCodeFunc func, void *data, uint64_t read_ns)
{
  WickJitCode code = { .file = &self->file, .name_offset = self->offset, .latest_ns = read_ns };
  const char *name = self->is_in_line ? NULL : parse_line (line, &code.start, &code.size);

  if (name == NULL)
    return func (NULL, 0, data);
  for (size_t i = 0; i < G_N_ELEMENTS (v8_prefixes) && !self->is_from_v8; i++)
    self->is_from_v8 = g_str_has_prefix (name, v8_prefixes[i]);
  code.first_start = code.start;
  code.earliest_ns = self->is_from_v8 ? self->whole_ns : 0;
  return func (&code, 0, data);
}

static size_t
read_tail (const Map *self, char *tail)
{
  size_t size = MIN (self->offset, TAIL_BYTES);

  return pread (self->file.fd, tail, size, self->offset - (off_t) size) == (ssize_t) size ? size
                                                                                          : 0;
}

/* A JVM writes its map afresh each time that it is asked for one. */
static bool
was_rewritten (const Map *self)
{
  char tail[TAIL_BYTES];

  return read_tail (self, tail) != self->n_tail_bytes
         || memcmp (tail, self->tail, self->n_tail_bytes) != 0;
}

/* Returns whether to read on. */
static bool
read_lines (Map *self, char *buffer, size_t size, WickJitCodeFunc func, void *data)
{
  uint64_t read_ns = g_get_monotonic_time () * 1000 + 999;
  char *line = buffer, *end;
  bool reads_on = true;

  for (; reads_on && (end = memchr (line, '\n', buffer + size - line)) != NULL; line = end + 1)
    {
      *end = '\0';
      reads_on = read_line (self, line, func, data, read_ns);
      self->offset += end + 1 - line;
      self->is_in_line = false;
    }
  if (line == buffer && size == BUFFER_BYTES)
    {
      buffer[size - 1] = '\0';
      read_line (self, line, func, data, read_ns);
      self->offset += BUFFER_BYTES;
      self->is_in_line = true;
      return false;
    }
  return reads_on;
}

static void
read_map (WickJitFile *file, uint64_t now_ns, WickJitCodeFunc func, void *data)
{
  Map *self = (Map *) file;
  g_autofree char *buffer = g_malloc (BUFFER_BYTES);
  ssize_t size;

  if (was_rewritten (self))
    *self = (Map){ .file = *file };
  while ((size = pread (file->fd, buffer, BUFFER_BYTES, self->offset)) >= 0
         && read_lines (self, buffer, size, func, data))
    if (size < BUFFER_BYTES)
      {
        self->whole_ns = now_ns;
        break;
      }
  self->n_tail_bytes = read_tail (self, self->tail);
}

static void
describe (const WickJitCode *code, WickJitDescription *description)
{
  char line[WICK_MAX_JIT_TEXT_BYTES];
  ssize_t n_read = pread (code->file->fd, line, sizeof line - 1, code->name_offset);
  uint64_t start, size;
  const char *name;

  line[MAX (n_read, 0)] = '\0';
  line[strcspn (line, "\n")] = '\0';
  name = parse_line (line, &start, &size);
  if (start == code->start && size == code->size)
    description->name = g_strdup (name);
}

WickJitFile *
wick_jit_map_new (int fd)
{
  Map self = { .file = { fd, read_map, describe } };

  return g_memdup2 (&self, sizeof self);
}
