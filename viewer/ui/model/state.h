/* All that a user has chosen in a window. A plain value, whose indexes belong to one profile. */
#pragma once

#include "render/time-axis.h"

G_BEGIN_DECLS

typedef struct
{
  WickFilter *filter;
  gboolean inverted;
  char *search; /* never NULL */

  guint32 function; /* the selection, or WICK_NONE */
  GArray *path;     /* to its node in the call tree, or NULL for its heaviest one */
  guint32 marker;   /* selected as well, or WICK_NONE */

  WickTimeSpan viewport; /* all zero for the whole profile, however it grows */
} WickState;

WickState *wick_state_new (void);
WickState *wick_state_copy (const WickState *state);
void wick_state_free (WickState *state);
/* Makes the state one for `to`, a reloaded file or another run. */
void wick_state_translate (WickState *state, const WickProfile *from, const WickProfile *to);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (WickState, wick_state_free)

G_END_DECLS
