/* A library whose constructor allocates, which is before the runtime starts. */
#include <stdlib.h>

void *early_block;
void *volatile early_leak;

__attribute__ ((constructor)) static void
allocate_early (void)
{
  early_leak = malloc (50000);
  free (early_leak);
  early_block = malloc (20000);
  early_leak = malloc (30000);
}
