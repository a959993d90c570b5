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

/* Both wait for a running call. The first returns NULL if there is no room. */
ProfileHandlerToken *wick_callbacks_add (ProfileHandlerCallback callback, void *arg);
/* NULL removes all. */
void wick_callbacks_remove (ProfileHandlerToken *token);
/* In a new child, where the thread that was running them is gone. */
WICK_SIGNAL_SAFE void wick_callbacks_release (void);

/* A tick that finds another thread in the callbacks skips them. */
WICK_SIGNAL_SAFE void wick_callbacks_run (int number, siginfo_t *info, void *context);
