/* Finds the function that a wrapper in this folder stands in front of. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>

/* Returns NULL if libc has no such function. Keeps errno, and leaves no error for dlerror. */
static inline void *
wick_find_next_function (void *_Atomic *cache, const char *name)
{
  void *function = *cache;

  if (__builtin_expect (function == NULL, 0))
    {
      int saved_errno = errno;

      *cache = function = dlsym (RTLD_NEXT, name);
      if (function == NULL)
        dlerror ();
      errno = saved_errno;
    }
  return function;
}

/* Defines `find_next_NAME ()`. A constructor calls it too, since a signal handler may call the
 * wrapper and must not call dlsym. Constructors of other libraries may come before that one. */
#define WICK_DEFINE_FIND_NEXT(name)                                                                \
  static __typeof__ (&(name)) find_next_##name (void)                                              \
  {                                                                                                \
    static void *_Atomic cache;                                                                    \
                                                                                                   \
    return wick_find_next_function (&cache, #name);                                                \
  }                                                                                                \
  __attribute__ ((constructor)) static void prepare_##name (void) { find_next_##name (); }
