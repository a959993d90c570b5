/* A library with two functions that are exported and two that are not. The tests build it in many
 * ways. */
#include <time.h>

#ifndef CALLING_CONVENTION
#define CALLING_CONVENTION
#endif

#define FUNCTION __attribute__ ((noinline))

static void inner (double ms);
static CALLING_CONVENTION void middle (double ms);

FUNCTION void
never_called (void)
{
  __asm__ volatile("nop");
}

FUNCTION static void
inner (double ms)
{
  for (clock_t end = clock () + (clock_t) (ms * CLOCKS_PER_SEC / 1000); clock () < end;)
    for (int i = 0; i < 3000000; i++)
      __asm__ volatile("");
}

FUNCTION void
library_entry (double ms)
{
  middle (ms);
  __asm__ volatile("");
}

/* Its frame is too large for a guess at its caller. */
FUNCTION static CALLING_CONVENTION void
middle (double ms)
{
  volatile char frame[2000];

  frame[0] = 0;
  inner (ms);
  frame[1] = 0;
  __asm__ volatile("" : : "r"(frame));
}
