/* Programs that wait. Each prints what it measured itself.
 *
 *   waits hold LOCK [sleeping]   one thread waits while another holds LOCK in `audit` and `post`
 *   waits objects                waits once for each kind of object
 *   waits spans lock|join        some spans wait long for a lock, or for a thread
 *   waits results                prints the results and errno of the wrapped functions */
#include <arpa/inet.h>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <functional>
#include <glib.h>
#include <linux/futex.h>
#include <mutex>
#include <poll.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <wick.h>

#ifdef __clang__
#define NAMED extern "C" __attribute__ ((noinline))
#else
#define NAMED extern "C" __attribute__ ((noipa))
#endif

#define N_ROUNDS 40
#define WAIT_MS 60

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t has_news = PTHREAD_COND_INITIALIZER;
GMutex glib_lock;
GCond glib_news;
GRWLock glib_table_lock;

namespace bank
{
std::mutex vault_lock;
struct
{
  char name[64];
  pthread_mutex_t lock;
} account = { "", PTHREAD_MUTEX_INITIALIZER };
}

typedef void (*Step) ();

static const struct Lock
{
  const char *name;
  Step hold, release, await, leave;
} locks[] = {
#define STEP(call) [] { call; }
#define EXCLUSIVE(take, give) STEP (take), STEP (give), STEP (take), STEP (give)
  { "mutex", EXCLUSIVE (pthread_mutex_lock (&ledger_lock), pthread_mutex_unlock (&ledger_lock)) },
  { "std-mutex", EXCLUSIVE (bank::vault_lock.lock (), bank::vault_lock.unlock ()) },
  { "gmutex", EXCLUSIVE (g_mutex_lock (&glib_lock), g_mutex_unlock (&glib_lock)) },
  { "writer", STEP (pthread_rwlock_wrlock (&table_lock)),
    STEP (pthread_rwlock_unlock (&table_lock)), STEP (pthread_rwlock_rdlock (&table_lock)),
    STEP (pthread_rwlock_unlock (&table_lock)) },
  { "reader", STEP (pthread_rwlock_rdlock (&table_lock)),
    STEP (pthread_rwlock_unlock (&table_lock)), STEP (pthread_rwlock_wrlock (&table_lock)),
    STEP (pthread_rwlock_unlock (&table_lock)) },
  { "grwlock", EXCLUSIVE (g_rw_lock_writer_lock (&glib_table_lock),
                          g_rw_lock_writer_unlock (&glib_table_lock)) },
};

static const Lock *lock = &locks[0];
static bool holder_sleeps;
static sem_t is_held, has_waited;
static std::atomic<gint64> released_us;

static inline __attribute__ ((always_inline)) void
work (double ms)
{
  for (gint64 end_us = g_get_monotonic_time () + (gint64) (ms * 1000);
       g_get_monotonic_time () < end_us;)
    for (int i = 0; i < 20000; i++)
      __asm__ volatile("");
}

/* It ends in a tail call, so the stack at the unlock lacks the function that held the lock. */
static inline __attribute__ ((always_inline)) void
hold (double ms)
{
  lock->hold ();
  sem_post (&is_held);
  if (holder_sleeps)
    usleep ((useconds_t) (ms * 1000));
  else
    work (ms);
  released_us = g_get_monotonic_time ();
  lock->release ();
}

NAMED void
audit (double ms)
{
  hold (ms);
}

NAMED void
post (double ms)
{
  hold (ms);
}

NAMED void
unlocked_work (double ms)
{
  work (ms);
}

static gint64
await_lock ()
{
  gint64 start_us = g_get_monotonic_time (), waited_us;

  lock->await ();
  waited_us = MAX (released_us - start_us, 0);
  lock->leave ();
  sem_post (&has_waited);
  return waited_us;
}

static void
name_thread (const char *name)
{
  pthread_setname_np (pthread_self (), name);
}

static void
contend ()
{
  gint64 waited_us[2] = { 0, 0 };
  std::thread waiter ([&] {
    name_thread ("teller");
    for (int i = 0; i < 2 * N_ROUNDS; i++)
      {
        sem_wait (&is_held);
        waited_us[i % 2] += await_lock ();
      }
  });

  for (int i = 0; i < N_ROUNDS; i++)
    {
      double ms = g_random_double_range (2.5, 3.5);

      audit (3 * ms);
      sem_wait (&has_waited);
      unlocked_work (ms);
      post (ms);
      sem_wait (&has_waited);
    }
  waiter.join ();
  printf ("audit %ld\npost %ld\n", waited_us[0], waited_us[1]);
}

static void
run_spans (bool joins)
{
  for (int i = 0; i < 30; i++)
    {
      double ms = i % 10 == 5 ? 80 : 1;
      std::thread auditor ([=] {
        name_thread ("auditor");
        audit (ms);
      });

      sem_wait (&is_held);
      {
        WICK_SPAN ("request");
        if (joins)
          auditor.join ();
        else
          await_lock ();
      }
      if (!joins)
        auditor.join ();
    }
}

/* Calls `wait` while another thread sleeps and then calls `end`. */
static void
await (const std::function<void ()> &wait, const std::function<void ()> &end)
{
  std::thread other ([&] {
    usleep (WAIT_MS * 1000);
    end ();
  });

  wait ();
  other.join ();
}

static void
await_byte (int from, int to)
{
  char byte;

  await ([&] { g_assert (read (from, &byte, 1) == 1); },
         [&] { g_assert (write (to, "", 1) == 1); });
}

static void
await_socket (int family, struct sockaddr *address, socklen_t size)
{
  int server = socket (family, SOCK_STREAM, 0), client = socket (family, SOCK_STREAM, 0);

  g_assert (bind (server, address, size) == 0 && listen (server, 1) == 0
            && getsockname (server, address, &size) == 0 && connect (client, address, size) == 0);
  await_byte (client, accept (server, NULL, NULL));
}

static void
await_mutex (pthread_mutex_t *mutex, int (*take) (pthread_mutex_t *))
{
  std::thread holder ([=] {
    pthread_mutex_lock (mutex);
    sem_post (&is_held);
    usleep (WAIT_MS * 1000);
    pthread_mutex_unlock (mutex);
  });

  sem_wait (&is_held);
  take (mutex);
  pthread_mutex_unlock (mutex);
  holder.join ();
}

static int
take_with_deadline (pthread_mutex_t *mutex)
{
  struct timespec deadline = { time (NULL) + 100, 0 };

  return pthread_mutex_timedlock (mutex, &deadline);
}

static void
await_locks ()
{
  auto *mapped = (pthread_mutex_t *) mmap (NULL, 4096, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct timespec deadline;
  pthread_mutexattr_t attributes;

  await_mutex (&bank::account.lock, take_with_deadline);
  pthread_mutexattr_init (&attributes);
  pthread_mutexattr_setrobust (&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init (mapped, &attributes);
  await_mutex (mapped, pthread_mutex_lock);
  printf ("mapped %lu\n", (unsigned long) mapped);
  /* Ticks go on checking the lock for a while. */
  munmap (mapped, 4096);
  unlocked_work (20);

  clock_gettime (CLOCK_MONOTONIC, &deadline);
  deadline.tv_nsec += WAIT_MS * 1000000;
  deadline = { deadline.tv_sec + deadline.tv_nsec / 1000000000, deadline.tv_nsec % 1000000000 };
  pthread_mutex_lock (&ledger_lock);
  pthread_cond_clockwait (&has_news, &ledger_lock, CLOCK_MONOTONIC, &deadline);
  /* After two signals the condition has the value of a contended mutex. */
  g_cond_signal (&glib_news);
  g_cond_signal (&glib_news);
  g_mutex_lock (&glib_lock);
  g_cond_wait_until (&glib_news, &glib_lock, g_get_monotonic_time () + WAIT_MS * 1000);
}

static void
await_objects ()
{
  struct sockaddr_in internet = { AF_INET, 0, { htonl (INADDR_LOOPBACK) }, {} };
  struct sockaddr_un local = { AF_UNIX, "desk" };
  int first = open ("ledger", O_RDWR | O_CREAT, 0600), second = open ("ledger", O_RDWR), fifo;
  struct pollfd polled = { -1, POLLIN, 0 };
  pid_t child;

  flock (first, LOCK_EX);
  await ([=] { flock (second, LOCK_EX); }, [=] { flock (first, LOCK_UN); });
  g_assert (mkfifo ("orders", 0600) == 0 && mkfifo ("unopened", 0600) == 0);
  polled.fd = fifo = open ("orders", O_RDWR);
  await_byte (fifo, fifo);
  poll (&polled, 1, WAIT_MS);
  await ([] { open ("unopened", O_RDONLY); }, [] { open ("unopened", O_WRONLY); });
  await_socket (AF_INET, (struct sockaddr *) &internet, sizeof internet);
  printf ("port %d\n", ntohs (internet.sin_port));
  await_socket (AF_UNIX, (struct sockaddr *) &local, sizeof local);
  await_locks ();

  std::thread ([] {
    name_thread ("archivist");
    usleep (WAIT_MS * 1000);
  }).join ();
  if ((child = fork ()) == 0)
    _exit (execlp ("sleep", "sleep", "0.1", NULL));
  waitpid (child, NULL, 0);
}

#define SHOW(call)                                                                                 \
  do                                                                                               \
    {                                                                                              \
      errno = EDOM;                                                                                \
      long result = (call);                                                                        \
      printf ("%s: %ld, errno %d\n", #call, result, errno);                                        \
    }                                                                                              \
  while (0)

static void
show_results ()
{
  struct timespec past = { 0, 0 }, brief = { 0, 1000000 };
  pthread_rwlock_t many[20] = {};
  int word = 2;

  SHOW (pthread_rwlock_wrlock (&table_lock));
  SHOW (pthread_rwlock_rdlock (&table_lock));
  SHOW (pthread_rwlock_tryrdlock (&table_lock));
  std::thread ([&] {
    SHOW (pthread_rwlock_timedrdlock (&table_lock, &past));
    SHOW (pthread_rwlock_clockrdlock (&table_lock, CLOCK_MONOTONIC, &past));
    SHOW (pthread_rwlock_clockrdlock (&table_lock, CLOCK_THREAD_CPUTIME_ID, &past));
  }).join ();
  SHOW (pthread_rwlock_unlock (&table_lock));
  for (auto &each : many)
    SHOW (pthread_rwlock_rdlock (&each));
  for (auto &each : many)
    SHOW (pthread_rwlock_unlock (&each));
  SHOW (syscall (SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL));
  SHOW (syscall (SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, &brief));
  SHOW (syscall (SYS_futex, NULL, FUTEX_WAIT_PRIVATE, 2, &brief));
  SHOW (syscall (SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 2, &past, NULL, 0));
  SHOW (syscall (SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, 2, &past, NULL, 1));
  SHOW (syscall (SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1));
  SHOW (syscall (SYS_futex, (char *) &word + 1, FUTEX_WAKE_PRIVATE, 1));
  SHOW (syscall (SYS_close, -1));

  /* The thread is cancelled while it sleeps inside the wrapper. */
  pthread_t thread;
  void *status;
  pthread_create (
      &thread, NULL,
      [] (void *futex) -> void * {
        pthread_setcanceltype (PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT
        sem_post (&is_held);
        for (;;)
          syscall (SYS_futex, futex, FUTEX_WAIT_PRIVATE, 2, NULL);
      },
      &word);
  sem_wait (&is_held);
  usleep (10000);
  SHOW (pthread_cancel (thread) || pthread_join (thread, &status) || status != PTHREAD_CANCELED);
}

int
main (int argc, char **argv)
{
  const char *choice = argc > 2 ? argv[2] : "";

  sem_init (&is_held, 0, 0);
  sem_init (&has_waited, 0, 0);
  for (const Lock &each : locks)
    if (strcmp (each.name, choice) == 0)
      lock = &each;
  holder_sleeps = argc > 3;
  if (g_strcmp0 (argv[1], "hold") == 0)
    contend ();
  else if (g_strcmp0 (argv[1], "spans") == 0)
    run_spans (strcmp (choice, "join") == 0);
  else if (g_strcmp0 (argv[1], "objects") == 0)
    await_objects ();
  else
    show_results ();
  return 0;
}
