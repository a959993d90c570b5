#include "workload.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

static struct
{
  const char *name;
  void (*run) (void);
} scenarios[256];
static int n_scenarios;
static atomic_bool is_over;
char **arguments;

void
add_scenario (const char *name, void (*run) (void))
{
  scenarios[n_scenarios].name = name;
  scenarios[n_scenarios++].run = run;
}

const char *
beside (const char *name)
{
  static __thread char path[PATH_MAX];

  snprintf (path, sizeof path, "%.*s/%s", (int) (strrchr (arguments[0], '/') - arguments[0]),
            arguments[0], name);
  return path;
}

static uint64_t
read_clock (clockid_t clock)
{
  struct timespec now;

  clock_gettime (clock, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

uint64_t
cpu_ns (void)
{
  return read_clock (CLOCK_THREAD_CPUTIME_ID);
}

uint64_t
wall_ns (void)
{
  return read_clock (CLOCK_MONOTONIC);
}

NAMED void
hot (double ms)
{
  spin_for (ms);
}

void *
hot_thread (void *ms)
{
  hot ((double) (long) ms);
  return NULL;
}

pthread_t
start_thread (void *(*function) (void *), long data)
{
  pthread_t thread;

  CHECK (pthread_create (&thread, NULL, function, (void *) data) == 0);
  return thread;
}

void
join_thread (pthread_t thread)
{
  CHECK (pthread_join (thread, NULL) == 0);
}

void
await_child (pid_t pid)
{
  int status;

  CHECK (waitpid (pid, &status, 0) == pid);
  printf ("child ended with %#x\n", status);
}

void
forbid_system_call (int number)
{
  struct sock_filter rules[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };

  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }) == 0);
}

void
print_descriptors (void)
{
  printf ("descriptors:");
  for (int fd = 0; fd < 4200; fd++)
    if (fcntl (fd, F_GETFD) >= 0)
      printf (" %d", fd);
  printf ("\n");
}

static bool
link_starts_with (const char *link, const char *start)
{
  char target[PATH_MAX] = "";

  return readlink (link, target, sizeof target - 1) > 0
         && strncmp (target, start, strlen (start)) == 0;
}

pid_t
find_collector (void)
{
  char folder[PATH_MAX], program[PATH_MAX], link[64];
  glob_t descriptors;
  long found = 0;

  CHECK (getcwd (folder, sizeof folder) != NULL);
  CHECK (realpath (beside ("../../../runtime/wick-collector"), program) != NULL);
  CHECK (glob ("/proc/[0-9]*/fd/*", 0, NULL, &descriptors) == 0);
  for (size_t i = 0; i < descriptors.gl_pathc; i++)
    {
      long pid = strtol (descriptors.gl_pathv[i] + strlen ("/proc/"), NULL, 10);

      snprintf (link, sizeof link, "/proc/%ld/exe", pid);
      if (link_starts_with (descriptors.gl_pathv[i], folder) && link_starts_with (link, program))
        found = pid;
    }
  globfree (&descriptors);
  CHECK (found > 0);
  return (pid_t) found;
}

void
limit_profile_size (long n_bytes)
{
  struct rlimit limit;

  CHECK (getrlimit (RLIMIT_FSIZE, &limit) == 0);
  limit.rlim_cur = n_bytes > 0 ? (rlim_t) n_bytes : limit.rlim_max;
  CHECK (prlimit (find_collector (), RLIMIT_FSIZE, &limit, NULL) == 0);
}

static void *
repeat (void *step)
{
  do
    ((void (*) (void)) step) ();
  while (!is_over);
  return NULL;
}

void
hot_beside (void (*step) (void))
{
  pthread_t first = start_thread (repeat, (long) step), second = start_thread (repeat, (long) step);
  const char *soak = getenv ("WORKLOAD_SOAK");

  hot (HOT_MS);
  if (soak != NULL)
    CHECK (sleep (strtol (soak, NULL, 10)) == 0);
  is_over = true;
  join_thread (first);
  join_thread (second);
}

SCENARIO (plain) { hot (HOT_MS); }

SCENARIO (idle) { sleep (arguments[2] != NULL ? strtol (arguments[2], NULL, 10) : 0); }

int
main (int argc, char **argv)
{
  arguments = argv;
  for (int i = 0; argc > 1 && i < n_scenarios; i++)
    if (strcmp (argv[1], scenarios[i].name) == 0)
      {
        scenarios[i].run ();
        print_descriptors ();
        return 0;
      }
  fprintf (stderr, "no such scenario\n");
  return 2;
}

void
await_start (void)
{
  sigset_t set;

  sigemptyset (&set);
  sigaddset (&set, SIGUSR1);
  sigprocmask (SIG_BLOCK, &set, NULL);
  printf ("ready %d\n", getpid ());
  fflush (stdout);
  CHECK (sigwaitinfo (&set, NULL) == SIGUSR1);
}
