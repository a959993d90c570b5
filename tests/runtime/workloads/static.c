/* A program that no runtime can be preloaded into. It uses the milliseconds of CPU time that its
 * first argument gives, or 30, and then runs the command that follows. With WORKLOAD_FORKS set, a
 * child that it starts at once does all that. */
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

int
main (int argc, char **argv)
{
  clock_t end = (argc > 1 ? strtol (argv[1], NULL, 10) : 30) * (CLOCKS_PER_SEC / 1000);

  if (getenv ("WORKLOAD_FORKS") != NULL && fork () > 0)
    return wait (NULL) < 0;
  while (clock () < end)
    for (volatile int i = 0; i < 1000000; i++)
      ;
  return argc > 2 ? execv (argv[2], argv + 2) : 0;
}
