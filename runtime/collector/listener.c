#include "collector/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* TMPDIR is not used, because a child that has changed its user may be unable to enter it. */
#define SOCKET_PREFIX "/tmp/wick-"
/* The most connections that may be waiting to send a message. Beyond that, the oldest is closed. */
#define MAX_CONNECTIONS 256

typedef struct
{
  int fd;
  pid_t awaits_maps_of; /* the process that is to send its maps, or 0 before its WickHello */
} Connection;

struct WickListener
{
  WickRun *run;
  WickProcesses *processes;
  WickCollectorAddress address;
  int wake_page_fd;
  int epoll_fd;
  int socket_fds[2]; /* the socket with a path, and the abstract one; either may be -1 */
  int spare_fd; /* closed when descriptors run out, so that a connection can still be refused */
  GQueue connections;
};

static bool
fill_with_random_text (char *text, size_t size)
{
  if (getrandom (text, size, 0) != (ssize_t) size)
    return false;
  for (size_t i = 0; i < size; i++)
    text[i] = "0123456789abcdef"[text[i] & 15];
  return true;
}

static int
listen_at (WickListener *self, bool is_abstract)
{
  int fd = socket (AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  struct sockaddr_un name;
  socklen_t size = wick_socket_address (&self->address, is_abstract, &name);
  mode_t mask = umask (0111);
  bool is_bound = fd >= 0 && bind (fd, (const struct sockaddr *) &name, size) == 0;

  umask (mask);
  if (is_bound && listen (fd, SOMAXCONN) == 0
      && epoll_ctl (self->epoll_fd, EPOLL_CTL_ADD, fd,
                    &(struct epoll_event){ EPOLLIN, { .fd = fd } })
             == 0)
    return fd;
  if (fd >= 0)
    close (fd);
  return -1;
}

WickListener *
wick_listener_new (WickRun *run, WickProcesses *processes, int wake_page_fd, int *error)
{
  WickListener *self = g_new0 (WickListener, 1);
  WickCollectorAddress *address = &self->address;
  bool has_tokens = fill_with_random_text (address->client_token, WICK_TOKEN_BYTES)
                    && fill_with_random_text (address->collector_token, WICK_TOKEN_BYTES)
                    && fill_with_random_text (stpcpy (address->socket_path, SOCKET_PREFIX), 16);

  self->run = run;
  self->processes = processes;
  self->wake_page_fd = wake_page_fd;
  self->epoll_fd = epoll_create1 (EPOLL_CLOEXEC);
  self->spare_fd = dup (STDOUT_FILENO);
  for (int is_abstract = 0; is_abstract < 2; is_abstract++)
    self->socket_fds[is_abstract] = has_tokens ? listen_at (self, is_abstract) : -1;
  if (self->socket_fds[0] >= 0 || self->socket_fds[1] >= 0)
    return self;
  *error = -errno;
  wick_listener_free (self);
  return NULL;
}

static void
close_connection (gpointer data)
{
  close (((Connection *) data)->fd);
  g_free (data);
}

void
wick_listener_free (WickListener *self)
{
  if (self->socket_fds[0] >= 0)
    unlink (self->address.socket_path);
  for (size_t i = 0; i < G_N_ELEMENTS (self->socket_fds); i++)
    if (self->socket_fds[i] >= 0)
      close (self->socket_fds[i]);
  g_queue_clear_full (&self->connections, close_connection);
  close (self->spare_fd);
  close (self->epoll_fd);
  g_free (self);
}

const WickCollectorAddress *
wick_listener_get_address (const WickListener *self)
{
  return &self->address;
}

int
wick_listener_get_fd (const WickListener *self)
{
  return self->epoll_fd;
}

/* Compares in constant time, so that the token cannot be guessed byte by byte. */
static bool
knows_token (const WickListener *self, const WickHello *hello)
{
  volatile char difference = 0;

  for (size_t i = 0; i < WICK_TOKEN_BYTES; i++)
    difference |= hello->client_token[i] ^ self->address.client_token[i];
  return difference == 0;
}

static void
welcome (WickListener *self, Connection *connection, const WickHello *hello)
{
  WickRun *run = self->run;
  WickWelcome answer = { .frequency = run->options.frequency,
                         .is_wall = run->options.is_wall,
                         .uses_perf = run->uses_perf,
                         .phase = run->phase += WICK_PHASE_STEP };
  struct msghdr message = { .msg_iov = &(struct iovec){ &answer, sizeof answer }, .msg_iovlen = 1 };
  WickCredentials credentials;
  WickDescriptorSpace space;
  pid_t pid = wick_credentials_of_peer (connection->fd, &credentials);
  int fds[2] = { wick_processes_connect (self->processes, pid, &credentials, hello, &answer),
                 self->wake_page_fd };

  memcpy (answer.collector_token, self->address.collector_token, WICK_TOKEN_BYTES);
  answer.error = MAX (-fds[0], 0);
  answer.collector_pid = hello->pid == pid ? getpid () : 0;
  answer.now_ns = wick_monotonic_ns ();
  if (fds[0] >= 0)
    wick_attach_descriptors (&message, &space, fds, 2);
  sendmsg (connection->fd, &message, MSG_NOSIGNAL);
  if (fds[0] >= 0)
    close (fds[0]);
  connection->awaits_maps_of = answer.wants_maps ? pid : 0;
  wick_credentials_clear (&credentials);
}

/* Returns whether another message is expected on this connection. */
static bool
read_message (WickListener *self, Connection *connection)
{
  WickHello hello;
  WickDescriptorSpace space = { 0 };
  struct msghdr message = { .msg_iov = &(struct iovec){ &hello, sizeof hello },
                            .msg_iovlen = 1,
                            .msg_control = &space,
                            .msg_controllen = connection->awaits_maps_of != 0 ? sizeof space : 0 };
  ssize_t size = recvmsg (connection->fd, &message, MSG_CMSG_CLOEXEC);
  int fds[2];

  if (size < 0)
    return errno == EAGAIN;
  if (connection->awaits_maps_of != 0)
    {
      wick_detach_descriptors (&space, fds);
      if (fds[0] >= 0)
        wick_processes_take_maps (self->processes, connection->awaits_maps_of, fds[0]);
      if (fds[1] >= 0)
        close (fds[1]);
      return false;
    }
  if (size == sizeof hello && hello.version == WICK_PROTOCOL_VERSION && knows_token (self, &hello))
    welcome (self, connection, &hello);
  return connection->awaits_maps_of != 0;
}

static void
accept_connection (WickListener *self, int socket_fd)
{
  Connection connection = { accept4 (socket_fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), 0 };

  /* No descriptor is left. Accept and close the connection, or the process would wait for an
   * answer. */
  if (connection.fd < 0 && (errno == EMFILE || errno == ENFILE))
    {
      close (self->spare_fd);
      close (accept (socket_fd, NULL, NULL));
      self->spare_fd = dup (STDOUT_FILENO);
    }
  if (connection.fd < 0)
    return;
  if (!read_message (self, &connection))
    {
      close (connection.fd);
      return;
    }
  if (self->connections.length == MAX_CONNECTIONS)
    close_connection (g_queue_pop_head (&self->connections));
  g_queue_push_tail (&self->connections, g_memdup2 (&connection, sizeof connection));
  epoll_ctl (self->epoll_fd, EPOLL_CTL_ADD, connection.fd,
             &(struct epoll_event){ EPOLLIN, { .fd = connection.fd } });
}

void
wick_listener_serve (WickListener *self)
{
  struct epoll_event events[64];
  int n_events = epoll_wait (self->epoll_fd, events, G_N_ELEMENTS (events), 0);

  for (int i = 0; i < n_events; i++)
    {
      int fd = events[i].data.fd;
      GList *link = self->connections.head;

      while (link != NULL && ((Connection *) link->data)->fd != fd)
        link = link->next;
      if (fd == self->socket_fds[0] || fd == self->socket_fds[1])
        accept_connection (self, fd);
      else if (link != NULL && !read_message (self, link->data))
        {
          close_connection (link->data);
          g_queue_delete_link (&self->connections, link);
        }
    }
}
