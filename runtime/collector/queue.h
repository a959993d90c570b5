/* The collector's side of a channel: creating it, emptying its queue and giving blocks back. */
#pragma once

#include "collector/client.h"

/* Returns the descriptor to hand to the process, or -errno. */
int wick_queue_create (WickClient *client);
void wick_queue_destroy (WickClient *client);

/* Moves what is queued to the backlog. The channel may move to another address. */
void wick_queue_collect (WickClient *client);
/* Copies up to `capacity` bytes of a sample out of its blocks, and frees them. Returns the size. */
size_t wick_queue_take_sample (WickClient *client, WickBlockNumber first, void *bytes,
                               size_t capacity);
void wick_queue_free_block (WickClient *client, WickBlockNumber number);
