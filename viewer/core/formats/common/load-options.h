/* The options for opening a profile. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Called on the loading thread. `stage` is translated; `fraction` is of the whole load. */
typedef void (*WickProgressFunc) (const char *stage, double fraction, gpointer data);

/* A zeroed struct gives the defaults, and so does a NULL pointer in its place. */
typedef struct
{
  const char *sysroot;
  const char *const *symbol_paths;
  gboolean skip_binaries; /* open no other file, and name code by its address */
  gboolean offline;       /* ask no debuginfod server */
  GString *new_symbols;   /* gets chunks with the symbols that a cpuprofile has not stored yet */
  WickProgressFunc progress;
  gpointer progress_data;
} WickLoadOptions;

/* Copies the sysroot and the symbol paths, for a job on another thread. The other options get their
 * defaults. */
WickLoadOptions *wick_load_options_copy_places (const WickLoadOptions *options);
void wick_load_options_free (WickLoadOptions *options);

G_END_DECLS
