#include "api/definitions.h"

#include "api/real.h"

#include <errno.h>
#include <link.h>
#include <string.h>

typedef struct
{
  const char *name;
  WickDefinitions found;
} Search;

static bool
holds (const struct dl_phdr_info *object, uintptr_t address)
{
  for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum; at++)
    if (at->p_type == PT_LOAD && address - object->dlpi_addr - at->p_vaddr < at->p_memsz)
      return true;
  return false;
}

/* Returns the table that a dynamic entry points to, or NULL. The loader has added the load bias to
 * such pointers, unless the dynamic section is read-only. */
static const void *
find_table (const struct dl_phdr_info *object, Elf64_Sxword tag)
{
  for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum; at++)
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *) (object->dlpi_addr + at->p_vaddr);
         at->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
      if (entry->d_tag == tag)
        return (const void *) (entry->d_un.d_ptr
                               + (holds (object, entry->d_un.d_ptr) ? 0 : object->dlpi_addr));
  return NULL;
}

/* Finds the range of symbols that may have that name, from the object's hash table. */
static void
find_candidates (const struct dl_phdr_info *object, const char *name, uint32_t *first,
                 uint32_t *end)
{
  const uint32_t *table = find_table (object, DT_GNU_HASH), *buckets;
  uint32_t hash = 5381;

  *first = *end = 0;
  if (table == NULL && (table = find_table (object, DT_HASH)) != NULL)
    *end = table[1];
  else if (table != NULL && table[0] > 0)
    {
      /* A GNU hash table begins with four words: the number of buckets, the first hashed symbol,
       * the size of a Bloom filter in 64-bit words, and the filter's shift. Then come the filter,
       * the buckets and the chains. An odd word ends a chain. */
      for (; *name != '\0'; name++)
        hash = hash * 33 + (uint8_t) *name;
      buckets = table + 4 + 2 * table[2];
      *first = *end = buckets[hash % table[0]];
      while (*first != 0 && !(buckets[table[0] + (*end)++ - table[1]] & 1))
        ;
    }
}

static int
search_object (struct dl_phdr_info *object, size_t size, void *data)
{
  const Elf64_Sym *symbols = find_table (object, DT_SYMTAB);
  const char *strings = find_table (object, DT_STRTAB);
  Search *search = data;
  uint32_t first, end;

  if (symbols == NULL || strings == NULL || holds (object, (uintptr_t) search_object))
    return 0;
  find_candidates (object, search->name, &first, &end);
  for (const Elf64_Sym *symbol = symbols + first; symbol < symbols + end; symbol++)
    if (symbol->st_shndx != SHN_UNDEF && strcmp (strings + symbol->st_name, search->name) == 0)
      {
        search->found.addresses[search->found.count++] =
            (void *) (object->dlpi_addr + symbol->st_value);
        break;
      }
  return search->found.count == WICK_MAX_DEFINITIONS;
}

WickDefinitions
wick_definitions_find (const char *name)
{
  Search search = { .name = name };

  dl_iterate_phdr (search_object, &search);
  return search.found;
}

/* The loader looks among the global libraries, and then among those that the caller needs. */
void
wick_definitions_narrow (WickDefinitions *definitions, const char *name, const void *caller)
{
  int saved_errno = errno;
  void *address, *handle;
  Dl_info object;

  if (definitions->count < 2)
    return;
  address = dlsym (RTLD_NEXT, name);
  if (address == NULL && dladdr (caller, &object)
      && (handle = dlopen (object.dli_fname, RTLD_LAZY | RTLD_NOLOAD)) != NULL)
    {
      address = dlsym (handle, name);
      WICK_REAL (dlclose) (handle);
    }
  dlerror ();
  for (unsigned i = 0; i < definitions->count; i++)
    if (definitions->addresses[i] == address)
      *definitions = (WickDefinitions){ { address }, 1 };
  errno = saved_errno;
}
