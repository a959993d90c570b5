/* Loads the runtime with dlopen, from a second thread, when a third is already busy. */
#include "workload.h"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <wick/sampler.h>

static pthread_barrier_t started;
static void *runtime;

static void *
older_thread (void *data)
{
  pthread_barrier_wait (&started);
  wick_label_push ("after loading");
  hot (HOT_MS);
  wick_label_pop ();
  return NULL;
}

static void *
load (void *data)
{
  runtime = dlopen (arguments[2], RTLD_NOW | RTLD_GLOBAL);
  CHECK (runtime != NULL);
  SAMPLER_INIT ();
  CHECK (((int (*) (const char *)) dlsym (runtime, "ProfilerStart")) ("profile"));
  return NULL;
}

SCENARIO (loads_runtime)
{
  pthread_t older;

  pthread_barrier_init (&started, NULL, 2);
  older = start_thread (older_thread, 0);
  wick_label_push ("before loading");
  join_thread (start_thread (load, 0));
  wick_label_pop ();
  pthread_barrier_wait (&started);
  join_thread (older);
  CHECK (dlclose (runtime) == 0);
  printf ("buffered until the end\n");
  pthread_exit (NULL);
}

static void
record_once (void)
{
  CHECK (((int (*) (const char *)) dlsym (RTLD_DEFAULT, "ProfilerStart")) ("profile"));
  hot (HOT_MS);
  printf ("collector %d\n", arguments[2] != NULL ? find_collector () : 0);
  ((void (*) (void)) dlsym (RTLD_DEFAULT, "ProfilerStop")) ();
}

/* With an argument it prints the collector's pid. */
SCENARIO (records_itself) { look_for_children (record_once); }

SCENARIO (records_itself_as_subreaper)
{
  CHECK (prctl (PR_SET_CHILD_SUBREAPER, 1) == 0);
  look_for_children (record_once);
}

/* Prints what a runtime that is linked but not started must not have. */
SCENARIO (lists_machinery)
{
  static const char *const paths[] = { "/proc/self/status", "/proc/self/timers" };
  char line[256];

  join_thread (start_thread (hot_thread, 1));
  usleep (50000);
  for (int i = 0; i < 2; i++)
    {
      FILE *file = fopen (paths[i], "r");

      while (file != NULL && fgets (line, sizeof line, file) != NULL)
        if (i == 1 || strncmp (line, "Threads", 7) == 0 || strncmp (line, "SigCgt", 6) == 0)
          fputs (line, stdout);
      if (file != NULL)
        fclose (file);
    }
}
