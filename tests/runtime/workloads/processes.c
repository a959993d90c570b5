/* Programs that fork, exec, end in every way, and change what their process may do. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define HALF (HOT_MS / 2.0)
#define NOBODY 65534

SCENARIO (half) { hot (HALF); }

SCENARIO (forks)
{
  pid_t pid;

  hot (HALF);
  if ((pid = fork ()) == 0)
    {
      join_thread (start_thread (hot_thread, HOT_MS / 4));
      hot (HOT_MS / 4.0);
      exit (3);
    }
  await_child (pid);
}

SCENARIO (vforks)
{
  /* NOLINTBEGIN: what a child of vfork may not do is the point */
  pid_t pid = vfork ();

  if (pid == 0)
    {
      signal (SIGPROF, SIG_DFL);
      execl (arguments[0], arguments[0], "half", NULL);
    }
  await_child (pid);
  if ((pid = vfork ()) == 0)
    _exit (4);
  /* NOLINTEND */
  await_child (pid);
  hot (HALF);
}

SCENARIO (spawns)
{
  pid_t pid;

  hot (HALF);
  CHECK (posix_spawn (&pid, arguments[0], NULL, NULL, (char *[]){ arguments[0], "half", NULL },
                      environ)
         == 0);
  await_child (pid);
}

SCENARIO (calls_system)
{
  char *command;

  hot (HALF);
  CHECK (asprintf (&command, "'%s' half", arguments[0]) > 0);
  printf ("system gave %d\n", system (command));
  free (command);
}

SCENARIO (daemonizes)
{
  hot (HALF);
  CHECK (daemon (0, 1) == 0);
  usleep (300000);
  hot (HALF);
}

SCENARIO (execs)
{
  start_thread (hot_thread, 0);
  hot (HALF);
  execv (arguments[0], (char *[]){ arguments[0], "half", NULL });
}

static void *
work_and_exec (void *unused)
{
  hot (HALF);
  execv (arguments[0], (char *[]){ arguments[0], "half", NULL });
  abort ();
}

SCENARIO (execs_on_thread) { join_thread (start_thread (work_and_exec, 0)); }

SCENARIO (prints_environment)
{
  for (char **entry = environ; *entry != NULL; entry++)
    puts (*entry);
  hot (HALF);
}

SCENARIO (execs_without_environment)
{
  hot (HALF);
  execle (arguments[0], arguments[0], "prints_environment", NULL, (char *[]){ NULL });
}

SCENARIO (execs_with_own_preload)
{
  hot (HALF);
  execle (arguments[0], arguments[0], "prints_environment", NULL,
          (char *[]){ "A=1", "LD_PRELOAD=libm.so.6", NULL });
}

SCENARIO (fails_to_exec)
{
  for (int i = 0; i < 2; i++)
    {
      execl (i == 0 ? "/" : "/nonexistent", "nothing", NULL);
      printf ("exec: %m\n");
      hot (HALF);
    }
}

/* The new program has no runtime and no handler, so one late tick would end it. */
SCENARIO (execs_static)
{
  for (int i = 0; i < 4; i++)
    {
      pid_t pid = fork ();

      if (pid == 0)
        {
          hot (HOT_MS / 4.0);
          execl (beside ("static"), "static", NULL);
        }
      await_child (pid);
      fflush (stdout);
    }
}

static void
fork_and_wait (void)
{
  pid_t pid = fork ();
  int status;

  if (pid == 0)
    {
      void *volatile block = malloc (100000);

      free (block);
      _exit (0);
    }
  CHECK (waitpid (pid, &status, 0) == pid && status == 0);
}

SCENARIO (forks_gigabytes)
{
  size_t size = 3ul << 30;
  char *memory =
      mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

  CHECK (memory != MAP_FAILED);
  /* It is the page tables that make fork slow. */
  madvise (memory, size, MADV_NOHUGEPAGE);
  memory[0] = 1;
  CHECK (madvise (memory, size, MADV_POPULATE_READ) == 0 || errno == EINVAL);
  hot (HOT_MS);
  for (int i = 0; i < 3; i++)
    fork_and_wait ();
}

SCENARIO (forks_while_busy) { hot_beside (fork_and_wait); }

static void
hot_at_exit (void)
{
  hot (HALF);
}

SCENARIO (ends_by_exit)
{
  atexit (hot_at_exit);
  hot (HALF);
  exit (5);
}

SCENARIO (ends_by_underscore_exit)
{
  hot (HOT_MS);
  _exit (6);
}

static void
exit_at_once (int number)
{
  _exit (7);
}

SCENARIO (ends_in_handler)
{
  signal (SIGALRM, exit_at_once);
  hot (HOT_MS);
  ualarm (20000, 0);
  for (;;)
    join_thread (start_thread (hot_thread, 0));
}

/* The last 100 ms may be lost, so they are not the hot ones. */
static void
end_by (int number)
{
  setrlimit (RLIMIT_CORE, &(struct rlimit){ 0 });
  signal (number, SIG_DFL);
  hot (HOT_MS);
  spin_for (100);
  if (number == SIGABRT)
    abort ();
  if (number == SIGSEGV)
    *(volatile int *) mmap (NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
  kill (getpid (), number);
  pause ();
}

SCENARIO (ends_by_abort) { end_by (SIGABRT); }

SCENARIO (ends_by_crash) { end_by (SIGSEGV); }

SCENARIO (ends_by_sigint) { end_by (SIGINT); }

SCENARIO (ends_by_sigterm) { end_by (SIGTERM); }

SCENARIO (ends_by_sigkill) { end_by (SIGKILL); }

SCENARIO (is_killed_at_work)
{
  hot (HOT_MS);
  raise (SIGKILL);
}

static void *
outlive_main (void *main_thread)
{
  join_thread ((pthread_t) main_thread);
  hot (HOT_MS);
  printf ("buffered until the end\n");
  return NULL;
}

SCENARIO (main_exits_first)
{
  atexit (print_descriptors);
  start_thread (outlive_main, (long) pthread_self ());
  pthread_exit (NULL);
}

SCENARIO (closes_all)
{
  hot (HALF);
  closefrom (3);
  for (int i = 0; i < 8; i++)
    printf ("opened %d\n", open ("/dev/null", O_RDWR));
  hot (HALF);
}

SCENARIO (changes_directory)
{
  hot (HALF);
  CHECK (chdir ("/") == 0);
  hot (HALF);
}

/* As setpriv does it: the second change works only with this thread's capabilities. */
SCENARIO (changes_user)
{
  struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

  hot (HALF);
  CHECK (syscall (SYS_capget, &header, sets) == 0 && prctl (PR_SET_KEEPCAPS, 1) == 0);
  CHECK (setuid (NOBODY) == 0 && syscall (SYS_capset, &header, sets) == 0);
  CHECK (setgid (NOBODY) == 0 && setgroups (0, NULL) == 0);
  memset (sets, 0, sizeof sets);
  CHECK (syscall (SYS_capset, &header, sets) == 0);
  CHECK (setuid (0) < 0);
  join_thread (start_thread (hot_thread, HOT_MS / 2));
}

SCENARIO (unshares)
{
  int fd;

  hot (HOT_MS / 4.0);
  printf ("unshare gave %d\n", unshare (CLONE_NEWUSER | CLONE_NEWNS));
  hot (HOT_MS / 4.0);
  fd = open ("/proc/self/ns/mnt", O_RDONLY);
  printf ("setns gave %d\n", setns (fd, 0));
  hot (HOT_MS / 4.0);
  printf ("unshare gave %d\n", unshare (CLONE_NEWNS | CLONE_NEWPID));
  hot (HOT_MS / 4.0);
}

SCENARIO (unshares_with_tick_pending)
{
  uint64_t mask = 1ull << (SIGPROF - 1);

  hot (HALF);
  syscall (SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask);
  spin_for (1);
  printf ("unshare gave %d\n", unshare (CLONE_NEWUSER));
  syscall (SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof mask);
  hot (HALF);
}

/* The disk fills up, and is freed again if there is an argument. */
SCENARIO (fills_disk)
{
  hot (HALF);
  usleep (100000);
  limit_profile_size (1);
  hot (HOT_MS);
  usleep (100000);
  if (arguments[2] != NULL)
    limit_profile_size (0);
  hot (HALF);
}

/* Says when it is ready for a signal. */
SCENARIO (awaits_signal)
{
  signal (SIGINT, SIG_DFL);
  hot (HOT_MS);
  usleep (200000);
  puts ("ready");
  fflush (stdout);
  pause ();
}

/* Prints how often it was sent SIGTERM, from when it says that it is ready. */
static volatile int n_terminations;

static void
count_termination (int number)
{
  n_terminations++;
}

SCENARIO (counts_sigterm)
{
  signal (SIGTERM, count_termination);
  puts ("ready");
  fflush (stdout);
  while (n_terminations == 0)
    usleep (1000);
  for (int i = 0; i < 200; i++)
    usleep (1000);
  printf ("signals %d\n", n_terminations);
}

/* As bubblewrap does. The child must find none of the runtime's locks held. */
static void
clone_and_fork (void)
{
  long pid = syscall (SYS_clone, SIGCHLD, 0, 0, 0, 0);
  int status;

  if (pid == 0)
    {
      if (fork () > 0)
        wait (NULL);
      _exit (0);
    }
  CHECK (waitpid ((pid_t) pid, &status, 0) == pid && status == 0);
}

SCENARIO (clones_and_forks)
{
  for (int i = 0; i < 100; i++)
    clone_and_fork ();
  hot (HOT_MS);
}

/* As a systemd service with SystemCallFilter=@system-service does. */
SCENARIO (forbids_perf)
{
  forbid_system_call (SYS_perf_event_open);
  execl (arguments[0], arguments[0], "plain", NULL);
}
