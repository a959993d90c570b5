#include "signal/callbacks.h"

WickCallbacks wick_callbacks;
static _Atomic bool is_locked;

WICK_SIGNAL_SAFE static bool
try_lock (void)
{
  return !is_locked && !atomic_exchange (&is_locked, true);
}

static void
lock (void)
{
  while (!try_lock ())
    wick_sleep (20000);
}

WICK_SIGNAL_SAFE void
wick_callbacks_release (void)
{
  is_locked = false;
}

ProfileHandlerToken *
wick_callbacks_add (ProfileHandlerCallback callback, void *arg)
{
  ProfileHandlerToken *token = NULL;

  lock ();
  for (size_t i = 0; i < WICK_MAX_CALLBACKS && token == NULL; i++)
    if (wick_callbacks.tokens[i].callback == NULL)
      {
        token = &wick_callbacks.tokens[i];
        *token = (ProfileHandlerToken){ callback, arg };
        wick_callbacks.n_callbacks++;
      }
  wick_callbacks_release ();
  return token;
}

void
wick_callbacks_remove (ProfileHandlerToken *token)
{
  lock ();
  for (size_t i = 0; i < WICK_MAX_CALLBACKS; i++)
    if (wick_callbacks.tokens[i].callback != NULL
        && (token == NULL || token == &wick_callbacks.tokens[i]))
      {
        wick_callbacks.tokens[i].callback = NULL;
        wick_callbacks.n_callbacks--;
      }
  wick_callbacks_release ();
}

WICK_SIGNAL_SAFE void
wick_callbacks_run (int number, siginfo_t *info, void *context)
{
  if (wick_callbacks.n_callbacks == 0 || !try_lock ())
    return;
  for (uint32_t i = 0, n_left = wick_callbacks.n_callbacks; n_left > 0; i++)
    if (wick_callbacks.tokens[i].callback != NULL)
      {
        wick_callbacks.tokens[i].callback (number, info, context, wick_callbacks.tokens[i].arg);
        n_left--;
      }
  wick_callbacks_release ();
}
