#include "cli/record/group-signals.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the listener waits for a signal. `timeout` and similar programs signal their child
 * first, and its group right afterwards. */
#define GROUP_SIGNAL_DELAY_NS 20000000

/* `pkill wick` and `pkill -f wick` must not match the listener. Their signal would look like one
 * to the group, and would not be forwarded. */
static void
rename_process (void)
{
  g_autofree char *arguments = NULL;
  gsize size = 0;

  prctl (PR_SET_NAME, "signal-listener");
  /* The arguments are contiguous in memory, so this overwrites all of them. */
  if (g_file_get_contents ("/proc/self/cmdline", &arguments, &size, NULL) && size > 0
      && g_str_equal (arguments, program_invocation_name))
    strncpy (program_invocation_name, "signal-listener", size - 1);
}

G_GNUC_NORETURN static void
answer_signal_queries (int fd)
{
  guint8 number;

  dup2 (fd, STDIN_FILENO);
  closefrom (STDIN_FILENO + 1);
  rename_process ();
  while (read (STDIN_FILENO, &number, 1) == 1)
    {
      guint8 has_received;
      sigset_t set;

      sigemptyset (&set);
      sigaddset (&set, number);
      has_received =
          sigtimedwait (&set, NULL, &(struct timespec){ 0, GROUP_SIGNAL_DELAY_NS }) == number;
      send (STDIN_FILENO, &has_received, 1, MSG_NOSIGNAL);
    }
  _exit (0);
}

WickGroupSignals
wick_group_signals_start (void)
{
  WickGroupSignals listener = { -1, -1 };
  int fds[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) < 0)
    return listener;
  listener = (WickGroupSignals){ fork (), fds[0] };
  if (listener.pid == 0)
    answer_signal_queries (fds[1]);
  close (fds[1]);
  return listener;
}

gboolean
wick_group_signals_take (const WickGroupSignals *listener, int number)
{
  guint8 byte = (guint8) number;

  return send (listener->fd, &byte, 1, MSG_NOSIGNAL) == 1 && read (listener->fd, &byte, 1) == 1
         && byte;
}

void
wick_group_signals_stop (WickGroupSignals *listener)
{
  /* A child that is about to run exec may still hold a copy of the socket. */
  shutdown (listener->fd, SHUT_RDWR);
  close (listener->fd);
  if (listener->pid > 0)
    waitpid (listener->pid, NULL, 0);
  *listener = (WickGroupSignals){ -1, -1 };
}
