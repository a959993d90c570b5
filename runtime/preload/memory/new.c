/* The wrappers of C++'s `new` and `delete`.
 *
 * The operators of libstdc++ and libc++ call malloc and free, where their blocks are counted. Those
 * of jemalloc and tcmalloc do not, so only an operator that is in the allocator's library is
 * sampled here. Any other wrapper only jumps to the next operator.
 *
 * Merely defining the operators would change a C program: a C++ library that it loads later would
 * bind to them instead of its own. So the wrappers that are not needed are taken out of this
 * library's symbol table when it starts. */
#include "preload/memory/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* Every operator takes one to three words, and `delete` returns nothing, so one type serves all. */
typedef void *(*Operator) (size_t first, size_t second, size_t third);

#define FOR_EACH_NEW(X)                                                                            \
  X (_Znwm)                                                                                        \
  X (_Znam)                                                                                        \
  X (_ZnwmRKSt9nothrow_t)                                                                          \
  X (_ZnamRKSt9nothrow_t)                                                                          \
  X (_ZnwmSt11align_val_t)                                                                         \
  X (_ZnamSt11align_val_t)                                                                         \
  X (_ZnwmSt11align_val_tRKSt9nothrow_t)                                                           \
  X (_ZnamSt11align_val_tRKSt9nothrow_t)

#define FOR_EACH_DELETE(X)                                                                         \
  X (_ZdlPv)                                                                                       \
  X (_ZdaPv)                                                                                       \
  X (_ZdlPvm)                                                                                      \
  X (_ZdaPvm)                                                                                      \
  X (_ZdlPvRKSt9nothrow_t)                                                                         \
  X (_ZdaPvRKSt9nothrow_t)                                                                         \
  X (_ZdlPvSt11align_val_t)                                                                        \
  X (_ZdaPvSt11align_val_t)                                                                        \
  X (_ZdlPvmSt11align_val_t)                                                                       \
  X (_ZdaPvmSt11align_val_t)                                                                       \
  X (_ZdlPvSt11align_val_tRKSt9nothrow_t)                                                          \
  X (_ZdaPvSt11align_val_tRKSt9nothrow_t)

typedef struct
{
  const char *symbol;
  Operator exported;
  Operator sampling;
  _Atomic Operator next;
  _Atomic Operator chosen; /* where `exported` jumps: `sampling` or `next`, once they are known */
} Wrapper;

/* For a library that a C program has loaded before this one could start. Its handle is kept, so
 * that the operator stays loaded. */
static Operator
find_in_any_library (const Wrapper *wrapper)
{
  Operator found = NULL;

  for (const struct link_map *library = _r_debug.r_map; library != NULL && found == NULL;
       library = library->l_next)
    {
      void *handle = dlopen (library->l_name, RTLD_LAZY | RTLD_NOLOAD);

      found = handle != NULL ? (Operator) dlsym (handle, wrapper->symbol) : NULL;
      if (found == wrapper->exported)
        found = NULL;
    }
  dlerror ();
  return found;
}

static void
choose (Wrapper *wrapper, Operator next)
{
  wrapper->next = next;
  wrapper->chosen =
      wick_allocator_is_sampled () && wick_allocator_has_function (next) ? wrapper->sampling : next;
}

static Operator
choose_at_first_call (Wrapper *wrapper)
{
  int saved_errno = errno;
  Operator next = (Operator) dlsym (RTLD_NEXT, wrapper->symbol);

  wick_allocator_find ();
  choose (wrapper, next != NULL ? next : find_in_any_library (wrapper));
  errno = saved_errno;
  return wrapper->chosen;
}

#define PARAMETERS (size_t first, size_t second, size_t third)
#define ARGUMENTS (first, second, third)

#define DEFINE_WRAPPER(symbol)                                                                     \
  WICK_EXPORT void *symbol PARAMETERS;                                                             \
  static void *first_##symbol PARAMETERS;                                                          \
  static void *sample_##symbol PARAMETERS;                                                         \
  static Wrapper wrapper_##symbol = { #symbol, symbol, sample_##symbol,                            \
                                      .chosen = first_##symbol };                                  \
                                                                                                   \
  static void *first_##symbol PARAMETERS                                                           \
  {                                                                                                \
    return choose_at_first_call (&wrapper_##symbol) ARGUMENTS;                                     \
  }                                                                                                \
                                                                                                   \
  void *symbol PARAMETERS { return wrapper_##symbol.chosen ARGUMENTS; }

#define DEFINE_NEW(symbol)                                                                         \
  DEFINE_WRAPPER (symbol)                                                                          \
  WICK_DEFINE_SAMPLING (allocate_##symbol, PARAMETERS, ARGUMENTS, first,                           \
                        wrapper_##symbol.next ARGUMENTS)                                           \
  static void *sample_##symbol PARAMETERS { return allocate_##symbol ARGUMENTS; }

#define DEFINE_DELETE(symbol)                                                                      \
  DEFINE_WRAPPER (symbol)                                                                          \
  static void *sample_##symbol PARAMETERS                                                          \
  {                                                                                                \
    if (wick_may_be_sampled ((const void *) first))                                                \
      wick_sampler_free ((const void *) first);                                                    \
    return wrapper_##symbol.next ARGUMENTS;                                                        \
  }

/* NOLINTBEGIN(bugprone-reserved-identifier) */
FOR_EACH_NEW (DEFINE_NEW)
FOR_EACH_DELETE (DEFINE_DELETE)
/* NOLINTEND(bugprone-reserved-identifier) */

#define LIST_WRAPPER(symbol) &wrapper_##symbol,
static Wrapper *const wrappers[] = { FOR_EACH_NEW (LIST_WRAPPER) FOR_EACH_DELETE (LIST_WRAPPER) };
#define N_WRAPPERS (sizeof wrappers / sizeof *wrappers)

static ElfW (Sym) *
find_symbol (const Wrapper *wrapper)
{
  void *symbol = NULL;
  Dl_info info;

  dladdr1 (wrapper->exported, &info, &symbol, RTLD_DL_SYMENT);
  return symbol;
}

/* The dynamic loader skips local symbols. The table is in pages that hold no code. */
static void
withdraw (ElfW (Sym) **symbols, size_t n_symbols)
{
  uintptr_t start = UINTPTR_MAX, end = 0;

  for (size_t i = 0; i < n_symbols; i++)
    {
      start = WICK_MIN (start, (uintptr_t) symbols[i] & -(uintptr_t) getpagesize ());
      end = WICK_MAX (end, (uintptr_t) (symbols[i] + 1));
    }
  if (n_symbols == 0 || mprotect ((void *) start, end - start, PROT_READ | PROT_WRITE) != 0)
    return;
  for (size_t i = 0; i < n_symbols; i++)
    symbols[i]->st_info = ELF64_ST_INFO (STB_LOCAL, STT_FUNC);
  mprotect ((void *) start, end - start, PROT_READ);
}

__attribute__ ((constructor)) static void
withdraw_needless_wrappers (void)
{
  int saved_errno = errno;
  bool has_operators = wick_allocator_find () && dlsym (RTLD_NEXT, wrappers[0]->symbol) != NULL;
  ElfW (Sym) *needless[N_WRAPPERS];
  size_t n_needless = 0;

  for (size_t i = 0; i < N_WRAPPERS; i++)
    {
      Wrapper *wrapper = wrappers[i];
      Operator next = has_operators ? (Operator) dlsym (RTLD_NEXT, wrapper->symbol) : NULL;

      if (next != NULL)
        choose (wrapper, next);
      if (wrapper->chosen != wrapper->sampling
          && (needless[n_needless] = find_symbol (wrapper)) != NULL)
        n_needless++;
    }
  withdraw (needless, n_needless);
  /* The first call takes the message of a failed dlsym, and the second frees it. */
  if (dlerror () != NULL)
    dlerror ();
  errno = saved_errno;
}
