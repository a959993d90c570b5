/* Finds the addresses of other processes' sockets, as text. */
#pragma once

#include "collector/proc.h"

/* A zeroed struct is an empty cache. */
typedef struct
{
  GHashTable *names; /* by inode */
  uint64_t busy_until_ns;
} WickSocketNames;

/* `fd_path` is the socket's link below /proc, and `pid` the id there of its process. Returns a new
 * string such as "tcp 127.0.0.1:4120 -> 127.0.0.1:80", or NULL if the addresses are not known now.
 */
char *wick_socket_names_find (WickSocketNames *names, const WickProc *proc, pid_t pid,
                              const char *fd_path, uint64_t inode);
void wick_socket_names_clear (WickSocketNames *names);
