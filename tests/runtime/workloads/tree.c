/* Programs whose children are hard to follow. Each child is hot for half of HOT_MS. */
#include "workload.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define HALF (HOT_MS / 2.0)
#define NOBODY 65534

NAMED static int
child_work (void *data)
{
  hot (HALF);
  KEEP_FRAME ();
  return 0;
}

static void
work_if_child (pid_t pid)
{
  CHECK (pid >= 0);
  if (pid == 0)
    _exit (child_work (NULL));
  await_child (pid);
}

/* The second child is not the init of a new PID namespace, and has a thread. */
static void *
child_thread (void *data)
{
  child_work (NULL);
  KEEP_FRAME ();
  return NULL;
}

static void
fork_two_generations (void)
{
  pid_t pid = fork ();

  if (pid == 0)
    {
      child_work (NULL);
      if ((pid = fork ()) == 0)
        join_thread (start_thread (child_thread, 0));
      else
        CHECK (waitpid (pid, NULL, 0) == pid);
      _exit (0);
    }
  await_child (pid);
}

SCENARIO (as_child) { child_work (NULL); }

SCENARIO (children_after_setuid)
{
  CHECK (setgroups (0, NULL) == 0 && setgid (NOBODY) == 0 && setuid (NOBODY) == 0);
  fork_two_generations ();
}

static void
enter_empty_root (void)
{
  CHECK (unshare (CLONE_NEWUSER) == 0 && mkdir ("empty", 0755) == 0);
  CHECK (chroot ("empty") == 0 && chdir ("/") == 0);
}

SCENARIO (children_after_chroot)
{
  enter_empty_root ();
  fork_two_generations ();
}

SCENARIO (children_in_pid_then_mount_namespace)
{
  CHECK (unshare (CLONE_NEWUSER | CLONE_NEWPID) == 0 && unshare (CLONE_NEWNS) == 0);
  fork_two_generations ();
}

SCENARIO (children_in_mount_then_pid_namespace)
{
  CHECK (unshare (CLONE_NEWUSER | CLONE_NEWNS) == 0 && unshare (CLONE_NEWPID) == 0);
  CHECK (mount ("none", "/tmp", "tmpfs", 0, NULL) == 0);
  fork_two_generations ();
}

SCENARIO (children_in_network_namespace)
{
  CHECK (unshare (CLONE_NEWUSER | CLONE_NEWNET) == 0);
  fork_two_generations ();
}

SCENARIO (children_in_time_namespace)
{
  FILE *offsets;

  CHECK (unshare (CLONE_NEWUSER | 0x80 /* CLONE_NEWTIME */) == 0);
  CHECK ((offsets = fopen ("/proc/self/timens_offsets", "w")) != NULL);
  CHECK (fputs ("monotonic 86400 0\n", offsets) >= 0 && fclose (offsets) == 0);
  fork_two_generations ();
}

SCENARIO (children_that_are_not_dumpable)
{
  CHECK (prctl (PR_SET_DUMPABLE, 0) == 0);
  fork_two_generations ();
}

SCENARIO (children_with_no_free_descriptor)
{
  struct rlimit limit;

  CHECK (getrlimit (RLIMIT_NOFILE, &limit) == 0);
  CHECK (setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 16, limit.rlim_max }) == 0);
  while (dup (0) >= 0)
    ;
  fork_two_generations ();
  closefrom (3);
}

SCENARIO (children_by_bare_clone)
{
  struct
  {
    uint64_t flags, unused[3], exit_signal, rest[3];
  } description = { .exit_signal = SIGCHLD };
  long pid;

  work_if_child ((pid_t) syscall (SYS_clone, SIGCHLD, 0, 0, 0, 0));
  pid = syscall (SYS_clone3, &description, sizeof description);
  /* Containers refuse the newer call. */
  work_if_child ((pid_t) (pid >= 0 ? pid : syscall (SYS_clone, SIGCHLD, 0, 0, 0, 0)));
}

SCENARIO (children_by_clone_function)
{
  static _Alignas(16) char stack[65536];

  for (int i = 0; i < 2; i++)
    await_child (clone (child_work, stack + sizeof stack, SIGCHLD, NULL));
}

SCENARIO (children_by_underscore_fork)
{
  work_if_child (_Fork ());
  work_if_child (_Fork ());
}

SCENARIO (children_by_pidfd_spawn)
{
  for (int i = 0; i < 2; i++)
    {
      __typeof__ (&posix_spawn) spawn =
          dlsym (RTLD_DEFAULT, i == 0 ? "pidfd_spawn" : "pidfd_spawnp");
      siginfo_t info;
      int fd;

      CHECK (spawn (&fd, arguments[0], NULL, NULL, (char *[]){ arguments[0], "as_child", NULL },
                    (char *[]){ NULL })
             == 0);
      CHECK (waitid (P_PIDFD, fd, &info, WEXITED) == 0 && close (fd) == 0);
    }
}

SCENARIO (children_by_shell_without_environment)
{
  char *command, line[256];
  FILE *output;

  CHECK (clearenv () == 0);
  CHECK (asprintf (&command,
                   "'%s' as_child; echo \"$0 $# it's\"; /usr/bin/env | grep -v ^PWD; exit 3",
                   arguments[0])
         > 0);
  printf ("system gave %d\n", system (command));
  CHECK ((output = popen (command, "r")) != NULL);
  while (fgets (line, sizeof line, output) != NULL)
    fputs (line, stdout);
  printf ("pclose gave %d\n", pclose (output));
  free (command);
}

SCENARIO (children_of_daemon)
{
  CHECK (daemon (0, 1) == 0);
  usleep (300000);
  fork_two_generations ();
}

/* The loader must not be asked for a library that is not there. */
SCENARIO (execs_where_runtime_is_hidden)
{
  char *runtime = strdup (beside ("../../../runtime"));

  CHECK (unshare (CLONE_NEWUSER | CLONE_NEWNS) == 0);
  CHECK (mount ("/proc/sys", runtime, NULL, MS_BIND | MS_REC, NULL) == 0);
  free (runtime);
  execl (arguments[0], arguments[0], "plain", NULL);
}

static void
tell_tree_cpu (void)
{
  struct rusage own, children;

  CHECK (getrusage (RUSAGE_SELF, &own) == 0 && getrusage (RUSAGE_CHILDREN, &children) == 0);
  printf ("cpu %ld\n", (own.ru_utime.tv_sec + own.ru_stime.tv_sec + children.ru_utime.tv_sec
                        + children.ru_stime.tv_sec)
                               * 1000000
                           + own.ru_utime.tv_usec + own.ru_stime.tv_usec + children.ru_utime.tv_usec
                           + children.ru_stime.tv_usec);
}

/* Runs the command that follows as often as the first argument says, and prints the microseconds
 * that the kernel has charged the tree. */
SCENARIO (repeats)
{
  for (long i = strtol (arguments[2], NULL, 10); i > 0; i--)
    {
      pid_t pid;

      CHECK (posix_spawn (&pid, arguments[3], NULL, NULL, arguments + 3, environ) == 0);
      CHECK (waitpid (pid, NULL, 0) == pid);
    }
  tell_tree_cpu ();
}

/* As PostgreSQL and nginx do: the title overwrites the arguments, and NULs fill the rest. */
static void
set_title (const char *title)
{
  char *end = arguments[0];

  for (char **argument = arguments; *argument != NULL; argument++)
    end = *argument + strlen (*argument);
  CHECK (strlen (title) < (size_t) (end - arguments[0]));
  strncpy (arguments[0], title, end - arguments[0]);
}

SCENARIO (sets_titles)
{
  pid_t pid;

  hot (HALF);
  set_title ("server: master process /usr/sbin/server");
  if ((pid = fork ()) == 0)
    {
      set_title ("server: worker");
      _exit (child_work (NULL));
    }
  await_child (pid);
}
