/* libwick-locks.so: watches the locks that do not name their holder. Those are pthread rwlocks that
 * are held for reading, and locks that make their futex calls through `syscall`. Mutexes of glibc
 * need no wrapper. The wrappers pass on every argument, result and errno unchanged. */
#include "preload/hooks.h"
#include "preload/next-function.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__ ((visibility ("default")))

/* A program may have taken the runtime out of LD_PRELOAD and left this library in. */
#pragma weak wick_hook_begin_futex_sleep
#pragma weak wick_hook_end_futex_sleep
#pragma weak wick_hook_begin_futex_wake
#pragma weak wick_hook_end_futex_wake
#pragma weak wick_hook_set_read_locks

WICK_DEFINE_FIND_NEXT (syscall)
WICK_DEFINE_FIND_NEXT (pthread_rwlock_tryrdlock)
WICK_DEFINE_FIND_NEXT (pthread_rwlock_timedrdlock)
WICK_DEFINE_FIND_NEXT (pthread_rwlock_clockrdlock)
WICK_DEFINE_FIND_NEXT (pthread_rwlock_rdlock)
WICK_DEFINE_FIND_NEXT (pthread_rwlock_unlock)

typedef int (*RwlockFunction) (pthread_rwlock_t *lock);

static int first_rdlock (pthread_rwlock_t *lock);
static int first_unlock (pthread_rwlock_t *lock);

/* These two calls take only some nanoseconds. Their wrappers jump through a pointer that is always
 * valid, so that they need no stack frame. */
static _Atomic RwlockFunction next_rdlock = first_rdlock, next_unlock = first_unlock;
static __thread WickReadLocks read_locks __attribute__ ((tls_model ("initial-exec")));

static int
first_rdlock (pthread_rwlock_t *lock)
{
  RwlockFunction next = find_next_pthread_rwlock_rdlock ();

  next_rdlock = next;
  return next (lock);
}

static int
first_unlock (pthread_rwlock_t *lock)
{
  RwlockFunction next = find_next_pthread_rwlock_unlock ();

  next_unlock = next;
  return next (lock);
}

__attribute__ ((constructor)) static void
announce_read_locks (void)
{
  if (wick_hook_set_read_locks != NULL)
    wick_hook_set_read_locks (&read_locks);
}

/* A lock is listed before it is taken, so that nothing is added to the time for which it is held.
 * Returns false if the list is full. */
static inline bool
add_read_lock (const pthread_rwlock_t *lock)
{
  uint64_t count = read_locks.count;

  if (__builtin_expect (count >= WICK_MAX_READ_LOCKS, 0))
    return false;
  read_locks.addresses[count] = (uintptr_t) lock;
  read_locks.count = count + 1;
  return true;
}

static inline void
remove_read_lock (const pthread_rwlock_t *lock)
{
  uint64_t count = read_locks.count;

  for (uint64_t i = count; i-- > 0;)
    if (__builtin_expect (read_locks.addresses[i] == (uintptr_t) lock, 1))
      {
        if (__builtin_expect (i != count - 1, 0))
          read_locks.addresses[i] = read_locks.addresses[count - 1];
        read_locks.count = count - 1;
        return;
      }
}

static int
end_attempt (const pthread_rwlock_t *lock, bool is_listed, int result)
{
  if (is_listed && result != 0)
    remove_read_lock (lock);
  return result;
}

/* This call fails if the thread holds the lock for writing. Its unlock then clears the entry. */
EXPORT int
pthread_rwlock_rdlock (pthread_rwlock_t *lock)
{
  add_read_lock (lock);
  return atomic_load_explicit (&next_rdlock, memory_order_relaxed) (lock);
}

EXPORT int
pthread_rwlock_tryrdlock (pthread_rwlock_t *lock)
{
  bool is_listed = add_read_lock (lock);

  return end_attempt (lock, is_listed, find_next_pthread_rwlock_tryrdlock () (lock));
}

EXPORT int
pthread_rwlock_timedrdlock (pthread_rwlock_t *lock, const struct timespec *deadline)
{
  bool is_listed = add_read_lock (lock);

  return end_attempt (lock, is_listed, find_next_pthread_rwlock_timedrdlock () (lock, deadline));
}

EXPORT int
pthread_rwlock_clockrdlock (pthread_rwlock_t *lock, clockid_t clock,
                            const struct timespec *deadline)
{
  bool is_listed = add_read_lock (lock);

  return end_attempt (lock, is_listed,
                      find_next_pthread_rwlock_clockrdlock () (lock, clock, deadline));
}

EXPORT int
pthread_rwlock_unlock (pthread_rwlock_t *lock)
{
  remove_read_lock (lock);
  return atomic_load_explicit (&next_unlock, memory_order_relaxed) (lock);
}

__attribute__ ((noinline)) static long
sleep_on_futex (long number, long futex, long operation, long value, long d, long e, long f)
{
  uint64_t start_ns = wick_hook_begin_futex_sleep (futex);
  long result = find_next_syscall () (number, futex, operation, value, d, e, f);

  if (start_ns != 0)
    wick_hook_end_futex_sleep (futex, value, start_ns);
  return result;
}

__attribute__ ((noinline)) static long
wake_futex (long number, long futex, long operation, long count, long d, long e, long f)
{
  WickLockHold hold = wick_hook_begin_futex_wake (futex);
  long result = find_next_syscall () (number, futex, operation, count, d, e, f);

  if (hold.start_ns != 0)
    wick_hook_end_futex_wake (&hold);
  return result;
}

/* libc declares it with "...". Fixed parameters arrive in the same places, and allow a tail call,
 * which a clone onto another stack needs. */
EXPORT long wick_wrap_syscall (long number, long a, long b, long c, long d, long e,
                               long f) __asm__("syscall");

long
wick_wrap_syscall (long number, long a, long b, long c, long d, long e, long f)
{
  int command = (int) b & FUTEX_CMD_MASK;

  if (number == SYS_futex && wick_hook_begin_futex_sleep != NULL)
    {
      if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
        return sleep_on_futex (number, a, b, c, d, e, f);
      if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        return wake_futex (number, a, b, c, d, e, f);
    }
  return find_next_syscall () (number, a, b, c, d, e, f);
}
