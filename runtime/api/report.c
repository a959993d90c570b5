#include "config.h"

#include "api/report.h"

#include "signal/system.h"

#include <libintl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void
wick_report (const char *format, const char *path, int error)
{
  char message[PATH_MAX + 512] = "wick: ";
  size_t size = strlen (message);
  const char *cause = strerrordesc_np (-error);
  int saved_errno = errno;

  /* Translations are read from files, which a seccomp filter may forbid. */
  if (!wick_sandbox_is_active ())
    {
      bindtextdomain (GETTEXT_PACKAGE, WICK_LOCALEDIR);
      format = dgettext (GETTEXT_PACKAGE, format);
      cause = strerror (-error);
    }
  snprintf (message + size, sizeof message - size - 1, format, path, cause);
  size = strlen (message);
  message[size++] = '\n';
  wick_syscall (SYS_write, STDERR_FILENO, message, size);
  errno = saved_errno;
}
