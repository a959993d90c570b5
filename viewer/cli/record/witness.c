#include "cli/record/witness.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* `timeout` and others signal their child first, and its group right afterwards. */
#define PATIENCE_NS 20000000

/* `pkill wick` and `pkill -f wick` must not reach it, or their signal would pass for the group's.
 */
static void
take_other_name (void)
{
  g_autofree char *arguments = NULL;
  gsize size = 0;

  prctl (PR_SET_NAME, "signal-witness");
  /* The arguments lie one after the other, from the first on. */
  if (g_file_get_contents ("/proc/self/cmdline", &arguments, &size, NULL) && size > 0
      && g_str_equal (arguments, program_invocation_name))
    strncpy (program_invocation_name, "signal-witness", size - 1);
}

G_GNUC_NORETURN static void
answer_questions (int fd)
{
  guint8 number;

  dup2 (fd, STDIN_FILENO);
  closefrom (STDIN_FILENO + 1);
  take_other_name ();
  while (read (STDIN_FILENO, &number, 1) == 1)
    {
      guint8 has_seen;
      sigset_t set;

      sigemptyset (&set);
      sigaddset (&set, number);
      has_seen = sigtimedwait (&set, NULL, &(struct timespec){ 0, PATIENCE_NS }) == number;
      send (STDIN_FILENO, &has_seen, 1, MSG_NOSIGNAL);
    }
  _exit (0);
}

WickWitness
wick_witness_start (void)
{
  WickWitness witness = { -1, -1 };
  int fds[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) < 0)
    return witness;
  witness = (WickWitness){ fork (), fds[0] };
  if (witness.pid == 0)
    answer_questions (fds[1]);
  close (fds[1]);
  return witness;
}

gboolean
wick_witness_has_seen (const WickWitness *witness, int number)
{
  guint8 byte = (guint8) number;

  return send (witness->fd, &byte, 1, MSG_NOSIGNAL) == 1 && read (witness->fd, &byte, 1) == 1
         && byte;
}

void
wick_witness_stop (WickWitness *witness)
{
  /* A child that is about to run exec may still hold a copy of the socket. */
  shutdown (witness->fd, SHUT_RDWR);
  close (witness->fd);
  if (witness->pid > 0)
    waitpid (witness->pid, NULL, 0);
  *witness = (WickWitness){ -1, -1 };
}
