/* libwick-loops.so: wraps the functions in which event loops wait, and tells the runtime when each
 * call begins and returns. The wrappers pass on every argument, result and errno unchanged, and a
 * thread that is cancelled in a call unwinds through them. */
#undef _FORTIFY_SOURCE

#include "preload/hooks.h"
#include "preload/next-function.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#define EXPORT __attribute__ ((visibility ("default")))
/* An array that begins further than this above the stack pointer is not in the caller's frame. */
#define MAX_ARRAY_DISTANCE 4096

/* A program may have taken the runtime out of LD_PRELOAD and left this library in. */
#pragma weak wick_hook_begin_event_wait
#pragma weak wick_hook_end_event_wait

/* What poll and ppoll become in a program that is built with _FORTIFY_SOURCE. */
int __poll_chk (struct pollfd *fds, nfds_t n_fds, int timeout, size_t size);
int __ppoll_chk (struct pollfd *fds, nfds_t n_fds, const struct timespec *timeout,
                 const sigset_t *mask, size_t size);

WICK_DEFINE_FIND_NEXT (poll)
WICK_DEFINE_FIND_NEXT (ppoll)
WICK_DEFINE_FIND_NEXT (__poll_chk)
WICK_DEFINE_FIND_NEXT (__ppoll_chk)
WICK_DEFINE_FIND_NEXT (select)
WICK_DEFINE_FIND_NEXT (pselect)
WICK_DEFINE_FIND_NEXT (epoll_wait)
WICK_DEFINE_FIND_NEXT (epoll_pwait)
WICK_DEFINE_FIND_NEXT (epoll_pwait2)

typedef struct
{
  WickWaitPlace place;
  bool is_recorded;
} Wait;

/* Inlined, so that the return address and the stack pointer are those of the wrapper's caller. */
static inline __attribute__ ((always_inline)) Wait
begin_wait (WickWaitFunction function, uintptr_t array, size_t n_array_bytes)
{
  Wait wait = { .place = { .pc = (uintptr_t) __builtin_return_address (0),
                           .sp = (uintptr_t) __builtin_dwarf_cfa (),
                           .function = function,
                           .polls_one = function == WICK_WAIT_POLL
                                        && n_array_bytes == sizeof (struct pollfd) } };

  if (array - wait.place.sp < MAX_ARRAY_DISTANCE && n_array_bytes <= UINT32_MAX)
    wait.place.n_array_bytes = n_array_bytes;
  wait.is_recorded = wick_hook_begin_event_wait != NULL && wick_hook_begin_event_wait (&wait.place);
  return wait;
}

static int
end_wait (const Wait *wait, int result, int descriptor)
{
  if (wait->is_recorded)
    wick_hook_end_event_wait (&wait->place, result >= 0 ? descriptor : -1);
  return result;
}

/* `fds` may be any pointer, so it is read only after the kernel has read it without a fault. */
static int
end_poll (const Wait *wait, int result, const struct pollfd *fds, nfds_t n_fds)
{
  /* The kernel takes the count as 32 bits. */
  return end_wait (wait, result, result >= 0 && (unsigned) n_fds > 0 ? fds[0].fd : -1);
}

EXPORT int
poll (struct pollfd *fds, nfds_t n_fds, int timeout)
{
  Wait wait = begin_wait (WICK_WAIT_POLL, (uintptr_t) fds, n_fds * sizeof *fds);

  return end_poll (&wait, find_next_poll () (fds, n_fds, timeout), fds, n_fds);
}

EXPORT int
__poll_chk (struct pollfd *fds, nfds_t n_fds, int timeout, size_t size)
{
  Wait wait = begin_wait (WICK_WAIT_POLL, (uintptr_t) fds, n_fds * sizeof *fds);

  return end_poll (&wait, find_next___poll_chk () (fds, n_fds, timeout, size), fds, n_fds);
}

EXPORT int
ppoll (struct pollfd *fds, nfds_t n_fds, const struct timespec *timeout, const sigset_t *mask)
{
  Wait wait = begin_wait (WICK_WAIT_POLL, (uintptr_t) fds, n_fds * sizeof *fds);

  return end_poll (&wait, find_next_ppoll () (fds, n_fds, timeout, mask), fds, n_fds);
}

EXPORT int
__ppoll_chk (struct pollfd *fds, nfds_t n_fds, const struct timespec *timeout, const sigset_t *mask,
             size_t size)
{
  Wait wait = begin_wait (WICK_WAIT_POLL, (uintptr_t) fds, n_fds * sizeof *fds);

  return end_poll (&wait, find_next___ppoll_chk () (fds, n_fds, timeout, mask, size), fds, n_fds);
}

EXPORT int
select (int n_fds, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout)
{
  Wait wait = begin_wait (WICK_WAIT_SELECT, 0, 0);

  return end_wait (&wait, find_next_select () (n_fds, reads, writes, errors, timeout),
                   n_fds > 0 ? n_fds : -1);
}

EXPORT int
pselect (int n_fds, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *timeout,
         const sigset_t *mask)
{
  Wait wait = begin_wait (WICK_WAIT_SELECT, 0, 0);

  return end_wait (&wait, find_next_pselect () (n_fds, reads, writes, errors, timeout, mask),
                   n_fds > 0 ? n_fds : -1);
}

EXPORT int
epoll_wait (int fd, struct epoll_event *events, int n_events, int timeout)
{
  Wait wait = begin_wait (WICK_WAIT_EPOLL, (uintptr_t) events, n_events * sizeof *events);

  return end_wait (&wait, find_next_epoll_wait () (fd, events, n_events, timeout), fd);
}

EXPORT int
epoll_pwait (int fd, struct epoll_event *events, int n_events, int timeout, const sigset_t *mask)
{
  Wait wait = begin_wait (WICK_WAIT_EPOLL, (uintptr_t) events, n_events * sizeof *events);

  return end_wait (&wait, find_next_epoll_pwait () (fd, events, n_events, timeout, mask), fd);
}

EXPORT int
epoll_pwait2 (int fd, struct epoll_event *events, int n_events, const struct timespec *timeout,
              const sigset_t *mask)
{
  Wait wait = begin_wait (WICK_WAIT_EPOLL, (uintptr_t) events, n_events * sizeof *events);

  return end_wait (&wait, find_next_epoll_pwait2 () (fd, events, n_events, timeout, mask), fd);
}
