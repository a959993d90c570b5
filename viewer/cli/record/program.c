#include "cli/record/program.h"

#include "cli/record/group-signals.h"
#include "cli/record/preload.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct WickProgram
{
  pid_t pid;
  int child_fd; /* a socket to the process, until it has called exec */
  sigset_t awaited;
  sigset_t mask_before;
  sighandler_t child_action_before;
  int save_signal;
  WickGroupSignals group_signals;
  GArray *other_children;
  gboolean has_ended;
  int wait_status;
  guint64 cpu_ns;
};

WickProgram *
wick_program_new (int save_signal)
{
  static const int forwarded[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD };
  WickProgram *self = g_new0 (WickProgram, 1);

  sigemptyset (&self->awaited);
  for (size_t i = 0; i < G_N_ELEMENTS (forwarded); i++)
    sigaddset (&self->awaited, forwarded[i]);
  if (save_signal != 0)
    sigaddset (&self->awaited, save_signal);
  self->save_signal = save_signal;
  sigprocmask (SIG_BLOCK, &self->awaited, &self->mask_before);
  self->child_action_before = signal (SIGCHLD, SIG_DFL);
  self->group_signals = (WickGroupSignals){ -1, -1 };
  return self;
}

void
wick_program_free (WickProgram *self)
{
  wick_group_signals_stop (&self->group_signals);
  prctl (PR_SET_CHILD_SUBREAPER, 0);
  while (sigtimedwait (&self->awaited, NULL, &(struct timespec){ 0 }) > 0)
    ;
  sigprocmask (SIG_SETMASK, &self->mask_before, NULL);
  g_clear_pointer (&self->other_children, g_array_unref);
  g_free (self);
}

/* Empty where /proc is that of another PID namespace, whose ids mean nothing here. */
static GArray *
list_children (void)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/task/%d/children", getpid ());
  GArray *children = g_array_new (FALSE, FALSE, sizeof (pid_t));
  g_autofree char *text = NULL;
  pid_t pid;

  g_file_get_contents (path, &text, NULL, NULL);
  for (char *at = text; at != NULL && (pid = (pid_t) strtol (at, &at, 10)) > 0;)
    g_array_append_val (children, pid);
  return children;
}

static gboolean
is_in_recorded_tree (const WickProgram *self, pid_t child)
{
  for (guint i = 0; i < self->other_children->len; i++)
    if (g_array_index (self->other_children, pid_t, i) == child)
      return FALSE;
  return child != self->group_signals.pid;
}

/* Says that it is ready, waits for the word to go on, and reports the errno if exec fails. */
G_GNUC_NORETURN static void
run_child (const WickProgram *self, char **arguments, char **environment, pid_t collector_pid,
           int fd)
{
  int word = 0;

  prctl (PR_SET_PTRACER, collector_pid);
  if (send (fd, &word, sizeof word, MSG_NOSIGNAL) < 0 || read (fd, &word, sizeof word) <= 0)
    _exit (1);
  signal (SIGCHLD, self->child_action_before);
  sigprocmask (SIG_SETMASK, &self->mask_before, NULL);
  execvpe (arguments[0], arguments, environment);
  word = errno;
  _exit (send (fd, &word, sizeof word, MSG_NOSIGNAL) < 0);
}

/* This uses fork and exec, because GLib's and libc's spawn functions change which signals the
 * program ignores. */
pid_t
wick_program_fork (WickProgram *self, char **arguments, char **environment, pid_t collector_pid,
                   GError **error)
{
  int fds[2], word;

  self->other_children = list_children ();
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  if (socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0 || (self->pid = fork ()) < 0)
    {
      wick_preload_set_run_error (error, arguments[0], g_strerror (errno));
      return -1;
    }
  close (fds[self->pid == 0 ? 0 : 1]);
  if (self->pid == 0)
    run_child (self, arguments, environment, collector_pid, fds[1]);
  self->child_fd = fds[0];
  /* Past a limit on file size, writes should fail instead of killing `wick`. */
  signal (SIGXFSZ, SIG_IGN);
  (void) !read (self->child_fd, &word, sizeof word);
  return self->pid;
}

void
wick_program_cancel (WickProgram *self)
{
  close (self->child_fd);
  waitpid (self->pid, NULL, 0);
}

gboolean
wick_program_run (WickProgram *self, const char *name, GError **error)
{
  int failure = 0;

  send (self->child_fd, &failure, sizeof failure, MSG_NOSIGNAL);
  /* The listener starts after the program, so any group signal that it gets reached the program
   * too. */
  self->group_signals = wick_group_signals_start ();
  if (read (self->child_fd, &failure, sizeof failure) <= 0)
    {
      close (self->child_fd);
      return TRUE;
    }
  wick_program_cancel (self);
  wick_preload_set_run_error (
      error, name, failure == ENOENT ? _ ("Its interpreter does not exist") : g_strerror (failure));
  return FALSE;
}

static guint64
to_ns (struct timeval time)
{
  return ((guint64) time.tv_sec * G_USEC_PER_SEC + time.tv_usec) * 1000;
}

/* Returns a child that has ended and is not reaped yet, or 0. The collector is told its status
 * while it is a zombie, so that no other process can have its pid. */
static pid_t
announce_ended_child (WickProgram *self, WickCollector *collector)
{
  siginfo_t info = { 0 };

  if (waitid (P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid == 0)
    return 0;
  if (collector != NULL && is_in_recorded_tree (self, info.si_pid))
    wick_collector_order (collector,
                          (WickOrder){ WICK_ORDER_EXITED, .pid = info.si_pid,
                                       .wait_status = info.si_code == CLD_EXITED
                                                          ? W_EXITCODE (info.si_status, 0)
                                                          : info.si_status });
  return info.si_pid;
}

static void
reap_children (WickProgram *self, WickCollector *collector)
{
  struct rusage usage;
  int status;

  for (pid_t child; (child = announce_ended_child (self, collector)) > 0
                    && wait4 (child, &status, WNOHANG, &usage) > 0;)
    {
      if (is_in_recorded_tree (self, child))
        self->cpu_ns += to_ns (usage.ru_utime) + to_ns (usage.ru_stime);
      if (child == self->pid && !self->has_ended)
        {
          self->has_ended = TRUE;
          self->wait_status = status;
        }
    }
}

static void
forward_signal (WickProgram *self, const siginfo_t *info)
{
  gboolean was_for_group = wick_group_signals_take (&self->group_signals, info->si_signo);
  sigset_t same;

  /* If the signal was sent to `wick` first and then to the group, discard the second copy. */
  sigemptyset (&same);
  sigaddset (&same, info->si_signo);
  if (was_for_group)
    sigtimedwait (&same, NULL, &(struct timespec){ 0 });
  if (info->si_pid != self->pid && !(was_for_group && getpgid (self->pid) == getpgrp ()))
    kill (self->pid, info->si_signo);
}

WickWaitResult
wick_program_wait_for_signal (WickProgram *self, guint timeout_ms)
{
  struct timespec timeout = wick_timespec (timeout_ms * WICK_MILLISECOND);
  int number = sigtimedwait (&self->awaited, NULL, &timeout);

  if (number < 0 || number == SIGCHLD)
    return WICK_WAIT_TIMED_OUT;
  return number == self->save_signal ? WICK_WAIT_SAVE_SIGNAL : WICK_WAIT_ENDED;
}

WickWaitResult
wick_program_wait (WickProgram *self, WickCollector *collector, guint timeout_ms)
{
  gint64 end_us = g_get_monotonic_time () + timeout_ms * 1000L;

  for (reap_children (self, collector); !self->has_ended; reap_children (self, collector))
    {
      gint64 left_us = MAX (end_us - g_get_monotonic_time (), 0);
      struct timespec timeout = { left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC * 1000 };
      siginfo_t info;
      int number = sigtimedwait (&self->awaited, &info, timeout_ms > 0 ? &timeout : NULL);

      if (number < 0 && errno == EAGAIN)
        return WICK_WAIT_TIMED_OUT;
      if (number > 0 && number == self->save_signal)
        return WICK_WAIT_SAVE_SIGNAL;
      if (number > 0 && number != SIGCHLD)
        forward_signal (self, &info);
    }
  return WICK_WAIT_ENDED;
}

int
wick_program_get_wait_status (const WickProgram *self)
{
  return self->wait_status;
}

guint64
wick_program_get_cpu_ns (const WickProgram *self)
{
  return self->cpu_ns;
}

GArray *
wick_program_list_orphans (const WickProgram *self)
{
  GArray *children = list_children ();

  for (guint i = children->len; i-- > 0;)
    if (!is_in_recorded_tree (self, g_array_index (children, pid_t, i)))
      g_array_remove_index_fast (children, i);
  return children;
}
