#include "api/real.h"

#include <errno.h>
#include <gnu/lib-names.h>

#define NAME(name) #name,

static const char *const names[] = { WICK_EARLY_FUNCTIONS (NAME) WICK_LATE_FUNCTIONS (NAME) };
static void *_Atomic addresses[WICK_N_REAL_FUNCTIONS];

__attribute__ ((noinline)) static void *
look_up (WickRealFunction function)
{
  int saved_errno = errno;
  void *address = dlsym (RTLD_NEXT, names[function]);

  /* If only another library depends on Wick, Wick is loaded after libc, and RTLD_NEXT finds
   * nothing. */
  if (address == NULL)
    address = dlsym (dlopen (LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), names[function]);
  if (address == NULL)
    dlerror ();
  errno = saved_errno;
  addresses[function] = address;
  return address;
}

void *
wick_real_find (WickRealFunction function)
{
  void *address = addresses[function];

  return address != NULL ? address : look_up (function);
}

void
wick_real_find_early (void)
{
  static const char *const early[] = { WICK_EARLY_FUNCTIONS (NAME) };

  for (size_t function = 0; function < sizeof early / sizeof *early; function++)
    wick_real_find (function);
}

bool
wick_real_comes_first (const char *name, void *function)
{
  /* With RTLD_DEFAULT, a library linked with -Bsymbolic would find itself. */
  void *first = dlsym (dlopen (NULL, RTLD_LAZY), name);

  if (first == NULL)
    dlerror ();
  return first == function;
}
