/* Stops at a breakpoint, and then runs some of libc. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int
compare (const void *a, const void *b)
{
  return *(const char *) a - *(const char *) b;
}

__attribute__ ((noinline)) static int
probe (int number)
{
  char text[64];

  raise (SIGTRAP);
  snprintf (text, sizeof text, "%f and %d", number / 3.0, number);
  qsort (text, 16, 1, compare);
  return text[0];
}

int
main (int argc, char **argv)
{
  return probe (argc) == 0;
}
