/* Usage: locks uncontended|contended
 *
 * Prints, for each kind of lock, the nanoseconds of a lock and unlock with no other thread at the
 * lock, or those of a piece of work that four threads do partly under the lock. */
#include <glib.h>
#include <pthread.h>
#include <stdio.h>

#define N_THREADS 4
#define N_PAIRS 200000
#define N_BATCHES 20
#define N_PIECES 20000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static GMutex glib_mutex;

static inline void
work (int n_steps)
{
  guint64 value = 1;

  for (int i = 0; i < n_steps; i++)
    __asm__ volatile("" : "=r"(value) : "0"(value * value + 1));
}

#define DEFINE_LOOPS(name, take, give)                                                             \
  static void pair_##name (void)                                                                   \
  {                                                                                                \
    for (int i = 0; i < N_PAIRS; i++)                                                              \
      {                                                                                            \
        take;                                                                                      \
        give;                                                                                      \
      }                                                                                            \
  }                                                                                                \
  static void *contend_##name (void *data)                                                         \
  {                                                                                                \
    for (int i = 0; i < N_PIECES; i++)                                                             \
      {                                                                                            \
        take;                                                                                      \
        work (1500);                                                                               \
        give;                                                                                      \
        work (1500);                                                                               \
      }                                                                                            \
    return NULL;                                                                                   \
  }

DEFINE_LOOPS (mutex, pthread_mutex_lock (&mutex), pthread_mutex_unlock (&mutex))
DEFINE_LOOPS (reader, pthread_rwlock_rdlock (&rwlock), pthread_rwlock_unlock (&rwlock))
DEFINE_LOOPS (writer, pthread_rwlock_wrlock (&rwlock), pthread_rwlock_unlock (&rwlock))
DEFINE_LOOPS (gmutex, g_mutex_lock (&glib_mutex), g_mutex_unlock (&glib_mutex))

static const struct
{
  const char *name;
  void (*pair) (void);
  void *(*contend) (void *data);
  void *(*rival) (void *data); /* what the first thread does */
} locks[] = {
  { "mutex", pair_mutex, contend_mutex, contend_mutex },
  { "rwlock_reader", pair_reader, contend_reader, contend_writer },
  { "rwlock_writer", pair_writer, contend_writer, contend_writer },
  { "gmutex", pair_gmutex, contend_gmutex, contend_gmutex },
};

static double
read_ns (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return (double) now.tv_sec * 1e9 + (double) now.tv_nsec;
}

/* On a thread of its own, since glibc leaves out the atomic instructions while there is only one.
 */
static void *
measure_uncontended (void *data)
{
  for (size_t i = 0; i < G_N_ELEMENTS (locks); i++)
    {
      double best_ns = G_MAXDOUBLE;

      for (int batch = 0; batch < N_BATCHES; batch++)
        {
          double start_ns = read_ns (CLOCK_THREAD_CPUTIME_ID), used_ns;

          locks[i].pair ();
          used_ns = read_ns (CLOCK_THREAD_CPUTIME_ID) - start_ns;
          best_ns = MIN (best_ns, used_ns);
        }
      printf ("%s %.3f\n", locks[i].name, best_ns / N_PAIRS);
    }
  return NULL;
}

static void
measure_contended (void)
{
  for (size_t i = 0; i < G_N_ELEMENTS (locks); i++)
    {
      double start_ns = read_ns (CLOCK_MONOTONIC);
      pthread_t threads[N_THREADS];

      for (int t = 0; t < N_THREADS; t++)
        pthread_create (&threads[t], NULL, t == 0 ? locks[i].rival : locks[i].contend, NULL);
      for (int t = 0; t < N_THREADS; t++)
        pthread_join (threads[t], NULL);
      printf ("%s %.3f\n", locks[i].name,
              (read_ns (CLOCK_MONOTONIC) - start_ns) / (N_THREADS * N_PIECES));
    }
}

int
main (int argc, char **argv)
{
  pthread_t thread;

  if (g_strcmp0 (argv[1], "contended") == 0)
    measure_contended ();
  else if (pthread_create (&thread, NULL, measure_uncontended, NULL) == 0)
    pthread_join (thread, NULL);
  return 0;
}
