/* A client that speaks to the collector without the runtime, and can say anything. */
#pragma once

#include "channel/channel.h"
#include "channel/messages.h"
#include "channel/protocol.h"

#include <glib.h>

typedef struct
{
  WickChannel *channel;
  const WickWakePage *wake_page;
  int fds[2]; /* of those two */
  WickBlockNumber slot;
  GRand *random;
  GArray *code; /* addresses for made-up stacks to use, as uintptr_t */
  WickFrameTables frame_tables;
} Client;

/* Returns whether it got a channel. That then has one thread, whose id is `tid`. */
gboolean client_connect (Client *client, const WickCollectorAddress *address, pid_t tid);
void client_disconnect (Client *client);
WickThreadSlot *client_get_slot (const Client *client);

/* Queues a well-formed sample whose stack is still to be walked from `pc`, on random words. */
void client_queue_sample (Client *client, uintptr_t pc);
void client_queue_events (Client *client);
/* Claims holds of the futex, at made-up times. */
void client_queue_holds (Client *client, const void *futex);
/* Overwrites that many places in the header, the rules and the blocks that are in use. */
void client_scribble (Client *client, guint n_places);
/* Asserts that the collector answers. `kind` need not be a WickRequestKind. */
void client_request (Client *client, guint32 kind);
