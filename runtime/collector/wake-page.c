#include "collector/wake-page.h"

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
/* A process could move the waiting thread to another futex with FUTEX_REQUEUE. After this timeout
 * the thread waits on the right futex again. */
#define WAIT_SECONDS 10

typedef struct
{
  WickWakePage *wake_page;
  int event_fd;
  sem_t is_waiting;
} Waiter;

static void *
forward_wake_ups (void *data)
{
  Waiter *waiter = data;
  /* When this thread dies, however that comes about, the kernel marks each futex on this list. */
  struct robust_list entry = { 0 };
  struct robust_list_head list = { .list.next = &entry,
                                   .futex_offset = (char *) &waiter->wake_page->liveness_futex
                                                   - (char *) &entry };

  entry.next = &list.list;
  waiter->wake_page->liveness_futex = gettid ();
  syscall (SYS_set_robust_list, &list, sizeof list);
  sem_post (&waiter->is_waiting);
  for (;;)
    if (syscall (SYS_futex, &waiter->wake_page->wake_futex, FUTEX_WAIT, 0,
                 &(struct timespec){ .tv_sec = WAIT_SECONDS })
        == 0)
      eventfd_write (waiter->event_fd, 1);
  return NULL;
}

int
wick_wake_page_start (WickWakeFds *fds)
{
  static Waiter waiter;
  pthread_attr_t attributes;
  pthread_t thread;
  int error;

  fds->page_fd = memfd_create ("wick-wake", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  fds->event_fd = waiter.event_fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (fds->page_fd < 0 || fds->event_fd < 0 || ftruncate (fds->page_fd, sizeof (WickWakePage)) < 0)
    return -errno;
  waiter.wake_page =
      mmap (NULL, sizeof (WickWakePage), PROT_READ | PROT_WRITE, MAP_SHARED, fds->page_fd, 0);
  if (waiter.wake_page == MAP_FAILED
      || fcntl (fds->page_fd, F_ADD_SEALS,
                F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_FUTURE_WRITE | F_SEAL_SEAL)
             < 0)
    return -errno;

  sem_init (&waiter.is_waiting, 0, 0);
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, STACK_BYTES);
  error = pthread_create (&thread, &attributes, forward_wake_ups, &waiter);
  pthread_attr_destroy (&attributes);
  if (error == 0)
    sem_wait (&waiter.is_waiting);
  return -error;
}
