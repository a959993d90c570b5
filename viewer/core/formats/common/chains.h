/* The frames of each address: the called function's, then one for each function inlined there. */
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
  guint32 first_frame; /* as in its first link, which is mostly the only one */
  guint32 first_link;
  guint32 length;
} WickChain;

typedef struct
{
  WickProfileBuilder *builder;
  WickChain *chains; /* by the number of the address */
  GArray *links;
} WickChains;

/* Shared with g_rc_box_acquire(). */
WickChains *wick_chains_new (WickProfileBuilder *builder, guint32 n_addresses);
void wick_chains_unref (WickChains *chains);

/* One address at a time, outermost frame first. */
void wick_chains_append (WickChains *chains, guint32 address, const WickFrame *frame);

guint32 wick_chains_get_length (const WickChains *chains, guint32 address);
/* Puts the chain, from its frame `first` on, on top of `stack`. */
guint32 wick_chains_push (const WickChains *chains, guint32 stack, guint32 address, guint32 first);
/* How many frames two chains share: the same calls, inlined at the same lines. */
guint32 wick_chains_count_shared (const WickChains *chains, guint32 a, guint32 b);
