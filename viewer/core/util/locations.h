/* Finds Wick's own files from the running executable, in the build tree or under any prefix. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum
{
  WICK_LOCATION_CLI,             /* wick */
  WICK_LOCATION_VIEWER,          /* wick-viewer */
  WICK_LOCATION_RUNTIME,         /* libwick.so.0 */
  WICK_LOCATION_LOOP_WRAPPERS,   /* libwick-loops.so */
  WICK_LOCATION_MEMORY_WRAPPERS, /* libwick-memory.so */
  WICK_LOCATION_LOCK_WRAPPERS,   /* libwick-locks.so */
  WICK_LOCATION_JIT_HELPER,      /* libwick-jit.so */
  WICK_LOCATION_COLLECTOR,       /* wick-collector */
  WICK_LOCATION_LOCALES,         /* the folder for bindtextdomain() */
  WICK_LOCATION_SCHEMAS,         /* the folder with gschemas.compiled; `data` in the build tree */
  WICK_N_LOCATIONS,
} WickLocation;

/* An absolute path, which need not exist. */
char *wick_locate (WickLocation location);

/* Sets the locale and binds the translations. Call it first in main(). */
void wick_init_locale (void);

G_END_DECLS
