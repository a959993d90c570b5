/* Locks, conditions and joins all sleep in the same system call, so the names of the nearest frames
 * decide. Distributions strip glibc and GLib, which leaves their inner functions without names.
 * For those two libraries the value that the futex is expected to have decides as well. A futex of
 * unknown code is neither a lock nor a condition. */
#include "collector/futex-waits.h"

#include "collector/python.h"
#include "unwind/symbols.h"

#include <pthread.h>

/* Not translated: it ends up in files. */
#define GIL_NAME "GIL"
#define N_NEAREST_FRAMES 4
/* What a mutex of glibc or GLib holds while threads wait for it. */
#define HELD_WITH_WAITERS 2
/* The word of a glibc rwlock on which threads wait for the other phase has only two bits. */
#define MAX_PHASE_VALUE 3
/* The word on which pthread_join sleeps is this near to the thread pointer of the joined thread. */
#define MAX_JOIN_DISTANCE 4096

typedef enum
{
  UNKNOWN,
  GLIBC_MUTEX,
  GLIBC_RWLOCK,
  GLIBC_INNER_LOCK, /* of malloc or stdio */
  GLIBC_CONDITION,
  FUTEX_LOCK,
  RUST_WRITE_LOCK, /* sleeps on the second word of its RwLock */
  GLIB_CONDITION,
  CONDITION,
} Primitive;

/* Parts of names, which also match mangled ones. */
static const struct
{
  const char *part;
  Primitive primitive;
} known_functions[] = {
  { "lll_lock_wait_private", GLIBC_INNER_LOCK },
  { "pthread_mutex_", GLIBC_MUTEX },
  { "pthread_rwlock_", GLIBC_RWLOCK },
  { "pthread_cond_", GLIBC_CONDITION },
  { "pthread_barrier_wait", CONDITION },
  { "g_mutex_lock", FUTEX_LOCK },
  { "g_bit_lock", FUTEX_LOCK },
  { "g_pointer_bit_lock", FUTEX_LOCK },
  { "g_cond_wait", GLIB_CONDITION },
  { "14lock_contended", FUTEX_LOCK },
  { "14read_contended", FUTEX_LOCK },
  { "15write_contended", RUST_WRITE_LOCK },
  { "7Condvar", CONDITION },
  { "6Parker", CONDITION },
  { "4park", CONDITION },
  { "12park_timeout", CONDITION },
  { "QBasicMutex12lockInternal", FUTEX_LOCK },
  { "QSemaphore", CONDITION },
  { "_M_futex_wait_until", CONDITION },
  { "__atomic_wait", CONDITION },
  { "__platform_wait", CONDITION },
};

typedef struct
{
  uintptr_t address;
  int command;
  uint32_t value;
} Call;

/* Both are empty if unknown. */
typedef struct
{
  const char *function;
  const char *module;
} Frame;

static Frame
name_frame (WickTarget *target, uintptr_t pc)
{
  const WickModule *module = wick_target_find_module (target, pc);
  const char *name;

  if (module == NULL || module->image == NULL)
    return (Frame){ "", "" };
  wick_symbols_load (module->image, module->bias);
  name = wick_symbols_find (module->image, pc - module->bias).name;
  return (Frame){ name != NULL ? name : "", basename (module->path) };
}

static Primitive
match_function (const char *name)
{
  for (size_t i = 0; i < G_N_ELEMENTS (known_functions) && name[0] != '\0'; i++)
    if (strstr (name, known_functions[i].part) != NULL)
      return known_functions[i].primitive;
  return UNKNOWN;
}

static bool
is_in_glibc (Frame frame)
{
  return g_str_has_prefix (frame.module, "libc.so") || g_str_has_prefix (frame.module, "libc-2.")
         || g_str_has_prefix (frame.module, "libpthread");
}

static WickClientThread *
find_thread (const WickClient *client, uint32_t tid)
{
  return g_hash_table_lookup (client->threads_by_tid, GUINT_TO_POINTER (tid));
}

static Primitive
classify_glibc_call (WickClient *client, const Call *call, const WickStack *stack)
{
  Primitive named = UNKNOWN;

  for (uint32_t i = 0; i < MIN (stack->n_frames, N_NEAREST_FRAMES) && named == UNKNOWN; i++)
    {
      Frame frame = name_frame (client->target, stack->pcs[i]);

      if (!is_in_glibc (frame))
        break;
      named = match_function (frame.function);
    }
  /* A wait for a condition ends by taking the mutex again. */
  if (named == GLIBC_CONDITION && call->command == FUTEX_WAIT && call->value == HELD_WITH_WAITERS)
    return GLIBC_MUTEX;
  /* A mutex with priority inheritance, or a robust one, holds the id of its owner. */
  if (call->command == FUTEX_LOCK_PI || call->command == FUTEX_LOCK_PI2
      || (named == UNKNOWN && call->value & FUTEX_WAITERS
          && find_thread (client, call->value & FUTEX_TID_MASK) != NULL))
    return GLIBC_MUTEX;
  /* The functions that remain without a name are those of timed locks and of semaphores. */
  if (named == UNKNOWN && call->command == FUTEX_WAIT_BITSET)
    return call->value == HELD_WITH_WAITERS ? GLIBC_MUTEX : call->value == 0 ? CONDITION : UNKNOWN;
  return named;
}

static Primitive
classify_other_call (WickClient *client, const Call *call, const WickStack *stack)
{
  uint32_t n_frames = 0;

  for (uint32_t i = 0; i < stack->n_frames && n_frames < N_NEAREST_FRAMES; i++)
    {
      const WickModule *module = wick_target_find_module (client->target, stack->pcs[i]);
      Frame frame;
      Primitive named;

      if (module != NULL && module->is_wrapper)
        continue;
      frame = name_frame (client->target, stack->pcs[i]);
      named = match_function (frame.function);
      if (named >= FUTEX_LOCK)
        return named;
      /* The slow path of GMutex is the only function of GLib that sleeps and is not exported. */
      if (++n_frames == 2 && frame.function[0] == '\0' && call->value == HELD_WITH_WAITERS
          && g_str_has_prefix (frame.module, "libglib-2.0."))
        return FUTEX_LOCK;
    }
  return UNKNOWN;
}

/* pthread_join sleeps on the word of the other thread's descriptor that holds its id. */
static WickClientThread *
find_joined_thread (const WickClient *client, const Call *call)
{
  WickClientThread *thread = find_thread (client, call->value);
  const WickThreadSlot *slot = thread != NULL ? wick_client_get_slot (client, thread) : NULL;

  return slot != NULL
                 && call->address - slot->thread_pointer + MAX_JOIN_DISTANCE < 2 * MAX_JOIN_DISTANCE
             ? thread
             : NULL;
}

static uintptr_t
find_rwlock (const Call *call)
{
  if (call->address % _Alignof(pthread_rwlock_t) != 0)
    return call->address - offsetof (pthread_rwlock_t, __data.__writers_futex);
  if (call->value <= MAX_PHASE_VALUE)
    return call->address - offsetof (pthread_rwlock_t, __data.__wrphase_futex);
  return call->address;
}

static WickWaitObject
name_object (WickClient *client, WickWaitKind kind, uintptr_t address, WickAwaitedLock lock)
{
  const WickModule *module = wick_target_find_module_of_data (client->target, address);
  WickImageVariable variable = { 0 };

  if (module != NULL)
    {
      wick_symbols_load (module->image, module->bias);
      variable = wick_symbols_find_variable (module->image, address - module->bias);
    }
  if (variable.name == NULL)
    return (WickWaitObject){ kind, g_strdup_printf ("0x%" G_GINTPTR_MODIFIER "x", address),
                             .lock = lock };
  return (WickWaitObject){ kind, g_strndup (variable.name, WICK_MAX_STRING_BYTES), true,
                           address - module->bias - variable.start, .lock = lock };
}

static WickWaitObject
name_lock (WickClient *client, uintptr_t address, WickLockType type)
{
  return name_object (client, WICK_WAITS_FOR_LOCK, address, (WickAwaitedLock){ address, type });
}

/* For a join that find_joined_thread cannot confirm, because the other thread has not started yet
 * or is recorded from outside. Among the calls that glibc makes itself and that have no known name,
 * only pthread_join sleeps on a thread's id in a futex that is not private. */
static WickWaitObject
name_possible_join (WickClient *client, const Call *call)
{
  WickClientThread *thread = find_thread (client, call->value);
  WickWaitObject object;

  if (thread != NULL)
    return (WickWaitObject){ WICK_WAITS_FOR_THREAD, .thread = thread };
  object = name_object (client, WICK_WAITS_FOR_OTHER, call->address, (WickAwaitedLock){ 0 });
  object.may_change = true;
  return object;
}

WickWaitObject
wick_futex_wait_describe (WickClient *client, const uint64_t *arguments, const WickStack *stack)
{
  Call call = { arguments[0], (int) arguments[1] & FUTEX_CMD_MASK, (uint32_t) arguments[2] };
  WickClientThread *joined = find_joined_thread (client, &call);
  WickAwaitedLock none = { 0 };
  Frame leaf;
  bool is_from_glibc;

  if (joined != NULL)
    return (WickWaitObject){ WICK_WAITS_FOR_THREAD, .thread = joined };
  if (wick_python_waits_for_gil (client, stack, call.address))
    return (WickWaitObject){ WICK_WAITS_FOR_LOCK, g_strdup (GIL_NAME),
                             .lock = { stack->gil, WICK_LOCK_GIL } };
  if (stack->n_frames == 0)
    return (WickWaitObject){ .kind = WICK_WAITS_FOR_OTHER };
  leaf = name_frame (client->target, stack->pcs[0]);
  is_from_glibc = is_in_glibc (leaf) && !g_str_equal (leaf.function, "syscall");
  switch (is_from_glibc ? classify_glibc_call (client, &call, stack)
                        : classify_other_call (client, &call, stack))
    {
    case GLIBC_MUTEX:
      return name_lock (client, call.address, WICK_LOCK_MUTEX);
    case GLIBC_RWLOCK:
      return name_lock (client, find_rwlock (&call), WICK_LOCK_RWLOCK);
    case GLIBC_INNER_LOCK:
      return name_object (client, WICK_WAITS_FOR_LOCK, call.address, none);
    case FUTEX_LOCK:
      return name_lock (client, call.address, WICK_LOCK_FUTEX);
    case RUST_WRITE_LOCK:
      return name_object (client, WICK_WAITS_FOR_LOCK, call.address - sizeof (uint32_t),
                          (WickAwaitedLock){ call.address, WICK_LOCK_FUTEX });
    case GLIBC_CONDITION:
      /* Its waiters take turns between two neighbouring words. */
      return name_object (client, WICK_WAITS_FOR_CONDITION,
                          (call.address & -_Alignof(pthread_cond_t))
                              - offsetof (pthread_cond_t, __data.__g_signals),
                          none);
    case GLIB_CONDITION:
      return name_object (client, WICK_WAITS_FOR_CONDITION, call.address - offsetof (GCond, i),
                          none);
    case CONDITION:
      return name_object (client, WICK_WAITS_FOR_CONDITION, call.address, none);
    default:
      if (is_from_glibc && !(arguments[1] & FUTEX_PRIVATE_FLAG))
        return name_possible_join (client, &call);
      return name_object (client, WICK_WAITS_FOR_OTHER, call.address, none);
    }
}
