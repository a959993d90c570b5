/* Opens profiles of any format that Wick reads, gzipped or not. */
#pragma once

#include "core/profile/profile.h"
#include "core/util/error.h"

G_BEGIN_DECLS

/* Called on the loading thread. `stage` is translated; `fraction` is of the whole load. */
typedef void (*WickProgressFunc) (const char *stage, double fraction, gpointer data);

/* All zeros, like a NULL pointer to it, gives the defaults. */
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

/* Options with their own copy of the sysroot and symbol paths, and the rest at its defaults, for a
 * job on another thread. */
WickLoadOptions *wick_load_options_copy_places (const WickLoadOptions *options);
void wick_load_options_free (WickLoadOptions *options);

/* Several paths are merged, each starting at time 0; `-` is standard input. Damage that leaves
 * something to show becomes a notice in the profile. Errors name the file. Blocks. */
WickProfile *wick_load (const char *const *paths, const WickLoadOptions *options,
                        GCancellable *cancellable, GError **error);
/* `name` stands for the file in messages. */
WickProfile *wick_load_bytes (GBytes *bytes, const char *name, const WickLoadOptions *options,
                              GCancellable *cancellable, GError **error);

G_END_DECLS
