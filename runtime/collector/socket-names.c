/* /proc/PID/net lists the sockets of a process's network namespace, with a table for each protocol.
 * The kernel takes milliseconds to write one, so all rows of a table are kept, and reading tables
 * may take only a small part of the time. Those tables do not give the peer of a Unix socket, which
 * is asked for through sock_diag. */
#include "collector/socket-names.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Tables may take one part in this many of the time, after a burst of BURST_NS. */
#define COST_FACTOR 50
#define BURST_NS (40 * WICK_MILLISECOND)
#define MAX_NAMES 65536

static void
remember (WickSocketNames *names, uint64_t inode, char *name)
{
  g_hash_table_insert (names->names, GSIZE_TO_POINTER (inode), name);
}

/* `field` is the address in hexadecimal words of the machine's byte order, a colon and the port.
 * Returns NULL if it has no port. */
static char *
format_address (const char *field)
{
  size_t n_words = strcspn (field, ":") / 8;
  char text[INET6_ADDRSTRLEN];
  uint32_t words[4];
  unsigned port;

  if ((n_words != 1 && n_words != 4) || field[8 * n_words] != ':'
      || (port = g_ascii_strtoull (field + 8 * n_words + 1, NULL, 16)) == 0)
    return NULL;
  for (size_t i = 0; i < n_words; i++)
    {
      g_strlcpy (text, field + 8 * i, 9);
      words[i] = g_ascii_strtoull (text, NULL, 16);
    }
  inet_ntop (n_words == 1 ? AF_INET : AF_INET6, words, text, sizeof text);
  return g_strdup_printf (n_words == 1 ? "%s:%u" : "[%s]:%u", text, port);
}

static void
add_internet_row (WickSocketNames *names, const char *table, const char *line)
{
  char local_field[48], peer_field[48], inode[24];
  g_autofree char *local = NULL, *peer = NULL;

  if (sscanf (line, "%*s %47s %47s %*s %*s %*s %*s %*s %*s %23s", local_field, peer_field, inode)
          != 3
      || inode[0] == '0' || (local = format_address (local_field)) == NULL)
    return;
  peer = format_address (peer_field);
  remember (names, g_ascii_strtoull (inode, NULL, 10),
            g_strdup_printf ("%.3s %s%s%s", table, local, peer != NULL ? " -> " : "",
                             peer != NULL ? peer : ""));
}

static void
add_unix_row (WickSocketNames *names, char *line)
{
  char inode[24];
  int end = 0;

  if (sscanf (line, "%*s %*s %*s %*s %*s %*s %23s %n", inode, &end) == 1 && line[end] != '\0')
    remember (names, g_ascii_strtoull (inode, NULL, 10),
              g_strconcat ("unix ", g_strchomp (line + end), NULL));
}

static void
read_table (WickSocketNames *names, const WickProc *proc, pid_t pid, const char *table)
{
  g_autofree char *path = g_strconcat ("net/", table, NULL);
  int fd = wick_proc_open (proc, pid, 0, path, O_RDONLY);
  FILE *file = fd >= 0 ? fdopen (fd, "r") : NULL;
  char line[512];

  if (file == NULL)
    {
      if (fd >= 0)
        close (fd);
      return;
    }
  for (int i = 0; i < MAX_NAMES && fgets (line, sizeof line, file) != NULL; i++)
    if (g_str_equal (table, "unix"))
      add_unix_row (names, line);
    else
      add_internet_row (names, table, line);
  fclose (file);
}

/* Returns false if sock_diag does not know the socket. Otherwise sets `*path` if the socket has
 * one, and `*peer` if it is connected. */
static bool
ask_for_unix_socket (uint32_t inode, char **path, uint32_t *peer)
{
  struct
  {
    struct nlmsghdr header;
    struct unix_diag_req body;
  } request = { { sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
                { .sdiag_family = AF_UNIX,
                  .udiag_ino = inode,
                  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER,
                  .udiag_cookie = { ~0u, ~0u } } };
  struct
  {
    struct nlmsghdr header;
    struct unix_diag_msg body;
    struct rtattr attributes[128];
  } answer;
  int fd = socket (AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
  int size = fd >= 0 && send (fd, &request, sizeof request, 0) > 0
                 ? (int) recv (fd, &answer, sizeof answer, 0)
                 : 0;

  if (fd >= 0)
    close (fd);
  size -= (int) (sizeof answer - sizeof answer.attributes);
  if (size < 0 || answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
    return false;
  for (struct rtattr *part = answer.attributes; RTA_OK (part, size); part = RTA_NEXT (part, size))
    {
      const char *data = RTA_DATA (part);
      int n_bytes = RTA_PAYLOAD (part);

      if (part->rta_type == UNIX_DIAG_PEER && n_bytes == sizeof *peer)
        memcpy (peer, data, sizeof *peer);
      /* An abstract name begins with a NUL. */
      else if (part->rta_type == UNIX_DIAG_NAME && n_bytes > 0 && *path == NULL)
        *path = g_strdup_printf ("%c%.*s", data[0] != '\0' ? data[0] : '@', n_bytes - 1, data + 1);
    }
  return true;
}

/* A socket without a path, such as one from socketpair, is named by its inode. */
static void
read_unix_socket (WickSocketNames *names, const WickProc *proc, pid_t pid, uint64_t inode)
{
  g_autofree char *path = NULL, *peer_path = NULL;
  uint32_t peer = 0;

  if (ask_for_unix_socket (inode, &path, &peer) && path == NULL && peer != 0)
    ask_for_unix_socket (peer, &peer_path, &peer);
  remember (names, inode,
            path != NULL        ? g_strconcat ("unix ", path, NULL)
            : peer_path != NULL ? g_strconcat ("unix -> ", peer_path, NULL)
                                : g_strdup_printf ("unix socket:[%" G_GUINT64_FORMAT "]", inode));
  if (path == NULL && peer == 0)
    read_table (names, proc, pid, "unix");
}

static void
read_socket (WickSocketNames *names, const WickProc *proc, pid_t pid, const char *fd_path,
             uint64_t inode)
{
  static const char *const tables[][2] = {
    { "TCP", "tcp" }, { "TCPv6", "tcp6" }, { "UDP", "udp" }, { "UDPv6", "udp6" }
  };
  g_autofree char *path = g_strconcat ("/proc/", fd_path, NULL);
  char protocol[32] = "";

  if (getxattr (path, "system.sockprotoname", protocol, sizeof protocol - 1) <= 0)
    return;
  if (g_str_has_prefix (protocol, "UNIX"))
    {
      read_unix_socket (names, proc, pid, inode);
      return;
    }
  for (size_t i = 0; i < G_N_ELEMENTS (tables); i++)
    if (g_str_equal (protocol, tables[i][0]))
      {
        read_table (names, proc, pid, tables[i][1]);
        return;
      }
  remember (names, inode, g_ascii_strdown (protocol, -1));
}

char *
wick_socket_names_find (WickSocketNames *names, const WickProc *proc, pid_t pid,
                        const char *fd_path, uint64_t inode)
{
  uint64_t now_ns = wick_monotonic_ns ();

  if (names->names == NULL)
    names->names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  if (!g_hash_table_contains (names->names, GSIZE_TO_POINTER (inode))
      && names->busy_until_ns < now_ns + BURST_NS * COST_FACTOR)
    {
      uint64_t cpu_ns = wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID);

      if (g_hash_table_size (names->names) >= MAX_NAMES)
        g_hash_table_remove_all (names->names);
      read_socket (names, proc, pid, fd_path, inode);
      names->busy_until_ns =
          MAX (names->busy_until_ns, now_ns)
          + (wick_read_clock_ns (CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * COST_FACTOR;
    }
  return g_strdup (g_hash_table_lookup (names->names, GSIZE_TO_POINTER (inode)));
}

void
wick_socket_names_clear (WickSocketNames *names)
{
  g_clear_pointer (&names->names, g_hash_table_unref);
}
