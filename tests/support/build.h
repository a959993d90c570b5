/* A recording of a parallel build that never ran, with any number of processes. */
#pragma once

#include <glib.h>

/* `make`, process 1, lives for the whole build. For each file N from 0, it starts `cc`, process
 * 100 + 2N, at 10N ms. That starts `cc1`, process 101 + 2N, which compiles src/fileN.c in the
 * function `parseN` for 5 ms. But the file `slow_file` takes 40 ms, and the compiler of file 0
 * crashes. */
GBytes *fixture_build (guint n_files, guint slow_file);
