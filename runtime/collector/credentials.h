/* A process may have dropped privileges that the collector still has. Files that are opened on its
 * behalf are then opened with its rights. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct
{
  uid_t uid;
  gid_t gid;
  gid_t *groups;
  size_t n_groups;
} WickCredentials;

/* Reads from the kernel the credentials of the process at the other end of the socket. Returns the
 * pid of that process, or 0. */
pid_t wick_credentials_of_peer (int socket_fd, WickCredentials *credentials);
void wick_credentials_copy (WickCredentials *copy, const WickCredentials *credentials);
void wick_credentials_clear (WickCredentials *credentials);
bool wick_credentials_are_own (const WickCredentials *credentials);

/* Makes the collector access files with these credentials until wick_credentials_drop. Returns
 * false if the collector may not switch to them. */
bool wick_credentials_assume (const WickCredentials *credentials);
void wick_credentials_drop (const WickCredentials *credentials);
