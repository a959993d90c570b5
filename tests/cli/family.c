/* Usage: family WORD...
 *
 * Makes a tree of processes with known ends. The words are carried out in order:
 *
 *   work MS            uses that much CPU time
 *   exit|_exit|raw N   ends by exit, by _exit, or by the bare system call
 *   kill N             sends itself that signal
 *   late N             calls exit (0), and gets that signal while its output is flushed
 *   thread N           ends the main thread, and lets another send itself that signal
 *   child WORDS        starts itself with those words, and reaps the child at once
 *   zombie WORDS       the same, but never reaps it
 *   exec PATH ...      runs another program
 *   old-kernel         makes pidfds refuse to give information, as before Linux 6.13 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_WORDS 16

static int signal_number;
static pthread_t main_thread;

static void
work (int cpu_ms)
{
  clock_t end = clock () + cpu_ms * (CLOCKS_PER_SEC / 1000);

  while (clock () < end)
    for (volatile int i = 0; i < 20000; i++)
      ;
}

static ssize_t
die_in_write (void *cookie, const char *bytes, size_t size)
{
  return raise (signal_number);
}

static void *
die_after_main_thread (void *data)
{
  pthread_join (main_thread, NULL);
  work (20);
  raise (signal_number);
  return NULL;
}

static void
run_child (char *self, char *words, int wait_flags)
{
  char *argv[MAX_WORDS + 2] = { self };
  pid_t child;

  for (int i = 1; i <= MAX_WORDS; i++)
    argv[i] = strsep (&words, " ");
  if (posix_spawn (&child, self, NULL, NULL, argv, environ) != 0)
    abort ();
  waitid (P_PID, child, &(siginfo_t){ 0 }, WEXITED | wait_flags);
}

static void
refuse_pidfd_info (void)
{
  struct sock_filter steps[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_ioctl, 0, 4),
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, args[1])),
    BPF_STMT (BPF_ALU | BPF_AND | BPF_K, 0xFFFF),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, _IO (0xFF, 11), 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOTTY),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };

  if (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0
      || prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0)
    abort ();
}

static void
follow (char *self, const char *word, char **arguments)
{
  int number = signal_number = (int) strtol (*arguments, NULL, 10);

  if (strcmp (word, "work") == 0)
    work (number);
  else if (strcmp (word, "exit") == 0)
    exit (number);
  else if (strcmp (word, "_exit") == 0)
    _exit (number);
  else if (strcmp (word, "raw") == 0)
    syscall (SYS_exit_group, number);
  else if (strcmp (word, "kill") == 0)
    raise (number);
  else if (strcmp (word, "late") == 0)
    fputc ('x', fopencookie (NULL, "w", (cookie_io_functions_t){ .write = die_in_write }));
  else if (strcmp (word, "thread") == 0)
    {
      main_thread = pthread_self ();
      pthread_create (&(pthread_t){ 0 }, NULL, die_after_main_thread, NULL);
      pthread_exit (NULL);
    }
  else if (strcmp (word, "child") == 0 || strcmp (word, "zombie") == 0)
    run_child (self, strdupa (*arguments), word[0] == 'z' ? WNOWAIT : 0);
  else if (strcmp (word, "exec") == 0)
    execvp (*arguments, arguments);
}

int
main (int argc, char **argv)
{
  for (int i = 1; i + 1 < argc; i++)
    if (strcmp (argv[i], "old-kernel") == 0)
      refuse_pidfd_info ();
    else
      {
        follow (argv[0], argv[i], argv + i + 1);
        i++;
      }
  return 0;
}
