/* To stop a thread, the kernel interrupts its system call as a signal would. A traced thread is
 * also interrupted by the signals that it ignores. The kernel repeats most such calls by itself,
 * and this file deals with the two kinds that it does not.
 *
 * Some waits, such as epoll_wait, fail with EINTR. They get the result that makes the kernel repeat
 * them unless a signal handler runs. A repeated wait starts its timeout again, so the tracer
 * interrupts it once more when the first timeout is over, and gives it the result of a timeout.
 *
 * A blocking transfer that has moved some bytes returns their number. The thread then moves the
 * rest with remote calls, and gets the sum as the result of its own call. */
#include "outside/interrupted-calls.h"

#include "outside/remote-call.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#define MAX_TIMEOUT_SECONDS 100000000

static bool
may_repeat (long number)
{
  static const long numbers[] = {
    SYS_epoll_wait,
    SYS_epoll_pwait,
    SYS_epoll_pwait2,
    SYS_rt_sigtimedwait,
    SYS_semop,
    SYS_semtimedop,
    SYS_io_getevents,
    SYS_io_uring_enter,
    /* These fail with EINTR on a socket that has a timeout. */
    SYS_accept,
    SYS_accept4,
    SYS_connect,
    SYS_read,
    SYS_readv,
    SYS_recvfrom,
    SYS_recvmsg,
    SYS_recvmmsg,
    SYS_write,
    SYS_writev,
    SYS_sendto,
    SYS_sendmsg,
    SYS_sendmmsg,
    SYS_sendfile,
  };

  for (size_t i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (numbers[i] == number)
      return true;
  return false;
}

/* Returns 0 if the call has no timeout among its arguments. */
static uint64_t
read_timeout (const WickTracee *tracee, const WickTraceeRegisters *registers, long *timeout_result)
{
  long number = (long) registers->orig_rax;
  uintptr_t address = number == SYS_epoll_pwait2 || number == SYS_semtimedop ? registers->r10
                      : number == SYS_rt_sigtimedwait                        ? registers->rdx
                      : number == SYS_io_getevents                           ? registers->r8
                                                                             : 0;
  struct timespec timeout;

  *timeout_result = number == SYS_rt_sigtimedwait || number == SYS_semtimedop ? -EAGAIN : 0;
  if (number == SYS_epoll_wait || number == SYS_epoll_pwait)
    return MAX ((int) registers->r10, 0) * WICK_MILLISECOND;
  if (address == 0 || !wick_tracee_read (tracee, address, &timeout, sizeof timeout)
      || (uint64_t) timeout.tv_sec > MAX_TIMEOUT_SECONDS)
    return 0;
  return timeout.tv_sec * WICK_SECOND + timeout.tv_nsec;
}

static bool
is_same_wait (const WickRepeatedWait *wait, const WickTraceeRegisters *registers)
{
  return wait->deadline_ns != 0 && wait->pc == registers->rip && wait->sp == registers->rsp;
}

void
wick_interrupted_call_repeat_wait (WickTracee *tracee, uint64_t waited_ns)
{
  WickRepeatedWait *wait = &tracee->repeated_wait;
  WickTraceeRegisters registers;
  uint64_t timeout_ns;

  if (!wick_tracee_get_registers (tracee, &registers) || (long) registers.rax != -EINTR
      || !may_repeat ((long) registers.orig_rax))
    return;
  if (!is_same_wait (wait, &registers))
    {
      timeout_ns = read_timeout (tracee, &registers, &wait->timeout_result);
      wait->deadline_ns =
          timeout_ns != 0 ? wick_monotonic_ns () + wick_excess (timeout_ns, waited_ns) : 0;
      wait->pc = registers.rip;
      wait->sp = registers.rsp;
    }
  registers.rax = -WICK_ERESTARTNOHAND;
  wick_tracee_set_registers (tracee, &registers);
}

void
wick_interrupted_call_follow_wait (WickTracee *tracee, bool is_start)
{
  WickRepeatedWait *wait = &tracee->repeated_wait;
  WickTraceeRegisters registers;

  if (!wick_tracee_get_registers (tracee, &registers) || !is_same_wait (wait, &registers)
      || (!is_start && (long) registers.rax != -EINTR))
    wait->deadline_ns = 0;
  else if (!is_start && wick_monotonic_ns () < wait->deadline_ns)
    wick_interrupted_call_repeat_wait (tracee, 0);
  else if (!is_start)
    {
      registers.rax = wait->timeout_result;
      wick_tracee_set_registers (tracee, &registers);
      wait->deadline_ns = 0;
    }
}

/* Finds the part of a list of buffers that follows the first `n_done` bytes. */
static struct iovec
find_rest (const WickTracee *tracee, uintptr_t list, size_t length, size_t n_done)
{
  struct iovec part;

  for (size_t i = 0; i < MIN (length, UIO_MAXIOV)
                     && wick_tracee_read (tracee, list + i * sizeof part, &part, sizeof part);
       i++)
    {
      if (part.iov_len > n_done)
        return (struct iovec){ (char *) part.iov_base + n_done, part.iov_len - n_done };
      n_done -= part.iov_len;
    }
  return (struct iovec){ NULL, 0 };
}

/* Returns false unless the descriptor blocks until a transfer is whole. A regular file is left out,
 * because only a fatal signal interrupts its transfers. Of the files that can be read, only the
 * kernel's memory devices, such as /dev/zero, always fill the buffer. */
static bool
transfers_whole (const WickTracee *tracee, int fd, bool is_plain_read)
{
  const WickProc *proc = &tracee->process->run->proc;
  char name[64], text[256];
  const char *flags;
  struct stat status;

  g_snprintf (name, sizeof name, "%d/fd/%d", tracee->tid, fd);
  if (fstatat (proc->fd, name, &status, 0) < 0 || S_ISREG (status.st_mode)
      || S_ISBLK (status.st_mode)
      || (is_plain_read
          && !(S_ISCHR (status.st_mode) && major (status.st_rdev) == MEM_MAJOR
               && minor (status.st_rdev) <= 9)))
    return false;
  g_snprintf (name, sizeof name, "fdinfo/%d", fd);
  wick_proc_read (proc, tracee->tid, 0, name, text, sizeof text);
  flags = strstr (text, "flags:");
  return flags != NULL && !(strtoul (flags + strlen ("flags:"), NULL, 8) & O_NONBLOCK);
}

/* On other sockets MSG_WAITALL does nothing, and a second call would take the next message. */
static bool
is_stream_socket (const WickTracee *tracee, int fd)
{
  char path[64], protocol[32] = "";

  g_snprintf (path, sizeof path, "/proc/%d/fd/%d", tracee->tid, fd);
  getxattr (path, "system.sockprotoname", protocol, sizeof protocol - 1);
  return g_str_has_prefix (protocol, "TCP") || g_str_equal (protocol, "UNIX-STREAM");
}

/* Fills in the call for the next part. Returns false if the thread's call is no transfer, or may be
 * short anyway. */
static bool
plan_next_part (const WickTracee *tracee, const WickTraceeRegisters *call, WickCallRequest *next)
{
  long number = (long) call->orig_rax;
  bool is_message = number == SYS_sendmsg || number == SYS_recvmsg;
  bool is_receive = number == SYS_recvfrom || number == SYS_recvmsg;
  uint64_t flags = is_message ? call->rdx : is_receive || number == SYS_sendto ? call->r10 : 0;
  struct iovec rest = { (char *) call->rsi + call->rax, wick_excess (call->rdx, call->rax) };
  struct msghdr message;

  if (number == SYS_getrandom)
    {
      *next = (WickCallRequest){ .number = number,
                                 .arguments = { call->rdi + call->rax,
                                                wick_excess (call->rsi, call->rax), call->rdx } };
      return call->rsi > call->rax;
    }
  if (number == SYS_sendfile)
    {
      *next = (WickCallRequest){ .number = number,
                                 .arguments = { call->rdi, call->rsi, call->rdx,
                                                wick_excess (call->r10, call->rax) } };
      return call->r10 > call->rax && transfers_whole (tracee, (int) call->rdi, false);
    }
  if (number == SYS_writev)
    rest = find_rest (tracee, call->rsi, call->rdx, call->rax);
  else if (is_message && wick_tracee_read (tracee, call->rsi, &message, sizeof message))
    rest = find_rest (tracee, (uintptr_t) message.msg_iov, message.msg_iovlen, call->rax);
  else if (number != SYS_write && number != SYS_read && number != SYS_sendto
           && number != SYS_recvfrom)
    return false;
  *next = (WickCallRequest){
    .number = number == SYS_writev ? SYS_write
              : is_receive         ? SYS_recvfrom
              : is_message         ? SYS_sendto
                                   : number,
    .arguments = { call->rdi, (uintptr_t) rest.iov_base, rest.iov_len, flags & ~MSG_FASTOPEN },
  };
  return rest.iov_len > 0 && !(flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ZEROCOPY))
         && (!is_receive || (flags & MSG_WAITALL && is_stream_socket (tracee, (int) call->rdi)))
         && transfers_whole (tracee, (int) call->rdi, number == SYS_read);
}

bool
wick_interrupted_call_finish_transfer (WickTracee *tracee)
{
  WickTraceeRegisters registers;
  WickCallRequest next;

  if (!wick_tracee_get_registers (tracee, &registers) || (long) registers.rax <= 0
      || !plan_next_part (tracee, &registers, &next))
    return false;
  next.purpose = WICK_CALL_TO_FINISH_TRANSFER;
  return wick_remote_call_begin (tracee, &next);
}

bool
wick_interrupted_call_is_exact (const WickBlockedPlace *place)
{
  switch (place->call)
    {
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_pause:
    case SYS_rt_sigsuspend:
      return true;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return (int) place->arguments[3] < 0;
    default:
      return false;
    }
}
