/* Works in its main thread, in a second thread, in a forked child, and in the program that the
 * child then runs, which is the first argument. The build names the working function. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORK_NS 15000000

static volatile unsigned sink;

static long
read_cpu_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void
LEAF (void)
{
  for (unsigned i = 0; i < 200000; i++)
    sink += i;
}

static void
work (void)
{
  for (long end_ns = read_cpu_ns () + WORK_NS; read_cpu_ns () < end_ns;)
    LEAF ();
}

static void *
run_thread (void *unused)
{
  pthread_setname_np (pthread_self (), "my worker 2");
  work ();
  return NULL;
}

int
main (int argc, char **argv)
{
  pthread_t thread;

  work ();
  if (argc < 2)
    return 0;
  pthread_create (&thread, NULL, run_thread, NULL);
  pthread_join (thread, NULL);
  if (fork () == 0)
    {
      work ();
      execl (argv[1], argv[1], NULL);
      _exit (1);
    }
  return wait (NULL) < 0;
}
