/* Loops that glibc and libstdc++ make several times slower once a process has had a second thread.
 * Prints the CPU milliseconds of each. */
#include <cstdio>
#include <ctime>
#include <iostream>
#include <memory>
#include <unistd.h>

static void
write_characters ()
{
  FILE *sink = fopen ("/dev/null", "w");

  for (long i = 0; i < 60000000; i++)
    putc ('x', sink);
  fclose (sink);
}

static void
read_numbers ()
{
  long number;

  while (std::cin >> number)
    ;
}

static void
copy_pointers ()
{
  auto shared = std::make_shared<int> (1);

  for (long i = 0; i < 40000000; i++)
    {
      std::shared_ptr<int> copy = shared;

      __asm__ volatile("" : : "r"(copy.get ()) : "memory");
    }
}

static void
measure (const char *name, void (*loop) ())
{
  clock_t start = clock ();

  loop ();
  printf ("%s %f\n", name, (clock () - start) * 1e3 / CLOCKS_PER_SEC);
}

int
main ()
{
  FILE *numbers = tmpfile ();

  for (long i = 0; i < 1000000; i++)
    fprintf (numbers, "%ld\n", i * 7919);
  rewind (numbers);
  dup2 (fileno (numbers), STDIN_FILENO);
  measure ("stdio", write_characters);
  measure ("iostream", read_numbers);
  measure ("shared_ptr", copy_pointers);
}
