/* Loops that glibc and libstdc++ make several times slower once a process has had a second thread.
 * Prints the CPU milliseconds of each one's fastest round, which a busy host has slowed the least.
 */
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <limits>
#include <memory>
#include <unistd.h>

static void
write_characters ()
{
  FILE *sink = fopen ("/dev/null", "w");

  for (long i = 0; i < 6000000; i++)
    putc ('x', sink);
  fclose (sink);
}

static void
read_numbers ()
{
  long number;

  rewind (stdin);
  std::cin.clear ();
  while (std::cin >> number)
    ;
}

static void
copy_pointers ()
{
  auto shared = std::make_shared<int> (1);

  for (long i = 0; i < 4000000; i++)
    {
      std::shared_ptr<int> copy = shared;

      __asm__ volatile("" : : "r"(copy.get ()) : "memory");
    }
}

static void
measure (const char *name, void (*loop) ())
{
  clock_t fastest = std::numeric_limits<clock_t>::max ();

  for (int round = 0; round < 10; round++)
    {
      clock_t start = clock ();

      loop ();
      fastest = std::min (fastest, clock () - start);
    }
  printf ("%s %f\n", name, fastest * 1e3 / CLOCKS_PER_SEC);
}

int
main ()
{
  FILE *numbers = tmpfile ();

  for (long i = 0; i < 100000; i++)
    fprintf (numbers, "%ld\n", i * 7919);
  rewind (numbers);
  dup2 (fileno (numbers), STDIN_FILENO);
  measure ("stdio", write_characters);
  measure ("iostream", read_numbers);
  measure ("shared_ptr", copy_pointers);
}
