/* Finds the Python interpreters to test. */
#pragma once

#include <glib.h>

typedef struct
{
  char *path;
  unsigned minor;
  char *library; /* its libpython, which need not exist */
  char *prefix;
} Python;

/* Returns /usr/bin/python3, each python3.N in PATH, and each interpreter that WICK_TEST_PYTHONS
 * lists with colons between. */
GPtrArray *find_pythons (void);
