#include "cli/record/collector.h"

#include "core/util/error.h"
#include "core/util/locations.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean
spawn (const char *path, int control_fd, int output_fd, GPid *pid, GError **error)
{
  static const char *const removed[] = { "LD_PRELOAD", "CPUPROFILE", WICK_VARIABLE_COLLECTOR };
  g_auto (GStrv) environment = g_get_environ ();

  for (size_t i = 0; i < G_N_ELEMENTS (removed); i++)
    environment = g_environ_unsetenv (environment, removed[i]);
  return g_spawn_async_with_pipes_and_fds (
      NULL, (const char *[]){ path, NULL }, (const char *const *) environment,
      G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1, -1, -1, (int[]){ control_fd, output_fd },
      (int[]){ WICK_CONTROL_FD, WICK_OUTPUT_FD }, 2, pid, NULL, NULL, NULL, error);
}

static gboolean
exchange (int fd, const void *message, size_t size, void *answer, size_t answer_size)
{
  return send (fd, message, size, MSG_NOSIGNAL) == (ssize_t) size
         && TEMP_FAILURE_RETRY (recv (fd, answer, answer_size, 0)) == (ssize_t) answer_size;
}

static void
set_start_error (GError **error, const char *path, const char *cause)
{
  g_set_error (error, WICK_ERROR, WICK_ERROR_FAILED, _ ("The collector %s cannot be started: %s."),
               path, cause);
}

WickCollector *
wick_collector_start (const WickCollectorOptions *options, const char *output_path, GError **error)
{
  g_autofree char *path = wick_locate (WICK_LOCATION_COLLECTOR);
  g_autoptr (GError) cause = NULL;
  WickCollector *collector = g_new0 (WickCollector, 1);
  WickCollectorStarted started = { 0 };
  /* The file is opened again, because a duplicated descriptor would share our flock. */
  int output_fd = open (output_path, O_RDWR | O_APPEND | O_CLOEXEC), fds[2] = { -1, -1 };

  if (output_fd < 0 || socketpair (AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0)
    set_start_error (error, path, g_strerror (errno));
  else if (!spawn (path, fds[1], output_fd, &collector->pid, &cause))
    set_start_error (error, path, cause->message);
  close (output_fd);
  close (fds[1]);
  collector->control_fd = fds[0];
  if (collector->pid != 0)
    {
      if (!exchange (fds[0], options, sizeof *options, &started, sizeof started))
        set_start_error (error, path, _ ("It ended at once"));
      else if (started.error != 0)
        set_start_error (error, path, g_strerror (started.error));
      else
        collector->address = g_strndup ((const char *) &started.address, sizeof started.address);
    }
  if (collector->address != NULL)
    return collector;
  wick_collector_disconnect (collector, FALSE);
  return NULL;
}

static WickOrderAnswer
give_order (WickCollector *collector, WickOrder order)
{
  WickOrderAnswer answer = { .attach = { WICK_ATTACH_FAILED, EPIPE } };

  collector->has_died |=
      !exchange (collector->control_fd, &order, sizeof order, &answer, sizeof answer);
  return answer;
}

guint
wick_collector_order (WickCollector *collector, WickOrder order)
{
  return give_order (collector, order).n_running;
}

gboolean
wick_collector_has_ended (const WickCollector *collector)
{
  return poll (&(struct pollfd){ collector->control_fd, 0, 0 }, 1, 0) > 0;
}

WickAttachResult
wick_collector_attach (WickCollector *collector, WickOrderKind kind, pid_t pid)
{
  return give_order (collector, (WickOrder){ kind, .pid = pid }).attach;
}

void
wick_collector_disconnect (WickCollector *collector, gboolean keeps_running)
{
  if (!keeps_running)
    wick_collector_order (collector, (WickOrder){ .kind = WICK_ORDER_QUIT });
  close (collector->control_fd);
  if (!keeps_running && collector->pid != 0)
    waitpid (collector->pid, NULL, 0);
  g_free (collector->address);
  g_free (collector);
}
