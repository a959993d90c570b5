/* Built several times, with -DNAME, into libraries of the same layout. */
#include <time.h>

#ifndef NAME
#define NAME spin
#endif

static volatile unsigned sink;

static inline __attribute__ ((always_inline)) void
stir (void)
{
  for (int i = 0; i < 100000; i++)
    sink = ((sink + 1) % 1021 * sink + 1) % 1031 * sink; /* the hot line */
}

static __attribute__ ((noinline)) void
NAME (void)
{
  for (clock_t end = clock () + CLOCKS_PER_SEC / 5; clock () < end;)
    stir ();
}

void
run_plugin (void)
{
  NAME ();
  sink = 0;
}
