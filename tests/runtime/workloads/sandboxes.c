/* Programs that limit themselves, and programs that look for what the runtime has added to them. */
#include "workload.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <wick.h>

#define HALF (HOT_MS / 2.0)
#define MAX_CALLS 16

/* The listed calls get `listed`, and all others `otherwise`. The list ends with -1. */
static void
install_filter (uint32_t listed, uint32_t otherwise, const int *calls)
{
  struct sock_filter rules[2 * MAX_CALLS + 2] = { BPF_STMT (BPF_LD | BPF_W | BPF_ABS,
                                                            offsetof (struct seccomp_data, nr)) };
  unsigned short n_rules = 1;

  for (; *calls >= 0; calls++)
    {
      rules[n_rules++] = (struct sock_filter) BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, *calls, 0, 1);
      rules[n_rules++] = (struct sock_filter) BPF_STMT (BPF_RET | BPF_K, listed);
    }
  rules[n_rules++] = (struct sock_filter) BPF_STMT (BPF_RET | BPF_K, otherwise);
  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK (syscall (SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  &(struct sock_fprog){ n_rules, rules })
         == 0);
}

static void *
hot_then_wait (void *data)
{
  hot (HALF);
  *(volatile int *) data = 1;
  while (*(volatile int *) data)
    spin (1000);
  return NULL;
}

/* It allows what it needs itself, and returning from a handler. */
SCENARIO (allows_few_calls)
{
  static volatile int is_done;

  start_thread (hot_then_wait, (long) &is_done);
  usleep (10000);
  install_filter (SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS,
                  (int[]){ SYS_write, SYS_exit_group, SYS_clock_gettime, SYS_rt_sigreturn, -1 });
  hot (HALF);
  wick_marker_with_stack ("in the sandbox", NULL);
  while (!is_done)
    spin (1000);
  CHECK (write (STDOUT_FILENO, "done\n", 5) == 5);
  exit (0);
}

SCENARIO (allows_no_signal)
{
  hot (HOT_MS);
  install_filter (SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS,
                  (int[]){ SYS_write, SYS_exit_group, -1 });
  spin (100000000);
  wick_marker ("in the sandbox", NULL);
  CHECK (write (STDOUT_FILENO, "done\n", 5) == 5);
  exit (0);
}

/* This mode even takes the processor's time stamp counter away. */
SCENARIO (enters_strict_mode)
{
  hot (HOT_MS);
  if (prctl (PR_SET_SECCOMP, SECCOMP_MODE_STRICT) < 0)
    return;
  spin (100000000);
  wick_marker ("in the sandbox", NULL);
  CHECK (write (STDOUT_FILENO, "done\n", 5) == 5);
  syscall (SYS_exit, 0);
}

/* The kernel refuses a filter that does not end in a return. */
SCENARIO (fails_to_install_filter)
{
  struct sock_filter rule = BPF_STMT (BPF_LD | BPF_W | BPF_ABS, 0);

  hot (HALF);
  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) < 0);
  CHECK (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &rule }) < 0);
  printf ("%m\n");
  hot (HALF);
}

static void *
install_own_filter (void *barrier)
{
  struct sock_filter rule = BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

  CHECK (prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 1, &rule }) == 0);
  pthread_barrier_wait (barrier);
  pthread_barrier_wait (barrier);
  return NULL;
}

/* The call returns the id of the thread that cannot take the filter, and installs nothing. */
SCENARIO (fails_to_synchronize_filter)
{
  struct sock_filter rule = BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS);
  pthread_barrier_t barrier;
  pthread_t thread;

  CHECK (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  pthread_barrier_init (&barrier, NULL, 2);
  thread = start_thread (install_own_filter, (long) &barrier);
  pthread_barrier_wait (&barrier);
  CHECK (syscall (SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                  &(struct sock_fprog){ 1, &rule })
         > 0);
  pthread_barrier_wait (&barrier);
  join_thread (thread);
  hot (HOT_MS);
}

SCENARIO (forbids_sockets_then_forks)
{
  pid_t pid;

  install_filter (SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW, (int[]){ SYS_socket, -1 });
  hot (HOT_MS);
  if ((pid = fork ()) == 0)
    {
      unsetenv ("CPUPROFILE");
      execl (arguments[0], arguments[0], "idle", NULL);
    }
  await_child (pid);
}

/* Runs the command that follows under what a container's usual filter does to a profiler. */
SCENARIO (as_container)
{
  install_filter (SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW,
                  (int[]){ SYS_perf_event_open, SYS_process_vm_readv, SYS_ptrace, SYS_pidfd_open,
                           SYS_unshare, -1 });
  execvp (arguments[2], arguments + 2);
}

static void *
wait_for_ever (void *data)
{
  pause ();
  return NULL;
}

SCENARIO (locks_memory)
{
  pthread_attr_t attributes;
  pthread_t thread;
  int n_started = 0;

  setrlimit (RLIMIT_MEMLOCK, &(struct rlimit){ 8 << 20, 8 << 20 });
  hot (HALF);
  printf ("mlockall gave %d\n", mlockall (MCL_CURRENT | MCL_FUTURE));
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, 65536);
  for (int i = 0; i < 30; i++)
    n_started += pthread_create (&thread, &attributes, wait_for_ever, NULL) == 0;
  hot (HALF);
  printf ("%d threads, and room for 1 MB: %d\n", n_started,
          mmap (NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void
print_status (const char *key)
{
  FILE *status = fopen ("/proc/self/status", "r");
  char line[256];

  while (fgets (line, sizeof line, status) != NULL)
    if (strncmp (line, key, strlen (key)) == 0)
      printf ("%s %ld\n", key, strtol (line + strlen (key) + 1, NULL, 10));
  fclose (status);
}

SCENARIO (stays_single_threaded)
{
  hot (HOT_MS);
  print_status ("Threads");
  printf ("single-threaded %d\n", __libc_single_threaded);
}

SCENARIO (tells_size)
{
  WICK_LABEL ("label");

  hot (HALF);
  wick_marker_with_stack ("marker", NULL);
  print_status ("VmSize");
}

static volatile int n_child_signals;

static void
count_child_signal (int number)
{
  n_child_signals++;
}

void
look_for_children (void (*meanwhile) (void))
{
  signal (SIGCHLD, count_child_signal);
  meanwhile ();
  CHECK (wait (NULL) < 0 && errno == ECHILD);
  usleep (100000);
  printf ("SIGCHLD came %d times\n", n_child_signals);
}

static void
be_hot (void)
{
  hot (HOT_MS);
  KEEP_FRAME ();
}

SCENARIO (has_no_children) { look_for_children (be_hot); }

SCENARIO (outlives_collector)
{
  hot (HALF);
  usleep (100000);
  CHECK (kill (find_collector (), SIGKILL) == 0);
  for (int i = 0; i < 100000; i++)
    wick_marker ("unheard", NULL);
  hot (HOT_MS);
  join_thread (start_thread (hot_thread, 20));
  CHECK (system ("true") == 0);
  puts ("still here");
}
