#include "collector/title.h"

#include "collector/secrets.h"
#include "format/records.h"

static size_t
measure_without_padding (const char *cmdline, size_t size)
{
  size_t first_size = strnlen (cmdline, size), end = size;

  while (end > 0 && (cmdline[end - 1] == '\0' || cmdline[end - 1] == ' '))
    end--;
  /* A single empty argument after the name is a real argument, not padding. */
  if (end > first_size || (end == first_size && size == first_size + 2))
    return size - (cmdline[size - 1] == '\0');
  return end;
}

WickTitle
wick_title_parse (const char *cmdline, size_t size)
{
  size_t text_size = size > 0 ? measure_without_padding (cmdline, size) : 0;
  GString *command = wick_mask_secrets (cmdline, text_size);
  const char *first = command->str, *slash = strrchr (first, '/');
  gboolean is_title = strchr (first, ' ') != NULL && first[0] != '/' && first[0] != '.';
  char *name = g_strdup (is_title || slash == NULL ? first : slash + 1);

  if (size > 0)
    g_string_append_c (command, '\0');
  return (WickTitle){ name, g_string_free_to_bytes (command) };
}

WickTitle
wick_title_read (const WickProc *proc, pid_t pid, pid_t tid)
{
  char cmdline[WICK_MAX_COMMAND_BYTES];
  ssize_t size = wick_proc_read (proc, pid, tid, "cmdline", cmdline, sizeof cmdline);

  return wick_title_parse (cmdline, MAX (size, 0));
}

void
wick_title_clear (WickTitle *title)
{
  g_clear_pointer (&title->name, g_free);
  g_clear_pointer (&title->command, g_bytes_unref);
}
