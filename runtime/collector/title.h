/* Makes a process's name and command from what /proc/PID/cmdline holds, without its secrets. */
#pragma once

#include "collector/proc.h"

typedef struct
{
  char *name;
  GBytes *command; /* each argument ends in a NUL */
} WickTitle;

/* A program that sets its title, as PostgreSQL and nginx do, overwrites its arguments with the
 * title and pads the rest. Such a title also becomes the name. Otherwise the name is the last path
 * component of the first argument. */
WickTitle wick_title_parse (const char *cmdline, size_t size);
/* Takes ids in /proc. The title of a process that is gone is empty. */
WickTitle wick_title_read (const WickProc *proc, pid_t pid, pid_t tid);
void wick_title_clear (WickTitle *title);
