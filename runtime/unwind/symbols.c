#include "unwind/symbols.h"

#include "format/hash.h"
#include "unwind/file-frames.h"
#include "unwind/go-frames.h"
#include "unwind/sections.h"

#define MAX_DYNAMIC_ENTRIES 1024
#define MAX_EXPORTS (1024 * 1024)
#define MAX_BUCKET_SYMBOLS 1024
/* Only this many bytes of a name are compared with other names. */
#define MAX_COMPARED_BYTES 256

typedef struct
{
  uintptr_t start;
  uint64_t size;
  const char *name;
  const char *unit; /* of a local symbol, or NULL */
  uint32_t rank;    /* among the symbols of one address, the highest is used */
} Symbol;

typedef struct
{
  WickSymbolsKind kind;
  GBytes *strings;
  GArray *sorted; /* the functions */
  GArray *variables;
  GHashTable *counts; /* from a name's hash to how many symbols have it */
} Symbols;

/* Hashes the name without the suffix that a compiler gives to a part or clone, such as ".cold". */
static gpointer
hash_name (const char *name)
{
  uint64_t hash = 0;

  for (size_t i = 0; i < MAX_COMPARED_BYTES && name[i] != '\0' && name[i] != '.'; i++)
    hash = wick_hash_step (hash, (uint8_t) name[i] + 1);
  return GSIZE_TO_POINTER (hash);
}

static guint
count_symbols_named (const Symbols *symbols, const char *name)
{
  return GPOINTER_TO_UINT (g_hash_table_lookup (symbols->counts, hash_name (name)));
}

/* Prefers the alias that callers write: "free" to "__libc_free" and "cfree". */
static uint32_t
rank_alias (const Elf64_Sym *symbol, const char *name)
{
  uint32_t rank = symbol->st_size > 0, n_underscores = 0;

  while (n_underscores < 3 && name[n_underscores] == '_')
    n_underscores++;
  rank = rank << 1 | (ELF64_ST_BIND (symbol->st_info) != STB_LOCAL);
  rank = rank << 2 | (3 - n_underscores);
  rank = rank << 1 | (ELF64_ST_BIND (symbol->st_info) == STB_GLOBAL);
  return rank << 8 | (255 - strnlen (name, 255));
}

static int
compare_symbols (const void *a, const void *b)
{
  const Symbol *x = a, *y = b;

  if (x->start != y->start)
    return x->start < y->start ? -1 : 1;
  return x->rank != y->rank ? (int) x->rank - (int) y->rank
                            : strncmp (y->name, x->name, MAX_COMPARED_BYTES);
}

/* Takes over both, either of which may be NULL. Returns whether they could be used. */
static bool
add_table (Symbols *symbols, GBytes *table, GBytes *strings)
{
  g_autoptr (GBytes) owned_table = table;
  const char *unit = NULL;
  const Elf64_Sym *all;
  size_t size;

  g_clear_pointer (&symbols->strings, g_bytes_unref);
  symbols->strings = strings;
  if (table == NULL || strings == NULL)
    return false;
  all = g_bytes_get_data (owned_table, &size);
  for (size_t i = 0; i < size / sizeof *all; i++)
    {
      const char *name = g_bytes_get_region (strings, 1, all[i].st_name, 1);
      int type = ELF64_ST_TYPE (all[i].st_info);
      Symbol symbol = { .start = all[i].st_value, .size = all[i].st_size, .name = name };

      if (type == STT_FILE)
        unit = name != NULL && name[0] != '\0' ? name : NULL;
      if ((type != STT_FUNC && type != STT_GNU_IFUNC && (type != STT_OBJECT || symbol.size == 0))
          || all[i].st_shndx == SHN_UNDEF || name == NULL || name[0] == '\0')
        continue;
      symbol.unit = ELF64_ST_BIND (all[i].st_info) == STB_LOCAL ? unit : NULL;
      symbol.rank = rank_alias (&all[i], name);
      g_array_append_val (type == STT_OBJECT ? symbols->variables : symbols->sorted, symbol);
      if (type != STT_OBJECT && memchr (name, '.', strnlen (name, MAX_COMPARED_BYTES)) == NULL)
        g_hash_table_insert (symbols->counts, hash_name (name),
                             GUINT_TO_POINTER (count_symbols_named (symbols, name) + 1));
    }
  g_array_sort (symbols->sorted, compare_symbols);
  g_array_sort (symbols->variables, compare_symbols);
  return true;
}

static bool
add_full_table (Symbols *symbols, const WickSections *sections)
{
  const Elf64_Shdr *header = wick_sections_find (sections, ".symtab");

  return header != NULL && header->sh_link < sections->n_headers
         && add_table (symbols, wick_sections_read (sections, header),
                       wick_sections_read (sections, &sections->headers[header->sh_link]));
}

/* 0 if the dynamic section has no such entry. */
static uint64_t
read_dynamic (WickImage *image, int64_t tag)
{
  const Elf64_Phdr *segment = image->segments, *end = segment + image->n_segments;
  Elf64_Dyn entry;

  while (segment < end && segment->p_type != PT_DYNAMIC)
    segment++;
  for (size_t i = 0; segment < end && i < MAX_DYNAMIC_ENTRIES; i++)
    {
      if (!wick_image_read (image, segment->p_vaddr + i * sizeof entry, &entry, sizeof entry)
          || entry.d_tag == DT_NULL)
        break;
      if (entry.d_tag == tag)
        return entry.d_un.d_val;
    }
  return 0;
}

/* In a process's memory, glibc's loader has added the bias to the addresses in the dynamic
 * section. */
static uintptr_t
read_dynamic_address (WickImage *image, int64_t tag, uintptr_t bias)
{
  uintptr_t address = read_dynamic (image, tag);

  return !wick_image_has_file (image) && address >= bias ? address - bias : address;
}

/* A GNU hash table has this header, a Bloom filter, the first symbol of each bucket, and then each
 * symbol's hash, whose lowest bit marks the last of a bucket. */
typedef struct
{
  uint32_t n_buckets, first_symbol, n_filter_words, filter_shift;
} GnuHashHeader;

/* The GNU hash table does not store the number of symbols. The last symbol is the one that ends the
 * chain of the bucket with the highest index. */
static size_t
count_by_gnu_hash (WickImage *image, uintptr_t address)
{
  GnuHashHeader header;
  uint32_t last = 0, word;

  if (!wick_image_read (image, address, &header, sizeof header) || header.n_buckets > MAX_EXPORTS)
    return 0;
  address += sizeof header + header.n_filter_words * sizeof (uint64_t);
  for (uint32_t i = 0; i < header.n_buckets; i++, address += sizeof word)
    if (wick_image_read (image, address, &word, sizeof word))
      last = MAX (last, word);
  for (; last >= header.first_symbol && last < MAX_EXPORTS; last++)
    if (!wick_image_read (image, address + (last - header.first_symbol) * sizeof word, &word,
                          sizeof word)
        || word & 1)
      return last + 1;
  return 0;
}

static size_t
count_exports (WickImage *image, uintptr_t bias)
{
  uintptr_t address = read_dynamic_address (image, DT_GNU_HASH, bias);
  uint32_t header[2];

  if (address != 0)
    return count_by_gnu_hash (image, address);
  address = read_dynamic_address (image, DT_HASH, bias);
  return address != 0 && wick_image_read (image, address, header, sizeof header)
             ? MIN (header[1], MAX_EXPORTS)
             : 0;
}

static GBytes *
read_loaded (WickImage *image, uintptr_t address, uint64_t size)
{
  void *data;
  g_autoptr (GBytes) bytes = address != 0 ? wick_image_allocate (image, size, &data) : NULL;

  return bytes != NULL && wick_image_read (image, address, data, size) ? g_steal_pointer (&bytes)
                                                                       : NULL;
}

static void
add_exports (Symbols *symbols, WickImage *image, uintptr_t bias)
{
  add_table (symbols,
             read_loaded (image, read_dynamic_address (image, DT_SYMTAB, bias),
                          count_exports (image, bias) * sizeof (Elf64_Sym)),
             read_loaded (image, read_dynamic_address (image, DT_STRTAB, bias),
                          read_dynamic (image, DT_STRSZ)));
}

static void
free_symbols (void *data)
{
  Symbols *symbols = data;

  g_clear_pointer (&symbols->strings, g_bytes_unref);
  g_array_unref (symbols->sorted);
  g_array_unref (symbols->variables);
  g_hash_table_unref (symbols->counts);
  g_free (symbols);
}

WickSymbolsKind
wick_symbols_load (WickImage *image, uintptr_t bias)
{
  Symbols *symbols = image->symbols.data;
  WickSections sections;

  if (symbols != NULL)
    return symbols->kind;
  symbols = g_new0 (Symbols, 1);
  symbols->sorted = g_array_new (FALSE, FALSE, sizeof (Symbol));
  symbols->variables = g_array_new (FALSE, FALSE, sizeof (Symbol));
  symbols->counts = g_hash_table_new (NULL, NULL);
  image->symbols = (WickImagePart){ symbols, free_symbols };

  wick_sections_init (&sections, image);
  symbols->kind.is_of_go = wick_sections_are_of_go (&sections);
  symbols->kind.has_all = add_full_table (symbols, &sections);
  wick_sections_clear (&sections);
  if (!symbols->kind.has_all)
    add_exports (symbols, image, bias);
  return symbols->kind;
}

WickImageSymbol
wick_symbols_find_named (WickImage *image, uintptr_t bias, const char *name)
{
  const Symbols *symbols;

  wick_symbols_load (image, bias);
  symbols = image->symbols.data;
  for (int i = 0; i < 2; i++)
    {
      const GArray *table = i == 0 ? symbols->variables : symbols->sorted;

      for (guint at = 0; at < table->len; at++)
        {
          const Symbol *symbol = &g_array_index (table, Symbol, at);

          if (g_str_equal (symbol->name, name))
            return (WickImageSymbol){ symbol->start, symbol->size };
        }
    }
  return (WickImageSymbol){ 0 };
}

static WickImageSymbol
read_export_if_named (WickImage *image, uintptr_t bias, uint32_t index, const char *name)
{
  char found[MAX_COMPARED_BYTES];
  size_t size = MIN (strlen (name) + 1, sizeof found);
  Elf64_Sym symbol;

  if (wick_image_read (image, read_dynamic_address (image, DT_SYMTAB, bias) + index * sizeof symbol,
                       &symbol, sizeof symbol)
      && symbol.st_shndx != SHN_UNDEF
      && wick_image_read (image, read_dynamic_address (image, DT_STRTAB, bias) + symbol.st_name,
                          found, size)
      && memcmp (found, name, size) == 0)
    return (WickImageSymbol){ symbol.st_value, symbol.st_size };
  return (WickImageSymbol){ 0 };
}

WickImageSymbol
wick_symbols_find_export (WickImage *image, uintptr_t bias, const char *name)
{
  uintptr_t buckets = read_dynamic_address (image, DT_GNU_HASH, bias), hashes;
  uint32_t hash = 5381, index = 0, word = 0;
  WickImageSymbol symbol = { 0 };
  GnuHashHeader header;

  if (buckets == 0 || !wick_image_read (image, buckets, &header, sizeof header)
      || header.n_buckets == 0)
    return symbol;
  for (const char *at = name; *at != '\0'; at++)
    hash = hash * 33 + (uint8_t) *at;
  buckets += sizeof header + header.n_filter_words * sizeof (uint64_t);
  hashes = buckets + ((uintptr_t) header.n_buckets - header.first_symbol) * sizeof word;
  wick_image_read (image, buckets + hash % header.n_buckets * sizeof index, &index, sizeof index);
  for (uint32_t i = 0; index != 0 && i < MAX_BUCKET_SYMBOLS && symbol.start == 0 && !(word & 1)
                       && wick_image_read (image, hashes + index * sizeof word, &word, sizeof word);
       i++, index++)
    if ((word | 1) == (hash | 1))
      symbol = read_export_if_named (image, bias, index, name);
  return symbol;
}

static const Symbol *
find_before (const GArray *sorted, uintptr_t address)
{
  const Symbol *all = (const Symbol *) sorted->data;
  guint low = 0, high = sorted->len;

  while (low < high)
    if (all[(low + high) / 2].start <= address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  return low > 0 ? &all[low - 1] : NULL;
}

WickImageFunction
wick_symbols_find (WickImage *image, uintptr_t address)
{
  const Symbols *symbols = image->symbols.data;
  const Symbol *symbol = find_before (symbols->sorted, address);
  WickGoTable *go_table = wick_go_get_table (image);
  WickGoFunction go_function;

  /* `go run` builds a stripped program, and deletes it afterwards. */
  if (go_table != NULL && wick_go_table_find_function (go_table, address, &go_function))
    return (WickImageFunction){ go_function.start,
                                wick_go_table_get_name (go_table, go_function.name), NULL };
  if (symbol == NULL || address - symbol->start >= symbol->size)
    {
      WickCfiTable table;
      WickCfiEntry entry;

      if (!wick_file_frames_find (image, NULL, address, &table, &entry))
        return (WickImageFunction){ .start = address };
      /* A symbol without a size ends with its unwind entry. */
      if (symbol == NULL || symbol->size > 0 || symbol->start != entry.start)
        return (WickImageFunction){ .start = entry.start };
    }
  return (WickImageFunction){ symbol->start, symbol->name,
                              count_symbols_named (symbols, symbol->name) > 1 ? symbol->unit
                                                                              : NULL };
}

WickImageVariable
wick_symbols_find_variable (WickImage *image, uintptr_t address)
{
  const Symbols *symbols = image->symbols.data;
  const Symbol *symbol = find_before (symbols->variables, address);

  if (symbol == NULL || address - symbol->start >= symbol->size)
    return (WickImageVariable){ .start = address };
  return (WickImageVariable){ symbol->start, symbol->name };
}
