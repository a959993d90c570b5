/* The settings of a socket or terminal can be read only through a copy of its descriptor. No other
 * file is copied, because some drivers act when any copy is closed. */
#include "outside/descriptors.h"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <termios.h>
#include <unistd.h>

#define LAST_MEMORY_DEVICE 9 /* /dev/urandom */
#define MODEM_MAJOR 166
#define USB_SERIAL_MAJOR 188

/* The mode is 0 if there is no such descriptor. */
static struct stat
get_status (const WickTracee *tracee, int fd)
{
  struct stat status = { 0 };
  char name[64];

  g_snprintf (name, sizeof name, "%d/fd/%d", tracee->tid, fd);
  fstatat (tracee->process->run->proc.fd, name, &status, 0);
  return status;
}

static bool
has_protocol (const WickTracee *tracee, int fd, const char *prefix)
{
  char path[64], protocol[32] = "";

  g_snprintf (path, sizeof path, "/proc/%d/fd/%d", tracee->tid, fd);
  getxattr (path, "system.sockprotoname", protocol, sizeof protocol - 1);
  return g_str_has_prefix (protocol, prefix);
}

/* Returns -1 if it fails. */
static int
copy_descriptor (const WickTracee *tracee, int fd)
{
  int pidfd = (int) syscall (SYS_pidfd_open, tracee->process->pid, 0), copy;

  if (pidfd < 0)
    return -1;
  copy = (int) syscall (SYS_pidfd_getfd, pidfd, fd, 0);
  close (pidfd);
  return copy;
}

/* Leaves `value` as it is if it fails. */
static void
read_socket_option (const WickTracee *tracee, int fd, int option, void *value, socklen_t size)
{
  int copy = copy_descriptor (tracee, fd);

  if (copy < 0)
    return;
  getsockopt (copy, SOL_SOCKET, option, value, &size);
  close (copy);
}

bool
wick_descriptor_blocks (const WickTracee *tracee, int fd)
{
  mode_t mode = get_status (tracee, fd).st_mode;
  char name[64], text[256];
  const char *flags;

  if (mode == 0 || S_ISREG (mode) || S_ISBLK (mode))
    return false;
  g_snprintf (name, sizeof name, "fdinfo/%d", fd);
  wick_proc_read (&tracee->process->run->proc, tracee->tid, 0, name, text, sizeof text);
  flags = strstr (text, "flags:");
  return flags != NULL && !(strtoul (flags + strlen ("flags:"), NULL, 8) & O_NONBLOCK);
}

bool
wick_descriptor_is_stream_socket (const WickTracee *tracee, int fd)
{
  return has_protocol (tracee, fd, "TCP") || has_protocol (tracee, fd, "UNIX-STREAM");
}

/* The master of a pseudo-terminal is left out, because it tells the settings of the other end. */
static bool
is_terminal (dev_t device)
{
  unsigned kind = major (device);

  return kind == TTY_MAJOR || kind == MODEM_MAJOR || kind == USB_SERIAL_MAJOR
         || (kind == TTYAUX_MAJOR && minor (device) < 2)
         || kind - UNIX98_PTY_SLAVE_MAJOR < UNIX98_PTY_MAJOR_COUNT;
}

/* With a timer between bytes, a read may end early by itself. */
static size_t
get_least_of_terminal (const WickTracee *tracee, int fd)
{
  int copy = copy_descriptor (tracee, fd);
  struct termios settings;
  bool has_least;

  if (copy < 0)
    return 1;
  has_least =
      tcgetattr (copy, &settings) == 0 && !(settings.c_lflag & ICANON) && settings.c_cc[VTIME] == 0;
  close (copy);
  return has_least ? settings.c_cc[VMIN] : 1;
}

size_t
wick_descriptor_get_least_read (const WickTracee *tracee, int fd)
{
  struct stat status = get_status (tracee, fd);
  int low_water = 1;

  if (S_ISCHR (status.st_mode) && major (status.st_rdev) == MEM_MAJOR
      && minor (status.st_rdev) <= LAST_MEMORY_DEVICE)
    return SIZE_MAX;
  if (S_ISCHR (status.st_mode) && is_terminal (status.st_rdev))
    return get_least_of_terminal (tracee, fd);
  /* TCP wakes a reader only for a whole SO_RCVLOWAT, so a second read could wait forever. */
  if (S_ISSOCK (status.st_mode) && has_protocol (tracee, fd, "UNIX-STREAM"))
    read_socket_option (tracee, fd, SO_RCVLOWAT, &low_water, sizeof low_water);
  return low_water;
}

bool
wick_descriptor_get_timeout (const WickTracee *tracee, int fd, int option, struct timespec *timeout)
{
  struct timeval time = { 0 };

  if (S_ISSOCK (get_status (tracee, fd).st_mode))
    read_socket_option (tracee, fd, option, &time, sizeof time);
  *timeout = (struct timespec){ time.tv_sec, time.tv_usec * 1000 };
  return time.tv_sec != 0 || time.tv_usec != 0;
}
