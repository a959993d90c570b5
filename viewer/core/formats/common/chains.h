/* One address can stand for several frames: that of the function that was called, then one for each
 * function that is inlined there. Such a list is a chain. This module holds the chain of each
 * address. */
#pragma once

#include "core/profile/builder.h"

typedef struct
{
  guint32 frame; /* in the builder */
  guint32 function;
  guint32 line;
} WickChainLink;

typedef struct
{
  guint32 first_frame; /* a copy of the first link's, since most chains have only that link */
  guint32 first_link;
  guint32 length;
} WickChain;

typedef struct
{
  WickProfileBuilder *builder;
  WickChain *chains; /* by the number of the address */
  GArray *links;
} WickChains;

/* Use g_rc_box_acquire() to take another reference. */
WickChains *wick_chains_new (WickProfileBuilder *builder, guint32 n_addresses);
void wick_chains_unref (WickChains *chains);

/* Append all frames of one address, outermost first, before those of another. */
void wick_chains_append (WickChains *chains, guint32 address, const WickFrame *frame);

/* Removes the frames of the functions that are hidden. If the function that was called is hidden,
 * so is all that is inlined in it. */
void wick_chains_remove (WickChains *chains, guint32 address,
                         gboolean (*is_hidden) (guint32 function, gpointer data), gpointer data);

/* Returns the function that was called. The chain must have a frame. */
guint32 wick_chains_get_function (const WickChains *chains, guint32 address);
guint32 wick_chains_get_length (const WickChains *chains, guint32 address);
/* Adds the chain's frames, starting with number `first`, to `stack`. Returns the new stack. */
guint32 wick_chains_push (const WickChains *chains, guint32 stack, guint32 address, guint32 first);
/* Counts the outer frames that two chains have in common: the same functions, inlined at the same
 * lines. */
guint32 wick_chains_count_shared (const WickChains *chains, guint32 a, guint32 b);
