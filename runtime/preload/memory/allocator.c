#include "preload/memory/allocator.h"

#include "preload/hooks.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#define GO_BUILD_ID_NOTE 4

/* A program may have taken the runtime out of LD_PRELOAD and left this library in. */
#pragma weak wick_hook_add_allocation
/* Every sanitizer that replaces malloc defines this. */
extern size_t __sanitizer_get_heap_size (void) __attribute__ ((weak, visibility ("default")));

static void first_free (void *block);

WickMallocFunctions wick_next = { .free = first_free };
static WickAllocator kind;
static _Atomic bool is_found;
/* Volatile, because the compiler knows that dlsym is a leaf, and so does not expect it back here.
 */
static __thread volatile bool is_looking __attribute__ ((tls_model ("initial-exec")));

static void
first_free (void *block)
{
  if (block != NULL && wick_allocator_find ())
    wick_next.free (block);
}

typedef struct
{
  uintptr_t address;
  const void *library;
} Search;

static int
search_library (struct dl_phdr_info *library, size_t size, void *data)
{
  Search *search = data;

  for (const ElfW (Phdr) *segment = library->dlpi_phdr;
       segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
    if (segment->p_type == PT_LOAD
        && search->address - (library->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
      search->library = library->dlpi_phdr;
  return search->library != NULL;
}

/* dladdr would go through all symbols of the library, at the start of every process. */
static const void *
find_library (const void *address)
{
  Search search = { (uintptr_t) address, NULL };

  dl_iterate_phdr (search_library, &search);
  return search.library;
}

/* A program that is not position-independent and takes the address of malloc has a symbol for it
 * too, but an undefined one. */
static bool
comes_before_wrapper (const char *name)
{
  const void *first = dlsym (RTLD_DEFAULT, name);
  const ElfW (Sym) *symbol = NULL;
  Dl_info info;

  return find_library (first) != find_library (&kind)
         && dladdr1 (first, &info, (void **) &symbol, RTLD_DL_SYMENT) != 0 && symbol != NULL
         && symbol->st_shndx != SHN_UNDEF;
}

static bool
has_go_note (const char *notes, size_t size, size_t alignment)
{
  for (size_t at = 0; at + sizeof (ElfW (Nhdr)) + sizeof "Go" <= size;)
    {
      const ElfW (Nhdr) *note = (const void *) (notes + at);

      if (note->n_type == GO_BUILD_ID_NOTE && memcmp (note + 1, "Go", sizeof "Go") == 0)
        return true;
      at = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
      at = (at + note->n_descsz + alignment - 1) & -alignment;
    }
  return false;
}

/* The first object is the program. */
static int
check_for_go (struct dl_phdr_info *program, size_t size, void *is_go)
{
  for (const ElfW (Phdr) *segment = program->dlpi_phdr;
       segment < program->dlpi_phdr + program->dlpi_phnum; segment++)
    if (segment->p_type == PT_NOTE && segment->p_vaddr != 0)
      *(bool *) is_go |= has_go_note ((const char *) (program->dlpi_addr + segment->p_vaddr),
                                      segment->p_memsz, segment->p_align == 8 ? 8 : 4);
  return 1;
}

/* A sanitizer tells leaks and errors by who called malloc, so no wrapper's frame may come between.
 * Its heap is not the program's real one in any case. */
static WickAllocator
classify (void)
{
  bool is_go = false;

  if (__sanitizer_get_heap_size != NULL)
    return WICK_ALLOCATOR_SANITIZER;
  if (comes_before_wrapper ("malloc") || comes_before_wrapper ("free"))
    return WICK_ALLOCATOR_BUILT_IN;
  dl_iterate_phdr (check_for_go, &is_go);
  return is_go ? WICK_ALLOCATOR_GO : WICK_ALLOCATOR_WRAPPED;
}

/* Threads that race here store the same values. */
bool
wick_allocator_find (void)
{
  int saved_errno;

  if (is_found || is_looking)
    return is_found;
  saved_errno = errno;
  is_looking = true;
#define FIND_NEXT(name) wick_next.name = dlsym (RTLD_NEXT, #name);
  WICK_FOR_EACH_MALLOC_FUNCTION (FIND_NEXT)
  kind = classify ();
  is_looking = false;
  is_found = true;
  errno = saved_errno;
  return true;
}

WickAllocator
wick_allocator_get_kind (void)
{
  return kind;
}

bool
wick_allocator_is_sampled (void)
{
  return (kind == WICK_ALLOCATOR_WRAPPED || kind == WICK_ALLOCATOR_GO)
         && wick_hook_add_allocation != NULL;
}

bool
wick_allocator_has_function (const void *function)
{
  return find_library (function) == find_library (wick_next.malloc);
}
