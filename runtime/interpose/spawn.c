/* Follows the ways to start a child that run no pthread_atfork handler. */
#include "interpose/spawn.h"
#include "api/child-environment.h"
#include "api/real.h"
#include "api/recording.h"
#include "signal/program-signal.h"
#include "signal/state.h"

/* With these flags the child shares memory or descriptors that the runtime would have to change, or
 * has other thread-local storage. */
#define UNFOLLOWED_FLAGS (CLONE_VM | CLONE_FILES | CLONE_SETTLS)

bool
wick_is_followed_clone (uint64_t flags)
{
  return wick_taken_signal != 0 && !(flags & UNFOLLOWED_FLAGS);
}

WICK_EXPORT pid_t
_Fork (void)
{
  pid_t pid;

  wick_recording_expect_program ();
  pid = WICK_REAL (_Fork) ();
  if (pid == 0 && wick_settings.signal != 0)
    wick_recording_continue_in_child ();
  return pid;
}

typedef struct
{
  int (*function) (void *data);
  void *data;
} CloneLaunch;

/* The tail call keeps this frame out of the program's stacks. */
static int
launch_clone (void *data)
{
  const CloneLaunch *launch = data;

  wick_recording_continue_in_child ();
  return launch->function (launch->data);
}

/* libc declares the last three as "...", which arrive in the same registers. */
WICK_EXPORT int wick_clone (int (*function) (void *data), void *stack, int flags, void *data,
                            pid_t *parent_tid, void *tls, pid_t *child_tid) __asm__("clone");

int
wick_clone (int (*function) (void *data), void *stack, int flags, void *data, pid_t *parent_tid,
            void *tls, pid_t *child_tid)
{
  CloneLaunch launch = { function, data };

  wick_recording_expect_program ();
  if (function == NULL || !wick_is_followed_clone (flags))
    return WICK_REAL (clone) (function, stack, flags, data, parent_tid, tls, child_tid);
  return WICK_REAL (clone) (launch_clone, stack, flags, &launch, parent_tid, tls, child_tid);
}

typedef int (*SpawnFunction) (int *child, const char *path,
                              const posix_spawn_file_actions_t *actions,
                              const posix_spawnattr_t *attributes, char *const arguments[],
                              char *const environment[]);

/* The child inherits the signal mask, so an emulated block of the tick signal is made real during
 * the call. */
#define DEFINE_SPAWN(name)                                                                         \
  WICK_EXPORT int name (int *child, const char *path, const posix_spawn_file_actions_t *actions,   \
                        const posix_spawnattr_t *attributes, char *const arguments[],              \
                        char *const environment[])                                                 \
  {                                                                                                \
    SpawnFunction real = wick_real_find (WICK_REAL_##name);                                        \
    bool is_blocked = wick_local.blocks_program_signal;                                            \
    WickSignalMask mask = 0;                                                                       \
    int result;                                                                                    \
                                                                                                   \
    if (real == NULL)                                                                              \
      return ENOSYS;                                                                               \
    wick_recording_expect_program ();                                                              \
    if (is_blocked)                                                                                \
      mask = wick_change_mask (SIG_BLOCK, WICK_SIGNAL_BIT (wick_taken_signal));                    \
    result = real (child, path, actions, attributes, arguments, WICK_ADJUSTED (environment));      \
    if (is_blocked)                                                                                \
      wick_change_mask (SIG_SETMASK, mask);                                                        \
    return result;                                                                                 \
  }

DEFINE_SPAWN (posix_spawn)
DEFINE_SPAWN (posix_spawnp)
/* glibc has these from 2.39 on. */
DEFINE_SPAWN (pidfd_spawn)
DEFINE_SPAWN (pidfd_spawnp)

WICK_EXPORT int
system (const char *command)
{
  char *wrapped = wick_child_environment_wrap_command (command);
  int result;

  wick_recording_expect_program ();
  if (wrapped == NULL)
    return WICK_REAL (system) (command);
  result = WICK_REAL (system) (wrapped);
  free (wrapped);
  return result;
}

WICK_EXPORT FILE *
popen (const char *command, const char *mode)
{
  char *wrapped = wick_child_environment_wrap_command (command);
  FILE *stream;

  wick_recording_expect_program ();
  if (wrapped == NULL)
    return WICK_REAL (popen) (command, mode);
  stream = WICK_REAL (popen) (wrapped, mode);
  free (wrapped);
  return stream;
}
