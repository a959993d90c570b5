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

/* Those of the process at the other end, as the kernel knows them. Returns its pid, or 0. */
pid_t wick_credentials_of_peer (int socket_fd, WickCredentials *credentials);
void wick_credentials_copy (WickCredentials *copy, const WickCredentials *credentials);
void wick_credentials_clear (WickCredentials *credentials);
bool wick_credentials_are_own (const WickCredentials *credentials);

/* Until wick_credentials_drop, the collector has only these rights to files. False if it cannot. */
bool wick_credentials_assume (const WickCredentials *credentials);
void wick_credentials_drop (const WickCredentials *credentials);
