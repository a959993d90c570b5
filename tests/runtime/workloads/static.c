/* A program that no runtime can be preloaded into. It uses the milliseconds of CPU time that its
 * argument gives, or 30. */
#include <stdlib.h>
#include <time.h>

int
main (int argc, char **argv)
{
  clock_t end = (argc > 1 ? strtol (argv[1], NULL, 10) : 30) * (CLOCKS_PER_SEC / 1000);

  while (clock () < end)
    for (volatile int i = 0; i < 10000; i++)
      ;
  return 0;
}
