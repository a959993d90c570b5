/* The messages that start a collector, and that connect a process to it. */
#pragma once

#include "channel/common.h"
#include "channel/heap.h"

#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Increase this whenever a struct in this folder changes: the runtime and the collector must agree
 * on all of them. */
#define WICK_PROTOCOL_VERSION 3

/* Set by `wick record`: the text of a WickCollectorAddress. */
#define WICK_VARIABLE_COLLECTOR "WICK_COLLECTOR"
/* Set by users: "timer" forbids the perf clock, and "perf" tries it even under seccomp. */
#define WICK_VARIABLE_CLOCK "WICK_CLOCK"
/* Without this option AddressSanitizer refuses to run behind a preloaded library. */
#define WICK_ASAN_OPTION "verify_asan_link_order=0"

#define WICK_COLLECTOR_NAME "wick-collector"
/* How the file name of each library from runtime/preload begins. */
#define WICK_WRAPPER_PREFIX "libwick-"
#define WICK_MAX_FREQUENCY 10000
#define WICK_SLOW_TURN_NS WICK_MILLISECOND

/* Rounds the period to whole microseconds, because the file's header stores it that way. */
static inline uint64_t
wick_period_us (uint32_t frequency)
{
  return (1000000 + frequency / 2) / frequency;
}

/* Starting a collector. The collector inherits a SOCK_SEQPACKET socket, called the control socket,
 * and the open profile under these descriptors. It reads WickCollectorOptions from the socket, and
 * answers with WickCollectorStarted. */

#define WICK_CONTROL_FD 3
#define WICK_OUTPUT_FD 4

typedef enum
{
  WICK_PERF_NEVER,
  WICK_PERF_UNLESS_FILTERED, /* a seccomp filter may kill the collector for trying */
  WICK_PERF_ALWAYS,
} WickPerfPolicy;

/* `clock` is the value of WICK_CLOCK, or NULL. */
static inline WickPerfPolicy
wick_perf_policy (const char *clock)
{
  if (clock != NULL && strcmp (clock, "timer") == 0)
    return WICK_PERF_NEVER;
  return clock != NULL && strcmp (clock, "perf") == 0 ? WICK_PERF_ALWAYS
                                                      : WICK_PERF_UNLESS_FILTERED;
}

typedef enum
{
  /* `wick record` has begun the file, and all processes are written to it. */
  WICK_OUTPUT_SHARED,
  /* The collector empties the file and writes the first process to it. Each child gets a file of
   * its own, named `family_path`_PID. */
  WICK_OUTPUT_NEW,
  /* Like WICK_OUTPUT_NEW, but the collector appends to the file if the same process began it before
   * an exec. */
  WICK_OUTPUT_CONTINUED,
} WickOutputKind;

typedef enum
{
  WICK_SCOPE_PRELOADED, /* only static programs are recorded from outside */
  WICK_SCOPE_OUTSIDE,   /* all programs are */
  WICK_SCOPE_ATTACHED,  /* all programs are, and the recording ends when `wick record` does */
} WickScope;

typedef struct
{
  uint32_t version;
  uint32_t frequency;
  uint32_t is_wall;
  uint32_t perf_policy;   /* WickPerfPolicy */
  uint32_t output_kind;   /* WickOutputKind */
  uint32_t omits_python;  /* stacks get no Python frames */
  uint32_t scope;         /* WickScope */
  uint32_t is_delayed;    /* nothing is written before WICK_ORDER_END_DELAY */
  uint64_t generation_ns; /* if not 0, no generation lasts longer */
  uint64_t slow_turn_ns;  /* a loop turn this long is never summed; at most WICK_SLOW_TURN_NS */
  uint64_t heap_interval; /* the value of --memory, or 0 */
  char family_path[PATH_MAX];
  char temporary_folder[64]; /* to remove when the collector ends, or empty */
} WickCollectorOptions;

#define WICK_TOKEN_BYTES 32

/* The address is all text, so that it can be the value of an environment variable. */
typedef struct
{
  char client_token[WICK_TOKEN_BYTES];    /* proves that a process belongs to the recording */
  char collector_token[WICK_TOKEN_BYTES]; /* proves that the collector owns the socket */
  char socket_path[sizeof ((struct sockaddr_un *) 0)->sun_path - 1];
} WickCollectorAddress;

typedef struct
{
  int32_t error; /* an errno, or 0 */
  WickCollectorAddress address;
} WickCollectorStarted;

/* Fills in one of the collector's two socket addresses, and returns its size. The path stays
 * reachable from a new network namespace. The same name in the abstract namespace stays reachable
 * after chroot. */
static inline socklen_t
wick_socket_address (const WickCollectorAddress *address, bool is_abstract,
                     struct sockaddr_un *socket_address)
{
  size_t size = strnlen (address->socket_path, sizeof address->socket_path);

  *socket_address = (struct sockaddr_un){ .sun_family = AF_UNIX };
  memcpy (socket_address->sun_path + is_abstract, address->socket_path, size);
  return offsetof (struct sockaddr_un, sun_path) + size + 1;
}

/* The orders that `wick record` sends through the control socket. The collector answers each with a
 * WickOrderAnswer. */

typedef enum
{
  WICK_ORDER_WATCH, /* count the time of the process `pid`, even if it never connects */
  WICK_ORDER_FLUSH, /* write all that has happened */
  /* Sent once the program has ended. Flushes, and then writes the part of `reaped_cpu_ns` that the
   * file lacks as "[other processes]". */
  WICK_ORDER_RECONCILE,
  WICK_ORDER_QUIT, /* end now, even if processes still run */
  /* The process `pid` has ended with `wait_status`. It stays a zombie until the answer. */
  WICK_ORDER_EXITED,
  WICK_ORDER_ATTACH,    /* record the running process `pid` and its descendants from outside */
  WICK_ORDER_FOLLOW,    /* record the process `pid` from outside, from its next exec on */
  WICK_ORDER_END_DELAY, /* begin to write */
} WickOrderKind;

typedef struct
{
  uint32_t kind; /* WickOrderKind */
  int32_t pid;
  /* The CPU time of all processes that `wick record` has waited for, including the children that
   * those waited for. */
  uint64_t reaped_cpu_ns;
  int32_t wait_status;
} WickOrder;

/* Why a process cannot be recorded from outside. */
typedef enum
{
  WICK_ATTACH_OK,
  WICK_ATTACH_NO_PROCESS,
  WICK_ATTACH_IS_THREAD,  /* the detail is its process */
  WICK_ATTACH_OTHER_USER, /* the detail is that user */
  WICK_ATTACH_TRACED,     /* the detail is its tracer */
  WICK_ATTACH_PROTECTED,  /* it is not dumpable */
  WICK_ATTACH_YAMA,       /* the detail is the value of ptrace_scope */
  WICK_ATTACH_SANDBOXED,  /* it has a seccomp filter that the collector cannot check */
  WICK_ATTACH_USES_PTRACE,
  WICK_ATTACH_32_BIT,
  WICK_ATTACH_FOREIGN_PROC, /* /proc is that of another PID namespace */
  WICK_ATTACH_FAILED,       /* the detail is an errno */
} WickAttachProblem;

typedef struct
{
  uint32_t problem; /* WickAttachProblem */
  uint32_t detail;
} WickAttachResult;

typedef struct
{
  uint32_t n_running; /* how many processes still run */
  WickAttachResult attach;
} WickOrderAnswer;

/* Connecting. A process sends WickHello, and gets WickWelcome with two descriptors: its channel and
 * the wake page. The process maps both, and then closes the descriptors and the socket. */

typedef struct
{
  uint32_t version;
  char client_token[WICK_TOKEN_BYTES];
  int32_t pid;              /* in the process's own PID namespace */
  int32_t parent_pid;       /* also in the process's own PID namespace */
  uint32_t counts_start_up; /* whether the CPU time used before connecting belongs in the profile */
  uint32_t has_filter;      /* the program chooses which ticks are recorded */
  uint64_t entry;           /* the program's entry point */
  WickHeapSetup heap;
  uint64_t main_stack_high;
  uint64_t fiber_exit; /* where the function of a makecontext fiber returns to */

  uint64_t frame_tables; /* the address of the process's WickFrameTables */
  uint64_t python_code;  /* an address in the code of its Python interpreter, or 0 */
} WickHello;

typedef struct
{
  char collector_token[WICK_TOKEN_BYTES];
  int32_t error; /* an errno, or 0 */
  /* Set if the collector may not open this process's /proc/PID/maps. The process then opens the
   * file itself and sends the descriptor. */
  uint32_t wants_maps;
  int32_t collector_pid; /* 0 if the process is in another PID namespace */
  uint32_t max_blocks;   /* how many blocks the channel's memfd holds */
  uint32_t frequency;
  uint32_t is_wall;
  uint32_t uses_perf;
  uint64_t phase;  /* decides which fractions of a period round up */
  uint64_t now_ns; /* the collector's CLOCK_MONOTONIC */
} WickWelcome;

/* Room for the descriptors of one message. */
typedef union
{
  struct cmsghdr header;
  char bytes[CMSG_SPACE (2 * sizeof (int))];
} WickDescriptorSpace;

static inline void
wick_attach_descriptors (struct msghdr *message, WickDescriptorSpace *space, const int *fds,
                         size_t n_fds)
{
  *space = (WickDescriptorSpace){ .header = { .cmsg_len = CMSG_LEN (n_fds * sizeof *fds),
                                              .cmsg_level = SOL_SOCKET,
                                              .cmsg_type = SCM_RIGHTS } };
  memcpy (space->bytes + CMSG_LEN (0), fds, n_fds * sizeof *fds);
  message->msg_control = space;
  message->msg_controllen = CMSG_SPACE (n_fds * sizeof *fds);
}

/* Call this after recvmsg into a zeroed `space`. A descriptor that was not received is set to
 * -1. */
static inline void
wick_detach_descriptors (const WickDescriptorSpace *space, int fds[2])
{
  fds[0] = fds[1] = -1;
  if (space->header.cmsg_level == SOL_SOCKET && space->header.cmsg_type == SCM_RIGHTS)
    memcpy (fds, space->bytes + CMSG_LEN (0), space->header.cmsg_len - CMSG_LEN (0));
}
