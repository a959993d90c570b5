/* Supports programs built with `cc -pg`. glibc installs their SIGPROF handler without going through
 * Wick's sigaction, and that handler would count Wick's ticks as its own. So the tick handler is
 * installed again after each of these calls. */
#include "api/actions.h"
#include "api/real.h"
#include "signal/program-signal.h"
#include "signal/state.h"

#include <sys/gmon.h>
#include <sys/profil.h>

void moncontrol (int mode);

static WickSignalMask
begin_change (void)
{
  return wick_change_mask (SIG_BLOCK, WICK_SIGNAL_BIT (SIGPROF));
}

static void
end_change (WickSignalMask mask)
{
  if (wick_taken_signal == SIGPROF && wick_is_own_process ())
    wick_actions_take_tick_signal ();
  wick_change_mask (SIG_SETMASK, mask);
}

#define DEFINE_PROCEDURE(name, parameters, ...)                                                    \
  WICK_EXPORT void name parameters                                                                 \
  {                                                                                                \
    WickSignalMask mask = begin_change ();                                                         \
                                                                                                   \
    WICK_REAL (name) (__VA_ARGS__);                                                                \
    end_change (mask);                                                                             \
  }

#define DEFINE_FUNCTION(name, parameters, ...)                                                     \
  WICK_EXPORT int name parameters                                                                  \
  {                                                                                                \
    WickSignalMask mask = begin_change ();                                                         \
    int result = WICK_REAL (name) (__VA_ARGS__);                                                   \
                                                                                                   \
    end_change (mask);                                                                             \
    return result;                                                                                 \
  }

/* clang-format off */
DEFINE_PROCEDURE (__monstartup, (unsigned long low, unsigned long high), low, high)
DEFINE_PROCEDURE (monstartup, (unsigned long low, unsigned long high), low, high)
DEFINE_PROCEDURE (moncontrol, (int mode), mode)
DEFINE_FUNCTION (profil, (unsigned short *counts, size_t size, size_t offset, unsigned scale),
                 counts, size, offset, scale)
DEFINE_FUNCTION (sprofil, (struct prof *regions, int n_regions, struct timeval *period,
                           unsigned flags), regions, n_regions, period, flags)
