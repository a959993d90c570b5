/* Usage: heap-host [PLUGIN [kill]]
 *
 * A C program that leaks one block, and calls plugin-new.cc. It is also built with a malloc of its
 * own, and with AddressSanitizer. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef HAS_OWN_MALLOC
void *__libc_malloc (size_t size);

__attribute__ ((visibility ("default"))) void *
malloc (size_t size)
{
  return __libc_malloc (size);
}
#endif

void *volatile lost;

int
main (int argc, char **argv)
{
  printf ("dlerror: %s\n", dlerror () != NULL ? "set" : "clear");
  for (int i = 0; i < 100; i++)
    lost = malloc (1000);
  /* Lets the collector finish with what has happened so far. */
  if (argc > 2)
    usleep (30000);
  if (argc > 1)
    ((void (*) (void)) dlsym (dlopen (argv[1], RTLD_NOW), "allocate_in_plugin")) ();
  fflush (stdout);
  if (argc > 2)
    {
      usleep (5000);
      raise (SIGKILL);
    }
  return 0;
}
