/* Downloads from the servers in DEBUGINFOD_URLS, through libdebuginfod and its cache. */
#pragma once

#include "core/symbols/types.h"

typedef enum
{
  WICK_FETCH_DEBUG_INFO,
  WICK_FETCH_BINARY,
  WICK_FETCH_SOURCE,
} WickFetchKind;

/* Whether these options and the environment allow asking a server. */
gboolean wick_debuginfod_is_enabled (const WickSymbolOptions *options);

/* Blocks. Returns the path of a local copy, or NULL. `source_path` is for WICK_FETCH_SOURCE. */
char *wick_debuginfod_fetch (const WickSymbolOptions *options, WickFetchKind kind,
                             WickBytes build_id, const char *source_path,
                             GCancellable *cancellable);
