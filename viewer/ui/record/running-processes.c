#include "ui/record/running-processes.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/util/text.h"

#define MAX_COMMAND_BYTES 1000

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum
{
  FIELD_STATE = 0,
  FIELD_USER_TICKS = 11,
  FIELD_SYSTEM_TICKS = 12,
  FIELD_START_TICKS = 19,
};

static void
free_process (gpointer data)
{
  WickRunningProcess *process = data;

  g_free (process->name);
  g_free (process->command);
  g_free (process);
}

static char *
read_proc_file (guint pid, const char *name, gsize *size)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u/%s", pid, name);
  char *text = NULL;

  return g_file_get_contents (path, &text, size, NULL) ? text : NULL;
}

/* Returns the process without its command, or NULL if it has ended. */
static WickRunningProcess *
read_stat (guint pid)
{
  g_autofree char *text = read_proc_file (pid, "stat", NULL);
  /* The name can hold spaces and parentheses. */
  char *name = text != NULL ? strchr (text, '(') : NULL;
  char *name_end = name != NULL ? strrchr (name, ')') : NULL;
  g_auto (GStrv) fields = name_end != NULL ? g_strsplit (g_strchug (name_end + 1), " ", 0) : NULL;
  WickRunningProcess *process;

  if (fields == NULL || g_strv_length (fields) <= FIELD_START_TICKS || *fields[FIELD_STATE] == 'Z')
    return NULL;
  *name_end = '\0';
  process = g_new0 (WickRunningProcess, 1);
  process->id = (WickProcessId){ pid, g_ascii_strtoull (fields[FIELD_START_TICKS], NULL, 10) };
  process->name = wick_escape_controls (name + 1);
  process->cpu_seconds = (g_ascii_strtod (fields[FIELD_USER_TICKS], NULL)
                          + g_ascii_strtod (fields[FIELD_SYSTEM_TICKS], NULL))
                         / (double) sysconf (_SC_CLK_TCK);
  return process;
}

/* Returns NULL for a kernel thread, which has no command. */
static char *
read_command (guint pid)
{
  gsize size = 0;
  g_autofree char *text = read_proc_file (pid, "cmdline", &size);

  if (size == 0)
    return NULL;
  size = MIN (size, MAX_COMMAND_BYTES);
  for (gsize i = 0; i < size; i++)
    if (text[i] == '\0' || text[i] == '\n')
      text[i] = ' ';
  text[size] = '\0';
  return wick_escape_controls (g_strchomp (text));
}

static gboolean
is_listed (guint pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%u", pid);
  struct stat info;

  return pid != (guint) getpid () && stat (path, &info) == 0
         && (geteuid () == 0 || info.st_uid == geteuid ());
}

GPtrArray *
wick_list_running_processes (void)
{
  g_autoptr (GDir) folder = g_dir_open ("/proc", 0, NULL);
  GPtrArray *processes = g_ptr_array_new_with_free_func (free_process);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      WickRunningProcess *process;
      guint64 pid;

      if (!g_ascii_string_to_unsigned (name, 10, 1, G_MAXINT, &pid, NULL) || !is_listed (pid)
          || (process = read_stat (pid)) == NULL)
        continue;
      process->command = read_command (pid);
      if (process->command != NULL)
        g_ptr_array_add (processes, process);
      else
        free_process (process);
    }
  return processes;
}

gboolean
wick_process_is_running (WickProcessId id)
{
  WickRunningProcess *process = read_stat (id.pid);
  gboolean is_running = process != NULL && wick_process_id_equal (process->id, id);

  g_clear_pointer (&process, free_process);
  return is_running;
}
