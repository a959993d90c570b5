/* A program that unwinds itself with libunwind. */
#include <libunwind.h>
#include <stdlib.h>

void
unwind_self (void)
{
  unw_context_t context;
  unw_cursor_t cursor;
  int depth = 0;

  unw_getcontext (&context);
  /* As after a signal, so that it validates each address through its pipe. */
  unw_init_local2 (&cursor, &context, UNW_INIT_SIGNAL_FRAME);
  while (unw_step (&cursor) > 0)
    depth++;
  if (depth < 3)
    abort ();
}
