#include "core/formats/common/chains.h"

#include "core/util/columns.h"

WickChains *
wick_chains_new (WickProfileBuilder *builder, guint32 n_addresses)
{
  WickChains *self = g_rc_box_new (WickChains);

  self->builder = builder;
  self->chains = wick_column_new0 (WickChain, n_addresses);
  self->links = g_array_new (FALSE, FALSE, sizeof (WickChainLink));
  return self;
}

static void
clear_chains (gpointer data)
{
  WickChains *self = data;

  g_free (self->chains);
  g_array_unref (self->links);
}

void
wick_chains_unref (WickChains *self)
{
  g_rc_box_release_full (self, clear_chains);
}

void
wick_chains_append (WickChains *self, guint32 address, const WickFrame *frame)
{
  WickChainLink link = { wick_profile_builder_add_frame (self->builder, frame), frame->function,
                         frame->line };

  if (self->chains[address].length++ == 0)
    self->chains[address] = (WickChain){ link.frame, self->links->len, 1 };
  g_array_append_val (self->links, link);
}

static const WickChainLink *
get_links (const WickChains *self, guint32 address)
{
  return &g_array_index (self->links, WickChainLink, self->chains[address].first_link);
}

void
wick_chains_remove (WickChains *self, guint32 address,
                    gboolean (*is_hidden) (guint32 function, gpointer data), gpointer data)
{
  WickChain *chain = &self->chains[address];
  WickChainLink *links = &g_array_index (self->links, WickChainLink, chain->first_link);
  guint32 n_kept = 0;

  for (guint32 i = 0; i < chain->length && (i == 0 || n_kept > 0); i++)
    if (!is_hidden (links[i].function, data))
      links[n_kept++] = links[i];
  chain->length = n_kept;
}

guint32
wick_chains_get_function (const WickChains *self, guint32 address)
{
  return get_links (self, address)->function;
}

guint32
wick_chains_get_length (const WickChains *self, guint32 address)
{
  return self->chains[address].length;
}

guint32
wick_chains_push (const WickChains *self, guint32 stack, guint32 address, guint32 first)
{
  const WickChain *chain = &self->chains[address];

  for (guint32 i = first; i < chain->length; i++)
    stack = wick_profile_builder_add_stack (
        self->builder, stack, i == 0 ? chain->first_frame : get_links (self, address)[i].frame);
  return stack;
}

guint32
wick_chains_count_shared (const WickChains *self, guint32 a, guint32 b)
{
  const WickChainLink *first = get_links (self, a), *second = get_links (self, b);
  guint32 most = MIN (self->chains[a].length, self->chains[b].length), n = 0;

  while (n < most && first[n].function == second[n].function
         && (n == 0 || first[n - 1].line == second[n - 1].line))
    n++;
  return n;
}
