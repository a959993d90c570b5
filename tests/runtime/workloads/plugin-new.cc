// A C++ library with a `new` of its own, for a C program to load.
#include <cstdio>
#include <cstdlib>

static int n_calls;

void *
operator new (size_t size)
{
  n_calls++;
  return malloc (size);
}

void
operator delete (void *block) noexcept
{
  free (block);
}

void
operator delete (void *block, size_t) noexcept
{
  free (block);
}

char *volatile plugin_block;

extern "C" void
allocate_in_plugin ()
{
  plugin_block = (char *) operator new (4000);
  printf ("its own new was called %d times\n", n_calls);
}
