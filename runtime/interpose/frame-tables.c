/* The unwind tables that a program gives to libgcc for its generated code.
 *
 * libgcc_s passes __register_frame, __register_frame_info and their opposites on to these two
 * functions through its PLT. Wrapping only these also catches a program that has looked the others
 * up with dlsym, and a program that checks whether it has them gets the answer it would get alone.
 */
#include "api/frame-tables.h"
#include "api/definitions.h"
#include "signal/system.h"

void __register_frame_info_bases (const void *table, void *object, void *text, void *data);
void *__deregister_frame_info_bases (const void *table);

#define FIND_REAL(name)                                                                            \
  ((__typeof__ (&(name))) wick_find_other_definition (#name, __builtin_return_address (0)))

WICK_EXPORT void
__register_frame_info_bases (const void *table, void *object, void *text, void *data)
{
  __typeof__ (&__register_frame_info_bases) real = FIND_REAL (__register_frame_info_bases);

  if (real != NULL)
    real (table, object, text, data);
  if (table != NULL)
    wick_frame_tables_add (table);
}

WICK_EXPORT void *
__deregister_frame_info_bases (const void *table)
{
  __typeof__ (&__deregister_frame_info_bases) real = FIND_REAL (__deregister_frame_info_bases);

  wick_frame_tables_remove (table);
  return real != NULL ? real (table) : NULL;
}
