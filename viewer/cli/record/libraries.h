/* Finds the libraries that `wick record` preloads, under paths that LD_PRELOAD can hold and that
 * stay readable if the program changes its user. */
#pragma once

#include "core/util/locations.h"

typedef struct
{
  char *preload;          /* their paths, with colons between */
  char *temporary_folder; /* holds copies that must be removed after the recording; or NULL */
} WickLibraries;

/* The runtime must be the first of `locations`. */
gboolean wick_libraries_find (WickLibraries *libraries, const WickLocation *locations,
                              guint n_locations, GError **error);
void wick_libraries_clear (WickLibraries *libraries);
void wick_libraries_remove_copies (const WickLibraries *libraries);
/* The environment for the program. */
char **wick_libraries_make_environment (const WickLibraries *libraries,
                                        const char *collector_address);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (WickLibraries, wick_libraries_clear)
