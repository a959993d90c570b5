/* <gperftools/profiler.h> and <wick/profile-handler.h>. */
#include "api/environment.h"
#include "api/own-thread.h"
#include "api/ticks.h"
#include "signal/callbacks.h"
#include "signal/program-signal.h"

#include <errno.h>
#include <execinfo.h>

#define MAX_TRACE_FRAMES 512

/* gperftools declares the tick service without C linkage, so its users ask for these names. */
#define ALSO_NAMED(function, mangled)                                                              \
  WICK_EXPORT extern __typeof__ (function) (mangled) __attribute__ ((alias (#function)))

/* backtrace loads libgcc on its first call, which must not be the one in a signal handler. */
static void
prepare_stack_traces (void)
{
  void *frame;

  backtrace (&frame, 1);
}

WICK_EXPORT int
ProfilerStartWithOptions (const char *fname, const struct ProfilerOptions *options)
{
  WickRecordingOptions recording = { 0 };
  int result;

  wick_ensure_init ();
  if (options != NULL && options->filter_in_thread != NULL)
    {
      recording.filter = options->filter_in_thread;
      recording.filter_arg = options->filter_in_thread_arg;
      prepare_stack_traces ();
    }
  result = fname != NULL ? wick_prepare_options (&recording, fname) : -EFAULT;
  if (result == 0)
    {
      wick_prepare_for_ticks ();
      result = wick_recording_start (&recording);
    }
  if (result < 0)
    errno = -result;
  return result == 0;
}

WICK_EXPORT int
ProfilerStart (const char *fname)
{
  return ProfilerStartWithOptions (fname, NULL);
}

WICK_EXPORT void
ProfilerStop (void)
{
  wick_recording_stop ();
}

WICK_EXPORT void
ProfilerFlush (void)
{
  wick_recording_flush ();
}

WICK_EXPORT void
ProfilerEnable (void)
{
}

WICK_EXPORT void
ProfilerDisable (void)
{
}

WICK_EXPORT int
ProfilingIsEnabledForAllThreads (void)
{
  return wick_process.is_recording;
}

WICK_EXPORT void
ProfilerGetCurrentState (struct ProfilerState *state)
{
  wick_recording_get_state (state);
}

WICK_EXPORT int
ProfilerGetStackTrace (void **result, int max_depth, int skip_count, const void *uc)
{
  void *frames[MAX_TRACE_FRAMES];
  int first = WICK_MIN (WICK_MAX (skip_count, 0), MAX_TRACE_FRAMES) + 1;
  int depth = WICK_MIN (WICK_MAX (max_depth, 0), MAX_TRACE_FRAMES);

  depth = backtrace (frames, WICK_MIN (first + depth, MAX_TRACE_FRAMES)) - first;
  if (depth <= 0)
    return 0;
  memcpy (result, frames + first, depth * sizeof *frames);
  return depth;
}

WICK_EXPORT void
ProfileHandlerRegisterThread (void)
{
  if (wick_taken_signal != 0)
    wick_own_thread_prepare_for_ticks ();
}

WICK_EXPORT void
ProfilerRegisterThread (void)
{
  ProfileHandlerRegisterThread ();
}

WICK_EXPORT ProfileHandlerToken *
ProfileHandlerRegisterCallback (ProfileHandlerCallback callback, void *arg)
{
  ProfileHandlerToken *token;

  if (callback == NULL)
    return NULL;
  wick_prepare_for_ticks ();
  prepare_stack_traces ();
  if (!wick_recording_lock ())
    return NULL;
  token = wick_callbacks_add (callback, arg);
  wick_ticks_update (true);
  wick_recording_unlock ();
  return token;
}

/* If `token` is NULL, removes all callbacks. */
static void
remove_callback (ProfileHandlerToken *token)
{
  if (!wick_recording_lock ())
    return;
  wick_callbacks_remove (token);
  wick_ticks_update (false);
  wick_recording_unlock ();
}

WICK_EXPORT void
ProfileHandlerUnregisterCallback (ProfileHandlerToken *token)
{
  if (token != NULL)
    remove_callback (token);
}

WICK_EXPORT void
ProfileHandlerReset (void)
{
  remove_callback (NULL);
}

WICK_EXPORT void
ProfileHandlerGetState (ProfileHandlerState *state)
{
  wick_ensure_init ();
  state->frequency = (int32_t) wick_settings.frequency;
  state->callback_count = (int32_t) wick_callbacks.n_callbacks + wick_process.is_recording;
  state->interrupts = (int64_t) wick_process.n_ticks;
  state->allowed = !wick_settings.is_sandboxed;
}

ALSO_NAMED (ProfileHandlerRegisterThread, _Z28ProfileHandlerRegisterThreadv);
ALSO_NAMED (ProfileHandlerRegisterCallback,
            _Z30ProfileHandlerRegisterCallbackPFviP9siginfo_tPvS1_ES1_);
ALSO_NAMED (ProfileHandlerUnregisterCallback,
            _Z32ProfileHandlerUnregisterCallbackP19ProfileHandlerToken);
ALSO_NAMED (ProfileHandlerReset, _Z19ProfileHandlerResetv);
ALSO_NAMED (ProfileHandlerGetState, _Z22ProfileHandlerGetStateP19ProfileHandlerState);
