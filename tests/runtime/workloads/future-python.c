/* Exports what Wick knows an interpreter by, with a version that does not exist. */
#include <time.h>

const unsigned long Py_Version = 0x036300f0;

const char *Py_GetVersion (void);

const char *
Py_GetVersion (void)
{
  return "3.99.0";
}

int
main (void)
{
  while (clock () < CLOCKS_PER_SEC / 20)
    for (volatile int i = 0; i < 100000; i++)
      continue;
  return 0;
}
