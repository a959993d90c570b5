#include "cli/record/attach.h"

#include "core/util/error.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <pwd.h>
#include <sys/syscall.h>
#include <unistd.h>

struct WickAttached
{
  guint n_processes;
  struct pollfd exits[]; /* a pidfd for each, which is readable once it has ended */
};

GArray *
wick_attach_parse_pids (const char *const *texts, GError **error)
{
  g_autoptr (GArray) pids = g_array_new (FALSE, FALSE, sizeof (pid_t));
  g_autofree char *all = g_strjoinv (",", (char **) texts);
  g_auto (GStrv) words = g_strsplit_set (all, ", \n", -1);
  guint64 number;

  for (char **word = words; *word != NULL; word++)
    if (g_ascii_string_to_unsigned (*word, 10, 1, G_MAXINT32, &number, NULL))
      g_array_append_vals (pids, &(pid_t){ (pid_t) number }, 1);
    else if (**word != '\0')
      {
        g_array_set_size (pids, 0);
        break;
      }
  if (pids->len > 0)
    return g_steal_pointer (&pids);
  g_set_error (
      error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
      _ ("--pid needs the id of a process, not “%s”. pidof and pgrep find one by its name."), all);
  return NULL;
}

static char *
explain_other_user (pid_t pid, uid_t uid)
{
  const struct passwd *user = getpwuid (uid);
  g_autofree char *name = user != NULL ? g_strdup (user->pw_name) : g_strdup_printf ("%u", uid);

  return g_strdup_printf (
      _ ("Process %d belongs to the user %s. Run wick as that user, or as root."), pid, name);
}

static char *
explain_yama (pid_t pid, guint scope)
{
  if (scope >= 3)
    return g_strdup_printf (
        _ ("Process %d cannot be traced, because the setting "
           "kernel.yama.ptrace_scope forbids all tracing. Start the program with "
           "“wick record” instead."),
        pid);
  return g_strdup_printf (
      _ ("Process %d cannot be traced, because the setting "
         "kernel.yama.ptrace_scope is %u. Run wick as root, or start the program "
         "with “wick record” instead."),
      pid, scope);
}

char *
wick_attach_explain (pid_t pid, WickAttachResult result)
{
  switch ((WickAttachProblem) result.problem)
    {
    case WICK_ATTACH_OK:
      return NULL;
    case WICK_ATTACH_NO_PROCESS:
      return g_strdup_printf (_ ("There is no running process %d."), pid);
    case WICK_ATTACH_IS_THREAD:
      return g_strdup_printf (_ ("%d is a thread. Record its process, %u."), pid, result.detail);
    case WICK_ATTACH_OTHER_USER:
      return explain_other_user (pid, result.detail);
    case WICK_ATTACH_TRACED:
      return g_strdup_printf (
          _ ("Process %d is already traced by process %u, such as a debugger or "
             "another recording. End that one first."),
          pid, result.detail);
    case WICK_ATTACH_PROTECTED:
      return g_strdup_printf (
          _ ("Process %d may not be inspected: it has changed its user, has privileges, or is part "
             "of the kernel. Run wick as root, or start the program with “wick record” instead."),
          pid);
    case WICK_ATTACH_YAMA:
      return explain_yama (pid, result.detail);
    case WICK_ATTACH_SANDBOXED:
      return g_strdup_printf (
          _ ("Process %d has a seccomp filter, which might kill it for creating the timer that "
             "wick needs without perf events. Run wick in the same container, or as root."),
          pid);
    case WICK_ATTACH_USES_PTRACE:
      return g_strdup_printf (
          _ ("Process %d needs ptrace itself, as debuggers and LeakSanitizer do, and would fail if "
             "wick traced it. Start the program with “wick record” instead."),
          pid);
    case WICK_ATTACH_32_BIT:
      return g_strdup_printf (_ ("Process %d runs a 32-bit program, which wick cannot record."),
                              pid);
    case WICK_ATTACH_FOREIGN_PROC:
      return g_strdup_printf (
          _ ("Process %d cannot be recorded from outside, because /proc belongs "
             "to another PID namespace. Mount a new /proc in this one."),
          pid);
    case WICK_ATTACH_FAILED:
    default:
      if (result.detail == EPIPE)
        return g_strdup_printf (_ ("The collector ended while it was attaching to process %d."),
                                pid);
      return g_strdup_printf (
          _ ("The system allows neither perf events nor ptrace on process %d: %s. "
             "A container needs the capability SYS_PTRACE."),
          pid, g_strerror ((int) result.detail));
    }
}

WickAttached *
wick_attached_new (WickCollector *collector, const GArray *pids, GError **error)
{
  WickAttached *self = g_malloc0 (sizeof *self + pids->len * sizeof *self->exits);

  for (guint i = 0; i < pids->len; i++)
    {
      pid_t pid = g_array_index (pids, pid_t, i);
      g_autofree char *problem = NULL;

      self->exits[self->n_processes++] =
          (struct pollfd){ (int) syscall (SYS_pidfd_open, pid, 0), POLLIN, 0 };
      problem =
          wick_attach_explain (pid, wick_collector_attach (collector, WICK_ORDER_ATTACH, pid));
      if (problem != NULL)
        {
          g_set_error_literal (error, WICK_ERROR, WICK_ERROR_FAILED, problem);
          wick_attached_free (self);
          return NULL;
        }
    }
  return self;
}

void
wick_attached_free (WickAttached *self)
{
  for (guint i = 0; i < self->n_processes; i++)
    close (self->exits[i].fd);
  g_free (self);
}

gboolean
wick_attached_have_ended (const WickAttached *self)
{
  return poll ((struct pollfd *) self->exits, self->n_processes, 0) == (int) self->n_processes;
}
