/* The program's callbacks, which run at each tick. */
#pragma once

#include "include/wick/profile-handler.h"
#include "signal/system.h"

#define WICK_MAX_CALLBACKS 64

struct ProfileHandlerToken
{
  ProfileHandlerCallback callback; /* NULL if the slot is free */
  void *arg;
};

typedef struct
{
  _Atomic uint32_t n_callbacks;
  ProfileHandlerToken tokens[WICK_MAX_CALLBACKS];
} WickCallbacks;

extern WickCallbacks wick_callbacks;

/* Adding and removing both wait until no callback is running. Returns NULL if there is no room. */
ProfileHandlerToken *wick_callbacks_add (ProfileHandlerCallback callback, void *arg);
/* If `token` is NULL, removes all callbacks. */
void wick_callbacks_remove (ProfileHandlerToken *token);
/* Releases the callbacks' lock. A new child calls this, because the thread that held it is gone. */
WICK_SIGNAL_SAFE void wick_callbacks_release (void);

/* Runs all callbacks, or none if another thread is running or changing them. */
WICK_SIGNAL_SAFE void wick_callbacks_run (int number, siginfo_t *info, void *context);
