/* A user of gperftools. It is built against Debian's library and against ours, as C and as C++, and
 * what it prints must not depend on which it runs with. Its files go to the current directory. */
#include <gperftools/profiler.h>

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../runtime/include/wick/profile-handler.h"

#define NAMED __attribute__ ((noinline))
/* Debian's library has the tick service only under its C++ names. */
#define SERVICE(function, mangled) ((__typeof__ (&(function))) dlsym (RTLD_DEFAULT, mangled))

static __thread int is_wanted;
static volatile int is_over, is_in_callback, n_overlaps, n_calls, last_signal;

static long
read_us (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* As in workload.h, which C++ cannot include. */
static inline __attribute__ ((always_inline)) void
spin_for (long ms)
{
  long end_us = read_us (CLOCK_THREAD_CPUTIME_ID) + ms * 1000, left_us;

  while ((left_us = end_us - read_us (CLOCK_THREAD_CPUTIME_ID)) > 0)
    for (long until_us = read_us (CLOCK_MONOTONIC) + left_us; read_us (CLOCK_MONOTONIC) < until_us;)
      for (long i = 0; i < 30000; i++)
        __asm__ volatile("");
}

NAMED static void
hot (long ms)
{
  spin_for (ms);
}

NAMED static void
unwanted (void)
{
  spin_for (201);
}

static void
print_state (void)
{
  struct ProfilerState state;

  memset (&state, 1, sizeof state);
  ProfilerGetCurrentState (&state);
  printf ("enabled %d %d, name '%s', started %s, samples %s\n", state.enabled,
          ProfilingIsEnabledForAllThreads (), state.profile_name,
          state.start_time == 0                 ? "never"
          : time (NULL) - state.start_time < 60 ? "lately"
                                                : "?",
          state.samples_gathered == 0   ? "none"
          : state.samples_gathered < 10 ? "few"
                                        : "some");
}

static int
filter (void *arg)
{
  return arg == &is_over && is_wanted;
}

static void *
run_unwanted (void *data)
{
  ProfilerRegisterThread ();
  unwanted ();
  return NULL;
}

NAMED static void
print_trace (int skip_count)
{
  void *frames[8];
  int depth = ProfilerGetStackTrace (frames, 2, skip_count, NULL);

  printf ("depth %d, caller at", depth);
  for (int i = 0; i < depth; i++)
    if (frames[i] == __builtin_return_address (0))
      printf (" %d", i);
  printf ("\n");
}

static void
use_api (void)
{
  struct ProfilerOptions options = { filter, (void *) &is_over };
  pthread_t thread;

  print_state ();
  ProfilerStop ();
  ProfilerFlush ();
  printf ("bad path: %d\n", ProfilerStart ("/nonexistent/profile"));
  printf ("start: %d\n", ProfilerStart ("first"));
  printf ("again: %d\n", ProfilerStart ("never"));
  ProfilerDisable ();
  hot (200);
  ProfilerFlush ();
  ProfilerEnable ();
  hot (100);
  print_state ();
  ProfilerStop ();
  print_state ();
  hot (50);

  is_wanted = 1;
  printf ("restart: %d\n", ProfilerStartWithOptions ("filtered", &options));
  pthread_create (&thread, NULL, run_unwanted, NULL);
  pthread_join (thread, NULL);
  hot (200);
  ProfilerStop ();
  print_trace (0);
  print_trace (1);
}

static void
on_tick (int number, siginfo_t *info, void *context, void *arg)
{
  n_overlaps += __sync_fetch_and_add (&is_in_callback, 1);
  for (long i = 0; i < 1000000; i++)
    __asm__ volatile("");
  last_signal = info != NULL && context != NULL && arg == &n_calls ? number : -1;
  n_calls = n_calls + 1;
  errno = EDOM;
  __sync_fetch_and_sub (&is_in_callback, 1);
}

static void *
stay_busy (void *data)
{
  SERVICE (ProfileHandlerRegisterThread, "_Z28ProfileHandlerRegisterThreadv") ();
  while (!is_over)
    hot (1);
  return NULL;
}

static int64_t
print_service (void)
{
  ProfileHandlerState state;

  SERVICE (ProfileHandlerGetState, "_Z22ProfileHandlerGetStateP19ProfileHandlerState") (&state);
  printf ("frequency %d, callbacks %d, allowed %d, ticked %d\n", state.frequency,
          state.callback_count, state.allowed, state.interrupts > 0);
  return state.interrupts;
}

static void
use_service (void)
{
  __typeof__ (&ProfileHandlerRegisterCallback) add = SERVICE (
      ProfileHandlerRegisterCallback, "_Z30ProfileHandlerRegisterCallbackPFviP9siginfo_tPvS1_ES1_");
  ProfileHandlerToken *token;
  pthread_t thread;
  int64_t n_ticks;
  int n_calls_before;

  pthread_create (&thread, NULL, stay_busy, NULL);
  print_service ();
  token = add (on_tick, (void *) &n_calls);
  errno = 0;
  hot (300);
  printf ("errno %d\n", errno);
  print_service ();
  SERVICE (ProfileHandlerUnregisterCallback,
           "_Z32ProfileHandlerUnregisterCallbackP19ProfileHandlerToken")
  (token);
  printf ("still running %d\n", is_in_callback);
  n_calls_before = n_calls;
  usleep (20000);
  n_ticks = print_service ();
  hot (50);
  printf ("stopped %d\n", print_service () == n_ticks && n_calls == n_calls_before);
  printf ("called %d, overlaps %d, signal %d\n", n_calls > 10, n_overlaps, last_signal);

  add (on_tick, (void *) &n_calls);
  add (on_tick, (void *) &n_calls);
  print_service ();
  SERVICE (ProfileHandlerReset, "_Z19ProfileHandlerResetv") ();
  print_service ();
  is_over = 1;
  pthread_join (thread, NULL);
}

static void *
cycle (void *path)
{
  for (int i = 0; i < 500; i++)
    {
      while (!ProfilerStart ((const char *) path))
        usleep (100);
      hot (i % 50 == 0 ? 10 : 0);
      ProfilerStop ();
    }
  return NULL;
}

static void
cycle_under_load (void)
{
  pthread_t busy, other;

  pthread_create (&busy, NULL, stay_busy, NULL);
  pthread_create (&other, NULL, cycle, (void *) "other");
  cycle ((void *) "last");
  pthread_join (other, NULL);
  is_over = 1;
  pthread_join (busy, NULL);
  ProfilerStart ("last");
  hot (200);
  ProfilerStop ();
  /* No tick may be left to meet the default action. */
  signal (SIGPROF, SIG_DFL);
  hot (20);
}

static void
toggle (void)
{
  for (int i = 0; i < 4; i++)
    {
      raise (SIGUSR1);
      while (ProfilingIsEnabledForAllThreads () != (i % 2 == 0))
        usleep (1000);
      hot (i % 2 == 0 ? 100 * (i + 2) / 2 : 30);
    }
}

static void
start_child (char *program)
{
  pid_t pid = fork ();

  if (pid == 0)
    execl (program, program, "hot", NULL);
  waitpid (pid, NULL, 0);
  printf ("%d\n", pid);
  hot (100);
}

int
main (int argc, char **argv)
{
  if (strcmp (argv[1], "api") == 0)
    use_api ();
  else if (strcmp (argv[1], "service") == 0)
    use_service ();
  else if (strcmp (argv[1], "cycles") == 0)
    cycle_under_load ();
  else if (strcmp (argv[1], "toggle") == 0)
    toggle ();
  else if (strcmp (argv[1], "child") == 0)
    start_child (argv[0]);
  else if (strcmp (argv[1], "pid") == 0)
    printf ("%d\n", getpid ());
  else if (strcmp (argv[1], "state") == 0)
    print_state ();
  else
    hot (200);
  return 0;
}
