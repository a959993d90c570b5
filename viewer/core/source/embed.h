/* Finds the source files of a profile's functions, so that they can be stored in it.
 *
 * The names of those files come from the profile or from the profiled program, so they can point
 * at any file of the user, such as a private key. Symbolic links are therefore resolved first, and
 * only a text whose real name is that of a source file is offered. The caller shows the user the
 * real path of each file. Each text is read here, once, so what is stored is what was listed. */
#pragma once

#include "core/formats/common/load-options.h"
#include "core/profile/attachments.h"

G_BEGIN_DECLS

/* The limit for all files of one profile together. */
#define WICK_MAX_EMBEDDED_BYTES (64 << 20)

/* A list is sorted in this order, and then by path. */
typedef enum
{
  WICK_SOURCE_NOT_SOURCE,
  WICK_SOURCE_TOO_LARGE,
  WICK_SOURCE_FOUND,
  WICK_SOURCE_STORED,  /* the profile holds it already */
  WICK_SOURCE_MISSING, /* or empty, or not readable */
} WickSourceState;

typedef struct
{
  WickStoredSource source; /* it has a text only if it was found or is stored */
  char *path;              /* the real path; for a stored or missing file, its name */
  WickSourceState state;
} WickSourceCandidate;

/* Returns a WickSourceCandidate for each file that a sampled function has a line in, and for each
 * that is stored. It asks no server. `options` may be NULL. The call blocks. */
GPtrArray *wick_find_source_candidates (const WickProfile *profile, const WickLoadOptions *options);
/* Why a file cannot be stored, in a few translated words, or NULL if it can. */
const char *wick_source_state_get_obstacle (WickSourceState state);

G_END_DECLS
