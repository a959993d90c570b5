/* To stop a thread, the kernel interrupts its system call as a signal would. A traced thread is
 * also interrupted by the signals that it ignores. The kernel repeats most such calls by itself,
 * and this file deals with the two kinds that it does not.
 *
 * Some waits, such as epoll_wait, fail with EINTR. They get the result that makes the kernel repeat
 * them unless a signal handler runs. A repeated wait starts its timeout again, so the tracer
 * interrupts it once more when the first timeout is over, and gives it the result of a timeout.
 *
 * A blocking transfer that has moved some bytes or messages returns their number. The thread then
 * moves the rest with remote calls, and gets the sum as the result of its own call. */
#include "outside/interrupted-calls.h"

#include "outside/descriptors.h"
#include "outside/remote-call.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define MAX_TIMEOUT_SECONDS 100000000
/* IORING_ENTER_ABS_TIMER and IORING_ENTER_EXT_ARG_REG, which older headers lack. */
#define IO_URING_OTHER_TIMEOUTS (1 << 5 | 1 << 6)
/* A transfer with one of these flags may be short by itself, or cannot be made in parts. */
#define FLAGS_OF_SHORT_TRANSFERS                                                                   \
  (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_ZEROCOPY | MSG_WAITFORONE | MSG_ERRQUEUE)

/* These calls fail with EINTR on a socket that has this timeout. Returns 0 for any other. */
static int
get_timeout_option (long number)
{
  switch (number)
    {
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
      return SO_RCVTIMEO;
    case SYS_connect:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_sendfile:
      return SO_SNDTIMEO;
    default:
      return 0;
    }
}

static bool
may_repeat (long number)
{
  static const long numbers[] = {
    SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait,
    SYS_semop,      SYS_semtimedop,  SYS_io_getevents, SYS_io_uring_enter,
  };

  for (size_t i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (numbers[i] == number)
      return true;
  return get_timeout_option (number) != 0;
}

static long
get_timeout_result (const WickTracee *tracee, const WickTraceeRegisters *registers)
{
  long number = (long) registers->orig_rax;
  sa_family_t family;

  if (number == SYS_io_uring_enter)
    return -ETIME;
  if (number == SYS_connect && wick_tracee_read (tracee, registers->rsi, &family, sizeof family)
      && family != AF_UNIX)
    return -EINPROGRESS;
  return number == SYS_rt_sigtimedwait || number == SYS_semtimedop
                 || get_timeout_option (number) != 0
             ? -EAGAIN
             : 0;
}

/* Returns the address of the timeout, or 0. */
static uintptr_t
find_io_uring_timeout (const WickTracee *tracee, const WickTraceeRegisters *registers)
{
  uint32_t flags = registers->r10;
  struct io_uring_getevents_arg more;

  return flags & IORING_ENTER_EXT_ARG && !(flags & IO_URING_OTHER_TIMEOUTS)
                 && wick_tracee_read (tracee, registers->r8, &more, sizeof more)
             ? more.ts
             : 0;
}

/* Returns 0 if the call has no timeout. */
static uint64_t
read_timeout (const WickTracee *tracee, const WickTraceeRegisters *registers)
{
  long number = (long) registers->orig_rax;
  uintptr_t address = number == SYS_epoll_pwait2 || number == SYS_semtimedop ? registers->r10
                      : number == SYS_rt_sigtimedwait                        ? registers->rdx
                      : number == SYS_io_getevents                           ? registers->r8
                      : number == SYS_io_uring_enter ? find_io_uring_timeout (tracee, registers)
                                                     : 0;
  int option = get_timeout_option (number);
  struct timespec timeout;

  if (number == SYS_epoll_wait || number == SYS_epoll_pwait)
    return MAX ((int) registers->r10, 0) * WICK_MILLISECOND;
  if (!(option != 0 ? wick_descriptor_get_timeout (tracee, (int) registers->rdi, option, &timeout)
                    : address != 0 && wick_tracee_read (tracee, address, &timeout, sizeof timeout))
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
      timeout_ns = read_timeout (tracee, &registers);
      wait->timeout_result = get_timeout_result (tracee, &registers);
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

/* For sendmmsg and recvmmsg. An interrupted recvmmsg leaves its error in the socket. The first call
 * for the rest takes that error out, and is then begun again like any interrupted part. */
static bool
plan_next_messages (const WickTracee *tracee, const WickTraceeRegisters *call,
                    WickCallRequest *next)
{
  bool is_send = call->orig_rax == SYS_sendmmsg;
  uint64_t n_messages = is_send ? MIN ((unsigned) call->rdx, UIO_MAXIOV) : (unsigned) call->rdx;
  uintptr_t rest = call->rsi + call->rax * sizeof (struct mmsghdr);
  struct timespec time_left;
  struct mmsghdr last;

  *next = (WickCallRequest){
    .number = (long) call->orig_rax,
    .arguments = { call->rdi, rest, wick_excess (n_messages, call->rax), call->r10, call->r8 },
  };
  if (call->rax >= n_messages || call->r10 & FLAGS_OF_SHORT_TRANSFERS
      || !wick_tracee_read (tracee, rest - sizeof last, &last, sizeof last))
    return false;
  /* On a stream socket a message can end in its middle, and the next must not follow that. */
  if ((is_send
       || (call->r10 & MSG_WAITALL && wick_descriptor_is_stream_socket (tracee, (int) call->rdi)))
      && find_rest (tracee, (uintptr_t) last.msg_hdr.msg_iov, last.msg_hdr.msg_iovlen, last.msg_len)
                 .iov_len
             > 0)
    return false;
  if (!is_send && wick_tracee_read (tracee, call->r8, &time_left, sizeof time_left)
      && time_left.tv_sec == 0 && time_left.tv_nsec == 0)
    return false;
  return wick_descriptor_blocks (tracee, (int) call->rdi);
}

/* How many bytes a read or receive would have waited for, had its buffer been large enough. On
 * other sockets than streams MSG_WAITALL does nothing, and a second call would take the next
 * message. */
static size_t
get_least_read (const WickTracee *tracee, int fd, uint64_t flags)
{
  return flags & MSG_WAITALL && wick_descriptor_is_stream_socket (tracee, fd)
             ? SIZE_MAX
             : wick_descriptor_get_least_read (tracee, fd);
}

static bool
plan_next_bytes (const WickTracee *tracee, const WickTraceeRegisters *call, WickCallRequest *next)
{
  long number = (long) call->orig_rax;
  bool is_message = number == SYS_sendmsg || number == SYS_recvmsg;
  bool has_flags = is_message || number == SYS_sendto || number == SYS_recvfrom;
  bool is_read = get_timeout_option (number) == SO_RCVTIMEO;
  uint64_t flags = is_message ? call->rdx : has_flags ? call->r10 : 0;
  struct iovec rest = { (char *) call->rsi + call->rax, wick_excess (call->rdx, call->rax) };
  struct msghdr message = { 0 };

  if (number == SYS_writev || number == SYS_readv)
    rest = find_rest (tracee, call->rsi, call->rdx, call->rax);
  else if (is_message)
    {
      wick_tracee_read (tracee, call->rsi, &message, sizeof message);
      rest = find_rest (tracee, (uintptr_t) message.msg_iov, message.msg_iovlen, call->rax);
    }
  /* The call for the rest would drop the descriptors that come with it. */
  if (rest.iov_len == 0 || flags & FLAGS_OF_SHORT_TRANSFERS
      || (is_read && message.msg_control != NULL)
      || !wick_descriptor_blocks (tracee, (int) call->rdi))
    return false;
  if (is_read)
    {
      size_t least = get_least_read (tracee, (int) call->rdi, flags);

      rest.iov_len = MIN (rest.iov_len, wick_excess (least, call->rax));
    }
  *next = (WickCallRequest){
    .number = has_flags ? (is_read ? SYS_recvfrom : SYS_sendto) : (is_read ? SYS_read : SYS_write),
    .arguments = { call->rdi, (uintptr_t) rest.iov_base, rest.iov_len, flags & ~MSG_FASTOPEN },
  };
  return rest.iov_len > 0;
}

/* Fills in the call for the next part. Returns false if the thread's call is no transfer, or may be
 * short anyway. */
static bool
plan_next_part (const WickTracee *tracee, const WickTraceeRegisters *call, WickCallRequest *next)
{
  long number = (long) call->orig_rax;

  switch (number)
    {
    case SYS_getrandom:
      *next = (WickCallRequest){ .number = number,
                                 .arguments = { call->rdi + call->rax,
                                                wick_excess (call->rsi, call->rax), call->rdx } };
      return call->rsi > call->rax;
    case SYS_sendfile:
      *next = (WickCallRequest){ .number = number,
                                 .arguments = { call->rdi, call->rsi, call->rdx,
                                                wick_excess (call->r10, call->rax) } };
      return call->r10 > call->rax && wick_descriptor_blocks (tracee, (int) call->rdi);
    case SYS_sendmmsg:
    case SYS_recvmmsg:
      return plan_next_messages (tracee, call, next);
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
      return plan_next_bytes (tracee, call, next);
    default:
      return false;
    }
}

static bool
begin_next_part (WickTracee *tracee)
{
  WickTraceeRegisters registers;
  WickCallRequest next;

  if (!wick_tracee_get_registers (tracee, &registers) || (long) registers.rax <= 0
      || !plan_next_part (tracee, &registers, &next))
    return false;
  next.purpose = WICK_CALL_TO_FINISH_TRANSFER;
  return wick_remote_call_begin (tracee, &next);
}

/* Each part has the socket's whole timeout, so frequent signals could keep that from ever ending.
 */
void
wick_interrupted_call_finish_transfer (WickTracee *tracee)
{
  uint64_t now_ns = wick_monotonic_ns (), timeout_ns;

  if ((tracee->transfer_deadline_ns != 0 && now_ns >= tracee->transfer_deadline_ns)
      || !begin_next_part (tracee))
    tracee->transfer_deadline_ns = 0;
  else if (tracee->transfer_deadline_ns == 0
           && (timeout_ns = read_timeout (tracee, &tracee->call.registers)) != 0)
    tracee->transfer_deadline_ns = now_ns + timeout_ns;
}

/* A part that was interrupted is begun again. If the cause was a signal that the program handles,
 * the thread stops for that first, and the transfer ends there. */
void
wick_interrupted_call_end_part (WickTracee *tracee, long result)
{
  bool was_interrupted = result == -EINTR || result == -WICK_ERESTARTSYS;

  if (!was_interrupted)
    tracee->transfer_deadline_ns = 0;
  if (was_interrupted || result > 0)
    begin_next_part (tracee);
}

bool
wick_interrupted_call_may_transfer (const WickBlockedPlace *place)
{
  return get_timeout_option (place->call) != 0;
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
