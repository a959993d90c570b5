#include "unwind/kernel-symbols.h"

#include <stdlib.h>
#include <string.h>

#define MAX_FUNCTION_BYTES (128 * 1024)

typedef struct
{
  WickKernelSymbol symbol;
  char type; /* as nm prints it */
} Entry;

struct WickKernelSymbols
{
  char *text;      /* holds the names */
  GArray *entries; /* by address; of those at one address, the best name is last */
};

/* A line has the form `address type name`, and for a module also a tab and `[module]`. */
static bool
parse_line (char *line, Entry *entry)
{
  char *at, *module;

  *entry = (Entry){ .symbol.start = strtoull (line, &at, 16) };
  if (entry->symbol.start == 0 || strnlen (at, 4) < 4 || at[0] != ' ' || at[2] != ' ')
    return false;
  entry->type = at[1];
  entry->symbol.name = at + 3;
  module = strstr (at + 3, "\t[");
  if (module != NULL)
    {
      module[strcspn (module, "]")] = '\0';
      module[0] = '\0';
      entry->symbol.module = module + 2;
    }
  return true;
}

static bool
is_code (const Entry *entry)
{
  return strchr ("tTwW", entry->type) != NULL;
}

/* Markers such as _stext and __irqentry_text_start share the address of a real function. */
static int
get_rank (const Entry *entry)
{
  const char *name = entry->symbol.name;

  if (!is_code (entry))
    return 0;
  if (g_str_has_suffix (name, "text") || strstr (name, "_text_") != NULL)
    return 1;
  return 2 + g_ascii_isupper (entry->type);
}

static int
compare_entries (const void *a, const void *b)
{
  const Entry *x = a, *y = b;

  if (x->symbol.start != y->symbol.start)
    return x->symbol.start < y->symbol.start ? -1 : 1;
  return get_rank (x) - get_rank (y);
}

WickKernelSymbols *
wick_kernel_symbols_read (const char *path)
{
  g_autoptr (WickKernelSymbols) symbols = g_new0 (WickKernelSymbols, 1);

  symbols->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  if (!g_file_get_contents (path, &symbols->text, NULL, NULL))
    return NULL;
  for (char *line = symbols->text, *end; (end = strchr (line, '\n')) != NULL; line = end + 1)
    {
      Entry entry;

      *end = '\0';
      if (parse_line (line, &entry))
        g_array_append_val (symbols->entries, entry);
    }
  g_array_sort (symbols->entries, compare_entries);
  return symbols->entries->len > 0 ? g_steal_pointer (&symbols) : NULL;
}

void
wick_kernel_symbols_free (WickKernelSymbols *symbols)
{
  g_array_unref (symbols->entries);
  g_free (symbols->text);
  g_free (symbols);
}

const WickKernelSymbol *
wick_kernel_symbols_find (const WickKernelSymbols *symbols, uint64_t address)
{
  const Entry *entries = (const Entry *) symbols->entries->data, *found;
  guint low = 0, high = symbols->entries->len;

  while (low < high)
    if (entries[(low + high) / 2].symbol.start <= address)
      low = (low + high) / 2 + 1;
    else
      high = (low + high) / 2;
  if (low == 0)
    return NULL;
  found = &entries[low - 1];
  return is_code (found) && address - found->symbol.start < MAX_FUNCTION_BYTES
                 && !g_str_has_suffix (found->symbol.name, "_etext")
                 && !g_str_equal (found->symbol.name, "_einittext")
             ? &found->symbol
             : NULL;
}

uint64_t
wick_kernel_symbols_get_address (const WickKernelSymbols *symbols, const char *name)
{
  for (guint i = 0; i < symbols->entries->len; i++)
    {
      const WickKernelSymbol *symbol = &g_array_index (symbols->entries, Entry, i).symbol;

      if (symbol->module == NULL && g_str_equal (symbol->name, name))
        return symbol->start;
    }
  return 0;
}
