/* Gives each new thread its clock before it runs any of the program's code. */
#include "collector/threads.h"
#include "collector/real.h"
#include "signal/program-signal.h"

/* Room for the frames of glibc's thread start-up, above ours. */
#define START_FRAMES_BYTES 1024

typedef struct
{
  void *function;
  void *data;
  size_t stack_size;
  bool blocks_program_signal;
} Launch;

/* In a pool block: freeing heap memory would give the new thread a malloc arena. */
static WickBlock *
prepare_launch (void *function, void *data, const pthread_attr_t *attributes)
{
  WickBlock *block = wick_taken_signal != 0 ? wick_pool_take (&wick_event_pool) : NULL;
  pthread_attr_t defaults;
  sigset_t mask;
  Launch *launch;

  if (block == NULL)
    return NULL;
  launch = (Launch *) block->words;
  *launch = (Launch){ function, data, 0, wick_local.blocks_program_signal };
  pthread_attr_init (&defaults);
  pthread_attr_getstacksize (attributes != NULL ? attributes : &defaults, &launch->stack_size);
  pthread_attr_destroy (&defaults);
  if (attributes != NULL && pthread_attr_getsigmask_np (attributes, &mask) == 0)
    launch->blocks_program_signal = false;
  return block;
}

__attribute__ ((noinline)) static void *
enter (WickBlock *block, void **function)
{
  Launch launch = *(Launch *) block->words;
  uintptr_t top = pthread_self ();
  uintptr_t high = WICK_MIN ((uintptr_t) __builtin_frame_address (0) + START_FRAMES_BYTES, top);

  wick_pool_release (&wick_event_pool, block);
  wick_local.blocks_program_signal = launch.blocks_program_signal;
  /* The size includes the thread-local variables, which lie between `high` and `top`. */
  wick_threads_enter (high, launch.stack_size > top - high ? launch.stack_size - (top - high) : 1);
  wick_program_signal_take_over_mask ();
  *function = launch.function;
  return launch.data;
}

/* The tail call keeps this frame out of the program's stacks. */
static void *
launch_thread (void *block)
{
  static __thread void *function __attribute__ ((tls_model ("initial-exec")));
  void *data = enter (block, &function);

  return ((void *(*) (void *) ) function) (data);
}

WICK_EXPORT int
pthread_create (pthread_t *thread, const pthread_attr_t *attributes, void *(*function) (void *),
                void *data)
{
  WickBlock *block = prepare_launch (function, data, attributes);
  int result;

  if (block == NULL)
    return WICK_REAL (pthread_create) (thread, attributes, function, data);
  result = WICK_REAL (pthread_create) (thread, attributes, launch_thread, block);
  if (result != 0)
    wick_pool_release (&wick_event_pool, block);
  return result;
}

WICK_EXPORT int
thrd_create (thrd_t *thread, thrd_start_t function, void *data)
{
  WickBlock *block = prepare_launch (function, data, NULL);
  int result;

  if (block == NULL)
    return WICK_REAL (thrd_create) (thread, function, data);
  /* The result passes through in its register. */
  result = WICK_REAL (thrd_create) (thread, (thrd_start_t) (void *) launch_thread, block);
  if (result != thrd_success)
    wick_pool_release (&wick_event_pool, block);
  return result;
}
