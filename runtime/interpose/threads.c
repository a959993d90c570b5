/* Gives each new thread its clock before it runs any of the program's code. */
#include "signal/threads.h"
#include "api/actions.h"
#include "api/own-thread.h"
#include "api/real.h"
#include "signal/program-signal.h"

/* Room for the frames of glibc's thread start-up, above the runtime's frame. */
#define START_FRAMES_BYTES 1024

/* Stores the start function and its argument in a reserved WickThread. The heap is avoided, because
 * freeing heap memory would give the new thread a malloc arena. */
static WickThread *
prepare_launch (void *function, void *data, const pthread_attr_t *attributes)
{
  WickThread *reserved =
      wick_taken_signal != 0 && wick_process.pid != 0 ? wick_threads_reserve () : NULL;
  pthread_attr_t defaults;
  sigset_t mask;
  WickLaunch *launch;

  if (reserved == NULL)
    return NULL;
  wick_actions_find_ignored ();
  launch = &reserved->launch;
  *launch = (WickLaunch){ function, data, 0, wick_local.blocks_program_signal };
  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (attributes != NULL ? attributes : &defaults, &launch->stack_size);
  pthread_attr_destroy (&defaults);
  if (attributes != NULL && pthread_attr_getsigmask_np (attributes, &mask) == 0)
    launch->blocks_program_signal = false;
  return reserved;
}

__attribute__ ((noinline)) static void *
enter (WickThread *reserved, void **function)
{
  WickLaunch launch = reserved->launch;
  uintptr_t top = pthread_self ();
  uintptr_t high = WICK_MIN ((uintptr_t) __builtin_frame_address (0) + START_FRAMES_BYTES, top);

  wick_local.blocks_program_signal = launch.blocks_program_signal;
  /* The size includes the thread-local variables, which lie between `high` and `top`. */
  wick_own_thread_start (reserved, high, wick_excess (launch.stack_size, top - high));
  *function = launch.function;
  return launch.data;
}

/* The tail call keeps this frame out of the program's stacks. */
static void *
launch_thread (void *reserved)
{
  static __thread void *function __attribute__ ((tls_model ("initial-exec")));
  void *data = enter (reserved, &function);

  return ((void *(*) (void *) ) function) (data);
}

WICK_EXPORT int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes, void *(*function) (void *),
                void *data)
{
  WickThread *reserved = prepare_launch (function, data, attributes);
  int result;

  if (reserved == NULL)
    return WICK_REAL (pthread_create) (thread, attributes, function, data);
  result = WICK_REAL (pthread_create) (thread, attributes, launch_thread, reserved);
  if (result != 0)
    wick_threads_unreserve (reserved);
  return result;
}

WICK_EXPORT int
thrd_create (thrd_t *thread, thrd_start_t function, void *data)
{
  WickThread *reserved = prepare_launch (function, data, NULL);
  int result;

  if (reserved == NULL)
    return WICK_REAL (thrd_create) (thread, function, data);
  /* launch_thread can serve here too: its tail call leaves the int result in the return
   * register. */
  result = WICK_REAL (thrd_create) (thread, (thrd_start_t) (void *) launch_thread, reserved);
  if (result != thrd_success)
    wick_threads_unreserve (reserved);
  return result;
}
