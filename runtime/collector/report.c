#include "config.h"

#include "collector/report.h"

#include <libintl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void
wick_report (const char *format, const char *path, int error)
{
  char message[PATH_MAX + 512] = "wick: ";
  size_t size = strlen (message);

  bindtextdomain (GETTEXT_PACKAGE, WICK_LOCALEDIR);
  snprintf (message + size, sizeof message - size - 1, dgettext (GETTEXT_PACKAGE, format), path,
            strerror (-error));
  size = strlen (message);
  message[size++] = '\n';
  syscall (SYS_write, STDERR_FILENO, message, size);
}
