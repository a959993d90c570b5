#include "collector/bell.h"

#include "channel/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_BYTES (256 * 1024)
/* A process can move a waiter to another futex. This brings it back. */
#define WAIT_SECONDS 10

typedef struct
{
  WickBell *bell;
  int ring_fd;
  sem_t is_waiting;
} Waiter;

static void *
pass_rings_on (void *data)
{
  Waiter *waiter = data;
  /* When this thread dies, however that comes about, the kernel marks each futex on this list. */
  struct robust_list life = { 0 };
  struct robust_list_head list = { .list.next = &life,
                                   .futex_offset = (char *) &waiter->bell->life - (char *) &life };

  life.next = &list.list;
  waiter->bell->life = gettid ();
  syscall (SYS_set_robust_list, &list, sizeof list);
  sem_post (&waiter->is_waiting);
  for (;;)
    if (syscall (SYS_futex, &waiter->bell->ring, FUTEX_WAIT, 0,
                 &(struct timespec){ .tv_sec = WAIT_SECONDS })
        == 0)
      eventfd_write (waiter->ring_fd, 1);
  return NULL;
}

int
wick_bell_start (WickBellEnds *ends)
{
  static Waiter waiter;
  pthread_attr_t attributes;
  pthread_t thread;
  int error;

  ends->page_fd = memfd_create ("wick-bell", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  ends->ring_fd = waiter.ring_fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (ends->page_fd < 0 || ends->ring_fd < 0 || ftruncate (ends->page_fd, sizeof (WickBell)) < 0)
    return -errno;
  waiter.bell =
      mmap (NULL, sizeof (WickBell), PROT_READ | PROT_WRITE, MAP_SHARED, ends->page_fd, 0);
  if (waiter.bell == MAP_FAILED
      || fcntl (ends->page_fd, F_ADD_SEALS,
                F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL)
             < 0)
    return -errno;

  sem_init (&waiter.is_waiting, 0, 0);
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, STACK_BYTES);
  error = pthread_create (&thread, &attributes, pass_rings_on, &waiter);
  pthread_attr_destroy (&attributes);
  if (error == 0)
    sem_wait (&waiter.is_waiting);
  return -error;
}
