#include "collector/credentials.h"

#include <sys/fsuid.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_GROUPS 1024

/* The collector's own groups, saved before it first assumes other credentials. */
static gid_t own_groups[MAX_GROUPS];
static int n_own_groups = -1;

pid_t
wick_credentials_of_peer (int socket_fd, WickCredentials *credentials)
{
  gid_t groups[MAX_GROUPS];
  socklen_t size = sizeof (struct ucred);
  struct ucred peer;

  *credentials = (WickCredentials){ 0 };
  if (getsockopt (socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
    return 0;
  credentials->uid = peer.uid;
  credentials->gid = peer.gid;
  size = sizeof groups;
  if (!wick_credentials_are_own (credentials)
      && getsockopt (socket_fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
    {
      credentials->groups = g_memdup2 (groups, size);
      credentials->n_groups = size / sizeof *groups;
    }
  return peer.pid;
}

void
wick_credentials_copy (WickCredentials *copy, const WickCredentials *credentials)
{
  *copy = *credentials;
  copy->groups = g_memdup2 (credentials->groups, credentials->n_groups * sizeof (gid_t));
}

void
wick_credentials_clear (WickCredentials *credentials)
{
  g_clear_pointer (&credentials->groups, g_free);
  credentials->n_groups = 0;
}

bool
wick_credentials_are_own (const WickCredentials *credentials)
{
  return credentials->uid == geteuid () && credentials->gid == getegid ();
}

bool
wick_credentials_assume (const WickCredentials *credentials)
{
  if (wick_credentials_are_own (credentials))
    return true;
  if (n_own_groups < 0)
    n_own_groups = MAX (getgroups (MAX_GROUPS, own_groups), 0);
  /* Only root can set groups. glibc's setgroups would signal the collector's other threads, so use
   * the raw system call. */
  if (geteuid () == 0 && syscall (SYS_setgroups, credentials->n_groups, credentials->groups) < 0)
    return false;
  setfsgid (credentials->gid);
  setfsuid (credentials->uid);
  /* setfsuid and setfsgid report no errors. Called with -1, they return the current id. */
  if ((uid_t) setfsuid (-1) == credentials->uid && (gid_t) setfsgid (-1) == credentials->gid)
    return true;
  wick_credentials_drop (credentials);
  return false;
}

void
wick_credentials_drop (const WickCredentials *credentials)
{
  if (wick_credentials_are_own (credentials))
    return;
  setfsuid (geteuid ());
  setfsgid (getegid ());
  syscall (SYS_setgroups, n_own_groups, own_groups);
}
