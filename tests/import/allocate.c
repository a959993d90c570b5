/* Keeps 4,000 blocks of 1,000 bytes, and frees 2,000 of 3,000 bytes. With an argument it prints the
 * addresses of two of its functions instead. */
#include <stdio.h>
#include <stdlib.h>

static void *volatile latest;

static __attribute__ ((noinline)) void
keep (void)
{
  for (int i = 0; i < 4000; i++)
    latest = malloc (1000);
}

static __attribute__ ((noinline)) void
churn (void)
{
  for (int i = 0; i < 2000; i++)
    {
      latest = malloc (3000);
      free (latest);
    }
}

int
main (int argc, char **argv)
{
  extern char __executable_start[]; /* NOLINT(bugprone-reserved-identifier): the linker's name */

  if (argc > 1)
    printf ("%td,%td", (char *) keep - __executable_start, (char *) churn - __executable_start);
  keep ();
  churn ();
  return 0;
}
