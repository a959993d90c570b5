#include "collector/jit-names.h"

#include "format/jit-records.h"
#include "format/records.h"

#define PAGE_BYTES 4096
#define MAX_CODE_BYTES (256 << 20)
#define MAX_ADDRESSES 1000000
/* The most entries in the pages' lists of code. At this limit the older half of the code is
 * forgotten, which can leave an address without a name but cannot give it a wrong one. */
#define MAX_LINKS 1000000
#define READING_NS (20 * WICK_MILLISECOND)
#define LAST_READING_NS (2 * WICK_SECOND)
/* This long after the time for reading is over, code is written without its lines. */
#define LINES_NS WICK_SECOND
/* No sample is read later than this after it was taken. */
#define MAX_SAMPLE_AGE_NS (30 * WICK_SECOND)

/* Each of the lists is NULL while it is empty. */
typedef struct
{
  GArray *codes;     /* the guint indexes of the code that overlaps the page, oldest first */
  GArray *addresses; /* the sampled ones, as uint64_t */
} Page;

/* A sampled address in a piece of code. */
typedef struct
{
  guint code;
  uint64_t address;
} Match;

struct WickJitNames
{
  const WickTarget *target;
  WickJitSearch search;
  bool has_searched; /* since the last write */
  GHashTable *pages; /* by number */
  GArray *codes;     /* of WickJitCode, in the order read */
  size_t n_links, n_addresses;
  GArray *new_addresses; /* those added since the last write */
  GArray *matches;       /* those that are not written yet */
  uint64_t deadline_ns;
};

static void
free_page (void *data)
{
  Page *page = data;

  g_clear_pointer (&page->codes, g_array_unref);
  g_clear_pointer (&page->addresses, g_array_unref);
  g_free (page);
}

WickJitNames *
wick_jit_names_new (const WickTarget *target, const WickProc *proc, WickTaskIds ids,
                    const WickCredentials *credentials)
{
  WickJitNames *self = g_new0 (WickJitNames, 1);

  self->target = target;
  wick_jit_search_init (&self->search, proc, ids, credentials);
  self->pages = g_hash_table_new_full (NULL, NULL, NULL, free_page);
  self->codes = g_array_new (FALSE, FALSE, sizeof (WickJitCode));
  self->new_addresses = g_array_new (FALSE, FALSE, sizeof (uint64_t));
  self->matches = g_array_new (FALSE, FALSE, sizeof (Match));
  return self;
}

void
wick_jit_names_free (WickJitNames *self)
{
  wick_jit_search_clear (&self->search);
  g_hash_table_unref (self->pages);
  g_array_unref (self->codes);
  g_array_unref (self->new_addresses);
  g_array_unref (self->matches);
  g_free (self);
}

static Page *
find_page (const WickJitNames *self, uint64_t address)
{
  return g_hash_table_lookup (self->pages, GSIZE_TO_POINTER (address / PAGE_BYTES));
}

static Page *
get_page (WickJitNames *self, uint64_t address)
{
  Page *page = find_page (self, address);

  if (page == NULL)
    g_hash_table_insert (self->pages, GSIZE_TO_POINTER (address / PAGE_BYTES),
                         page = g_new0 (Page, 1));
  return page;
}

static guint
count (const GArray *list)
{
  return list != NULL ? list->len : 0;
}

static void
append (GArray **list, const void *element, guint element_size)
{
  if (*list == NULL)
    *list = g_array_new (FALSE, FALSE, element_size);
  g_array_append_vals (*list, element, 1);
}

static const WickJitCode *
get_code (const WickJitNames *self, guint index)
{
  return &g_array_index (self->codes, WickJitCode, index);
}

void
wick_jit_names_add (WickJitNames *self, uintptr_t address)
{
  uint64_t added = address;

  if (!self->has_searched)
    wick_jit_search_in_process (&self->search, self->target);
  self->has_searched = true;
  g_array_append_val (self->new_addresses, added);
}

/* Returns false if there is no room for the address. */
static bool
keep_address (WickJitNames *self, uint64_t address)
{
  const Page *page = find_page (self, address);

  for (guint i = 0; page != NULL && i < count (page->addresses); i++)
    if (g_array_index (page->addresses, uint64_t, i) == address)
      return true;
  if (self->n_addresses == MAX_ADDRESSES)
    return false;
  self->n_addresses++;
  append (&get_page (self, address)->addresses, &address, sizeof address);
  return true;
}

/* Matches the address with the known code, except for code that was replaced before `since_ns`. */
static void
match_address (WickJitNames *self, uint64_t address, uint64_t since_ns)
{
  const GArray *codes = find_page (self, address)->codes;
  const WickJitFile *finished_file = NULL;

  for (guint i = count (codes); i-- > 0;)
    {
      Match match = { g_array_index (codes, guint, i), address };
      const WickJitCode *code = get_code (self, match.code);

      if (address - code->start >= code->size || code->file == finished_file)
        continue;
      g_array_append_val (self->matches, match);
      if (code->latest_ns <= since_ns)
        finished_file = code->file;
    }
}

static void
link_code (WickJitNames *self, guint index, bool matches_addresses)
{
  const WickJitCode *code = get_code (self, index);

  for (uint64_t at = code->start / PAGE_BYTES * PAGE_BYTES; at < code->start + code->size;
       at += PAGE_BYTES)
    {
      Page *page = get_page (self, at);

      append (&page->codes, &index, sizeof index);
      self->n_links++;
      for (guint i = 0; matches_addresses && i < count (page->addresses); i++)
        {
          Match match = { index, g_array_index (page->addresses, uint64_t, i) };

          if (match.address - code->start < code->size)
            g_array_append_val (self->matches, match);
        }
    }
}

static gboolean
unlink_codes (void *key, void *value, void *unused)
{
  Page *page = value;

  g_clear_pointer (&page->codes, g_array_unref);
  return page->addresses == NULL;
}

static void
forget_older_half (WickJitNames *self)
{
  g_hash_table_foreach_remove (self->pages, unlink_codes, NULL);
  g_array_remove_range (self->codes, 0, (self->codes->len + 1) / 2);
  self->n_links = 0;
  for (guint i = 0; i < self->codes->len; i++)
    link_code (self, i, false);
}

static void
add_code (WickJitNames *self, WickJitCode code)
{
  if (code.start == 0 || code.start > INT64_MAX || code.size == 0 || code.size > MAX_CODE_BYTES)
    return;
  g_array_append_val (self->codes, code);
  link_code (self, self->codes->len - 1, true);
}

/* The old place gets code without a name, so that what comes there next is not taken for this. */
static void
move_code (WickJitNames *self, uint64_t from, const WickJitCode *move)
{
  const Page *page = find_page (self, from);

  for (guint i = page != NULL ? count (page->codes) : 0; i-- > 0;)
    {
      WickJitCode code = *get_code (self, g_array_index (page->codes, guint, i)), gap;

      if (code.start != from || code.file != move->file)
        continue;
      code.earliest_ns = move->earliest_ns;
      code.latest_ns = move->latest_ns;
      gap = code;
      gap.name_offset = -1;
      add_code (self, gap);
      code.start = move->start;
      add_code (self, code);
      return;
    }
}

static bool
take_code (const WickJitCode *code, uint64_t moved_from, void *data)
{
  WickJitNames *self = data;

  if (code != NULL && moved_from != 0)
    move_code (self, moved_from, code);
  else if (code != NULL)
    add_code (self, *code);
  return self->n_links < MAX_LINKS && self->matches->len < MAX_ADDRESSES
         && wick_monotonic_ns () < self->deadline_ns;
}

static const WickJitLine *
find_line (const GArray *lines, uint64_t offset)
{
  guint low = 0, high = count (lines);

  while (low < high)
    if (g_array_index (lines, WickJitLine, (low + high) / 2).offset <= offset)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low > 0 ? &g_array_index (lines, WickJitLine, low - 1) : NULL;
}

/* Gives the address its line and the functions inlined there. `innermost` may be NULL. */
static void
locate (WickWireJitAddress *address, const WickJitLine *innermost, const GArray *lines,
        const char *first_file)
{
  const WickJitLine *line = innermost;
  uint32_t n_inlined = 0;

  if (innermost == NULL)
    return;
  for (; line->function != NULL; line = &g_array_index (lines, WickJitLine, line->caller))
    if (++n_inlined > WICK_MAX_JIT_INLINED)
      return;
  address->line = line->line;
  address->file = wick_bytes_of (g_str_equal (line->file, first_file) ? "" : line->file);
  address->n_inlined = n_inlined;
  for (line = innermost; n_inlined-- > 0; line = &g_array_index (lines, WickJitLine, line->caller))
    address->inlined[n_inlined] = (WickWireJitInlined){ wick_bytes_of (line->function),
                                                        wick_bytes_of (line->file), line->line };
}

/* The matches are of one piece of code, and sorted. */
static void
write_code (const WickJitCode *code, const Match *matches, guint n_matches, uint8_t *buffer,
            WickChunkWriter *chunks)
{
  WickJitDescription description = { 0 };
  WickJitCodeRecord record;
  const char *file;

  if (code->name_offset >= 0)
    code->file->describe (code, &description);
  file =
      count (description.lines) > 0 ? g_array_index (description.lines, WickJitLine, 0).file : "";
  record = (WickJitCodeRecord){ code->earliest_ns, code->latest_ns,
                                wick_bytes_of (description.name), wick_bytes_of (file) };
  for (guint i = 0; i < n_matches && (description.name != NULL || code->name_offset < 0);)
    {
      uint8_t *at = wick_encode_jit_code (buffer, &record);

      for (uint64_t previous = 0;
           i < n_matches && at - buffer < WICK_RECORD_MAX_BYTES - WICK_MAX_JIT_ADDRESS_BYTES;
           previous = matches[i++].address)
        {
          WickWireJitAddress address = { .address = matches[i].address };

          locate (&address, find_line (description.lines, address.address - code->start),
                  description.lines, file);
          at = wick_encode_jit_address (at, &address, previous);
        }
      wick_chunk_writer_add (chunks, WICK_TAG_JIT_CODE, buffer, at - buffer);
    }
  g_free (description.name);
  g_free (description.text);
  g_clear_pointer (&description.lines, g_array_unref);
}

static int
compare_matches (const void *a, const void *b)
{
  const Match *x = a, *y = b;

  if (x->code != y->code)
    return x->code < y->code ? -1 : 1;
  return (x->address > y->address) - (x->address < y->address);
}

static void
write_matches (WickJitNames *self, WickChunkWriter *chunks)
{
  const Match *matches = (const Match *) self->matches->data;
  uint8_t buffer[WICK_RECORD_MAX_BYTES];

  g_array_sort (self->matches, compare_matches);
  for (guint first = 0, end = 0; first < self->matches->len; first = end)
    {
      WickJitCode code;

      while (end < self->matches->len && matches[end].code == matches[first].code)
        end++;
      code = *get_code (self, matches[first].code);
      if (wick_monotonic_ns () > self->deadline_ns + LINES_NS)
        code.lines_offset = 0;
      write_code (&code, matches + first, end - first, buffer, chunks);
    }
  g_array_set_size (self->matches, 0);
}

void
wick_jit_names_write (WickJitNames *self, WickChunkWriter *chunks, uint64_t generation_start_ns,
                      bool is_last)
{
  uint64_t now_ns;
  bool was_full;

  if (self->n_addresses == 0 && self->new_addresses->len == 0)
    return;
  self->has_searched = false;
  for (guint i = 0; i < self->new_addresses->len; i++)
    if (keep_address (self, g_array_index (self->new_addresses, uint64_t, i)))
      match_address (self, g_array_index (self->new_addresses, uint64_t, i),
                     wick_excess (generation_start_ns, MAX_SAMPLE_AGE_NS));
  g_array_set_size (self->new_addresses, 0);

  now_ns = wick_monotonic_ns ();
  self->deadline_ns = now_ns + (is_last ? LAST_READING_NS : READING_NS);
  wick_jit_search_in_process (&self->search, self->target);
  wick_jit_search_for_map (&self->search);
  do
    {
      for (guint i = 0; i < self->search.files->len; i++)
        {
          WickJitFile *file = self->search.files->pdata[i];

          file->read (file, now_ns, take_code, self);
        }
      was_full = self->n_links >= MAX_LINKS || self->matches->len >= MAX_ADDRESSES;
      write_matches (self, chunks);
      if (self->n_links >= MAX_LINKS)
        forget_older_half (self);
    }
  while (was_full && wick_monotonic_ns () < self->deadline_ns);
}
